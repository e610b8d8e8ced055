"""ATen's operators, and how they answer to ours.

`signatures.txt` lists them. `implementations.py` goes from ATen's names to our functions, and `spelling.py` from our
primitives to ATen's names. `operators.py` is the path of a call, which `wrappers.py` and `modes.py` join.
"""
