"""Factorizations: cuSOLVER's through CuPy, and elimination as in `_backends/cpu/elimination.py`.

A matrix that cannot be factored is rejected, so that the CPU gives its error or its `info`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import cupyx
import numpy as np

from rushlight._backends.cuda.copying import broadcast, contiguous, copy, downloaded, fill, full, reshaped
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.indexing import require_between
from rushlight._backends.cuda.forwards.products import multiply_into
from rushlight._backends.cuda.forwards.table import Rejected, forward, require
from rushlight._backends.cuda.launching import Kernel, by_value
from rushlight._backends.cuda.memory import OnGpu, empty, through_cupy

_substitution, _elimination, _swaps = (Kernel("elimination.cu", x) for x in ("substitute", "eliminate", "swap_rows"))
_BLOCK, _INT32 = 32, np.dtype(np.int32)
_negative, _is_finite = Elementwise(np.negative), Elementwise(np.isfinite)


def _stacked(array: OnGpu, rank: int = 2) -> OnGpu:
    """`array` with exactly one batch dimension before its last `rank`. Of a contiguous array it is a view."""
    return reshaped(array, math.prod(array.shape[:-rank]), *array.shape[-rank:])


def _struct(stack: OnGpu) -> tuple[Any, ...]:
    return by_value([stack, *stack.shape, *[stride // stack.itemsize for stride in stack.strides]])


def _adjoint(matrices: OnGpu) -> OnGpu:
    if matrices.dtype.kind == "c":
        matrices = copy(matrices)
        _negative(matrices.imag, out=matrices.imag)
    return matrices.swapaxes(-1, -2)


def _diagonals(matrices: OnGpu) -> OnGpu:
    return matrices.diagonal(0, -2, -1)


def _require_finite(matrices: OnGpu) -> None:
    require(_is_finite(matrices[..., None].view(matrices.real.dtype)))


def _substitute(triangles: OnGpu, sides: OnGpu, upper: bool, unit: bool) -> None:
    count, size, columns = sides.shape
    if size <= _BLOCK:
        return _substitution.each(count * columns, sides.dtype, _struct(triangles), _struct(sides), upper, unit)
    halves = slice(size // 2), slice(size // 2, None)
    first, second = halves[::-1] if upper else halves
    _substitute(triangles[:, first, first], sides[:, first], upper, unit)
    multiply_into(sides[:, second], triangles[:, second, first], sides[:, first], -1, 1)
    return _substitute(triangles[:, second, second], sides[:, second], upper, unit)


def _eliminate(stack: OnGpu, pivots: OnGpu, start: int, stop: int) -> None:
    if stop - start <= _BLOCK:
        work = len(stack), 8 * stack.shape[1]
        return _elimination.in_blocks(*work, stack.dtype, _struct(stack), pivots, pivots.shape[-1], start, stop)
    middle = (start + stop) // 2
    _eliminate(stack, pivots, start, middle)
    done, rest = slice(start, middle), slice(middle, stop)
    _substitute(stack[:, done, done], stack[:, done, rest], False, True)
    multiply_into(stack[:, middle:, rest], stack[:, middle:, done], stack[:, done, rest], -1, 1)
    return _eliminate(stack, pivots, middle, stop)


def _lu(matrices: OnGpu) -> tuple[OnGpu, OnGpu]:
    factors, rank = copy(matrices), min(matrices.shape[-2:])
    stack, pivots = _stacked(factors), empty((*matrices.shape[:-2], rank), _INT32)
    _eliminate(stack, pivots, 0, rank)
    _substitute(stack[:, :rank, :rank], stack[:, :rank, rank:], False, True)
    return factors, pivots


def _swap(stack: OnGpu, pivots: OnGpu, undo: bool) -> None:
    require_between(pivots, 1, stack.shape[1] + 1)
    work = len(stack) * stack.shape[2]
    _swaps.each(work, stack.dtype, _struct(stack), contiguous(pivots, _INT32), pivots.shape[-1], undo)


@forward("linalg_solve_triangular")
def solve_triangular(triangles: OnGpu, sides: OnGpu, upper: bool, unit: bool) -> OnGpu:
    solution = copy(sides)
    _substitute(_stacked(triangles), _stacked(solution), bool(upper), bool(unit))
    return solution


@forward("swap_rows")
def swap_rows(matrices: OnGpu, pivots: OnGpu, undo: bool) -> OnGpu:
    swapped = copy(matrices)
    _swap(_stacked(swapped), pivots, bool(undo))
    return swapped


@forward("linalg_lu_factor_ex")
def lu_factor(matrices: OnGpu, op: str | None) -> tuple[OnGpu, OnGpu, OnGpu]:
    factors, pivots = _lu(matrices)
    require(copy(_diagonals(factors), bool))
    return factors, pivots, full(matrices.shape[:-2], _INT32, 0)


@forward("linalg_solve_ex")
def lu_solve(matrices: OnGpu, sides: OnGpu, factors: OnGpu, pivots: OnGpu, adjoint: bool) -> OnGpu:
    solution, adjoint = copy(sides), bool(adjoint)
    stack, factors = _stacked(solution), _stacked(_adjoint(factors) if adjoint else factors)
    if not adjoint:
        _swap(stack, pivots, False)
    _substitute(factors, stack, False, not adjoint)
    _substitute(factors, stack, True, adjoint)
    if adjoint:
        _swap(stack, pivots, True)
    return solution


def _identity_like(matrices: OnGpu) -> OnGpu:
    identity = full(matrices.shape[-2:], matrices.dtype, 0)
    fill(_diagonals(identity), 1)
    return broadcast(identity, matrices.shape)


@forward("linalg_inv_ex")
def invert(matrices: OnGpu, op: str | None) -> tuple[OnGpu, OnGpu]:
    factors, pivots, info = lu_factor(matrices, op)
    return lu_solve(matrices, _identity_like(matrices), factors, pivots, False), info


def _of_pivots(compute: Callable[..., Any], matrices: OnGpu) -> Any:
    """`compute(diagonal, parity)`, with the diagonal of the LU factors in double precision."""

    def on_arrays(diagonal: Any, pivots: Any) -> Any:
        swaps = (pivots != cupy.arange(1, pivots.shape[-1] + 1)).sum(-1)
        return compute(diagonal, 1 - (swaps & 1) * 2)

    factors, pivots = _lu(matrices)
    return through_cupy(on_arrays, copy(_diagonals(factors), np.promote_types(matrices.dtype, float)), pivots)


@forward("linalg_det")
def determinants(matrices: OnGpu) -> OnGpu:
    return copy(_of_pivots(lambda diagonal, parity: diagonal.prod(-1) * parity, matrices), matrices.dtype)


@forward("linalg_slogdet")
def signs_and_logs(matrices: OnGpu) -> tuple[OnGpu, OnGpu]:
    def compute(diagonal: Any, parity: Any) -> Any:
        sizes = abs(diagonal)
        return cupy.where(sizes == 0, 0, diagonal / sizes).prod(-1) * parity, cupy.log(sizes).sum(-1)

    signs, logs = _of_pivots(compute, matrices)
    return copy(signs, matrices.dtype), copy(logs, matrices.real.dtype)


@forward("adjugate")
def adjugates(matrices: OnGpu) -> OnGpu:
    scales, inverses = determinants(matrices)[..., None, None], invert(matrices, None)[0]
    _require_finite(inverses)
    return through_cupy(cupy.multiply, scales, inverses)


def _solver(routine: Callable[..., Any], matrices: OnGpu, *options: Any) -> Any:
    """Left to itself, CuPy does not report that cuSOLVER failed."""
    _require_finite(matrices)
    if not matrices.size:
        raise Rejected
    try:
        with cupyx.errstate(linalg="raise"):
            return through_cupy(routine, matrices, *options)
    except np.linalg.LinAlgError:
        raise Rejected from None


@forward("linalg_cholesky_ex")
def cholesky(matrices: OnGpu, op: str | None) -> tuple[OnGpu, OnGpu]:
    return _solver(cupy.linalg.cholesky, matrices), full(matrices.shape[:-2], _INT32, 0)


@forward("cholesky_solve")
def cholesky_solve(lower: OnGpu, sides: OnGpu, op: str | None) -> OnGpu:
    if op is not None:
        require(copy(_diagonals(lower), bool))
    return solve_triangular(_adjoint(lower), solve_triangular(lower, sides, False, False), True, False)


forward("linalg_eigh")(partial(_solver, cupy.linalg.eigh))
forward("linalg_eigvalsh")(partial(_solver, cupy.linalg.eigvalsh))
forward("linalg_qr")(partial(_solver, cupy.linalg.qr))
forward("linalg_svd")(partial(_solver, cupy.linalg.svd))
forward("linalg_svdvals")(lambda matrices: _solver(cupy.linalg.svd, matrices, False, False))


@forward("signed_svd")
def hermitian_decomposition(matrices: OnGpu) -> tuple[OnGpu, OnGpu, OnGpu]:
    values, vectors = _solver(cupy.linalg.eigh, matrices)
    return vectors, values, copy(_adjoint(vectors))


def _product(left: OnGpu, right: OnGpu) -> OnGpu:
    result = empty((*left.shape[:-1], right.shape[-1]), right.dtype)
    multiply_into(result, contiguous(left, right.dtype), right)
    return result


@forward("linalg_pinv")
def pseudo_inverse(matrices: OnGpu, u: OnGpu, values: OnGpu, vh: OnGpu, kept: OnGpu) -> OnGpu:
    def scaled(v: Any, values: Any, kept: Any) -> Any:
        return v * cupy.where(kept, 1 / values, 0)[..., None, :]

    return _product(through_cupy(scaled, _adjoint(vh), values, kept), _adjoint(u))


@forward("linalg_matrix_exp")
def exponential(matrices: OnGpu) -> OnGpu:
    """Taylor's series, for matrices halved until their norm is below 1; then as many squarings."""
    _require_finite(matrices)
    if not matrices.size:
        return copy(matrices)
    wide = copy(matrices, np.promote_types(matrices.dtype, float))
    halvings = through_cupy(lambda x: cupy.maximum(cupy.frexp(abs(x).sum(-2).max(-1))[1], 0)[..., None, None], wide)
    small = through_cupy(lambda x, halvings: x * 0.5 ** halvings.astype(float), wide, halvings)
    total = identity = _identity_like(wide)
    for degree in range(19, 0, -1):
        total = through_cupy(lambda x, one, degree: x / degree + one, _product(small, total), identity, degree)
    for done in range(int(downloaded(through_cupy(cupy.max, halvings)))):
        operands = halvings, done, _product(total, total), total
        total = through_cupy(lambda halvings, done, new, old: cupy.where(halvings > done, new, old), *operands)
    return copy(total, matrices.dtype)
