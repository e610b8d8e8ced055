"""What convolutions and pools share: a limit on sizes, and channels-last results."""

from __future__ import annotations

import math

from rushlight._base import formats
from rushlight._base.errors import out_of_memory
from rushlight._core.tensor import Tensor
from rushlight._memory.formats import format_strides
from rushlight._memory.layout import Shape

_LARGEST_RESULT = 2**44


def check_size(op: str, leading: Shape, size: Shape) -> None:
    if math.prod(leading + size) > _LARGEST_RESULT:
        raise out_of_memory(op, f"a result of shape {leading + size} does not fit in memory. Check the options")


def to_channels_last(tensor: Tensor) -> Tensor:
    """A copy, unless even the strides that are never stepped along are right."""
    wanted = formats.channels_last if tensor.ndim == 4 else formats.channels_last_3d
    is_done = tensor.stride() == format_strides("to", tensor._shape, wanted)
    return tensor if is_done else tensor.clone(memory_format=wanted)
