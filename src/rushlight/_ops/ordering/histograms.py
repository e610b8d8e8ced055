"""Counting values in bins. A bin holds its left edge, and the last one its right edge too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._core.arguments import as_int, check_dtype, check_same_dtype, check_sizes
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.base.outputs import stored
from rushlight._ops.base.ranges import evenly_spaced

_HistogramResults = named_results("histogram", "hist", "bin_edges")
_HistogramddResults = named_results("histogramdd", "hist", "bin_edges")


def _outer_edges(op: str, values: Array, bounds: Sequence[float] | None, margin: float) -> tuple[float, float]:
    """The given bounds, or those of the values. Equal ones are moved apart by `margin`."""
    low, high = bounds or ((float(values.min()), float(values.max())) if values.size else (0, 1))
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise RuntimeError(f"{op}: the range [{low}, {high}] must be finite and not falling. Give one that is.")
    return (low, high) if low < high else (low - margin, high + margin)


def _count_evenly(xp: Any, input: Array, bins: int, bounds: Sequence[float] | None) -> Array:
    low, high = map(input.dtype.type, _outer_edges("histc", input, bounds, 1))
    inside = (input >= low) & (input <= high)
    values = input.ravel() if inside.all() else input[inside]
    places = (values - low) * bins / (high - low)
    if low == high:  # Rounding has closed the margins again.
        places.fill(bins // 2)
    elif xp.isinf((high - low) * bins):
        places = (values / xp.float64(2) - low / 2) / (float(high) / 2 - float(low) / 2) * bins
    return xp.bincount(xp.minimum(places.astype(xp.int64), bins - 1), minlength=bins).astype(input.dtype)


_histc = Primitive(
    "histc", forward=_count_evenly, dtypes=dtypes.REAL_FLOATS, shape=lambda input, bins, bounds: ((bins,), input.dtype)
)


def _bin_count(op: str, bins: Any) -> int:
    count = as_int(op, "bins", bins)
    if count <= 0:
        raise RuntimeError(f"{op}: there must be at least one bin, but got {count}.")
    return check_sizes(op, (count,))[0]


@public(method=True)
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0, *, out: Tensor | None = None) -> Tensor:
    """Return the counts in equal bins from `min` to `max`, or over all the values if those two are equal."""
    bounds = None if min == max and input.numel() else (float(min), float(max))
    return stored("histc", out, _histc(input, _bin_count("histc", bins), bounds))


def _space_edges(xp: Any, values: Array, bins: int, bounds: Sequence[float] | None) -> Array:
    low, high = _outer_edges("histogram", values, bounds, 0.5)
    return evenly_spaced(xp, bins + 1, low, high, values.dtype == xp.float32).astype(values.dtype)


def _count_in_cells(xp: Any, points: Array, weight: Array | None, density: bool, *edges: Array) -> Array:
    # Each dimension gets a further bin on either side, for what is outside.
    cells, padded = xp.zeros(len(points), xp.int64), [len(each) + 1 for each in edges]
    for values, each in zip(points.T, edges):
        places = _native.search(each, values, True)
        places -= values == each[-1]
        if (each[1:] < each[:-1]).any():
            warn("histogram: the bin edges fall in places, so the counts mean little. Sort them.")
            places[(values < each[0]) | (values > each[-1])] = 0
        cells *= len(each) + 1
        cells += places
    counts = xp.bincount(cells, weight, math.prod(padded)).reshape(padded)[(slice(1, -1),) * len(edges)]
    if density:
        counts = counts / counts.sum() / reduce(xp.multiply.outer, [xp.diff(each) for each in edges], 1.0)
    return counts.astype(points.dtype)


_even_edges = Primitive(
    "histogram_edges", forward=_space_edges, shape=lambda values, bins, _: ((bins + 1,), values.dtype)
)
_histogram = Primitive(
    "histogram",
    forward=_count_in_cells,
    shape=lambda points, weight, density, *edges: (tuple([len(each) - 1 for each in edges]), points.dtype),
    operands="points weight? edges",
)


def _binned(
    op: str, points: Tensor, bins: Sequence[Any], bounds: Sequence[float] | None, weight: Tensor | None, density: bool
) -> tuple[Tensor, tuple[Tensor, ...]]:
    check_dtype(op, points.dtype, (dtypes.float32, dtypes.float64))
    check_same_dtype(op, points, weight)
    if len(bins) != points.shape[1] or (bounds is not None and len(bounds) != 2 * len(bins)):
        raise RuntimeError(
            f"{op}: each of the {points.shape[1]} dimensions needs its bins and two ends of the range, but got "
            f"{len(bins)} bins and the range {bounds}."
        )
    edges = []
    for dim, each in enumerate(bins):
        if not isinstance(each, Tensor):
            ends = None if bounds is None else (float(bounds[2 * dim]), float(bounds[2 * dim + 1]))
            edges.append(_even_edges(points[:, dim], _bin_count(op, each), ends))
            continue
        if bounds is not None:
            raise TypeError(f"{op}: bin edges leave no room for the range {bounds}. Give one or the other.")
        if each.ndim != 1 or len(each) < 2:
            raise RuntimeError(f"{op}: bin edges must be a vector of 2 or more, but have shape {tuple(each.shape)}.")
        check_same_dtype(op, points, each)
        edges.append(each.detach())
    check_sizes(op, tuple([len(each) + 1 for each in edges]))
    return _histogram(points, weight, bool(density), *edges), tuple(edges)


@public(method=True, out=True)
def histogram(
    input: Tensor,
    bins: int | Tensor = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    """Return `(hist, bin_edges)` of all the elements.

    Args:
        bins: The edges, or a number of equal bins over `range`, which is that of the values by default.
        weight: What each element counts for.
        density: Scale the result so that its integral is 1.
    """
    if weight is not None and weight.numel() != input.numel():
        raise RuntimeError(f"histogram: got {weight.numel()} weights for {input.numel()} values. Give one for each.")
    weights = None if weight is None else weight.reshape(-1)
    counts, (edges,) = _binned("histogram", input.reshape(-1, 1), [bins], range, weights, density)
    return _HistogramResults((counts, edges.clone()))


@public
def histogramdd(
    input: Tensor,
    bins: int | Sequence[int] | Sequence[Tensor],
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    """Return `histogram` of points whose coordinates are the last dimension. `range` lists two ends for each."""
    if input.ndim < 2 or (weight is not None and weight.shape != input.shape[:-1]):
        raise RuntimeError(
            f"histogramdd: needs points with at least 2 dimensions and a weight for each or none, but got shapes "
            f"{tuple(input.shape)} and {None if weight is None else tuple(weight.shape)}."
        )
    each = bins if isinstance(bins, tuple | list) else [bins] * input.shape[-1]
    weights = None if weight is None else weight.reshape(-1)
    return _HistogramddResults(_binned("histogramdd", input.flatten(0, -2), each, range, weights, density))
