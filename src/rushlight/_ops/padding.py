"""Padding the last dimensions, with a constant or with the tensor's own elements."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from rushlight._arrays import cpu
from rushlight._arrays.layout import Array, Shape
from rushlight._core import dtypes
from rushlight._core.arguments import as_ints, check_dtype, check_sizes, fitted_number
from rushlight._core.public import FUNCTIONAL, public
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number
from rushlight._ops.resampling import Taps, resampled
from rushlight._ops.spatial import is_channels_last
from rushlight._primitives import Primitive, over_leading_dims

# How many elements go before and after each of the last dimensions, in the order of the dimensions.
Margins = tuple[tuple[int, int], ...]


def _padded_shape(shape: Shape, margins: Margins) -> Shape:
    kept = len(shape) - len(margins)
    return (*shape[:kept], *[size + before + after for size, (before, after) in zip(shape[kept:], margins)])


def _surround(xp: Any, input: Array, margins: Margins, value: Number) -> Array:
    result = inside = xp.empty(_padded_shape(input.shape, margins), input.dtype)
    filling = cpu.cast(xp.array(value), input.dtype)
    for dim, (before, after) in enumerate(margins, input.ndim - len(margins)):
        leading = (slice(None),) * dim
        input = input[(*leading, slice(max(-before, 0), input.shape[dim] + min(after, 0)))]
        start = max(before, 0)
        end = start + input.shape[dim]
        inside[(*leading, slice(start))] = inside[(*leading, slice(end, None))] = filling
        inside = inside[(*leading, slice(start, end))]
    cpu.assign(inside, input)
    return result


_constant_pad: Primitive = Primitive(
    "constant_pad_nd",
    forward=_surround,
    d_input=lambda grad, margins: _constant_pad(grad, tuple([(-before, -after) for before, after in margins]), 0),
    exact=True,
    shape=lambda input, margins, value: (_padded_shape(input.shape, margins), input.dtype),
    batch=over_leading_dims,
    tangent=lambda tangents, result, input, margins, value: _constant_pad(tangents[0], margins, 0),
)


def _margins(input: Tensor, pad: Sequence[int]) -> Margins:
    amounts = as_ints("pad", "pad", pad)
    if len(amounts) % 2 or len(amounts) > 2 * input.ndim:
        raise RuntimeError(
            f"pad: got {len(amounts)} amounts for a tensor of shape {tuple(input.shape)}. "
            "Give a pair for each dimension to pad, starting with the last."
        )
    return tuple(zip(amounts[-2::-2], amounts[::-2]))


def _check_cuts(input: Tensor, margins: Margins) -> None:
    shape = input._array.shape
    if any(size + min(before, 0) + min(after, 0) < 0 for size, (before, after) in zip(shape[::-1], margins[::-1])):
        raise RuntimeError(f"pad: the negative amounts in {margins[::-1]} cut off more than shape {shape} has.")
    check_sizes("pad", _padded_shape(shape, margins))


@public
def constant_pad_nd(input: Tensor, pad: Sequence[int], value: Number = 0) -> Tensor:
    """`nn.functional.pad` with a constant `value`."""
    margins = _margins(input, pad)
    _check_cuts(input, margins)
    value = fitted_number("pad", value, input.dtype)
    if input.ndim in (4, 5) and is_channels_last(input):
        batch, channels, *spatial = ((0, 0),) * (input.ndim - len(margins)) + margins
        return _constant_pad(input.movedim(1, -1), (batch, *spatial, channels), value).movedim(-1, 1)
    return _constant_pad(input, margins, value)


@lru_cache(maxsize=64)
def _repeating_taps(mode: str, size: int, before: int, after: int) -> Taps:
    places = np.arange(-before, size + after)
    if mode == "reflect":
        sources = size - 1 - abs(size - 1 - abs(places))
    elif mode == "replicate":
        sources = places.clip(0, size - 1)
    else:
        # What wraps around is what is left after cutting.
        first, kept = max(-before, 0), size + min(before, 0) + min(after, 0)
        sources = first + (places - first) % max(kept, 1)
    return Taps(size, len(places), sources, np.arange(len(places)), None)


def _check_repeatable(input: Tensor, margins: Margins, mode: str) -> None:
    shape = input._array.shape
    if len(margins) not in (1, 2, 3) or len(shape) - len(margins) not in (1, 2):
        raise NotImplementedError(
            f"pad: mode {mode!r} pads 1 to 3 dimensions that follow ([batch,] channels), but got "
            f"{len(margins)} pairs of amounts for shape {shape}. Add or flatten leading dimensions."
        )
    sides = list(zip(shape[::-1], margins[::-1]))
    if mode == "circular":
        _check_cuts(input, margins)
        fits = all(max(pair) <= size + min(*pair, 0) or max(pair) <= 0 for size, pair in sides)
        rule = "wrap around what is left at most once"
    else:
        check_dtype("pad", input.dtype, dtypes.NUMBERS)
        fits = 0 not in shape[-len(margins) - 1 :] and all(size + sum(pair) > 0 for size, pair in sides)
        fits = fits and (mode == "replicate" or all(max(pair) < size for size, pair in sides))
        rule = "leave no dimension empty" + (", and be less than the sizes" if mode == "reflect" else "")
    if not fits:
        raise RuntimeError(f"pad: in mode {mode!r} the amounts must {rule}, but got {margins[::-1]} for shape {shape}.")
    check_sizes("pad", _padded_shape(shape, margins))


@public(into=FUNCTIONAL)
def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Tensor:
    """Add elements before and after the last dimensions; a negative amount cuts them off.

    Args:
        pad: A pair of amounts for the last dimension, then one for the dimension before it, and so on.
        mode: "constant" adds `value`, or 0. "reflect" mirrors about the edge, "replicate" repeats the edge, and
            "circular" wraps around.

    >>> F.pad(rl.tensor([[1, 2, 3]]), (2, 1), "reflect")
    tensor([[3, 2, 1, 2, 3, 2]])
    """
    if mode == "constant":
        return constant_pad_nd(input, pad, 0 if value is None else value)
    margins = _margins(input, pad)
    if mode not in ("reflect", "replicate", "circular"):
        raise NotImplementedError(f"pad: mode must be 'constant', 'reflect', 'replicate' or 'circular', not {mode!r}.")
    if value:
        raise RuntimeError(f"pad: mode {mode!r} takes no value, but got {value}. Leave it out.")
    _check_repeatable(input, margins, mode)
    taps = [_repeating_taps(mode, size, *pair) for size, pair in zip(input._array.shape[-len(margins) :], margins)]
    return resampled(input, taps, keep_format=mode != "circular")
