"""The QR factorization, and the Householder reflections of which Q is the product."""

from __future__ import annotations

from typing import Any

from rushlight._backends.cpu.elimination import solve_triangular
from rushlight._backends.cpu.products import matmul
from rushlight._core.arguments import check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.base.joining import cat
from rushlight._ops.linalg.matrices import (
    LARGEST_IN_DOUBLE,
    check_matrices,
    check_rank,
    diagonals,
    identity_like,
    in_double,
    in_precision_of,
    routines,
    warn_deprecated,
)
from rushlight._ops.linalg.triangular import substituted, substituted_right

_PANEL = 32


def _qr_rule(grad: Any, result: Any) -> Tensor:
    q, r = result
    rank = r.shape[-2]
    if rank > r.shape[-1]:
        raise RuntimeError("linalg.qr: the complete Q of a tall matrix has no derivative. Use mode='reduced'.")
    by_q, by_r = (each.new_zeros(each.shape) if given is None else given for given, each in zip(grad, result))
    # The extra columns of a wide R are Q.mH times those of the matrix.
    square, beside = r[..., :rank], q @ by_r[..., rank:]
    by_q = by_q + q @ (r[..., rank:] @ by_r[..., rank:].mH)
    mixed = by_r[..., :rank] @ square.mH - q.mH @ by_q
    strict = mixed.triu(1)
    hermitian = strict + strict.mH + diagonals(mixed).real.diag_embed()
    return cat([substituted_right(square.mH, by_q + q @ hermitian, False), beside], -1)


def _qr_shapes(matrices: Tensor, mode: str) -> list[Any]:
    *batch, rows, columns = matrices.shape
    rank = rows if mode == "complete" else min(rows, columns)
    return [((*batch, rows, rank), matrices.dtype), ((*batch, rank, columns), matrices.dtype)]


def _factor_by_panels(xp: Any, matrices: Array, rank: int) -> list[Array]:
    """LAPACK reflects a few columns at a time, and matrix products do the same to the rest, by `_reflect`'s formula."""
    r, reflections = matrices.copy(), []
    for start in range(0, min(matrices.shape[-2:]), _PANEL):
        panel, rest = r[..., start:, start : start + _PANEL], r[..., start:, start + _PANEL :]
        panel[...], scales = _reflectors(xp, panel)
        count, scales = scales.shape[-1], scales[..., None]
        vectors = xp.tril(panel[..., :count], -1) + xp.eye(panel.shape[-2], count, dtype=r.dtype)
        adjoint = vectors.mT.conj()
        scaled = solve_triangular(scales * matmul(xp, adjoint, vectors), scales * adjoint, True, True)
        rest -= matmul(xp, scaled.mT.conj(), matmul(xp, adjoint, rest))
        reflections.append((start, vectors, scaled))
    q = xp.broadcast_to(xp.eye(r.shape[-2], rank, dtype=r.dtype), (*r.shape[:-1], rank)).copy()
    for start, vectors, scaled in reversed(reflections):
        q[..., start:, start:] -= matmul(xp, vectors, matmul(xp, scaled, q[..., start:, start:]))
    return [q, xp.triu(r[..., :rank, :])]


def _factor(xp: Any, matrices: Array, mode: str) -> list[Array]:
    rows, columns = matrices.shape[-2:]
    if min(rows, columns) > LARGEST_IN_DOUBLE:
        return _factor_by_panels(xp, matrices, rows if mode == "complete" else min(rows, columns))
    packed = in_double(matrices)
    scales = routines.qr_r_raw(packed)
    q = (routines.qr_complete if mode == "complete" and rows > columns else routines.qr_reduced)(packed, scales)
    rank = q.shape[-1]
    r = xp.where(xp.arange(rank)[:, None] <= xp.arange(columns), packed[..., :rank, :], 0)
    return in_precision_of(matrices, q, r)


_qr = Primitive(
    "linalg_qr",
    forward=_factor,
    d_matrices=_qr_rule,
    shape=_qr_shapes,
    batch=over_leading_dims,
)
_Results, _OlderResults = named_results("linalg_qr", "Q", "R"), named_results("qr", "Q", "R")


@public(into=LINALG, out=True, autocast="float32 on cpu")
def qr(A: Tensor, mode: str = "reduced") -> Any:
    """Return `(Q, R)` with `Q @ R == A`, where Q has orthonormal columns and R is upper triangular.

    With `mode="complete"` Q is square, and with `mode="r"` it is empty.
    """
    check_matrices("linalg.qr", A)
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"linalg.qr: mode must be 'reduced', 'complete' or 'r', but is {mode!r}.")
    return _Results((A.new_empty(0), _qr(A, "reduced")[1]) if mode == "r" else _qr(A, mode))


