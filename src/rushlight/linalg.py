"""Linear algebra on matrices and batches of them."""

# ruff: noqa: F401
from rushlight._ops.linalg import eigen as _eigen
from rushlight._ops.linalg import ldl as _ldl
from rushlight._ops.linalg import least_squares as _least_squares
from rushlight._ops.namespaces import fill as _fill

_fill(globals(), "linalg")
