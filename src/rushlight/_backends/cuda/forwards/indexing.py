"""Gathering and scattering. CuPy's indexing wraps an index that is out of range, so the kernels and checks are ours.

As in the CPU's `scatter.py`, an index has either the shape of the moved elements, or one dimension that names slices.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import cupy
import numpy as np

from rushlight._backends.cuda import faults
from rushlight._backends.cuda.copying import assign, broadcast, contiguous, copy, downloaded, full, reshaped, uploaded
from rushlight._backends.cuda.elementwise import Address, Elementwise, computed_in, strides_of_result
from rushlight._backends.cuda.forwards.table import Rejected, forward, require
from rushlight._backends.cuda.launching import Kernel, broadcast_strides, walk
from rushlight._backends.cuda.memory import OnGpu, empty, through_cupy
from rushlight._base.errors import OutOfBounds
from rushlight._base.settings import settings
from rushlight._memory.layout import Shape, moved_shape, restrided
from rushlight._memory.taps import Plan, taps_of

_gather, _scatter = Kernel("gather.cu", "gather"), Kernel("scatter.cu", "scatter")
_count_up = Kernel("gather.cu", "count_up")
_HOW = ("replace", "add", "multiply", "maximum", "minimum")
_INT64 = np.dtype(np.int64)
_MOVED_AS: dict[int, np.dtype[Any]] = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)} | {16: np.dtype(complex)}

_between = Elementwise(lambda index, low, high: (index >= low) & (index < high))
_times, _equal = Elementwise(np.multiply), Elementwise(np.equal, _INT64)


def _in_range(index: Any, low: Any, size: Any, *fault: Any) -> Any:
    return ((index >= low) & (index < size)).through("checked", index, size, *fault, dtype=_INT64)


def _offset_after(offset: Any, stride: Any, index: Any, low: Any, size: Any, *fault: Any) -> Any:
    index = _in_range(index, low, size, *fault)
    return offset + np.where(index < 0, index + size, index) * stride


_keep_in_range, _add_offset = Elementwise(_in_range, file="checks.cu"), Elementwise(_offset_after, file="checks.cu")


def _new_verdict() -> OnGpu:
    """Tells a call's later kernels whether its indices were refused."""
    return full((), _INT64, 0)


def _fault(error: type, message: str, verdict: OnGpu) -> tuple[Any, ...]:
    return *faults.complaint(error, message), 0 if verdict is None else Address(verdict)


def _checked(index: OnGpu, size: int, error: type[Exception], message: str, verdict: OnGpu = None) -> OnGpu:
    """`index` as int64, with 0 for any that is not from 0 to `size - 1`. Those are raised as `faults.py` says."""
    if index.size and not size:
        raise Rejected
    index = _keep_in_range(index, 0, size, *_fault(error, message, verdict))
    faults.after_check()
    return index


def _out_of_bounds(dim: int) -> str:
    return f"index {{value}} is out of bounds for dimension {dim} with size {{size}}."


def _checked_along(op: str, table: OnGpu, dim: int, index: OnGpu, verdict: OnGpu = None) -> OnGpu:
    message = f"{op}: {_out_of_bounds(dim)} Use indices from 0 to {{last}}."
    return _checked(index, table.shape[dim], OutOfBounds, message, verdict)


def require_between(index: OnGpu, low: int, high: int) -> None:
    require(_between(index, low, high))


def numbers_below(count: int) -> OnGpu:
    numbers = empty((count,), _INT64)
    _count_up.each(count, _MOVED_AS[8], numbers, count)
    return numbers


def _without(strides: Shape, dim: int) -> Shape:
    return (*strides[:dim], 0, *strides[dim + 1 :])


def _index_strides(index: OnGpu, dim: int, ndim: int) -> Shape:
    return index.strides if index.ndim > 1 else (*[0] * dim, index.strides[0], *[0] * (ndim - dim - 1))


def take_along(table: OnGpu, dim: int, index: OnGpu) -> OnGpu:
    """For indices that are known to be in range."""
    result = empty(moved_shape(table.shape, dim, index.shape), table.dtype)
    route = walk(result.shape, result.strides, _without(table.strides, dim), _index_strides(index, dim, table.ndim))
    _gather.each(result.size, _MOVED_AS[table.itemsize], route, result, table, index, table.strides[dim])
    return result


def _write(
    table: OnGpu,
    table_strides: Shape,
    step: int,
    dim: int,
    index: OnGpu,
    source: OnGpu,
    how: str,
    verdict: OnGpu,
) -> None:
    """`source` has the shape of the moved elements, and so do the strides that lead through `table`."""
    shape, index_strides, turns = source.shape, _index_strides(index, dim, source.ndim), 1
    if settings.determinism:
        shape, turns = (*shape[:dim], 1, *shape[dim + 1 :]), shape[dim]
    route = walk(shape, source.strides, table_strides, index_strides)
    dtype = _MOVED_AS[table.itemsize] if how == "replace" else table.dtype
    order = _HOW.index(how), turns, source.strides[dim], index_strides[dim]
    _scatter.each(math.prod(shape), dtype, route, source, table, index, step, *order, verdict)


