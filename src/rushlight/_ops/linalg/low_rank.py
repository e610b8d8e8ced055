"""Approximate singular value decompositions, found within a random subspace."""

from __future__ import annotations

from rushlight._core.promotion import floating
from rushlight._core.public import public
from rushlight._core.tensor import Tensor
from rushlight._ops.linalg.matrices import check_matrices, check_rank
from rushlight._ops.linalg.qr import qr
from rushlight._ops.linalg.svd import svd
from rushlight._ops.random_factories import randn


@public
def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Return `(U, S, V)` for about the `q` largest singular values of `A - M`.

    Each of the `niter` power iterations turns the subspace further towards their vectors.
    """
    check_matrices("svd_lowrank", A)
    if M is not None:
        A = A - M
    if A.shape[-2] < A.shape[-1]:
        v, values, u = svd_lowrank(A.mH, q, niter)
        return u, values, v
    basis = qr(A @ randn(A.shape[-1], 6 if q is None else q, dtype=A.dtype, device=A.device)).Q
    for _ in range(2 if niter is None else niter):
        basis = qr(A @ qr(A.mH @ basis).Q).Q
    u, values, vh = svd(basis.mH @ A, False)
    return basis @ u, values, vh.mH


@public
def pca_lowrank(A: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> tuple[Tensor, Tensor, Tensor]:
    """Return `svd_lowrank` of the rows of `A` less their mean. The columns of `V` are the principal directions."""
    check_rank("pca_lowrank", A)
    most = min(A.shape[-2:])
    q = min(6, most) if q is None else q
    if not 0 <= q <= most or niter < 0:
        raise ValueError(f"pca_lowrank: q must be from 0 to {most} and niter not negative, but got {q} and {niter}.")
    A = A.to(floating(A.dtype))
    return svd_lowrank(A - A.mean(-2, True) if center else A, q, niter)
