"""The operators, one family to a file.

Importing a family registers its public names and its `Tensor` methods. That happens when one of them is first used:
`homes.py`, which `scripts/write_stubs.py` writes, says where each is, and `namespaces.py` goes there.
"""
