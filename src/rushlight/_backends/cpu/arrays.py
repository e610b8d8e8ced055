"""Making and casting arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rushlight._memory.copying import assign
from rushlight._memory.layout import Array, span, strided_view


def empty(shape: Sequence[int], dtype: np.dtype[Any], strides: Sequence[int] | None = None) -> Array:
    if strides is None:
        return np.empty(shape, dtype)
    return strided_view(np.empty(span(shape, strides) * dtype.itemsize, np.uint8), dtype, shape, strides, 0)


def cast(array: Array, dtype: np.dtype[Any]) -> Array:
    """A copy of `array` with another dtype and the same memory order."""
    result = np.empty_like(array, dtype)
    assign(result, array)
    return result