@public(name="qr", method=True, out=True, autocast="float32 on cpu")
def older_qr(input: Tensor, some: bool = True) -> Any:
    """An older spelling of `linalg.qr`, whose mode is "complete" without `some`."""
    warn_deprecated("qr", "linalg.qr")
    return _OlderResults(qr(input, "reduced" if some else "complete"))


def _reflectors(xp: Any, matrices: Any) -> Any:
    packed = in_double(matrices)
    return in_precision_of(matrices, packed, routines.qr_r_raw(packed))


def _no_derivative(grad: Any) -> Tensor:
    raise NotImplementedError("geqrf: the derivative is not implemented. Use `linalg.qr`.")


_geqrf = Primitive(
    "geqrf",
    forward=_reflectors,
    d_matrices=_no_derivative,
    shape=lambda x: [(x.shape, x.dtype), ((*x.shape[:-2], min(x.shape[-2:])), x.dtype)],
    batch=over_leading_dims,
)
_Reflectors = named_results("geqrf", "a", "tau")


@public(method=True, out="cast", autocast="float32 on cpu")
def geqrf(input: Tensor) -> Any:
    """Return `(a, tau)`: R in the upper triangle of `a`, and below it Q as vectors for `householder_product`."""
    check_matrices("geqrf", input)
    return _Reflectors(_geqrf(input))


def _reflect(op: str, reflectors: Tensor, tau: Tensor, target: Tensor, adjoint: bool) -> Tensor:
    """Multiply `target` by the product of the reflections `I - tau * v @ v.mH`, or by its adjoint.

    That product is `I - V @ inv(I + diag(tau) @ triu(V.mH @ V, 1)) @ diag(tau) @ V.mH`, which needs no loop.
    """
    if not tau.ndim or tau.shape[:-1] != reflectors.shape[:-2] or tau.shape[-1] > min(reflectors.shape[-2:]):
        raise RuntimeError(
            f"{op}: tau of shape {tuple(tau.shape)} does not fit reflectors of shape {tuple(reflectors.shape)}. It "
            "needs the same batch shape, and at most one value for each column."
        )
    check_same_dtype(op, reflectors, tau, target)
    count, scales = tau.shape[-1], tau.unsqueeze(-1)
    vectors = reflectors[..., :count].tril(-1) + identity_like(reflectors, columns=count)
    coupling, projected = scales * (vectors.mH @ vectors), vectors.mH @ target
    if adjoint:
        return target - vectors @ (scales.conj() * substituted(coupling.mH, projected, False, True))
    return target - vectors @ substituted(coupling, scales * projected, True, True)


@public(into=LINALG, out="cast", autocast="float32 on cpu")
def householder_product(input: Tensor, tau: Tensor) -> Tensor:
    """Return the first columns of the product of the Householder reflections that `geqrf` describes."""
    op = "linalg.householder_product"
    check_matrices(op, input)
    if input.shape[-2] < input.shape[-1]:
        raise RuntimeError(f"{op}: needs at least as many rows as columns, but got shape {tuple(input.shape)}.")
    return _reflect(op, input, tau, identity_like(input, columns=input.shape[-1]), False)


@public(method=True, out="cast", autocast="float32 on cpu")
def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    """An older spelling of `linalg.householder_product`."""
    return householder_product(input, input2)


@public(method=True, out=True, autocast="float32 on cpu")
def ormqr(input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False) -> Tensor:
    """Multiply `input3` by the square Q that `geqrf` describes as `(input, input2)`, or with `transpose` by `Q.mH`."""
    check_matrices("ormqr", input)
    check_rank("ormqr", input3)
    target = input3 if left else input3.mH
    if target.shape[:-1] != input.shape[:-1] or input2.shape[-1:] != (min(input.shape[-2:]),):
        raise RuntimeError(
            f"ormqr: reflectors of shape {tuple(input.shape)} with tau of shape {tuple(input2.shape)} cannot multiply "
            f"shape {tuple(input3.shape)} from the {'left' if left else 'right'}. Pass both results of `geqrf`."
        )
    product = _reflect("ormqr", input, input2, target, bool(transpose) == bool(left))
    return product if left else product.mT.conj_physical()
