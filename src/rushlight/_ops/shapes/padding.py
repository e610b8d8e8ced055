"""Padding the last dimensions, with a constant or with the tensor's own elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from rushlight._backends.cpu import arrays as cpu
from rushlight._core.arguments import as_ints, check_sizes, fitted_number
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.layout import Array, Shape
from rushlight._native import is_channels_last

# How many elements go before and after each of the last dimensions, in the order of the dimensions.
Margins = tuple[tuple[int, int], ...]
Key = tuple[Any, ...]


def _uncut(size: int, before: int, after: int) -> int:
    return size + min(before, 0) + min(after, 0)


# What each mode asks of a dimension's size and its two amounts.
_RULES: dict[str, tuple[str, Callable[..., bool]]] = {
    "constant": ("cut off no more than there is", lambda size, *pair: _uncut(size, *pair) >= 0),
    "reflect": ("be less than the sizes, and leave something", lambda size, *pair: max(*pair, 0, -sum(pair)) < size),
    "replicate": ("have an edge to repeat, and leave something", lambda size, *pair: max(0, -sum(pair)) < size),
    "circular": ("wrap around what is left at most once", lambda size, *pair: max(*pair, 0) <= _uncut(size, *pair)),
}


def _padded_shape(shape: Shape, margins: Margins) -> Shape:
    kept = len(shape) - len(margins)
    return (*shape[:kept], *[size + before + after for size, (before, after) in zip(shape[kept:], margins)])


def _along(dim: int, start: int | None, stop: int | None, step: int = 1) -> Key:
    return (..., slice(start, stop, step), *[slice(None)] * (-1 - dim))


@lru_cache(maxsize=256)
def _layout(shape: Shape, margins: Margins, mode: str) -> tuple[Shape, Key, Key, list[tuple[Key, Key]]]:
    """The padded shape, what is kept of the input, its place in the result, and each border with what it repeats."""
    kept, inside, borders = [], [], []
    for dim, (before, after) in enumerate(margins, -len(margins)):
        start, end = max(before, 0), shape[dim] + before + min(after, 0)
        kept.append(slice(max(-before, 0), shape[dim] + min(after, 0)))
        inside.append(slice(start, end))
        if mode == "reflect":
            # A stop of -1 would mean the last element, so the second counts from the end of the result.
            sources = _along(dim, 2 * start, start, -1), _along(dim, end - 2, -2 * after - 2, -1)
        elif mode == "replicate":
            sources = _along(dim, start, start + 1), _along(dim, end - 1, end)
        else:
            sources = _along(dim, end - start, end), _along(dim, start, start + after)
        sides = zip((before, after), (_along(dim, 0, start), _along(dim, end, None)), sources)
        borders += [(border, source) for amount, border, source in sides if amount > 0]
    return _padded_shape(shape, margins), (..., *kept), (..., *inside), borders


def _surround(xp: Any, input: Array, margins: Margins, mode: str, value: Number) -> Array:
    shape, kept, inside, borders = _layout(input.shape, margins, mode)
    result = xp.empty(shape, input.dtype)
    cpu.assign(result[inside], input[kept])
    filling = cpu.cast(xp.array(value), input.dtype) if value else value
    for border, source in borders:
        result[border] = filling if mode == "constant" else result[source]
    return result


def _fold_borders(xp: Any, padded: Array, margins: Margins, mode: str) -> Array:
    _, _, inside, borders = _layout(_padded_shape(padded.shape, _negated(margins)), margins, mode)
    sums = padded.copy()
    for border, source in borders[::-1]:
        # The key's length tells which dimension it cuts.
        sums[source] += sums[border].sum(1 - len(border), keepdims=True) if mode == "replicate" else sums[border]
    return sums[inside]


def _negated(margins: Margins) -> Margins:
    return tuple([(-before, -after) for before, after in margins])


# A margin may be negative only in mode "constant".
_pad: Primitive = Primitive(
    "pad",
    forward=_surround,
    d_input=lambda grad, margins, mode: (
        _pad(grad, _negated(margins), mode, 0) if mode == "constant" else _unpad(grad, margins, mode)
    ),
    exact=True,
    shape=lambda input, margins, mode, value: (_padded_shape(input.shape, margins), input.dtype),
    batch=over_leading_dims,
    tangent=lambda tangents, result, input, margins, mode, value: _pad(tangents[0], margins, mode, 0),
)
_unpad: Primitive = Primitive(
    "pad_backward",
    forward=_fold_borders,
    d_padded=lambda grad, margins, mode: _pad(grad, margins, mode, 0),
    shape=lambda padded, margins, mode: (_padded_shape(padded.shape, _negated(margins)), padded.dtype),
    batch=over_leading_dims,
    linear=True,
)


def _pad_in_format(input: Tensor, margins: Margins, mode: str, value: Number = 0) -> Tensor:
    if input._ndim not in (4, 5) or not is_channels_last(input):
        return _pad(input, margins, mode, value)
    batch, channels, *spatial = ((0, 0),) * (input.ndim - len(margins)) + margins
    return _pad(input.movedim(1, -1), (batch, *spatial, channels), mode, value).movedim(-1, 1)


@lru_cache(maxsize=256)
def _margins(shape: Shape, amounts: Shape, mode: str) -> Margins:
    """The amounts in pairs, once they are found to fit."""
    if len(amounts) % 2 or len(amounts) > 2 * len(shape):
        raise RuntimeError(
            f"pad: got {len(amounts)} amounts for a tensor of shape {shape}. "
            "Give a pair for each dimension to pad, starting with the last."
        )
    margins = tuple(zip(amounts[-2::-2], amounts[::-2]))
    if mode not in _RULES:
        raise NotImplementedError(f"pad: mode must be one of {', '.join(_RULES)}, not {mode!r}.")
    if mode != "constant" and (len(margins) not in (1, 2, 3) or len(shape) - len(margins) not in (1, 2)):
        raise NotImplementedError(
            f"pad: mode {mode!r} pads 1 to 3 dimensions that follow ([batch,] channels), but got "
            f"{len(margins)} pairs of amounts for shape {shape}. Add or flatten leading dimensions."
        )
    rule, fits = _RULES[mode]
    if not all(fits(size, *pair) for size, pair in zip(shape[::-1], margins[::-1])):
        raise RuntimeError(f"pad: in mode {mode!r} the amounts must {rule}, but got {amounts} for shape {shape}.")
    check_sizes("pad", _padded_shape(shape, margins))
    return margins


@lru_cache(maxsize=256)
def _by_sign(margins: Margins) -> list[Margins]:
    """The negative amounts and the positive ones."""
    return [tuple([(pick(before, 0), pick(after, 0)) for before, after in margins]) for pick in (min, max)]


@public
def constant_pad_nd(input: Tensor, pad: Sequence[int], value: Number = 0) -> Tensor:
    """`nn.functional.pad` with a constant `value`."""
    margins = _margins(input._shape, as_ints("pad", "pad", pad), "constant")
    return _pad_in_format(input, margins, "constant", fitted_number("pad", value, input.dtype))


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
    amounts = as_ints("pad", "pad", pad)
    margins = _margins(input._shape, amounts, mode)
    if value:
        raise RuntimeError(f"pad: mode {mode!r} takes no value, but got {value}. Leave it out.")
    if min(amounts) >= 0:
        return _pad(input, margins, mode, 0) if mode == "circular" else _pad_in_format(input, margins, mode)
    cuts, additions = _by_sign(margins)
    if mode == "circular":
        return _pad(_pad(input, cuts, "constant", 0), additions, mode, 0)
    return _pad_in_format(_pad_in_format(input, additions, mode), cuts, "constant")
