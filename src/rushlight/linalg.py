"""Linear algebra on matrices and batches of them."""

from rushlight._ops.namespaces import offer as _offer

_offer(globals(), "linalg")
