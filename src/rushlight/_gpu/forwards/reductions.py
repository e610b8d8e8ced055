"""Reductions, scans and checks on values. CuPy does the adding and comparing."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import numpy as np

from rushlight._arrays.layout import Shape
from rushlight._gpu.copying import contiguous, copy, full, reshaped
from rushlight._gpu.elementwise import Elementwise
from rushlight._gpu.forwards.table import Rejected, forward, require
from rushlight._gpu.launching import Kernel, lines_along
from rushlight._gpu.memory import OnGpu, empty, through_cupy

_running_extremes, _running_log_sums = Kernel("scans.cu", "running_extremes"), Kernel("scans.cu", "running_log_sums")
_linear_recurrence = Kernel("recurrence.cu", "linear_recurrence")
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


@forward("sum")
def total(input: OnGpu, dims: Shape, keepdim: bool) -> OnGpu:
    return _reduced(cupy.sum, input, dims, keepdim, dtype=input.dtype)


@forward("prod")
def product(input: OnGpu, dims: Shape, keepdim: bool) -> OnGpu:
    return _reduced(cupy.prod, input, dims, keepdim, dtype=input.dtype)


@forward("mean")
def mean(input: OnGpu, dims: Shape, keepdim: bool) -> OnGpu:
    result = total(input, dims, keepdim)
    parts = result[..., None].view(result.real.dtype)
    _divide(parts, float(math.prod([input.shape[dim] for dim in dims])), out=parts)
    return result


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
