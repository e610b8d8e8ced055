"""Linear algebra on matrices and batches of them."""

from rushlight._dispatch.namespaces import offer as _offer

_offer(globals(), "linalg")
