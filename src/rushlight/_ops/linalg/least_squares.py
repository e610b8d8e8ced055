"""Least-squares solutions of linear systems."""

from __future__ import annotations

from typing import Any

from rushlight._base import dtypes
from rushlight._base.limits import finfo
from rushlight._core.arguments import check_same_dtype
from rushlight._core.promotion import broadcast_shape
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._ops.base.checks import check_true
from rushlight._ops.linalg.matrices import check_matrices, diagonals, holds_vectors
from rushlight._ops.linalg.qr import qr
from rushlight._ops.linalg.svd import pseudoinverse
from rushlight._ops.linalg.triangular import solve_triangular

_OP = "linalg.lstsq"
_DRIVERS = ("gels", "gelsy", "gelsd", "gelss")
_Results = named_results("linalg_lstsq", "solution", "residuals", "rank", "singular_values")


_RANK_ERROR = (
    "LinAlgError",
    f"{_OP}: driver='gels' needs a matrix of full rank, and this one is not. Use driver='gelsd'.",
)


def _solve_at_full_rank(matrices: Tensor, sides: Tensor) -> Tensor:
    tall = matrices.shape[-2] >= matrices.shape[-1]
    q, r = qr(matrices if tall else matrices.mH)
    check_true(diagonals(r) != 0, diagonals(r), _RANK_ERROR)
    return solve_triangular(r, q.mH @ sides, upper=True) if tall else q @ solve_triangular(r.mH, sides, upper=False)


@public(into=LINALG, out="cast", autocast="float32 on cpu")
def lstsq(input: Tensor, b: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Any:
    """Return `(solution, residuals, rank, singular_values)` for the smallest X that minimizes `norm(input @ X - b)`.

    Singular values up to `rcond` times the largest count as zero, except that "gels" assumes full rank. The driver
    also decides which results are filled in: `rank` by all but "gels", `singular_values` by "gelsd" and "gelss", and
    `residuals`, for tall matrices of full rank, by all but "gelsy", the default.
    """
    check_matrices(_OP, input)
    check_same_dtype(_OP, input, b)
    driver = "gelsy" if driver is None else driver.lower()
    if driver not in _DRIVERS:
        raise RuntimeError(f"{_OP}: driver must be one of {_DRIVERS}, but is {driver!r}.")
    vectors = holds_vectors(input, b)
    sides = b.unsqueeze(-1) if vectors else b
    rows, columns = input.shape[-2:]
    if input.ndim - b.ndim not in (0, 1) or sides.shape[-2] != rows:
        raise RuntimeError(
            f"{_OP}: b of shape {tuple(b.shape)} does not fit matrices of shape {tuple(input.shape)}. It needs {rows} "
            "rows, and as many dimensions or, for vectors, one fewer."
        )
    broadcast_shape(_OP, input.shape[:-2], sides.shape[:-2])

    rank, singular_values = (input.new_empty(0, dtype=dtype) for dtype in (dtypes.int64, input.dtype.to_real()))
    if driver == "gels":
        solution = _solve_at_full_rank(input, sides)
    else:
        rtol = finfo(input.dtype).eps if rcond is not None and rcond < 0 else rcond
        inverse, values, kept = pseudoinverse(_OP, input, None, rtol, False)
        solution, rank = inverse @ sides, kept.sum(-1)
        if driver != "gelsy":
            singular_values = values
    if rows > columns and driver != "gelsy" and (driver == "gels" or bool((rank == columns).all())):
        residuals = (input @ solution - sides).abs().square().sum(-2)
    else:
        residuals = solution.flatten()[:0].abs()  # Empty, yet in the graph, so that a loss may include it.
    return _Results((solution.squeeze(-1) if vectors else solution, residuals, rank, singular_values))
