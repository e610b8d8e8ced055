"""Linear algebra, one factorization to a file.

Every op takes a batch of matrices in the last two dimensions. The files imported here add to `torch.*` or to `Tensor`.
The others are imported by `rushlight.linalg`, when that is first used.
"""

# ruff: noqa: F401
import rushlight._ops.linalg.cholesky
import rushlight._ops.linalg.determinants
import rushlight._ops.linalg.functions
import rushlight._ops.linalg.low_rank
import rushlight._ops.linalg.lu
import rushlight._ops.linalg.norms
import rushlight._ops.linalg.products
import rushlight._ops.linalg.qr
import rushlight._ops.linalg.solvers
import rushlight._ops.linalg.svd
import rushlight._ops.linalg.triangular
