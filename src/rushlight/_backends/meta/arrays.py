"""Arrays without elements.

A meta array is a real NumPy array over read-only address space that is never touched. It costs no memory, every view
operation works on it unchanged, and a stray read finds zeros.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base import system
from rushlight._memory.layout import Array, contiguous_strides, root_of, span, strided_view


@cache
def _address_space(bits: int) -> Any:
    return system.address_space(1 << bits)


def empty(shape: Sequence[int], dtype: np.dtype[Any], strides: Sequence[int] | None = None) -> Array:
    if strides is None:
        strides = contiguous_strides(shape)
    nbytes = span(shape, strides) * dtype.itemsize
    try:
        memory = np.frombuffer(_address_space(max(nbytes.bit_length(), 20)), np.uint8, nbytes)
    except (OSError, OverflowError):
        raise MemoryError(f"no address space for a meta tensor of {nbytes} bytes") from None
    return strided_view(memory, dtype, shape, strides, 0)


def like(array: Array) -> Array:
    """An array with exactly the dtype, shape and strides of `array`."""
    reach = sum([size * stride for size, stride in zip(array.shape, array.strides)]) + array.itemsize
    return np.ndarray(array.shape, array.dtype, _address_space(max(reach.bit_length(), 20)), 0, array.strides)


_native.hooks.meta_memory = lambda nbytes: root_of(empty((nbytes,), np.dtype(np.uint8)))
