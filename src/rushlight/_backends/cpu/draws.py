"""A `fill_*` function draws into a row-major array of any dtype that its op accepts, from the state of a stream.

It leaves the state where PyTorch would.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._backends.cpu import arrays as cpu
from rushlight._base.dtypes import COMPLEX_HALF
from rushlight._memory.layout import Array

_NORMAL_BLOCK = 16
_FLOAT32, _FLOAT64, _INT64 = np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int64)


def _drawn(kernel: Callable[..., None], state: Array, like: Array, dtype: np.dtype[Any], *args: Any) -> Array:
    values = np.empty(like.shape, dtype)
    kernel(state, values, *args)
    return values


def _fill_through(kernel: Callable[..., None], state: Array, out: Array, dtype: np.dtype[Any], *args: Any) -> None:
    """Fill `out` with a kernel that writes only `dtype`."""
    if out.dtype == dtype:
        kernel(state, out, *args)
    else:
        cpu.assign(out, _drawn(kernel, state, out, dtype, *args))


def _is_complex(array: Array) -> bool:
    return array.dtype.kind == "c" or array.dtype == COMPLEX_HALF


def _parts(out: Array) -> Array:
    return out.reshape(-1).view(f"f{out.itemsize // 2}")


def fill_uniform(state: Array, out: Array, low: float, high: float) -> None:
    if out.dtype.char in "fd":
        _native.random_uniform(state, out, low, high)
    elif _is_complex(out):
        fill_uniform(state, _parts(out), low, high)
    else:
        _fill_through(_native.random_uniform, state, out, _FLOAT32, low, high)
        # Rounding to a half type can reach the upper bound.
        out[out == out.dtype.type(high)] = low


def fill_normal(state: Array, out: Array, mean: float, deviation: float, in_blocks: bool) -> None:
    if out.dtype.char in "fd":
        _native.random_normal(state, out, mean, deviation, in_blocks)
    elif _is_complex(out):
        fill_normal(state, _parts(out), mean, deviation / math.sqrt(2), in_blocks)
    elif in_blocks and out.size >= _NORMAL_BLOCK:
        # Half types take no words for the leftover elements, before the last block is drawn again.
        flat, leftover = out.reshape(-1), out.size % _NORMAL_BLOCK
        _fill_through(_native.random_normal, state, flat[: out.size - leftover], _FLOAT32, mean, deviation, True)
        if leftover:
            _fill_through(_native.random_normal, state, flat[-_NORMAL_BLOCK:], _FLOAT32, mean, deviation, True)
    else:
        _fill_through(_native.random_normal, state, out, _FLOAT64, mean, deviation, False)


def fill_log_normal(state: Array, out: Array, mean: float, deviation: float) -> None:
    cpu.assign(out, np.exp(_drawn(_native.random_normal, state, out, _FLOAT64, mean, deviation, False))[...])


def fill_exponential(state: Array, out: Array, rate: float) -> None:
    _fill_through(_native.random_exponential, state, out, _FLOAT32 if out.dtype == _FLOAT32 else _FLOAT64, rate)


def fill_cauchy(state: Array, out: Array, median: float, scale: float) -> None:
    levels = _drawn(_native.random_uniform, state, out, _FLOAT64, 0, 1)
    cpu.assign(out, (median + scale * np.tan(math.pi * (levels - 0.5)))[...])


def fill_geometric(state: Array, out: Array, chance: float) -> None:
    levels = _drawn(_native.random_uniform, state, out, _FLOAT64, 0, 1)
    cpu.assign(out, np.ceil(np.log(levels) / math.log1p(-chance))[...])


def fill_mask(state: Array, out: Array, chance: float, value: float) -> None:
    """`value` with the given chance, and else zero."""
    if out.dtype == _FLOAT64:
        _native.random_uniform(state, out, 0, 1)
        np.multiply(out < chance, value, out=out)
    else:
        _fill_through(_native.random_mask, state, out, _FLOAT32, chance, value)


def fill_integers(state: Array, out: Array, low: int, count: int, wide: bool) -> None:
    """One of the `count` integers from `low`, made from two words if `wide`."""
    _fill_through(_native.random_integers, state, out, _INT64, low, count % 2**64, wide)


def fill_permutation(state: Array, out: Array) -> None:
    _fill_through(_native.random_permutation, state, out, _INT64)
