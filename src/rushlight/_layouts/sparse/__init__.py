"""Sparse tensors: COO, and the compressed layouts CSR, CSC, BSR and BSC.

An op reads a tensor's `entries`, computes on dense indices and values, and has the result `packed`. Only the bridges
of `tensor.py` and a few more need derivative rules. Importing this package fills the layouts' tables.
"""

from rushlight._layouts.sparse import (  # noqa: F401
    arithmetic,
    construction,
    conversion,
    files,
    gradients,
    products,
    reductions,
    shapes,
)
