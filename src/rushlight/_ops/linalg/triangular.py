"""Solving with triangular matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._backends.cpu import elimination
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._ops.linalg.matrices import system, warn_deprecated


def _rule(grad: Tensor, needs: Sequence[bool], triangles: Tensor, upper: bool, unit: bool, result: Tensor) -> Any:
    by_sides = substituted(triangles.mH, grad, not upper, unit)
    if not needs[0]:
        return None, by_sides, None, None
    by_matrix = -(by_sides @ result.mH)
    return by_matrix.triu(int(unit)) if upper else by_matrix.tril(-int(unit)), by_sides, None, None


# The operands have the same batch shape.
substituted = Primitive(
    "linalg_solve_triangular",
    forward=lambda xp, triangles, sides, upper, unit: elimination.solve_triangular(triangles, sides, upper, unit),
    backward=_rule,
    shape=lambda triangles, sides, upper, unit: (sides.shape, sides.dtype),
    batch=over_leading_dims,
    operands="triangles sides",
)


def substituted_right(triangles: Tensor, sides: Tensor, upper: bool, unit: bool = False) -> Tensor:
    """`sides` times the inverse of `triangles`."""
    return substituted(triangles.mT, sides.mT, not upper, unit).mT


@public(into=LINALG, out=True)
def solve_triangular(
    input: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """Solve `input @ X = B`, or `X @ input = B` without `left`, reading only one triangle of `input`.

    With `unitriangular` the diagonal is taken to be ones.
    """
    solver = substituted if left else substituted_right
    return solver(*system("linalg.solve_triangular", input, B, left), bool(upper), bool(unitriangular))


_Results = named_results("triangular_solve", "solution", "cloned_coefficient")


@public(method=True, out=True, autocast="float32 on cpu")
def triangular_solve(
    input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Any:
    """Solve `A @ X = input` for a triangular `A`, and return `X` with a copy of `A`. See `linalg.solve_triangular`."""
    warn_deprecated("triangular_solve", "linalg.solve_triangular")
    A, input = system("triangular_solve", A, input)
    solution = substituted(A.mT if transpose else A, input, bool(upper) != bool(transpose), bool(unitriangular))
    return _Results((solution, A.clone()))
