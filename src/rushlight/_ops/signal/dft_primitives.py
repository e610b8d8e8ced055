"""The three discrete Fourier transforms along one dimension, of which all others are made.

Each divides its result by `length ** power`, so `power` is 0, 0.5 or 1. They are one another's adjoints.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.fft import _pocketfft_umath as pocketfft  # type: ignore[attr-defined]

from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, along_dims, like_input
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.ranges import arange


def _with_length(shape: Shape, dim: int, length: int) -> Shape:
    return (*shape[:dim], length, *shape[dim + 1 :])


def _multiplicities(like: Tensor, dim: int, length: int) -> Tensor:
    """How often each frequency of a half spectrum occurs in the whole: twice, unless it is its own mirror image."""
    frequencies = arange(length // 2 + 1, device=like.device).view(-1, *[1] * (like.ndim - dim - 1))
    return 1 + (2 * frequencies % length != 0).to(like.dtype.to_real())


def _transform(function: Any, input: Array, dim: int, count: int, dtype: str, scale: float) -> Array:
    """Run a ufunc from behind `np.fft`, to `count` values. A scale in the input's precision keeps the work in it."""
    out = np.empty(_with_length(input.shape, dim, count), dtype)
    return function(input, np.array(scale, dtype.lower()), out, axes=[(dim,), (), (dim,)])


def _complex_transform(xp: Any, input: Array, dim: int, inverse: bool, power: float) -> Array:
    function, length = pocketfft.ifft if inverse else pocketfft.fft, input.shape[dim]
    return _transform(function, input, dim, length, input.dtype.char, length**-power)


def _real_transform(xp: Any, input: Array, dim: int, power: float) -> Array:
    length = input.shape[dim]
    function = pocketfft.rfft_n_odd if length % 2 else pocketfft.rfft_n_even
    return _transform(function, input, dim, length // 2 + 1, input.dtype.char.upper(), length**-power)


complex_to_complex = Primitive(
    "fft_c2c",
    forward=_complex_transform,
    d_input=lambda grad, dim, inverse, power: complex_to_complex(grad, dim, not inverse, power),
    linear=True,
    shape=like_input,
    batch=along_dims,
)
real_to_complex = Primitive(
    "fft_r2c",
    forward=_real_transform,
    d_input=lambda grad, input_shape, dim, power: complex_to_real(
        grad * (1 / _multiplicities(grad, dim, input_shape[dim])), dim, input_shape[dim], power
    ),
    linear=True,
    shape=lambda input, dim, power: (
        _with_length(input.shape, dim, input.shape[dim] // 2 + 1),
        input.dtype.to_complex(),
    ),
    batch=along_dims,
)
# The input has `length // 2 + 1` frequencies.
complex_to_real = Primitive(
    "fft_c2r",
    forward=lambda xp, input, dim, length, power: _transform(
        pocketfft.irfft, input, dim, length, input.dtype.char.lower(), length**-power
    ),
    d_input=lambda grad, dim, length, power: real_to_complex(grad, dim, power) * _multiplicities(grad, dim, length),
    linear=True,
    shape=lambda input, dim, length, power: (_with_length(input.shape, dim, length), input.dtype.to_real()),
    batch=along_dims,
)
