"""The LU factorization with partial pivoting, and solving with its factors."""

from __future__ import annotations

from typing import Any

from rushlight._backends.cpu import elimination
from rushlight._base import dtypes
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, like_input, over_leading_dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.base.joining import cat
from rushlight._ops.linalg.matrices import (
    check_matrices,
    diagonals,
    identity_like,
    report_failure,
    system,
    warn_deprecated,
    with_batch_shape,
)
from rushlight._ops.linalg.triangular import substituted, substituted_right

# With `undo` it multiplies by the P of `A = P @ L @ U`, and otherwise by its transpose.
_swapped = Primitive(
    "swap_rows",
    forward=lambda xp, matrices, pivots, undo: elimination.swap_rows(matrices, pivots, undo),
    d_matrices=lambda grad, pivots, undo: _swapped(grad, pivots, not undo),
    linear=True,
    shape=like_input,
    batch=over_leading_dims,
    operands="matrices pivots",
)


def factor_arrays(xp: Any, matrices: Array, op: str | None) -> tuple[Array, Array, Array]:
    factors, pivots = elimination.lu_factor(matrices)
    info = elimination.first_failure(diagonals(factors) == 0)
    report_failure(
        op, info, "The input matrix is singular: pivot {} of its LU factorization is zero. `pinv` and `lstsq` cope."
    )
    return factors, pivots, info


def _factor_rule(grad: Tensor, result: Any) -> Tensor:
    packed, pivots, _ = result
    rank = pivots.shape[-1]
    square, inner = packed[..., :rank, :rank], grad[..., :rank, :rank]
    adjoint = square.mH
    # What lies beyond the square comes from a solve with one of its triangles, and adds to that one's gradient.
    beside = substituted(adjoint, grad[..., :rank, rank:], True, True)
    below = substituted_right(adjoint, grad[..., rank:, :rank], False)
    by_lower, by_upper = inner - beside @ packed[..., :rank, rank:].mH, inner - packed[..., rank:, :rank].mH @ below
    middle = (by_lower + adjoint.triu(1) @ by_lower).tril(-1) + (by_upper @ adjoint.tril()).triu()
    by_square = substituted_right(adjoint, substituted(adjoint, middle, True, True), False)
    whole = cat([by_square, beside], -1) if packed.shape[-1] > rank else cat([by_square, below], -2)
    return _swapped(whole, pivots, True)


def _factor_shapes(matrices: Tensor, op: str | None) -> list[Any]:
    batch = matrices.shape[:-2]
    return [(matrices.shape, matrices.dtype), ((*batch, min(matrices.shape[-2:])), dtypes.int32), (batch, dtypes.int32)]


# Gives `(factors, pivots, info)`. Given an op's name, it raises for a singular matrix.
factored = Primitive(
    "linalg_lu_factor_ex",
    forward=factor_arrays,
    d_matrices=_factor_rule,
    auxiliary=True,
    shape=_factor_shapes,
    batch=over_leading_dims,
)
_Factors = named_results("linalg_lu_factor", "LU", "pivots")
_FactorsWithInfo = named_results("linalg_lu_factor_ex", "LU", "pivots", "info")
_Triangles, _Unpacked = named_results("linalg_lu", "P", "L", "U"), named_results("lu_unpack", "P", "L", "U")


def _factor(op: str, A: Tensor, pivot: bool, check_errors: bool) -> tuple[Tensor, ...]:
    check_matrices(op, A)
    if not pivot:
        raise RuntimeError(f"{op}: LU without pivoting is not implemented. Leave pivot=True.")
    return factored(A, op if check_errors else None)


@public(into=LINALG, out=True)
def lu_factor(A: Tensor, *, pivot: bool = True) -> Any:
    """Return `(LU, pivots)`: both triangles of `lu` in one matrix, and its row swaps counted from 1."""
    return _Factors(_factor("linalg.lu_factor", A, pivot, True)[:2])


@public(into=LINALG, out=True)
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Any:
    """Return `(LU, pivots, info)`. In place of an error, `info` gives the first zero pivot, counted from 1."""
    return _FactorsWithInfo(_factor("linalg.lu_factor_ex", A, pivot, check_errors))


@public(name="lu", method=True, out="cast")
def older_lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    """An older spelling of `linalg.lu_factor_ex`, which returns `info` only with `get_infos`."""
    warn_deprecated("lu", "linalg.lu_factor")
    results = _FactorsWithInfo(_factor("lu", A, pivot, False))
    return results if get_infos else results[:2]


def check_pivots(op: str, factors: Tensor, pivots: Tensor, accepted: Any = (dtypes.int32,)) -> None:
    shape = (*factors.shape[:-2], min(factors.shape[-2:]))
    if pivots.dtype not in accepted or pivots.shape != shape:
        raise RuntimeError(
            f"{op}: factors of shape {tuple(factors.shape)} need int32 pivots of shape {shape}, but got "
            f"{pivots.dtype} and {tuple(pivots.shape)}. Pass those that came with the factors."
        )


@public(out=True)
def lu_unpack(LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True) -> Any:
    """Turn the results of `linalg.lu_factor` into `(P, L, U)`. Those not asked for are empty."""
    check_matrices("lu_unpack", LU_data)
    if unpack_pivots:
        check_pivots("lu_unpack", LU_data, LU_pivots)
        permutation = _swapped(identity_like(LU_data), LU_pivots, True)
    else:
        permutation = LU_data.new_empty(0)
    if not unpack_data:
        return _Unpacked((permutation, LU_data.new_empty(0), LU_data.new_empty(0)))
    rank = min(LU_data._shape[-2:])
    lower = LU_data[..., :rank].tril(-1) + identity_like(LU_data, columns=rank)
    return _Unpacked((permutation, lower, LU_data[..., :rank, :].triu()))


@public(into=LINALG, out=True)
def lu(A: Tensor, *, pivot: bool = True) -> Any:
    """Return `(P, L, U)` with `P @ L @ U == A`: a permutation, a lower triangle with a unit diagonal, an upper one."""
    factors, pivots, _ = _factor("linalg.lu", A, pivot, False)
    return _Triangles(lu_unpack(factors, pivots))


@public(into=LINALG, out=True, autocast="float32 on cpu")
def lu_solve(LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False) -> Tensor:
    """Solve `A @ X = B`, or `X @ A = B` without `left`, given `lu_factor(A)`. With `adjoint`, `A.mH` replaces `A`."""
    factors, sides = system("linalg.lu_solve", LU, B, left)
    check_pivots("linalg.lu_solve", LU, pivots)
    if not left:
        return lu_solve(LU, pivots, B.mH, adjoint=not adjoint).mT.conj_physical()
    pivots = with_batch_shape(pivots, factors._shape[:-2], 1)
    if adjoint:
        factors = factors.mH
        return _swapped(substituted(factors, substituted(factors, sides, False, False), True, True), pivots, True)
    return substituted(factors, substituted(factors, _swapped(sides, pivots, False), False, True), True, False)


@public(name="lu_solve", method=True, out=True, autocast="float32 on cpu")
def older_lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """An older spelling of `linalg.lu_solve`, with the right-hand sides first."""
    warn_deprecated("lu_solve", "linalg.lu_solve")
    return lu_solve(LU_data, LU_pivots, input)
