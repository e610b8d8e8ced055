"""Which elements a sliding kernel or a pool reads. A layer asks the same at every step, so windows are cached."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rushlight._memory.layout import Array, Shape

# Windows as plain data: `(size, output_size)` for adaptive ones, and otherwise the arguments of `_sliding`.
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

    def __init__(self, size: Shape, tables: list[Array], steps: Shape) -> None:
        self.size, self.tables, self.steps = size, tuple(tables), steps
        self.output_size = tuple(map(len, tables))

    def divisors(self) -> Array:
        return np.asarray(math.prod(np.ix_(*(table[:, 2] for table in self.tables))))


def _window_count(size: int, extent: int, stride: int, padding: int, ceil_mode: bool) -> int:
    count = (size + 2 * padding - extent + (stride - 1) * ceil_mode) // stride + 1
    # A window that sticks out must still begin before the end of the input.
    return count - (ceil_mode and (count - 1) * stride - padding >= size)


def _sliding(
    size: Shape,
    op: str,
    kernel: Shape,
    stride: Shape,
    padding: Shape,
    dilation: Shape,
    ceil_mode: bool,
    count_padding: bool = True,
    divisor: int | None = None,
) -> Windows:
    tables: list[Array] = []
    for n, k, s, p, d in zip(size, kernel, stride, padding, dilation):
        if 2 * p > k:
            raise RuntimeError(f"{op}: padding {padding} must be at most half of kernel_size {kernel}.")
        extent = (k - 1) * d + 1
        first = np.arange(_window_count(n, extent, s, p, ceil_mode)) * s - p
        start, stop = np.where(first < 0, first % d, first), np.minimum(first + extent, n)
        if not first.size or (start >= stop).any():
            raise RuntimeError(
                f"{op}: an input of size {size} with padding {padding} is too small for kernel_size {kernel} with "
                f"dilation {dilation}. Use a larger input or a smaller kernel."
            )
        if divisor is not None:
            count = np.full_like(first, 1 if tables else divisor)
        else:
            count = np.minimum(first + extent, n + p) - first if count_padding else stop - start
        tables.append(np.stack([start, stop, count], axis=1))
    return Windows(size, tables, dilation)


def _adaptive(size: Shape, output_size: Shape) -> Windows:
    """Cut each dimension into equal parts, and widen those to whole elements."""
    tables = []
    for n, count in zip(size, output_size):
        edges = np.arange(count + 1) * n
        start, stop = edges[:-1] // count, -(-edges[1:] // count)
        tables.append(np.stack([start, stop, stop - start], axis=1))
    return Windows(size, tables, (1,) * len(size))


@lru_cache(maxsize=64)
def windows_of(plan: Plan) -> Windows:
    return _adaptive(*plan) if len(plan) == 2 else _sliding(*plan)
