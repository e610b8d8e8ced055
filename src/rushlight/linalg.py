"""Linear algebra on matrices and batches of them."""

from rushlight._ops.namespaces import fill as _fill

_fill(globals(), "linalg")
