"""Factories, and the primitives that only move elements about."""

from __future__ import annotations

import itertools
from typing import Any

import cupy
import numpy as np

from rushlight._backends.cuda.copying import assign, copy, empty_like, fill, full, reshaped, uploaded
from rushlight._backends.cuda.elementwise import Elementwise, as_bits
from rushlight._backends.cuda.forwards.indexing import combine_along, numbers_below, take_along
from rushlight._backends.cuda.forwards.pieces import assign_all
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.memory import OnGpu, empty, through_cupy
from rushlight._memory.layout import Shape, diagonal_of, restrided

Margins = tuple[tuple[int, int], ...]

_NUMPY_MODES: dict[str, Any] = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}
_add = Elementwise(np.add)
_stepped = Elementwise(lambda number, start, step: number * step + start)
_from_nearer_end = Elementwise(
    lambda number, half, last, start, end, step: np.where(
        number < half, start + step * number, end - step * (last - number)
    )
)
_in_triangle = Elementwise(
    lambda value, row, column, offset, upper: np.where(
        column - row >= offset if upper else column - row <= offset, value, 0
    )
)


def _along(dim: int, part: slice) -> tuple[Any, ...]:
    return (*[slice(None)] * dim, part, ...)


forward("fill_")(fill)


@forward("full", as_stored=True)
def filled(like: OnGpu, kind: Any, shape: Shape, strides: Shape | None, value: Any) -> OnGpu:
    result = empty(shape, kind.numpy, strides)
    if value is not None:
        fill(result, value)
    return result


@forward("arange", as_stored=True)
def count_up(kind: Any, count: int, start: Any, step: Any) -> OnGpu:
    numbers = numbers_below(count)
    if type(start) is int and type(step) is int:
        return (
            numbers
            if (start, step, kind.numpy) == (0, 1, numbers.dtype)
            else copy(_stepped(numbers, start, step), kind.numpy)
        )
    return copy(_stepped(numbers, float(start), float(step)), kind.numpy)


@forward("linspace", as_stored=True)
def space_evenly(kind: Any, count: int, start: Any, end: Any, base: float | None) -> OnGpu:
    is_complex = kind.dtype.is_complex
    values, last = empty((count,), np.dtype(complex if is_complex else float)), count - 1
    for part, low, high in zip(
        (values.real, values.imag)[: 1 + is_complex], (start.real, start.imag), (end.real, end.imag)
    ):
        step = (high - low) / max(last, 1)
        _from_nearer_end(numbers_below(count), count // 2 or count, last, float(low), float(high), step, out=part)
    if base is not None:
        values = through_cupy(cupy.power, complex(base) if is_complex else float(base), values)
    return copy(values, kind.numpy)


@forward("cat", as_stored=True)
def concatenated(dim: int, *tensors: OnGpu) -> OnGpu:
    shape = tensors[0].shape
    result = empty((*shape[:dim], sum([each.shape[dim] for each in tensors]), *shape[dim + 1 :]), tensors[0].dtype)
    ends = itertools.accumulate([each.shape[dim] for each in tensors])
    assign_all([(result[_along(dim, slice(end - x.shape[dim], end))], x) for x, end in zip(tensors, ends)])
    return result


@forward("stack", as_stored=True)
def stacked(dim: int, *tensors: OnGpu) -> OnGpu:
    return concatenated(dim, *[each[(*[slice(None)] * dim, None, ...)] for each in tensors])


@forward("placed", as_stored=True)
def place_in_zeros(part: OnGpu, shape: Shape, view: str, options: tuple[Any, ...]) -> OnGpu:
    whole = full(shape, part.dtype, 0)
    assign(diagonal_of(whole, *options) if view == "diagonal" else whole[options[0]], part)
    return whole


@forward("flip", as_stored=True)
def flipped(input: OnGpu, dims: Shape) -> OnGpu:
    result = empty_like(input, input.dtype)
    assign(result, input[(*[slice(None, None, -1 if dim in dims else 1) for dim in range(input.ndim)], ...)])
    return result


@forward("roll", as_stored=True)
def rotated(input: OnGpu, dim: int, shift: int) -> OnGpu:
    cut = -shift % (input.shape[dim] or 1)
    return concatenated(dim, input[_along(dim, slice(cut, None))], input[_along(dim, slice(cut))])


@forward("repeat", as_stored=True)
def copy_blocks(input: OnGpu, single: Shape, repeated: Shape, shape: Shape) -> OnGpu:
    result = empty(shape, input.dtype)
    if result.size:
        assign(result.reshape(repeated), reshaped(input, *single))
    return result


@forward("triangle", as_stored=True)
def keep_triangle(input: OnGpu, offset: int, upper: bool) -> OnGpu:
    (rows, columns), result = input.shape[-2:], empty(input.shape, input.dtype)
    numbers, offset = numbers_below(max(rows, columns)), min(max(offset, -rows), columns)
    for source, target in zip(as_bits(input), as_bits(result)):
        _in_triangle(source, numbers[:rows, None], numbers[:columns], offset, bool(upper), out=target)
    return result


@forward("overlap_add")
def add_windows(windows: OnGpu, shape: Shape, dim: int, step: int) -> OnGpu:
    total, size = full(shape, windows.dtype, 0), windows.shape[-1]
    strides = (*total.strides[:dim], total.strides[dim] * step, *total.strides[dim + 1 :], total.strides[dim])
    places = restrided(total, windows.shape, strides)
    for start in range(0, size, step):
        target, values = (each[..., start : start + step, None].view(total.real.dtype) for each in (places, windows))
        _add(target, values, out=target)
    return total


def _sources(size: int, margin: tuple[int, int], mode: str) -> OnGpu:
    return uploaded(np.pad(np.arange(size), margin, _NUMPY_MODES[mode]))


@forward("pad", as_stored=True)
def surround(input: OnGpu, margins: Margins, mode: str, value: Any) -> OnGpu:
    first = input.ndim - len(margins)
    if mode != "constant":
        padded = input
        for dim, margin in enumerate(margins, first):
            padded = take_along(padded, dim, _sources(input.shape[dim], margin, mode))
        return copy(input) if padded is input else padded
    sizes = [size + sum(margin) for size, margin in zip(input.shape[first:], margins)]
    result = full((*input.shape[:first], *sizes), input.dtype, value)
    kept, inside = [], []
    for size, (before, after) in zip(input.shape[first:], margins):
        count = max(size + min(before, 0) + min(after, 0), 0)
        kept.append(slice(max(-before, 0), max(-before, 0) + count))
        inside.append(slice(max(before, 0), max(before, 0) + count))
    assign(result[(..., *inside)], input[(..., *kept)])
    return result


@forward("pad_backward")
def fold_borders(padded: OnGpu, margins: Margins, mode: str) -> OnGpu:
    for dim, margin in enumerate(margins, padded.ndim - len(margins)):
        size = padded.shape[dim] - sum(margin)
        sums = full((*padded.shape[:dim], size, *padded.shape[dim + 1 :]), padded.dtype, 0)
        combine_along(sums, dim, _sources(size, margin, mode), padded, "add")
        padded = sums
    return padded if margins else copy(padded)
