"""Triangular solves and LU factors of batches of matrices, which NumPy's LAPACK interface does not offer.

Native kernels do real problems, and small complex ones. A larger one is halved, which leaves most to matrix products.
Operands have the same batch shape, and results are fresh and contiguous.
"""

from __future__ import annotations

import math

import numpy as np

from rushlight import _native
from rushlight._backends.cpu.products import matmul
from rushlight._memory.layout import Array

_BLOCK = 32


def _stacked(array: Array, rank: int = 2) -> Array:
    """`array` with exactly one batch dimension before its last `rank`."""
    return array.reshape(math.prod(array.shape[:-rank]), *array.shape[-rank:])


def _substitute(triangles: Array, sides: Array, upper: bool, unit: bool) -> None:
    size = triangles.shape[1]
    if sides.dtype.kind == "f" or size <= (8 * _BLOCK if sides.shape[2] == 1 else 2 * _BLOCK):
        return _native.substitute(triangles, sides, upper, unit)
    halves = slice(size // 2), slice(size // 2, None)
    first, second = halves[::-1] if upper else halves
    _substitute(triangles[:, first, first], sides[:, first], upper, unit)
    sides[:, second] -= matmul(np, triangles[:, second, first], sides[:, first])
    return _substitute(triangles[:, second, second], sides[:, second], upper, unit)


def solve_triangular(triangles: Array, sides: Array, upper: bool, unit: bool) -> Array:
    solution = sides.copy()
    _substitute(_stacked(triangles), _stacked(solution), upper, unit)
    return solution


def _eliminate(matrices: Array, pivots: Array, start: int, stop: int) -> None:
    if matrices.dtype.kind == "f" or stop - start <= _BLOCK:
        return _native.eliminate(matrices, pivots, start, stop)
    middle = (start + stop) // 2
    _eliminate(matrices, pivots, start, middle)
    done, rest = slice(start, middle), slice(middle, stop)
    _substitute(matrices[:, done, done], matrices[:, done, rest], False, True)
    matrices[:, middle:, rest] -= matmul(np, matrices[:, middle:, done], matrices[:, done, rest])
    return _eliminate(matrices, pivots, middle, stop)


def lu_factor(matrices: Array) -> tuple[Array, Array]:
    """The factors and the pivots, packed as LAPACK's `getrf` packs them."""
    factors, rank = matrices.copy(), min(matrices.shape[-2:])
    pivots = np.empty((*matrices.shape[:-2], rank), np.int32)
    stack = _stacked(factors)
    _eliminate(stack, _stacked(pivots, 1), 0, rank)
    if rank < matrices.shape[-1]:
        _substitute(stack[:, :, :rank], stack[:, :, rank:], False, True)
    return factors, pivots


def swap_rows(matrices: Array, pivots: Array, undo: bool) -> Array:
    swapped = matrices.copy()
    _native.swap_rows(_stacked(swapped), _stacked(pivots, 1), undo)
    return swapped


def lu_solve(factors: Array, pivots: Array, sides: Array, adjoint: bool) -> Array:
    """Solve with the factored matrices, or with their conjugate transposes."""
    solution = sides.copy()
    stack, factors, pivots = _stacked(solution), _stacked(factors), _stacked(pivots, 1)
    if adjoint:
        factors = factors.mT.conj()
    else:
        _native.swap_rows(stack, pivots, False)
    _substitute(factors, stack, False, not adjoint)
    _substitute(factors, stack, True, adjoint)
    if adjoint:
        _native.swap_rows(stack, pivots, True)
    return solution


def lu_invert(factors: Array, pivots: Array) -> Array:
    identity = np.eye(factors.shape[-1], dtype=factors.dtype)
    return lu_solve(factors, pivots, identity if factors.ndim == 2 else np.broadcast_to(identity, factors.shape), False)


def first_failure(failed: Array) -> Array:
    """LAPACK's `info` for each row of flags: the place of the first that is set, counted from 1, or else 0."""
    if not np.count_nonzero(failed):
        return np.zeros(failed.shape[:-1], np.int32)
    return np.asarray((failed.argmax(-1) + 1) * failed.any(-1), np.int32)
