"""The LDL factorization of symmetric or Hermitian indefinite matrices, by SciPy's LAPACK."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from rushlight._base import dtypes
from rushlight._base.lazy import load
from rushlight._core.tensor import Tensor
from rushlight._core.threads import limit_blas
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.linalg.lu import check_pivots
from rushlight._ops.linalg.matrices import check_square, report_failure, system, with_batch_shape


@cache
def _lapack() -> Any:
    try:
        lapack = load("scipy.linalg")
    except ImportError:
        raise ImportError("The LDL factorization needs SciPy. Run `pip install 'rushlight[scipy]'`.") from None
    limit_blas()  # SciPy brings a library of its own.
    return lapack


@cache
def _routine(job: str, dtype: np.dtype[Any], hermitian: bool) -> Any:
    return _lapack().get_lapack_funcs(("he" if hermitian and dtype.kind == "c" else "sy") + job, dtype=dtype)


def _factor(xp: Any, matrices: Array, hermitian: bool, op: str | None) -> tuple[Array, Array, Array]:
    routine, batch = _routine("trf", matrices.dtype, hermitian), matrices.shape[:-2]
    factors, pivots, info = matrices.copy(), np.zeros(matrices.shape[:-1], np.int32), np.zeros(batch, np.int32)
    for place in product(*map(range, batch)) if matrices.size else ():
        factors[place], pivots[place], info[place] = routine(matrices[place], lower=True)
    report_failure(op, info, "The input matrix is singular: element {} of its block diagonal is zero.")
    return np.tril(factors), pivots, info


def _solve(xp: Any, factors: Array, pivots: Array, sides: Array, hermitian: bool) -> Array:
    # LAPACK trusts the pivots, and would step outside the matrix. Negative ones come in pairs, for 2 by 2 blocks.
    inside_block = np.cumsum(pivots < 0, -1) % 2 == 1
    unpaired = inside_block[..., -1:].any() or (inside_block[..., :-1] & (pivots[..., 1:] != pivots[..., :-1])).any()
    if unpaired or ((pivots == 0) | (np.abs(pivots.astype(np.float64)) > pivots.shape[-1])).any():
        raise RuntimeError(f"linalg.ldl_solve: the pivots {pivots} are invalid. Pass those that came with the factors.")
    routine, solution = _routine("trs", factors.dtype, hermitian), sides.copy()
    for place in product(*map(range, sides.shape[:-2])) if sides.size else ():
        solution[place] = routine(factors[place], pivots[place], sides[place], lower=True)[0]
    return solution


def _no_derivative(grad: Any, needs: Sequence[bool]) -> Any:
    raise NotImplementedError("The LDL factorization has no derivative. Use `linalg.solve` or `linalg.cholesky`.")


_ldl_factor = Primitive(
    "linalg_ldl_factor_ex",
    forward=_factor,
    backward=_no_derivative,
    auxiliary=True,
    shape=lambda x, *options: [(x.shape, x.dtype), (x.shape[:-1], dtypes.int32), (x.shape[:-2], dtypes.int32)],
    batch=over_leading_dims,
)
_ldl_solve = Primitive(
    "linalg_ldl_solve",
    forward=_solve,
    backward=_no_derivative,
    shape=lambda factors, pivots, sides, hermitian: (sides.shape, sides.dtype),
    batch=over_leading_dims,
    operands="factors pivots sides",
)
_Factors = named_results("linalg_ldl_factor", "LD", "pivots")
_FactorsWithInfo = named_results("linalg_ldl_factor_ex", "LD", "pivots", "info")


@public(into=LINALG, out=True)
def ldl_factor(input: Tensor, *, hermitian: bool = False) -> Any:
    """Return `(LD, pivots)` for `ldl_solve`, packed as LAPACK's `sytrf` packs them. It reads the lower triangle."""
    check_square("linalg.ldl_factor", input)
    return _Factors(_ldl_factor(input, hermitian, "linalg.ldl_factor")[:2])


@public(into=LINALG, out=True)
def ldl_factor_ex(input: Tensor, *, hermitian: bool = False, check_errors: bool = False) -> Any:
    """Return `(LD, pivots, info)`. In place of an error, `info` is positive for a singular matrix."""
    check_square("linalg.ldl_factor_ex", input)
    return _FactorsWithInfo(_ldl_factor(input, hermitian, "linalg.ldl_factor_ex" if check_errors else None))


@public(into=LINALG, out=True)
def ldl_solve(LD: Tensor, pivots: Tensor, B: Tensor, *, hermitian: bool = False) -> Tensor:
    """Solve `A @ X = B`, given `ldl_factor(A)`."""
    factors, sides = system("linalg.ldl_solve", LD, B)
    check_pivots("linalg.ldl_solve", LD, pivots, dtypes.INTEGERS)
    return _ldl_solve(factors, with_batch_shape(pivots, factors._shape[:-2], 1), sides, hermitian)
