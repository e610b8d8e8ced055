"""Which elements a sliding kernel or a pool reads. A layer asks the same at every step, so windows are cached."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rushlight import _native
from rushlight._memory.layout import Array, Shape

# Windows as plain data: `(size, output_size)` for adaptive ones, and otherwise
# `(size, op, kernel, stride, padding, dilation, ceil_mode)`, to which a mean adds `(count_padding, divisor)`.
Plan: TypeAlias = tuple[Any, ...]


class Sliding(NamedTuple):
    """Tap `t` of the kernel at position `p` reads element `p * stride + t * dilation - padding`, or zero outside."""

    stride: Shape
    padding: Shape
    dilation: Shape

    def positions(self, size: Shape, kernel: Shape) -> Shape:
        """How often `kernel` fits along each dimension of a padded input. Below 1 if it does not."""
        return tuple([(n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, p, d in zip(size, kernel, *self)])


class Windows:
    """The windows over an array's last dimensions, listed one dimension at a time.

    A table has a row (start, stop, count) for each output. The window holds start, start + step, ... below stop, and
    is never empty. A mean divides by the product of the counts. Starts and stops never fall where the step is 1.
    """

    __slots__ = ("output_size", "size", "steps", "tables")

    def __init__(self, size: Shape, tables: Sequence[Array], steps: Shape) -> None:
        self.size, self.tables, self.steps = size, tuple(tables), steps
        self.output_size = tuple(map(len, tables))

    def divisors(self) -> Array:
        return np.asarray(math.prod(np.ix_(*(table[:, 2] for table in self.tables))))


@lru_cache(maxsize=64)
def windows_of(plan: Plan) -> Windows:
    if (tables := _native.window_tables(plan)) is not None:
        return Windows(plan[0], tables, (1,) * len(tables) if len(plan) == 2 else plan[5])
    size, op, kernel, _, padding, dilation = plan[:6]
    if any(2 * p > k for p, k in zip(padding, kernel)):
        raise RuntimeError(f"{op}: padding {padding} must be at most half of kernel_size {kernel}.")
    raise RuntimeError(
        f"{op}: an input of size {size} with padding {padding} is too small for kernel_size {kernel} with "
        f"dilation {dilation}. Use a larger input or a smaller kernel."
    )
