"""The Cholesky factorization of positive-definite matrices, and solving with its factor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._backends.cpu.elimination import first_failure, solve_triangular
from rushlight._base import dtypes
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.linalg.matrices import (
    check_square,
    diagonals,
    identity_like,
    in_double,
    in_precision_of,
    report_failure,
    routines,
    system,
    warn_deprecated,
)
from rushlight._ops.linalg.triangular import substituted, substituted_right


def _factor_until_failure(xp: Any, matrices: Array) -> tuple[Array, Array]:
    """NumPy does not tell which matrix failed, or where. This goes column by column, and stops as LAPACK does."""
    lower, info = xp.tril(matrices), xp.zeros(matrices.shape[:-2], xp.int32)
    for place in range(matrices.shape[-1]):
        column = lower[..., place:, place]
        rest = column - (lower[..., place:, :place] @ lower[..., place, :place, None].conj())[..., 0]
        pivot = rest[..., 0].real
        fails = (info == 0) & ~(pivot > 0)
        info[fails] = place + 1
        column[...] = xp.where(info[..., None] == 0, rest / xp.sqrt(pivot)[..., None], column)
        column[..., 0] = xp.where(fails, pivot, column[..., 0].real)
    return lower, info


def _factor(xp: Any, matrices: Array, op: str | None) -> tuple[Array, Array]:
    """For complex matrices, and real ones on which the kernel has failed: they may succeed in double precision."""
    lower = in_precision_of(matrices, routines.cholesky_lo(in_double(matrices)))[0]
    # A matrix that fails comes back with NaNs.
    if not xp.count_nonzero(xp.isnan(diagonals(lower))):
        return lower, xp.zeros(matrices.shape[:-2], xp.int32)
    lower, info = _factor_until_failure(xp, matrices)
    report_failure(
        op,
        info,
        "The factorization could not be completed because the input is not positive-definite (the leading minor of "
        "order {} is not positive-definite). Adding a small multiple of the identity may help.",
    )
    return lower, info


def _factor_rule(grad: Tensor, result: Any) -> Tensor:
    lower = result[0]
    projected = (lower.mH @ grad).tril()
    hermitian = (projected + projected.tril(-1).mH) / 2
    return substituted_right(lower, substituted(lower.mH, hermitian, True, False), False)


_cholesky = Primitive(
    "linalg_cholesky_ex",
    forward=_factor,
    d_matrices=_factor_rule,
    auxiliary=True,
    shape=lambda matrices, op: [(matrices.shape, matrices.dtype), (matrices.shape[:-2], dtypes.int32)],
    batch=over_leading_dims,
)
_Results = named_results("linalg_cholesky_ex", "L", "info")


def _factored(op: str, input: Tensor, upper: bool, check_errors: bool) -> tuple[Tensor, Tensor]:
    check_square(op, input)
    # The transpose of the input is Hermitian too, and its lower factor is the transpose of the upper one.
    factor, info = _cholesky(input.mT if upper else input, op if check_errors else None)
    return factor.mT.contiguous() if upper else factor, info


@public(into=LINALG, out=True, autocast="float32 on cpu")
def cholesky(input: Tensor, *, upper: bool = False) -> Tensor:
    """Return the lower triangular `L` with `L @ L.mH == input`, or `L.mH` with `upper`. Only that triangle is read.

    >>> rl.linalg.cholesky(rl.tensor([[4.0, 2.0], [2.0, 10.0]]))
    tensor([[2., 0.],
            [1., 3.]])
    """
    return _factored("linalg.cholesky", input, upper, True)[0]


@public(into=LINALG, out=True, autocast="float32 on cpu")
def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    """Return `(L, info)`. In place of an error, `info` gives the order of the first minor that is not positive."""
    return _Results(_factored("linalg.cholesky_ex", input, upper, check_errors))


@public(name="cholesky", method=True, out="cast", autocast="float32 on cpu")
def older_cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """An older spelling of `linalg.cholesky`."""
    warn_deprecated("cholesky", "linalg.cholesky")
    return _factored("cholesky", input, upper, True)[0]


def _solve_forward(xp: Any, lower: Array, sides: Array, op: str | None) -> Array:
    if op is not None:
        report_failure(op, first_failure(diagonals(lower) == 0), "The diagonal element {} is zero: it has no inverse.")
    return solve_triangular(lower.mT.conj(), solve_triangular(lower, sides, False, False), True, False)


def _solve_rule(grad: Tensor, needs: Sequence[bool], lower: Tensor, result: Tensor) -> Any:
    by_sides = _solve(lower, grad, None)
    if not needs[0]:
        return None, by_sides, None
    # As in PyTorch, this is the gradient for the whole of `lower` in `lower @ lower.mH`, not only for its triangle.
    outer = by_sides @ result.mH
    return -((outer + outer.mH) @ lower), by_sides, None


_solve = Primitive(
    "cholesky_solve",
    forward=_solve_forward,
    backward=_solve_rule,
    shape=lambda lower, sides, op: (sides.shape, sides.dtype),
    batch=over_leading_dims,
    operands="lower sides",
)


@public(method=True, out="cast", autocast="float32 on cpu")
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """Solve `A @ X = input`, given the Cholesky factor `input2` of `A`."""
    factor, sides = system("cholesky_solve", input2, input)
    return _solve(factor.mH if upper else factor, sides, None)


@public(method=True, out="cast", autocast="float32 on cpu")
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """Return the inverse of the matrix whose Cholesky factor is `input`."""
    check_square("cholesky_inverse", input)
    return _solve(input.mH if upper else input, identity_like(input), "cholesky_inverse")
