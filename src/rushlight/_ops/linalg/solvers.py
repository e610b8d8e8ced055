"""Inverses of square matrices, and solutions of their linear systems."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._backends.cpu import elimination
from rushlight._base import dtypes
from rushlight._core.arguments import as_int, normalize_dims
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.linalg.lu import factor_arrays, factored
from rushlight._ops.linalg.matrices import check_square, holds_vectors, system, with_batch_shape


def _invert(xp: Any, matrices: Array, op: str | None) -> tuple[Array, Array]:
    factors, pivots, info = factor_arrays(xp, matrices, op)
    return elimination.lu_invert(factors, pivots), info


# Gives `(inverse, info)`. Given an op's name, it raises for a singular matrix.
inverted = Primitive(
    "linalg_inv_ex",
    forward=_invert,
    d_matrices=lambda grad, result: -(result[0].mH @ grad @ result[0].mH),
    auxiliary=True,
    shape=lambda matrices, op: [(matrices.shape, matrices.dtype), (matrices.shape[:-2], dtypes.int32)],
    batch=over_leading_dims,
)
_Inverse = named_results("linalg_inv_ex", "inverse", "info")
_Solution = named_results("linalg_solve_ex", "result", "info")


@public(into=LINALG, out=True, autocast="float32 on cpu")
def inv(A: Tensor) -> Tensor:
    """Return the inverse of each matrix. `solve` is quicker and more accurate than multiplying by it."""
    check_square("linalg.inv", A)
    return inverted(A, "linalg.inv")[0]


@public(method=True, out=True, autocast="float32 on cpu")
def inverse(input: Tensor) -> Tensor:
    """An older spelling of `linalg.inv`."""
    return inv(input)


@public(into=LINALG, out=True, autocast="float32 on cpu")
def inv_ex(A: Tensor, *, check_errors: bool = False) -> Any:
    """Return `(inverse, info)`. In place of an error, `info` is positive for a singular matrix."""
    check_square("linalg.inv_ex", A)
    return _Inverse(inverted(A, "linalg.inv_ex" if check_errors else None))


def _solve_rule(
    grad: Tensor,
    needs: Sequence[bool],
    matrices: Tensor,
    factors: Tensor,
    pivots: Tensor,
    adjoint: bool,
    result: Tensor,
) -> Any:
    by_sides = _solve(matrices, grad, factors, pivots, not adjoint)
    by_matrices = None if not needs[0] else -(result @ by_sides.mH if adjoint else by_sides @ result.mH)
    return by_matrices, by_sides, None, None, None


# The factors are constants. The matrices that they stand for are an operand only to receive their gradient.
_solve = Primitive(
    "linalg_solve_ex",
    forward=lambda xp, matrices, sides, factors, pivots, adjoint: elimination.lu_solve(factors, pivots, sides, adjoint),
    backward=_solve_rule,
    shape=lambda matrices, sides, *rest: (sides.shape, sides.dtype),
    batch=over_leading_dims,
    operands="matrices sides factors pivots",
)


def _solved(op: str, A: Tensor, B: Tensor, left: bool, check_errors: bool) -> tuple[Tensor, Tensor]:
    vectors = holds_vectors(A, B)
    matrices, sides = system(op, A, B.unsqueeze(-1) if vectors else B, left)
    factors, pivots, info = factored(A.detach(), op if check_errors else None)
    batch = matrices._shape[:-2]
    factors, pivots = with_batch_shape(factors, batch), with_batch_shape(pivots, batch, 1)
    if left:
        solution = _solve(matrices, sides, factors, pivots, False)
    else:
        solution = _solve(matrices, sides.mH, factors, pivots, True).mT.conj_physical()
    return solution.squeeze(-1) if vectors else solution, info


@public(into=LINALG, out=True, autocast="float32 on cpu")
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """Solve `A @ X = B`, or `X @ A = B` without `left`. `B` may be a vector, or hold one for each matrix.

    >>> rl.linalg.solve(rl.tensor([[2.0, 0.0], [1.0, 1.0]]), rl.tensor([4.0, 5.0]))
    tensor([2., 3.])
    """
    return _solved("linalg.solve", A, B, left, True)[0]


@public(into=LINALG, out=True)
def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Any:
    """Return `(result, info)`. In place of an error, `info` is positive for a singular matrix."""
    return _Solution(_solved("linalg.solve_ex", A, B, left, check_errors))


def _as_square(op: str, tensor: Tensor, split: int) -> Tensor:
    rows, columns = math.prod(tensor.shape[:split]), math.prod(tensor.shape[split:])
    if rows != columns:
        raise RuntimeError(
            f"{op}: the first {split} dimensions of shape {tuple(tensor.shape)} must hold as many elements as the "
            f"others, but they hold {rows} and {columns}."
        )
    return tensor.reshape(rows, columns)


@public(into=LINALG, out="cast", autocast="float32 on cpu")
def tensorinv(input: Tensor, ind: int = 2) -> Tensor:
    """Return the inverse of `input` under `tensordot` over `ind` dimensions."""
    if as_int("linalg.tensorinv", "ind", ind) <= 0:
        raise RuntimeError(f"linalg.tensorinv: ind must be positive, but is {ind}.")
    return inv(_as_square("linalg.tensorinv", input, ind)).reshape(input.shape[ind:] + input.shape[:ind])


@public(into=LINALG, out="cast", autocast="float32 on cpu")
def tensorsolve(input: Tensor, other: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    """Solve `tensordot(input, X, X.ndim) = other`, after moving `dims` of `input` to the end."""
    op = "linalg.tensorsolve"
    if dims is not None:
        moved = normalize_dims(op, dims, input.ndim)
        input = input.movedim(moved, tuple(range(-len(moved), 0)))
    return solve(_as_square(op, input, other.ndim), other.flatten()).reshape(input.shape[other.ndim :])