def combine_along(table: OnGpu, dim: int, index: OnGpu, source: OnGpu, how: str, verdict: OnGpu = None) -> None:
    """For indices that are known to be in range. Nothing is written if `verdict` says that some were not."""
    if how == "replace" or table.dtype.char in "fdlq":
        source = broadcast(source, moved_shape(table.shape, dim, index.shape))
        _write(table, _without(table.strides, dim), table.strides[dim], dim, index, source, how, verdict)
    else:
        _in_atomic_dtype(
            lambda table, source: combine_along(table, dim, index, source, how, verdict), table, source, how
        )


def _in_atomic_dtype(update: Any, table: OnGpu, source: OnGpu, how: str) -> None:
    """Call `update(table, source)` with arrays of a dtype that threads can combine into."""
    if table.dtype.kind != "c":
        wide = _INT64 if table.dtype.kind in "biu" else np.complex64 if table.dtype.names else np.float32
        widened = copy(table, wide)
        update(widened, copy(source, wide))
        assign(table, widened)
    elif how == "add":
        update(table.real, source.real)
        update(table.imag, source.imag)
    else:
        raise Rejected  # docs/cuda.md lists this trip to the host.


@forward("gather", as_stored=True)
def gather(input: OnGpu, dim: int, index: OnGpu, op: str) -> OnGpu:
    return take_along(input, dim, _checked_along(op, input, dim, index))


def _checked_scatter(how: str, input: OnGpu, dim: int, index: OnGpu, source: OnGpu, op: str) -> None:
    verdict = _new_verdict()
    combine_along(input, dim, _checked_along(op, input, dim, index, verdict), source, how, verdict)


for _name, _how in zip(("scatter", "scatter_add", "scatter_prod", "scatter_amax", "scatter_amin"), _HOW):
    forward(_name)(partial(_checked_scatter, _how))


def _byte_offsets(table: OnGpu, dim: int, indices: Sequence[OnGpu], verdict: OnGpu = None, adds: bool = False) -> OnGpu:
    """Where the elements lie that `indices` pick from the dimensions from `dim` on."""
    if not all([index.size for index in indices]):
        return empty(np.broadcast_shapes(*[index.shape for index in indices]), _INT64)
    offsets: Any = 0
    for place, index in enumerate(indices, dim):
        if not (size := table.shape[place]):
            raise Rejected
        error, message = IndexError, _out_of_bounds(place)
        if adds:
            error, message = OutOfBounds, f"index_put: {message} Use indices from -{{size}} to {{last}}."
        offsets = _add_offset(offsets, table.strides[place], index, -size, size, *_fault(error, message, verdict))
    faults.after_check()
    return offsets


@forward("index", as_stored=True)
def pick(input: OnGpu, dim: int, *indices: OnGpu) -> OnGpu:
    offsets, end = _byte_offsets(input, dim, indices), dim + len(indices)
    shape = (*input.shape[:dim], *offsets.shape, *input.shape[end:])
    strides, after = None, (..., *[None] * (input.ndim - end))
    table_strides = (*input.strides[:dim], *[0] * offsets.ndim, *input.strides[end:])
    if math.prod(shape) and not all(each.flags.c_contiguous for each in (input, *indices)):
        strides = strides_of_result(shape, [restrided(input, shape, table_strides), *[x[after] for x in indices]])
    result = empty(shape, input.dtype, strides)
    route = walk(shape, result.strides, table_strides, broadcast_strides(offsets[after], shape))
    _gather.each(result.size, _MOVED_AS[input.itemsize], route, result, input, offsets, 1)
    return result


@forward("index_put")
def put(input: OnGpu, values: OnGpu, accumulate: bool, dim: int, *indices: OnGpu) -> None:
    end, how, verdict = dim + len(indices), "add" if accumulate else "replace", _new_verdict()

    def update(table: OnGpu, values: OnGpu) -> None:
        if accumulate and table.dtype.char not in "fdlq":
            return _in_atomic_dtype(update, table, values, how)
        offsets = _byte_offsets(table, dim, indices, verdict, accumulate)
        before, after = table.shape[:dim], table.shape[end:]
        source = reshaped(broadcast(values, (*before, *offsets.shape, *after)), *before, offsets.size, *after)
        return _write(
            table, (*table.strides[:dim], 0, *table.strides[end:]), 1, dim, reshaped(offsets, -1), source, how, verdict
        )

    update(input, values)


@forward("embedding", as_stored=True)
def look_up(weight: OnGpu, indices: OnGpu, padding_idx: Any, by_frequency: bool) -> OnGpu:
    message = "embedding: index {value} is out of range for a table of {size} rows. Valid ones are 0 to {last}."
    rows = reshaped(_checked(indices, len(weight), IndexError, message), indices.size)
    return take_along(weight, 0, rows).reshape(*indices.shape, *weight.shape[1:])


