"""Reducing runs of neighbouring slices."""

from __future__ import annotations

import math

from rushlight._base import dtypes
from rushlight._core.arguments import check_dtype, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import public
from rushlight._ops.base.joining import cat
from rushlight._ops.base.ranges import arange
from rushlight._ops.elementwise.comparison import where
from rushlight._ops.indexing.gathering import as_index
from rushlight._ops.ordering.scatter_reduce import scatter_reduce
from rushlight._ops.ordering.searching import searchsorted

_WHEN_EMPTY = {"sum": 0.0, "mean": 0.0, "prod": 1.0, "max": -math.inf, "min": math.inf}


@public(aliases=["_segment_reduce"])
def segment_reduce(
    data: Tensor,
    reduce: str,
    *,
    lengths: Tensor | None = None,
    indices: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: float | None = None,
) -> Tensor:
    """Return the "sum", "mean", "prod", "max" or "min" of each segment along `axis`.

    Args:
        lengths: The segments' lengths, along its last dimension, which must be `axis`.
        offsets: Instead of those, where each segment starts, and where the last one ends.
        unsafe: Skip the check that the lengths are non-negative and cover the axis.
        initial: The value that every reduction starts from.
    """
    op = "segment_reduce"
    check_dtype(op, data.dtype, dtypes.REAL_FLOATS)
    given, axis = lengths if offsets is None else offsets, normalize_dim(op, axis, data.ndim)
    reduce = {"amax": "max", "amin": "min"}.get(reduce, reduce)
    if reduce not in _WHEN_EMPTY:
        raise RuntimeError(f"{op}: reduce must be one of {list(_WHEN_EMPTY)}, but got {reduce!r}.")
    if given is None or indices is not None or given.ndim != axis + 1 or given.shape[:-1] != data.shape[:axis]:
        raise RuntimeError(
            f"{op}: give lengths or offsets, not indices, that match shape {tuple(data.shape)} before axis {axis} "
            "and have one more dimension."
        )
    given, size = as_index(op, given), data.shape[axis]
    if offsets is None:
        if not unsafe and not data.is_meta and ((given < 0).any() or (given.sum(-1) != size).any()):
            raise RuntimeError(f"{op}: the lengths must be non-negative and sum to {size}, the size of axis {axis}.")
        given = cat([given.new_zeros(*given.shape[:-1], 1), given.cumsum(-1)], -1)

    # Slices before the first segment and after the last go to two further ones, which are dropped.
    trailing = (..., *[None] * (data.ndim - axis - 1))
    segments = searchsorted(given, arange(size, device=data.device).expand(data.shape[: axis + 1]), right=True)
    shape = (*given.shape[:-1], given.shape[-1] + 1, *data.shape[axis + 1 :])
    start = data.new_full(shape, _WHEN_EMPTY[reduce] if initial is None else initial)
    totals = scatter_reduce(start, axis, segments[trailing].expand(data.shape), data, reduce.replace("mean", "sum"))
    totals = totals.narrow(axis, 1, given.shape[-1] - 1).contiguous()
    if reduce != "mean":
        return totals
    counts = (given[..., 1:] - given[..., :-1])[trailing]
    return where(counts > 0, totals / counts.clamp(min=1), math.nan if initial is None else initial)
