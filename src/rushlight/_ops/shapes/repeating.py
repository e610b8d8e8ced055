"""Copies with the elements reversed, rotated or repeated."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._backends.cpu import arrays as cpu
from rushlight._base import dtypes
from rushlight._base.formats import contiguous_format
from rushlight._core.arguments import (
    as_int,
    as_ints,
    check_dtype,
    check_sizes,
    normalize_dim,
    normalize_dims,
    spread_ints,
)
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.primitive import Primitive, along_dims, like_input
from rushlight._dispatch.public import method, public
from rushlight._memory.layout import Array, Shape, dense_strides_like
from rushlight._ops.base.nonzero import refuse_batch
from rushlight._ops.base.reshaping import reshaped
from rushlight._ops.base.slicing import ALL, along
from rushlight._ops.indexing.gathering import gathered


def _reversed(xp: Any, input: Array, dims: Shape) -> Array:
    key = [slice(None, None, -1) if dim in dims else ALL for dim in range(input.ndim)]
    result = cpu.empty(input.shape, input.dtype, None if input.flags.c_contiguous else dense_strides_like(input))
    cpu.assign(result, input[(*key, ...)])
    return result


_flip = Primitive(
    "flip",
    forward=_reversed,
    d_input=lambda grad, dims: _flip(grad, dims),
    exact=True,
    finished=True,
    shape=lambda input, dims: (input.shape, input.dtype, dense_strides_like(input._elements)),
    batch=along_dims,
    linear=True,
)


@public(method=True)
def flip(input: Tensor, *spread: Dims, dims: Sequence[int] | None = None) -> Tensor:
    """Return a copy with the order of the elements reversed along each of `dims`."""
    return _flip(input, normalize_dims("flip", spread_ints("flip", "dims", spread, dims), input._ndim))


def _flip_one(op: str, input: Tensor, dim: int) -> Tensor:
    if input.ndim <= dim:
        raise RuntimeError(f"{op}: the input must be at least {dim + 1}-d, but has shape {tuple(input.shape)}.")
    return _flip(input, (dim,))


@public(method=True)
def flipud(input: Tensor) -> Tensor:
    """Return a copy with the rows in reverse order."""
    return _flip_one("flipud", input, 0)


@public(method=True)
def fliplr(input: Tensor) -> Tensor:
    """Return a copy with the columns in reverse order."""
    return _flip_one("fliplr", input, 1)


@public(method=True)
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """Return a copy turned by `k` right angles, from the first of `dims` towards the second."""
    plane, ndim = as_ints("rot90", "dims", dims), input.ndim
    if len(plane) != 2 or ndim < 2 or not all(-ndim <= dim < ndim for dim in plane):
        raise RuntimeError(f"rot90: dims must be two of the dimensions of shape {tuple(input.shape)}, but got {plane}.")
    first, second = normalize_dims("rot90", plane, ndim)
    turns = as_int("rot90", "k", k) % 4
    if turns % 2:
        return _flip(input, (second if turns == 1 else first,)).transpose(first, second)
    return _flip(input, (first, second)) if turns else input.clone(memory_format=contiguous_format)


def _rotated(xp: Any, input: Array, dim: int, shift: int) -> Array:
    result, size = xp.empty(input.shape, input.dtype), input.shape[dim]
    shift %= size or 1
    cpu.assign(result[along(dim, slice(shift, None))], input[along(dim, slice(size - shift))])
    cpu.assign(result[along(dim, slice(shift))], input[along(dim, slice(size - shift, None))])
    return result


_roll = Primitive(
    "roll",
    forward=_rotated,
    d_input=lambda grad, dim, shift: _roll(grad, dim, -shift),
    exact=True,
    shape=like_input,
    batch=along_dims,
    linear=True,
)


@public(method=True)
def roll(input: Tensor, shifts: Dims, dims: Dims | None = None) -> Tensor:
    """Return a copy shifted along `dims`, or as if flattened. What leaves at one end comes back at the other.

    >>> rl.arange(4).roll(1)
    tensor([3, 0, 1, 2])
    """
    steps, named = as_ints("roll", "shifts", shifts), () if dims is None else as_ints("roll", "dims", dims)
    if len(steps) != (len(named) or 1):
        raise RuntimeError(f"roll: got the shifts {steps} for the dims {named}. Give one for each, or one and no dims.")
    if not named:
        return _roll(input.reshape(-1), 0, steps[0]).view(input.shape)
    if not input.ndim:
        raise IndexError(f"roll: got the dims {named}, but a 0-dim tensor has none. Leave them out.")
    for dim, shift in zip(named, steps):
        input = _roll(input, normalize_dim("roll", dim, input.ndim), shift)
    return input


def _copy_blocks(xp: Any, input: Array, single: Shape, repeated: Shape, shape: Shape) -> Array:
    result = xp.empty(shape, input.dtype)
    if result.size:
        cpu.assign(result.reshape(repeated), input.reshape(single))
    return result


# Views `input` in the shape `single`, expands that to `repeated`, and copies it into `shape`.
_repeat = Primitive(
    "repeat",
    forward=_copy_blocks,
    d_input=lambda grad, input_shape, single, repeated: reshaped(
        reshaped(grad, repeated).sum_to_size(single), input_shape
    ),
    exact=True,
    shape=lambda input, single, repeated, shape: (shape, input.dtype),
    batch=lambda self, size, batched, input, *shapes: self(input, *[(size, *shape) for shape in shapes]),
    linear=True,
)


def _tiled(op: str, input: Tensor, counts: Shape) -> Tensor:
    if counts and min(counts) < 0:
        raise RuntimeError(f"{op}: the repeats {counts} cannot be negative.")
    sizes = (1,) * (len(counts) - input._ndim) + input._shape
    single: list[int] = []
    repeated: list[int] = []
    for count, size in zip(counts, sizes):
        if count != 1:
            single.append(1)
            repeated.append(count)
        if size != 1:
            single.append(size)
            repeated.append(size)
    shape = check_sizes(op, tuple([count * size for count, size in zip(counts, sizes)]))
    return _repeat(input, tuple(single), tuple(repeated), shape)


@method
def repeat(self: Tensor, *counts: Dims, repeats: Sequence[int] | None = None) -> Tensor:
    """Return copies of the whole tensor side by side, so many along each dimension. Extra counts add leading ones."""
    times = spread_ints("repeat", "repeats", counts, repeats)
    if len(times) < self._ndim:
        raise RuntimeError(f"repeat: got the repeats {times} for shape {tuple(self.shape)}. Give one for each dim.")
    return _tiled("repeat", self, times)


@public(method=True)
def tile(input: Tensor, *counts: Dims, dims: Sequence[int] | None = None) -> Tensor:
    """Return `input.repeat(dims)`, where too few counts apply to the last dimensions."""
    times = spread_ints("tile", "dims", counts, dims)
    return _tiled("tile", input, (1,) * (input.ndim - len(times)) + times)


def _check_output_size(total: int, output_size: int | None) -> None:
    if output_size is not None and output_size != total:
        raise RuntimeError(f"repeat_interleave: the repeats sum to {total}, but output_size is {output_size}.")


def _repeat_positions(xp: Any, repeats: Array, output_size: int | None) -> Array:
    if repeats.min(initial=0) < 0:
        raise RuntimeError(f"repeat_interleave: repeats cannot be negative, but one is {repeats.min()}.")
    # Summed as floats, which cannot wrap around.
    total = check_sizes("repeat_interleave", (int(repeats.sum(dtype=xp.float64)),))[0]
    _check_output_size(total, output_size)
    return xp.arange(len(repeats), dtype=repeats.dtype).repeat(repeats)


def _describe_positions(repeats: Tensor, output_size: int | None) -> tuple[Any, ...]:
    if output_size is None:
        raise RuntimeError("repeat_interleave: a meta tensor has no repeats to sum. Give output_size.")
    return (output_size,), repeats.dtype


_positions = Primitive("repeat_interleave", forward=_repeat_positions, shape=_describe_positions, batch=refuse_batch)


@public(method=True)
def repeat_interleave(
    input: Tensor | None = None,
    repeats: Tensor | int | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Repeat each slice along `dim`, or each element: all equally often, or as often as a vector says.

    Given only a vector of repeats, return each of its indices that often.

    >>> rl.tensor([5, 7]).repeat_interleave(rl.tensor([1, 2]))
    tensor([5, 7, 7])
    """
    op = "repeat_interleave"
    if input is None or repeats is None:
        counts: Any = repeats if input is None else input
        if not isinstance(counts, Tensor) or dim is not None:
            raise TypeError(f"{op}: give a tensor and its repeats, or a tensor of repeats alone.")
        if counts.ndim != 1:
            raise RuntimeError(f"{op}: repeats must be a vector, but has shape {tuple(counts.shape)}.")
        check_dtype(op, counts.dtype, (dtypes.int32, dtypes.int64))
        return _positions(counts, output_size)
    if dim is None:
        input, dim = input.reshape(-1), 0
    shape = input._shape
    if not shape:
        raise IndexError(f"{op}: got dim={dim}, but a 0-dim tensor has no dimensions. Leave it out.")
    dim = normalize_dim(op, dim, len(shape))
    if isinstance(repeats, Tensor):
        if repeats.shape not in ((), (1,), (shape[dim],)):
            raise RuntimeError(
                f"{op}: repeats of shape {tuple(repeats.shape)} must hold one count, or one for each of the "
                f"{shape[dim]} slices along dimension {dim}."
            )
        positions = repeat_interleave(repeats.expand(shape[dim]), output_size=output_size)
        return gathered(input, dim, positions.long(), op)
    count = as_int(op, "repeats", repeats)
    if count < 0:
        raise RuntimeError(f"{op}: repeats cannot be negative, but is {count}.")
    _check_output_size(shape[dim] * count, output_size)
    slices, length = math.prod(shape[: dim + 1]), math.prod(shape[dim + 1 :])
    whole = check_sizes(op, (*shape[:dim], shape[dim] * count, *shape[dim + 1 :]))
    return _repeat(input, (slices, 1, length), (slices, count, length), whole)
