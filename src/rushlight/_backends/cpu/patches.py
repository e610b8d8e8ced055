"""The patches that a sliding kernel sees of an array's last dimensions: copying them out, and summing them back."""

from __future__ import annotations

import itertools
import math
from types import ModuleType
from typing import Any

from rushlight._memory.layout import Array, Shape
from rushlight._memory.windows import Sliding


def _runs(size: int, taps: int, positions: int, stride: int, padding: int, dilation: int) -> list[tuple[Any, ...]]:
    """Indices (tap, position, element) that together cover each read inside one dimension once.

    A run is one tap at many positions or, if that makes fewer runs, many taps at one position.
    """
    by_tap = taps <= positions
    count, apart, length, step = (taps, dilation, positions, stride) if by_tap else (positions, stride, taps, dilation)
    runs = []
    for index in range(count):
        start = index * apart - padding
        first, stop = max(0, -(start // step)), min(length, (size - 1 - start) // step + 1)
        if first < stop:
            many, elements = slice(first, stop), slice(start + first * step, start + (stop - 1) * step + 1, step)
            runs.append((index, many, elements) if by_tap else (many, index, elements))
    return runs


def _blocks(size: Shape, kernel: Shape, positions: Shape, sliding: Sliding) -> Any:
    """Yield an index into the patches, the order that lines its result up with the image, and an index into that."""
    for runs in itertools.product(*map(_runs, size, kernel, positions, *sliding)):
        taps, places, elements = zip(*runs)
        kept = [dim % len(size) for dim, index in enumerate(taps + places) if type(index) is slice]
        yield (..., *taps, *places), [kept.index(dim) - len(size) for dim in range(len(size))], (..., *elements)


def extract(xp: ModuleType, image: Array, kernel: Shape, positions: Shape, sliding: Sliding) -> Array:
    """From shape `(..., *size)` to `(..., *kernel, *positions)`."""
    leading, size = image.shape[: -len(kernel)], image.shape[-len(kernel) :]
    axes = zip(size, kernel, positions, *sliding)
    inside = all(not p and (count - 1) * s + (k - 1) * d < n for n, k, count, s, p, d in axes)
    patches = (xp.empty if inside else xp.zeros)((*leading, *kernel, *positions), image.dtype)
    if patches.size:
        for block, order, elements in _blocks(size, kernel, positions, sliding):
            patches[block].transpose(*range(len(leading)), *order)[...] = image[elements]
    return patches


def accumulate(xp: ModuleType, patches: Array, size: Shape, sliding: Sliding) -> Array:
    """From shape `(..., *kernel, *positions)` to `(..., *size)`: the transpose of `extract`."""
    dims = len(size)
    leading, kernel, positions = patches.shape[: -2 * dims], patches.shape[-2 * dims : -dims], patches.shape[-dims:]
    image = xp.zeros((*leading, *size), patches.dtype)
    if math.prod(leading):
        for block, order, elements in _blocks(size, kernel, positions, sliding):
            image[elements] += patches[block].transpose(*range(len(leading)), *order)
    return image
