"""PyTorch's `.pt2` archives: a zip file with the graph as JSON, and the bytes of each tensor.

`vocabulary.py` has the format's names and numbers, `writing.py` and `reading.py` the graph, and `archive.py` the rest.
"""
