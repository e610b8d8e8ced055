"""Maxima and means over windows, one dimension after another, for what native/ops/pooling.cpp declines."""

from __future__ import annotations

import math
from types import ModuleType

import numpy as np

from rushlight._memory.layout import Array, Shape
from rushlight._memory.windows import Windows


def _members(start: Array, stop: Array, step: int) -> tuple[Array, Array]:
    """A row of places for each window, and which of them belong to it. Short windows repeat their last place."""
    lengths = ((stop - start + step - 1) // step)[:, None]
    ranks = np.arange(lengths.max(initial=1))
    return start[:, None] + np.minimum(ranks, lengths - 1) * step, ranks < lengths


def maximum(xp: ModuleType, input: Array, windows: Windows, with_indices: bool) -> tuple[Array, Array | None]:
    """Indices count within the pooled dimensions. The first of equal maxima wins, but the last NaN."""
    values, indices = input, xp.broadcast_to(xp.arange(math.prod(windows.size)).reshape(windows.size), input.shape)
    for back, (table, step) in enumerate(zip(windows.tables[::-1], windows.steps[::-1]), 1):
        axis, places = input.ndim - back, xp.asarray(_members(table[:, 0], table[:, 1], step)[0])
        candidates = values.take(places, axis)
        if not with_indices:
            values = candidates.max(axis + 1)
            continue
        is_nan = xp.flip(candidates != candidates, axis + 1)
        last_nan = places.shape[1] - 1 - is_nan.argmax(axis + 1)
        ranks = xp.where(is_nan.any(axis + 1), last_nan, candidates.argmax(axis + 1))
        winners = places[xp.arange(len(places)).reshape(len(places), *[1] * (back - 1)), ranks]
        values, indices = xp.take_along_axis(values, winners, axis), xp.take_along_axis(indices, winners, axis)
    return values, indices if with_indices else None


def add_at(xp: ModuleType, values: Array, indices: Array, size: Shape) -> Array:
    """Sum `values` into planes of `size`, at the indices that `maximum` gave."""
    leading, plane = values.shape[: -len(size)], math.prod(size)
    starts = xp.arange(math.prod(leading)).reshape(*leading, *[1] * len(size)) * plane
    sums = xp.zeros(starts.size * plane, values.dtype)
    xp.add.at(sums, (indices + starts).ravel(), values.ravel())
    return sums.reshape(*leading, *size)


def _window_sums(xp: ModuleType, values: Array, ranges: list[tuple[Array, Array]]) -> Array:
    for back, (start, stop) in enumerate(reversed(ranges), 1):
        axis, (places, belongs) = values.ndim - back, _members(start, stop, 1)
        terms = values.take(xp.asarray(places), axis)
        if not belongs.all():
            terms = xp.where(xp.asarray(belongs).reshape(*belongs.shape, *[1] * (back - 1)), terms, 0)
        values = terms.sum(axis + 1)
    return values


def mean(xp: ModuleType, input: Array, windows: Windows) -> Array:
    """Integer means are rounded towards zero."""
    sums = _window_sums(xp, input, [(table[:, 0], table[:, 1]) for table in windows.tables])
    divisors = xp.asarray(windows.divisors(), sums.dtype)
    return (sums - xp.fmod(sums, divisors)) // divisors if sums.dtype.kind == "i" else sums / divisors


def mean_gradient(xp: ModuleType, output: Array, windows: Windows) -> Array:
    if not output.size:
        return xp.zeros((*output.shape[: -len(windows.size)], *windows.size), output.dtype)
    # The windows that hold an element are consecutive, so they form a window over the output.
    holders = [
        (table[:, 1].searchsorted(np.arange(n), "right"), table[:, 0].searchsorted(np.arange(n), "right"))
        for table, n in zip(windows.tables, windows.size)
    ]
    return _window_sums(xp, output / xp.asarray(windows.divisors(), output.dtype), holders)
