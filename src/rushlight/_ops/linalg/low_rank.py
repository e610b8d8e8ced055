"""A few of a matrix's singular values or eigenvalues, with their vectors."""

from __future__ import annotations

from typing import Any

from rushlight._core.promotion import floating
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import public
from rushlight._ops.linalg.cholesky import cholesky
from rushlight._ops.linalg.matrices import check_matrices, check_rank, check_square
from rushlight._ops.linalg.qr import qr
from rushlight._ops.linalg.svd import svd
from rushlight._ops.linalg.triangular import solve_triangular
from rushlight._ops.random.factories import randn


def _times(A: Tensor, M: Tensor | None, X: Tensor) -> Tensor:
    """`(A - M) @ X`, which leaves a sparse `A` sparse. `M` may be one row or one column."""
    return A @ X if M is None else A @ X - M @ (X if M.shape[-1] == A.shape[-1] else X.sum(-2, True))


@public
def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Return `(U, S, V)` for about the `q` largest singular values of `A - M`.

    Each of the `niter` power iterations turns the subspace further towards their vectors.
    """
    check_matrices("svd_lowrank", A)
    if M is not None and A._kind.layout is None:
        A, M = A - M, None
    if A.shape[-2] < A.shape[-1]:
        v, values, u = svd_lowrank(A.mH, q, niter, None if M is None else M.mH)
        return u, values, v
    basis = qr(_times(A, M, randn(A.shape[-1], 6 if q is None else q, dtype=A.dtype, device=A.device))).Q
    for _ in range(2 if niter is None else niter):
        basis = qr(_times(A, M, qr(_times(A.mH, None if M is None else M.mH, basis)).Q)).Q
    u, values, vh = svd(basis.mH @ A if M is None else _times(A.mH, M.mH, basis).mH, False)
    return basis @ u, values, vh.mT.conj_physical()


@public
def pca_lowrank(A: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> tuple[Tensor, Tensor, Tensor]:
    """Return `svd_lowrank` of the rows of `A` less their mean. The columns of `V` are the principal directions."""
    check_rank("pca_lowrank", A)
    most = min(A.shape[-2:])
    q = min(6, most) if q is None else q
    if not 0 <= q <= most or niter < 0:
        raise ValueError(f"pca_lowrank: q must be from 0 to {most} and niter not negative, but got {q} and {niter}.")
    A = A.to(floating(A.dtype))
    return svd_lowrank(A, q, niter, A.sum(-2, True).to_dense() / A.shape[-2] if center else None)


@public
def lobpcg(
    A: Tensor,
    k: int | None = None,
    B: Tensor | None = None,
    X: Tensor | None = None,
    n: int | None = None,
    iK: Tensor | None = None,
    niter: int | None = None,
    tol: float | None = None,
    largest: bool | None = None,
    method: str | None = None,
    tracker: None = None,
    ortho_iparams: dict[str, Any] | None = None,
    ortho_fparams: dict[str, Any] | None = None,
    ortho_bparams: dict[str, Any] | None = None,
) -> tuple[Tensor, Tensor]:
    """Return the `k` largest eigenvalues of `A @ v = value * B @ v`, or the smallest, and their vectors as columns.

    The problem is solved directly, by `eigh`, so this is the answer to which PyTorch's iteration converges. The
    arguments that only steer that iteration change nothing, except that the guess `X` gives the default for `k`.
    """
    from rushlight._ops.linalg.eigen import eigh  # Nothing else in `torch` needs that file.

    check_square("lobpcg", A)
    k = k if k is not None else 1 if X is None else X.shape[-1]
    if not 0 < k <= A.shape[-1] or method not in (None, "basic", "ortho"):
        raise ValueError(f"lobpcg: k must be from 1 to {A.shape[-1]} and method 'basic' or 'ortho'; got {k}, {method}.")
    if tracker is not None:
        raise NotImplementedError("lobpcg: the problem is solved directly, so a tracker has no iterations to follow.")
    if A.requires_grad:
        # `eigh` reads one triangle, but its gradient is for both.
        A = (A + A.mH) / 2
    if B is None:
        values, vectors = eigh(A)
    else:
        lower = cholesky(B)
        values, vectors = eigh(solve_triangular(lower, solve_triangular(lower, A, upper=False).mH, upper=False))
        vectors = solve_triangular(lower.mH, vectors, upper=True)
    if largest is None or largest:
        values, vectors = values.flip(-1), vectors.flip(-1)
    return values[..., :k].contiguous(), vectors[..., :k].contiguous()
