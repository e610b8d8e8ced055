"""The `reduction` argument that all losses share."""

from __future__ import annotations

from rushlight._base.callers import warn
from rushlight._core.tensor import Tensor

# In the order of their numbers, by which the losses in the top namespace name them.
REDUCTIONS = ("none", "mean", "sum")


def chosen_reduction(op: str, reduction: str, size_average: bool | None = None, reduce: bool | None = None) -> str:
    """One of `REDUCTIONS`. The deprecated spellings, where they are given, overrule `reduction`."""
    if size_average is not None or reduce is not None:
        reduction = "none" if reduce is not None and not reduce else "mean" if size_average in (None, True) else "sum"
        warn(f"{op}: size_average and reduce are deprecated. Pass reduction='{reduction}'.")
    if reduction in REDUCTIONS:
        return reduction
    if reduction == "elementwise_mean":
        warn(f"{op}: reduction='elementwise_mean' is deprecated. Pass reduction='mean'.")
        return "mean"
    raise ValueError(f"{op}: {reduction!r} is not a valid value for reduction. Use 'mean', 'sum' or 'none'.")


def numbered_reduction(op: str, number: int) -> str:
    if number not in (0, 1, 2):
        raise RuntimeError(f"{op}: {number!r} is not a valid reduction. Use 0 for none, 1 for mean or 2 for sum.")
    return REDUCTIONS[number]


def reduced(losses: Tensor, reduction: str) -> Tensor:
    return losses.mean() if reduction == "mean" else losses.sum() if reduction == "sum" else losses
