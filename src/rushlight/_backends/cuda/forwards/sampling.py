"""Random draws. The laws are PyTorch's, but a seed does not give the numbers that PyTorch draws on a GPU."""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import numpy as np

from rushlight._backends.cuda.copying import assign, contiguous, copy
from rushlight._backends.cuda.descriptors import Descriptor
from rushlight._backends.cuda.elementwise import Elementwise, computed_in
from rushlight._backends.cuda.forwards import reductions
from rushlight._backends.cuda.forwards.ordering import order_of, rank, search
from rushlight._backends.cuda.forwards.table import Rejected, forward, require
from rushlight._backends.cuda.launching import Kernel
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._base.limits import finfo
from rushlight._base.quiet import quietly
from rushlight._core.generators import gpu_stream
from rushlight._memory.layout import Shape, memory_order

_draw, _draw_integers, _draw_each = (Kernel("random.cu", name) for name in ("draw", "draw_integers", "draw_each"))
_LAWS = ("uniform", "normal", "mask", "exponential", "cauchy", "log_normal", "geometric")
_GAMMA, _POISSON, _BINOMIAL = range(3)
_FLOAT32, _FLOAT64, _INT64 = np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int64)

_within = Elementwise(lambda value, high: (value >= 0) & (value <= high))
_below_or = Elementwise(lambda value, high, otherwise: np.where(value < high, value, otherwise))
_less, _times = Elementwise(np.less), Elementwise(np.multiply)
_clipped = Elementwise(lambda value, low, high: np.minimum(np.maximum(value, low), high))
_divide = Elementwise(np.divide)
_shifted_and_scaled = Elementwise(lambda noise, mean, std: noise * std + mean)
# Each category runs an exponential distance at the speed of its weight, and they are taken as they finish.
_finishing_time = Elementwise(lambda distance, weight: np.log(distance) - np.log(weight.astype(np.float64)))


def _position(generator: Any) -> Callable[[Any], bytes]:
    """The seed and a fresh offset, asked for at every launch."""
    device = cupy.cuda.runtime.getDevice()
    return lambda _: struct.pack("2Q", *[each % 2**64 for each in gpu_stream(generator, device)])


def _signed(word: int) -> int:
    return (word + 2**63) % 2**64 - 2**63


def _drawn(law: str, out: OnGpu, generator: Any, first: float, second: float = 0.0) -> OnGpu:
    """Fill an array of float32 or float64 that has no gaps."""
    _draw.each(out.size, out.dtype, out, out.size, _position(generator), _LAWS.index(law), float(first), float(second))
    return out


def _new(law: str, kind: Any, shape: Shape, strides: Shape | None, generator: Any, *parameters: Any) -> OnGpu:
    result = empty(shape, kind.numpy, strides)
    out, parameters = result.transpose(memory_order(result)), parameters[:2]
    if kind.dtype.is_complex:
        out = out.reshape(-1).view(f"f{out.itemsize // 2}")
        parameters = (parameters[0], parameters[1] / math.sqrt(2)) if law == "normal" else parameters
    if out.dtype.char in "fd":
        _drawn(law, out, generator, *parameters)
        return result
    wide = _FLOAT64 if computed_in(out.dtype) == out.dtype else _FLOAT32
    assign(out, _drawn(law, empty(out.shape, wide), generator, *parameters))
    if law == "uniform":
        # Rounding to a half type can reach the upper bound.
        _below_or(out, float(quietly(out.dtype.type, parameters[1])), float(parameters[0]), out=out)
    return result


for _law in _LAWS:
    forward(_law, as_stored=True)(partial(_new, _law))


def _integers(count: int, generator: Any, low: int, choices: int) -> OnGpu:
    values = empty((count,), _INT64)
    _draw_integers.each(count, _FLOAT32, values, count, _position(generator), _signed(low), _signed(choices))
    return values


@forward("integers", as_stored=True)
def integers(kind: Any, shape: Shape, strides: Shape | None, generator: Any, low: int, count: int, wide: bool) -> OnGpu:
    result = empty(shape, kind.numpy, strides)
    assign(result, _integers(result.size, generator, low, count).reshape(shape))
    return result