@forward("check_bag_indices")
def within_table(indices: OnGpu, rows: int) -> OnGpu:
    require_between(indices, 0, rows)
    return copy(indices)


@forward("embedding_renorm_")
def shrink_rows(weight: OnGpu, indices: OnGpu, max_norm: float, norm_type: float) -> None:
    used = reshaped(contiguous(indices, _INT64), -1)
    require_between(used, 0, len(weight))

    def shrunk(rows: Any) -> Any:
        norms = cupy.linalg.norm(rows, norm_type, 1, True)
        return cupy.where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)

    rows = copy(take_along(weight, 0, used), np.complex128 if weight.dtype.kind == "c" else np.float64)
    if rows.size:
        combine_along(weight, 0, used, copy(through_cupy(shrunk, rows), weight.dtype), "replace")


_unless_negative = Elementwise(lambda place, otherwise: np.where(place < 0, otherwise, place))
_kept_target = Elementwise(lambda source, target, spare: np.where((source < 0) | (target < 0), spare, target))
_attains = Elementwise(lambda value, best, entry, none: np.where((value == best) | (value != value), entry, none))


@forward("largest_in_bags")
def largest_rows(table: OnGpu, indices: OnGpu, bags: OnGpu, count: int) -> OnGpu:
    """For each bag and column, the row of the table that has the maximum."""
    # One more bag takes the entries that belong to none.
    shape, entries = (count + 1, table.shape[1]), len(indices)
    bags = _kept_target(indices, bags, count)
    rows = take_along(table, 0, _unless_negative(indices, 0))
    best, first = full(shape, table.dtype, -math.inf), full(shape, _INT64, entries)
    combine_along(best, 0, bags, rows, "maximum")
    winners = _attains(rows, take_along(best, 0, bags), numbers_below(entries)[:, None], entries)
    combine_along(first, 0, bags, winners, "minimum")
    sources = full((entries + 1,), _INT64, -1)
    assign(sources[:entries], indices)
    return take_along(sources, 0, first[:count].reshape(-1)).reshape(count, table.shape[1])


def _mix(input: OnGpu, dim: int, sources: OnGpu, targets: OnGpu, weights: OnGpu, count: int) -> OnGpu:
    """Add weighted rows into `count` sums. A term whose source or target is negative is left out."""
    padded = (*input.shape[:dim], count + 1, *input.shape[dim + 1 :])
    sums = full(padded, input.dtype, 0)
    if input.size:
        terms = take_along(input, dim, _unless_negative(sources, 0))
        if weights is not None:
            parts = terms[..., None].view(terms.real.dtype)
            _times(parts, weights[(..., *[None] * (input.ndim - dim))], out=parts)
        combine_along(sums, dim, _kept_target(sources, targets, count), terms, "add")
    return copy(sums[(*[slice(None)] * dim, slice(count))])


@forward("mix_rows")
def mix_rows(rows: OnGpu, weights: OnGpu, sources: OnGpu, targets: OnGpu, count: int) -> OnGpu:
    fault = _fault(IndexError, "mix_rows: row {value} is out of range for {size} rows.", None)
    sources = _keep_in_range(sources, -(2**63), len(rows), *fault)
    targets = _keep_in_range(targets, -(2**63), count, *fault)
    faults.after_check()
    return _mix(rows, 0, sources, targets, weights, count)


@forward("resample")
def resample(input: OnGpu, dim: int, plan: Plan, transposed: bool) -> OnGpu:
    taps, size = taps_of(plan, transposed)
    one_each = taps.weights is None and np.array_equal(taps.targets, np.arange(size))
    if one_each or input.dtype.kind not in "fc":
        return take_along(input, dim, uploaded(taps.sources))
    weights = None if taps.weights is None else uploaded(taps.weights.astype(computed_in(input.real.dtype)))
    return _mix(input, dim, uploaded(taps.sources), uploaded(taps.targets), weights, size)


@forward("one_hot")
def one_hot(labels: OnGpu, count: int) -> OnGpu:
    require_between(labels, 0, count)
    return _equal(labels[..., None], numbers_below(count), out=empty((*labels.shape, count), _INT64))


@forward("bincount")
def bincount(input: OnGpu, weights: OnGpu, minlength: int) -> OnGpu:
    labels = contiguous(input, _INT64)
    require_between(labels, 0, 2**40)
    if minlength >= 2**40:
        raise Rejected
    length = max(int(downloaded(through_cupy(cupy.max, labels))) + 1 if labels.size else 0, minlength)
    weights = full((), _INT64, 1) if weights is None or not labels.size else weights
    counts = full((length,), weights.dtype, 0)
    combine_along(counts, 0, labels, weights, "add")
    return counts
