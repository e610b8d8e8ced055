"""The primitives' forwards on a GPU, by family. `table.py` explains how one is found."""
