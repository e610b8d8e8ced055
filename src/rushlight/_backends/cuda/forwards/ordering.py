"""Sorting and searching, and what is built on them. NaN sorts last."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import cupy
import numpy as np

from rushlight._backends.cuda.copying import assign, contiguous, copy, downloaded, fill, full, reshaped
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.indexing import combine_along, numbers_below, require_between, take_along
from rushlight._backends.cuda.forwards.reductions import running_extremes, running_sums, total
from rushlight._backends.cuda.forwards.table import Rejected, forward, require
from rushlight._backends.cuda.launching import Kernel
from rushlight._backends.cuda.memory import OnGpu, empty, through_cupy
from rushlight._memory.layout import Shape

_search = Kernel("search.cu", "search")
_INT64, _BOOL = np.dtype(np.int64), np.dtype(bool)
_subtract, _equal, _at_most = Elementwise(np.subtract), Elementwise(np.equal), Elementwise(np.less_equal)
_differs, _smaller, _times = Elementwise(np.not_equal), Elementwise(np.minimum), Elementwise(np.multiply)
# CuPy's sort does not promise to treat the two zeros, or NaNs of either sign, as equal.
_canonical = Elementwise(lambda value: np.where(value != value, math.nan, np.where(value == 0, 0, value)))


def _first_place(marks: OnGpu, dim: int, keepdim: bool) -> OnGpu:
    return through_cupy(partial(cupy.argmax, axis=dim, keepdims=keepdim), marks)


def order_of(rows: OnGpu) -> OnGpu:
    """The stable ascending order along the last dimension."""
    if not rows.size:
        return empty(rows.shape, _INT64)
    keys = _canonical(rows, out=empty(rows.shape, rows.dtype)) if rows.dtype.kind == "f" else contiguous(rows)
    return through_cupy(cupy.argsort, keys)


@forward("rank")
def rank(input: OnGpu, dim: int, first: int, last: int, descending: bool) -> OnGpu:
    rows = input.swapaxes(dim, -1)
    if descending:
        # Reversed before and after, equal values keep their order.
        return copy(
            _subtract(rows.shape[-1] - 1, order_of(rows[..., ::-1])[..., ::-1][..., first:last]).swapaxes(dim, -1)
        )
    return copy(order_of(rows)[..., first:last].swapaxes(dim, -1))


@forward("searchsorted")
def search(sequence: OnGpu, values: OnGpu, right: bool) -> OnGpu:
    result, rows = empty(values.shape, _INT64), math.prod(sequence.shape[:-1])
    if result.size:
        sizes = result.size, sequence.shape[-1], result.size // rows
        _search.each(result.size, sequence.dtype, result, contiguous(sequence), contiguous(values), *sizes, bool(right))
    return result


@forward("isin")
def find_members(elements: OnGpu, members: OnGpu) -> OnGpu:
    if not members.size:
        return full(elements.shape, _BOOL, False)
    members, flat = reshaped(members, -1), reshaped(elements, elements.size)
    members = take_along(members, 0, order_of(members))
    places = _smaller(search(members, flat, False), len(members) - 1)
    return _equal(take_along(members, 0, places), flat).reshape(elements.shape)


@forward("mode")
def find_mode(input: OnGpu, dim: int) -> OnGpu:
    rows, last = input.swapaxes(dim, -1), input.ndim - 1
    order, places = order_of(rows), numbers_below(rows.shape[-1])
    values, run_starts = take_along(rows, last, order), full(rows.shape, _INT64, 0)
    _times(_differs(values[..., 1:], values[..., :-1]), places[1:], out=run_starts[..., 1:])
    end_of_longest = _first_place(_subtract(places, running_extremes(True, run_starts, last)[0]), last, True)
    return copy(take_along(order, last, end_of_longest).swapaxes(dim, -1))


_is_number = Elementwise(lambda value: value == value, _INT64)
_middle_rank = Elementwise(
    lambda numbers, count, skip_nan: (
        np.maximum(numbers - 1, 0) >> 1 if skip_nan else np.where(numbers < count, numbers, (numbers - 1) >> 1)
    )
)


def _middle(input: OnGpu, skip_nan: bool) -> OnGpu:
    """Where the median of each row lies, with its dimension kept."""
    last = input.ndim - 1
    ranks = _middle_rank(total(_is_number(input), (last,), True), input.shape[-1], bool(skip_nan))
    return take_along(order_of(input), last, ranks)


@forward("median")
def median_value(input: OnGpu, dims: Shape, keepdim: bool, skip_nan: bool) -> OnGpu:
    kept = input.shape[: input.ndim - len(dims)]
    rows = reshaped(input, *kept, math.prod(input.shape[len(kept) :]))
    return take_along(rows, len(kept), _middle(rows, skip_nan)).reshape(kept)


@forward("median_index")
def median_index(input: OnGpu, dims: Shape, keepdim: bool, skip_nan: bool) -> OnGpu:
    (dim,) = dims
    places = copy(_middle(input.swapaxes(dim, -1), skip_nan).swapaxes(dim, -1))
    return places if keepdim else places.squeeze(dim)


@forward("unique")
def find_runs(input: OnGpu, sort: bool, with_inverse: bool) -> tuple[OnGpu, OnGpu, OnGpu]:
    count, width = len(input), math.prod(input.shape[1:])
    rows, order = reshaped(input, count, width), numbers_below(count)
    for column in reversed(range(width if sort else 0)):
        order = take_along(order, 0, order_of(take_along(rows[:, column], 0, order)))
    rows, begins = take_along(rows, 0, order), full((count,), _INT64, 1)
    if count > 1:
        assign(begins[1:], through_cupy(cupy.any, _differs(rows[1:], rows[:-1]), 1))
    starts, inverse = through_cupy(cupy.flatnonzero, begins), empty((count if with_inverse else 0,), _INT64)
    ends = full(starts.shape, _INT64, count)
    assign(ends[:-1], starts[1:])
    if with_inverse:
        combine_along(inverse, 0, order, _subtract(running_sums(begins, 0, False), 1), "replace")
    return take_along(rows, 0, starts).reshape(len(starts), *input.shape[1:]), inverse, _subtract(ends, starts)


@forward("repeat_interleave")
def repeat_positions(repeats: OnGpu, output_size: int | None) -> OnGpu:
    require_between(repeats, 0, 2**40)
    ends = running_sums(contiguous(repeats, _INT64), 0, False)
    count = int(downloaded(ends[-1, ...])) if len(ends) else 0
    if output_size not in (None, count):
        raise Rejected
    return contiguous(search(ends, numbers_below(count), True), repeats.dtype)


_marks_before = Elementwise(lambda count: np.maximum(count - 1, 0))


@forward("masked_scatter")
def number_marks(mask: OnGpu, available: int) -> OnGpu:
    counts = running_sums(copy(mask, _INT64), mask.ndim - 1, False)
    require(_at_most(counts[..., -1:], available))
    return _marks_before(counts)


_bag_or_none = Elementwise(lambda starts_passed, bags: np.where(starts_passed > bags, -1, starts_passed - 1))


@forward("number_bags")
def number_bags(offsets: OnGpu, entries: int, include_last_offset: Any) -> OnGpu:
    edges = empty((len(offsets) + 1,), _INT64)
    assign(edges[:-1], offsets)
    fill(edges[-1:], entries)
    require(_equal(offsets[:1], 0))
    require(_at_most(edges[:-1], edges[1:]))
    return _bag_or_none(search(edges[:-1], numbers_below(entries), True), len(offsets) - bool(include_last_offset))