@forward("permutation", as_stored=True)
def permutation(kind: Any, shape: Shape, strides: Shape | None, generator: Any) -> OnGpu:
    return contiguous(order_of(_integers(shape[0], generator, 0, 0)), kind.numpy)


@forward("bernoulli")
def flip_coins(chance: OnGpu, generator: Any) -> OnGpu:
    require(_within(chance, 1.0))
    levels = _drawn("uniform", empty(chance.shape, chance.dtype), generator, 0, 1)
    return _less(levels, chance, out=levels)


@forward("multinomial")
def choose(weights: OnGpu, count: int, replacement: bool, generator: Any) -> OnGpu:
    last = weights.ndim - 1
    try:
        require(_within(weights, float(np.finfo(weights.dtype).max)))
        require(_less(0.0, reductions.largest(weights, (last,), False)))
    except Rejected:
        raise RuntimeError(
            "multinomial: the probability tensor contains either `inf`, `nan` or element < 0, or a row that sums to 0. "
            "Give each row finite weights that are not negative, and not all zero."
        ) from None
    if not replacement:
        distances = _drawn("exponential", empty(weights.shape, _FLOAT64), generator, 1)
        return rank(_finishing_time(distances, weights), last, 0, count, False)
    # A parallel scan's sums need not rise steadily, and a category of weight zero must get no share of the line.
    sums = _times(reductions.running_sums(copy(weights, _FLOAT64), last, False), _less(0.0, weights))
    ends = reductions.running_extremes(True, sums, last)[0]
    levels = _drawn("uniform", empty((*weights.shape[:-1], count), _FLOAT64), generator, 0, 1)
    return search(ends, _below_or(_times(levels, ends[..., -1:]), ends[..., -1:], 0.0), True)


@forward("shift_and_scale")
def shift_and_scale(noise: OnGpu, mean: Any, std: Any) -> OnGpu:
    if type(std) is Descriptor:
        require(_within(std, math.inf))
    result = empty(noise.shape, noise.dtype)
    if noise.dtype.kind != "c":
        return _shifted_and_scaled(noise, mean, std, out=result)
    mean = contiguous(mean, noise.dtype) if type(mean) is Descriptor else complex(mean)
    _shifted_and_scaled(noise.real, mean.real, std, out=result.real)
    _shifted_and_scaled(noise.imag, mean.imag, std, out=result.imag)
    return result


def _each_drawn(law: int, generator: Any, first: OnGpu, second: OnGpu = None) -> OnGpu:
    result, parameters = empty(first.shape, _FLOAT64), [contiguous(each, _FLOAT64) for each in (first, second)]
    _draw_each.each(result.size, _FLOAT64, result, result.size, _position(generator), law, *parameters)
    return result


@forward("poisson")
def count_events(rate: OnGpu, generator: Any) -> OnGpu:
    require(_within(rate, math.inf))
    return contiguous(_each_drawn(_POISSON, generator, rate), rate.dtype)


@forward("binomial")
def count_successes(count: OnGpu, prob: OnGpu, generator: Any) -> OnGpu:
    return contiguous(_each_drawn(_BINOMIAL, generator, count, prob), count.dtype)


def _narrowed(draws: OnGpu, dtype: Any, high: float) -> OnGpu:
    """`draws` in `dtype`, and kept off zero so that their logarithms are finite."""
    return _clipped(draws, float(finfo(dtype).tiny), high, out=empty(draws.shape, dtype.numpy))


@forward("standard_gamma", as_stored=True)
def draw_gamma(concentration: OnGpu, dtype: Any, generator: Any) -> OnGpu:
    return _narrowed(_each_drawn(_GAMMA, generator, concentration), dtype, math.inf)


@forward("dirichlet", as_stored=True)
def draw_dirichlet(concentration: OnGpu, dtype: Any, generator: Any) -> OnGpu:
    parts = _clipped(_each_drawn(_GAMMA, generator, concentration), sys.float_info.min, math.inf)
    shares = _divide(parts, reductions.total(parts, (parts.ndim - 1,), True))
    return _narrowed(shares, dtype, 1 - float(finfo(dtype).eps) / 2)
