"""Trading channels for pixels, and interleaving groups of channels."""

from __future__ import annotations

from rushlight._base import formats
from rushlight._core.arguments import as_int
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._memory.layout import Shape
from rushlight._native import is_channels_last
from rushlight._ops.base.conversion import clone
from rushlight._ops.base.reshaping import permute, reshaped
from rushlight._ops.base.spatial import to_channels_last


def _rearranged(input: Tensor, parts: Shape, order: Shape, shape: Shape) -> Tensor:
    """A copy in `shape` and the format of `input`, which is split into `parts`, the last of them put in `order`."""
    moved = permute(reshaped(input, parts), (*range(len(parts) - len(order)), *order))
    result = reshaped(clone(moved, memory_format=formats.contiguous_format), shape)
    return to_channels_last(result) if input.ndim in (4, 5) and is_channels_last(input) else result


def _checked_factor(op: str, input: Tensor, factor: int) -> int:
    factor = as_int(op, "the factor", factor)
    if input.ndim < 3 or factor < 1:
        raise RuntimeError(
            f"{op}: needs at least 3 dimensions and a positive factor, but got shape {tuple(input.shape)} and {factor}."
        )
    return factor


@public(into=(TORCH, FUNCTIONAL))
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Turn `(..., channels * r * r, height, width)` into `(..., channels, height * r, width * r)`."""
    r = _checked_factor("pixel_shuffle", input, upscale_factor)
    *batch, deep, height, width = input._shape
    if deep % r**2:
        raise RuntimeError(f"pixel_shuffle: the {deep} channels must be divisible by upscale_factor squared, {r**2}.")
    channels = deep // r**2
    parts = (*batch, channels, r, r, height, width)
    return _rearranged(input, parts, (-2, -4, -1, -3), (*batch, channels, height * r, width * r))


@public(into=(TORCH, FUNCTIONAL))
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """Undo `pixel_shuffle`: move each square of pixels into channels."""
    r = _checked_factor("pixel_unshuffle", input, downscale_factor)
    *batch, channels, height, width = input._shape
    if height % r or width % r:
        raise RuntimeError(f"pixel_unshuffle: height {height} and width {width} must be divisible by the factor, {r}.")
    parts = (*batch, channels, height // r, r, width // r, r)
    return _rearranged(input, parts, (-3, -1, -4, -2), (*batch, channels * r**2, height // r, width // r))


@public(into=(TORCH, FUNCTIONAL), aliases=["native_channel_shuffle"])
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """Split dimension 1 into `groups` equal runs, and take one channel from each in turn.

    >>> rl.channel_shuffle(rl.arange(6).view(1, 6, 1), 2).flatten()
    tensor([0, 3, 1, 4, 2, 5])
    """
    groups = _checked_factor("channel_shuffle", input, groups)
    batch, channels, *rest = input._shape
    if channels % groups:
        raise RuntimeError(f"channel_shuffle: the {channels} channels must be divisible by groups, {groups}.")
    order = (2, 1, *range(3, len(rest) + 3))
    return _rearranged(input, (batch, groups, channels // groups, *rest), order, input._shape)
