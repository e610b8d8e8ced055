"""The three discrete Fourier transforms along one dimension, of which all others are made.

Each divides its result by `length ** power`, so `power` is 0, 0.5 or 1. They are one another's adjoints.
"""

from __future__ import annotations

from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, along_dims, like_input
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.ranges import arange

# NumPy's `norm` for each power, in the forward direction and in the inverse one.
_NORMS = {0: ("backward", "forward"), 0.5: ("ortho", "ortho"), 1: ("forward", "backward")}


def _with_length(shape: Shape, dim: int, length: int) -> Shape:
    return (*shape[:dim], length, *shape[dim + 1 :])


def _multiplicities(like: Tensor, dim: int, length: int) -> Tensor:
    """How often each frequency of a half spectrum occurs in the whole: twice, unless it is its own mirror image."""
    frequencies = arange(length // 2 + 1, device=like.device).view(-1, *[1] * (like.ndim - dim - 1))
    return 1 + (2 * frequencies % length != 0).to(like.dtype.to_real())


def _transform(function: Any, input: Array, dim: int, length: int, inverse: bool, power: float) -> Array:
    if power or input.size < 1024 or input.dtype.char not in "fF":
        return function(input, length, dim, _NORMS[power][inverse])
    # Unless it has a scale to apply, NumPy takes single precision through double, which is 2 to 4 times as slow.
    result = function(input, length, dim, _NORMS[1][inverse])
    result *= length
    return result


def _complex_transform(xp: Any, input: Array, dim: int, inverse: bool, power: float) -> Array:
    return _transform(xp.fft.ifft if inverse else xp.fft.fft, input, dim, input.shape[dim], inverse, power)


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
    forward=lambda xp, input, dim, power: _transform(xp.fft.rfft, input, dim, input.shape[dim], False, power),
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
    forward=lambda xp, input, dim, length, power: _transform(xp.fft.irfft, input, dim, length, True, power),
    d_input=lambda grad, dim, length, power: real_to_complex(grad, dim, power) * _multiplicities(grad, dim, length),
    linear=True,
    shape=lambda input, dim, length, power: (_with_length(input.shape, dim, length), input.dtype.to_real()),
    batch=along_dims,
)
