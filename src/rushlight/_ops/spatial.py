"""What convolutions and pools share: options with a value for each spatial dimension, and channels-last results."""

from __future__ import annotations

from typing import Any

from rushlight._arrays.layout import Shape, strides_of
from rushlight._core import formats
from rushlight._core.arguments import as_ints
from rushlight._core.tensor import Tensor

# Kernels multiply these options by sizes, in 64 bits.
_LARGEST_OPTION = 2**31 - 1


def per_dim(op: str, name: str, value: Any, dims: int, least: int) -> Shape:
    """An option that is given once for all spatial dimensions, or once for each."""
    if type(value) is int and least <= value <= _LARGEST_OPTION:
        return (value,) * dims
    values = as_ints(op, name, value)
    if len(values) != dims:
        if len(values) != 1:
            raise RuntimeError(f"{op}: {name} must be one int or {dims} of them, but got {value}.")
        values *= dims
    for each in values:
        if not least <= each <= _LARGEST_OPTION:
            raise RuntimeError(f"{op}: {name} must lie between {least} and {_LARGEST_OPTION}, but got {value}.")
    return values


def is_channels_last(tensor: Tensor) -> bool:
    """Whether the dimensions nest as in `channels_last` or `channels_last_3d`, perhaps with gaps."""
    array = tensor._array
    if array.strides[1] > array.strides[-1] > 0 or array.ndim < 4 or not array.size:
        return False
    strides = strides_of(array)
    extent = strides[1]
    for dim in (1, *range(array.ndim - 1, 1, -1)):
        if not 0 < extent <= strides[dim]:
            return False
        extent = strides[dim] * array.shape[dim]
    # With one element in each image, the strides fit both formats.
    return strides[1] < extent <= strides[0]


def to_channels_last(tensor: Tensor) -> Tensor:
    wanted = formats.channels_last if tensor.ndim == 4 else formats.channels_last_3d
    return tensor.clone(memory_format=wanted)
