"""Reductions, scans and checks on values. Floats are summed by `sums.cu`, and CuPy does most of the rest."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import cupy
import numpy as np

from rushlight._backends.cuda.copying import contiguous, copy, full, reshaped
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.channels import sum_channels
from rushlight._backends.cuda.forwards.table import Rejected, forward, require
from rushlight._backends.cuda.launching import THREADS, Kernel, lines_along, walk
from rushlight._backends.cuda.memory import OnGpu, empty, through_cupy
from rushlight._memory.layout import Shape, contiguous_strides

_running_extremes, _running_log_sums = Kernel("scans.cu", "running_extremes"), Kernel("scans.cu", "running_log_sums")
_linear_recurrence = Kernel("recurrence.cu", "linear_recurrence")
_sum, _join_shares = Kernel("sums.cu", "sum"), Kernel("sums.cu", "join_shares")
_channel_totals = Kernel("channels.cu", "channel_totals")
# A sum is shared out until this many threads have work, as long as each has this many terms.
_BUSY_THREADS, _TERMS_EACH = 1 << 18, 32
_INT64, _BOOL = np.dtype(np.int64), np.dtype(bool)

_divide, _nonzero = Elementwise(np.divide), Elementwise(lambda value: value != 0)
_unless_nan = Elementwise(lambda value: np.where(value != value, 0, value))
_squared_distance = Elementwise(lambda value, centre: np.square(value - centre))
_root_of_share = Elementwise(lambda total, count: np.sqrt(total / count))
_size_to_power, _to_power = Elementwise(lambda value, power: abs(value) ** power), Elementwise(np.power)
_square, _size, _root = Elementwise(np.square), Elementwise(np.abs), Elementwise(np.sqrt)
_finite_or_zero = Elementwise(lambda value: np.where(np.isinf(value), 0, value))
_shifted_exp = Elementwise(lambda value, shift: np.exp(value - shift))
_shifted_log = Elementwise(lambda total, shift: np.log(total) + shift)


def _reduced(function: Callable[..., Any], input: OnGpu, dims: Shape, keepdim: bool, **options: Any) -> OnGpu:
    if not dims:
        return copy(input, options.get("dtype"))
    return through_cupy(partial(function, axis=tuple(dims), keepdims=keepdim, **options), input)


class _Sum(NamedTuple):
    kept_shape: Shape
    kept: bytes
    summed: bytes
    terms: int
    shares: int
    by_block: bool


@lru_cache(maxsize=1024)
def _plan_sum(shape: Shape, strides: Shape, itemsize: int, dims: Shape) -> _Sum:
    def of(values: Shape, summed: bool) -> Shape:
        return tuple([value for dim, value in enumerate(values) if (dim in dims) == summed])

    kept_shape, terms = of(shape, False), math.prod(of(shape, True))
    result_strides = tuple([step * itemsize for step in contiguous_strides(kept_shape)])
    # Neighbouring threads should read neighbouring elements.
    stepped = [dim for dim in range(len(shape)) if shape[dim] > 1 and strides[dim]]
    by_block = terms >= 32 and min(stepped, key=strides.__getitem__, default=None) in dims
    threads = max(math.prod(kept_shape), 1) * (THREADS if by_block else 1)
    shares = max(min(_BUSY_THREADS // threads, terms // (_TERMS_EACH * (THREADS if by_block else 1))), 1)
    walks = walk(kept_shape, result_strides, of(strides, False)), walk(of(shape, True), of(strides, True))
    return _Sum(kept_shape, *walks, terms, shares, by_block)


def _as_channels(shape: Shape, dims: Shape) -> Shape | None:
    """The (outer, kept, inner) of a long sum over the first and the last dimensions, if `channels.cu` suits it."""
    kept = [dim for dim, size in enumerate(shape) if dim not in dims and size != 1] or [0]
    first, end = (kept[0], kept[-1] + 1) if kept[0] not in dims else (0, 0)
    outer, count, inner = math.prod(shape[:first]), math.prod(shape[first:end]), math.prod(shape[end:])
    are_neighbours = all([shape[dim] == 1 for dim in dims if first <= dim < end])
    return (outer, count, inner) if are_neighbours and count and outer * inner >= 64 and not 1 < inner < 32 else None


def _divided_sum(input: OnGpu, dims: Shape, keepdim: bool, averaged: bool) -> OnGpu:
    if input.dtype.kind == "c" or input.dtype.names:
        pairs = input[..., None].view(f"f{input.itemsize // 2}")
        return _divided_sum(pairs, dims, keepdim, averaged).view(input.dtype)[..., 0]
    plan, dtype = _plan_sum(input.shape, input.strides, input.itemsize, tuple(dims)), input.dtype
    shape = [1 if dim in dims else size for dim, size in enumerate(input.shape)] if keepdim else plan.kept_shape
    result, divisor = empty(shape, dtype), float(plan.terms) if averaged else 1.0
    if input.flags.c_contiguous and (division := _as_channels(input.shape, dims)):
        sum_channels(_channel_totals, division, [input], result, input, divisor)
        return result
    partial_sums = empty((plan.shares, result.size), np.dtype(float)) if plan.shares > 1 else None
    arguments = plan.kept, plan.summed, result, partial_sums, input, plan.shares, plan.by_block, divisor
    if plan.by_block:
        _sum.in_blocks(result.size * plan.shares, plan.terms // plan.shares, dtype, *arguments)
    else:
        _sum.each(result.size * plan.shares, dtype, *arguments)
    if partial_sums is not None:
        _join_shares.in_blocks(result.size, plan.shares, dtype, result, partial_sums, result.size, plan.shares, divisor)
    return result


@forward("sum", as_stored=True)
def total(input: OnGpu, dims: Shape, keepdim: bool) -> OnGpu:
    if input.dtype.kind in "biu":
        return _reduced(cupy.sum, input, dims, keepdim, dtype=input.dtype)
    return _divided_sum(input, dims, keepdim, False)


@forward("prod")
def product(input: OnGpu, dims: Shape, keepdim: bool) -> OnGpu:
    return _reduced(cupy.prod, input, dims, keepdim, dtype=input.dtype)


@forward("mean", as_stored=True)
def mean(input: OnGpu, dims: Shape, keepdim: bool) -> OnGpu:
    return _divided_sum(input, dims, keepdim, True)


@forward("nansum")
def total_of_numbers(input: OnGpu, dims: Shape, keepdim: bool) -> OnGpu:
    return total(_unless_nan(input), dims, keepdim)


largest, smallest = forward("amax")(partial(_reduced, cupy.max)), forward("amin")(partial(_reduced, cupy.min))
forward("any")(lambda input, dims, keepdim: _reduced(cupy.any, _marks(input), dims, keepdim))
forward("all")(lambda input, dims, keepdim: _reduced(cupy.all, _marks(input), dims, keepdim))
forward("count_nonzero")(lambda input, dims, keepdim: _reduced(cupy.sum, _marks(input), dims, keepdim, dtype=_INT64))


def _marks(input: OnGpu) -> OnGpu:
    return input if input.dtype == _BOOL else copy(input, _BOOL)


def _variance(finish: Elementwise, input: OnGpu, dims: Shape, keepdim: bool, freedom: float) -> OnGpu:
    # In float32 the mean's own rounding would count as spread, where the values lie far from zero.
    centre = mean(contiguous(input, np.float64), dims, True)
    squares = total(_squared_distance(input, centre), dims, keepdim)
    return finish(squares, float(freedom), out=empty(squares.shape, input.dtype))


forward("var")(partial(_variance, _divide))
forward("std")(partial(_variance, _root_of_share))


@forward("linalg_vector_norm")
def norm(input: OnGpu, dims: Shape, keepdim: bool, order: float) -> OnGpu:
    if order == 0:
        return _reduced(cupy.sum, _nonzero(input), dims, keepdim, dtype=input.dtype)
    if order == 1:
        return total(_size(input), dims, keepdim)
    if order == 2:
        return _root(total(_square(input), dims, keepdim))
    return _to_power(total(_size_to_power(input, float(order)), dims, keepdim), 1 / order)


@forward("logsumexp")
def log_sum(input: OnGpu, dims: Shape, keepdim: bool) -> OnGpu:
    if not input.size:
        return full(total(input, dims, keepdim).shape, input.dtype, -math.inf)
    shift = _finite_or_zero(largest(input, dims, True))
    sums = total(_shifted_exp(input, shift), dims, keepdim)
    return _shifted_log(sums, shift.reshape(sums.shape))


# CuPy's `argmax` finds the first of equal values, but need not find the first NaN.
_rank_among = Elementwise(lambda value, best: (value == best) | (value != value))


def _extreme_with_index(extreme: Callable[..., OnGpu], input: OnGpu, dims: Shape, keepdim: bool) -> tuple[OnGpu, OnGpu]:
    (dim,) = dims
    best = extreme(input, dims, True)
    indices = through_cupy(partial(cupy.argmax, axis=dim, keepdims=keepdim), _rank_among(input, best))
    return best.reshape(indices.shape), indices


def _index_of_extreme(extreme: Callable[..., OnGpu], input: OnGpu, dims: Shape, keepdim: bool) -> OnGpu:
    if len(dims) == 1:
        return _extreme_with_index(extreme, input, dims, keepdim)[1]
    kept = input.shape[: input.ndim - len(dims)]
    lines = reshaped(input, *kept, math.prod(input.shape[len(kept) :]))
    indices = _extreme_with_index(extreme, lines, (len(kept),), False)[1]
    return indices.reshape(kept + (1,) * len(dims)) if keepdim else indices


for _name, _extreme in (("max", largest), ("min", smallest)):
    forward(_name)(partial(_extreme_with_index, _extreme))
    forward(f"arg{_name}")(partial(_index_of_extreme, _extreme))


def _flipped(array: OnGpu, dim: int) -> OnGpu:
    return copy(array[(*[slice(None)] * dim, slice(None, None, -1))])


@forward("cumsum")
def running_sums(input: OnGpu, dim: int, reverse: bool) -> OnGpu:
    if reverse:
        return _flipped(running_sums(_flipped(input, dim), dim, False), dim)
    return through_cupy(cupy.cumsum, input, dim, input.dtype) if input.size else copy(input)


@forward("cumprod")
def running_products(input: OnGpu, dim: int) -> OnGpu:
    return through_cupy(cupy.cumprod, input, dim, input.dtype) if input.size else copy(input)


def running_extremes(wants_largest: bool, input: OnGpu, dim: int) -> tuple[OnGpu, OnGpu]:
    values, indices, lines = empty(input.shape, input.dtype), empty(input.shape, _INT64), lines_along(input, dim)
    _running_extremes.each(lines[0], input.dtype, values, indices, contiguous(input), *lines, wants_largest)
    return values, indices


forward("cummax")(partial(running_extremes, True))
forward("cummin")(partial(running_extremes, False))


@forward("logcumsumexp")
def running_log_sums(input: OnGpu, dim: int) -> OnGpu:
    if input.dtype.kind == "c":
        raise Rejected  # docs/cuda.md lists this trip to the host.
    result, lines = empty(input.shape, input.dtype), lines_along(input, dim)
    _running_log_sums.each(lines[0], input.dtype, result, contiguous(input), *lines)
    return result


@forward("linear_recurrence")
def linear_recurrence(factors: OnGpu, terms: OnGpu, dim: int, reverse: bool) -> OnGpu:
    result, lines = empty(terms.shape, terms.dtype), lines_along(terms, dim)
    _linear_recurrence.each(lines[0], terms.dtype, result, contiguous(factors), contiguous(terms), *lines, reverse)
    return result


def _inside(value: Any, low: Any, high: Any, open_low: bool, open_high: bool, whole: bool) -> Any:
    inside = (value > low if open_low else value >= low) & (value < high if open_high else value <= high)
    return inside & (np.floor(value) == value) & ~np.isinf(value) if whole and value.dtype.kind == "f" else inside


_inside_range = Elementwise(_inside)


@forward("check_range", as_stored=True)
def check_range(values: OnGpu, low: Any, high: Any, *options: Any) -> OnGpu:
    require(_inside_range(values, low, high, *map(bool, options[:3])))
    return empty((0,), _BOOL)


@forward("check_true", as_stored=True)
def check_true(holds: OnGpu, values: OnGpu, complaint: Any) -> OnGpu:
    require(holds)
    return empty((0,), _BOOL)
