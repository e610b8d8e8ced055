"""What convolutions and pools share: options with a value for each spatial dimension, and channels-last results."""

from __future__ import annotations

import math
from typing import Any

from rushlight._base import formats
from rushlight._base.errors import out_of_memory
from rushlight._core.arguments import as_ints
from rushlight._core.tensor import Tensor
from rushlight._memory.formats import format_strides
from rushlight._memory.layout import Shape

# Kernels multiply these options by sizes, in 64 bits.
_LARGEST_OPTION = 2**31 - 1
_LARGEST_RESULT = 2**44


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


def check_size(op: str, leading: Shape, size: Shape) -> None:
    if math.prod(leading + size) > _LARGEST_RESULT:
        raise out_of_memory(op, f"a result of shape {leading + size} does not fit in memory. Check the options")


def to_channels_last(tensor: Tensor) -> Tensor:
    """A copy, unless even the strides that are never stepped along are right."""
    wanted = formats.channels_last if tensor.ndim == 4 else formats.channels_last_3d
    is_done = tensor.stride() == format_strides("to", tensor._shape, wanted)
    return tensor if is_done else tensor.clone(memory_format=wanted)
