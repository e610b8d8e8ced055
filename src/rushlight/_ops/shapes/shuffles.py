"""Trading channels for pixels, and interleaving groups of channels."""

from __future__ import annotations

from rushlight._base import formats
from rushlight._core.arguments import as_int
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._memory.layout import Shape
from rushlight._native import is_channels_last
from rushlight._ops.base.spatial import to_channels_last


def _rearranged(input: Tensor, parts: Tensor, shape: Shape) -> Tensor:
    """A copy of `parts`, a permuted view of `input`, with `shape` and the memory format of `input`."""
    result = parts.clone(memory_format=formats.contiguous_format).view(shape)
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
    *batch, deep, height, width = input.shape
    if deep % r**2:
        raise RuntimeError(f"pixel_shuffle: the {deep} channels must be divisible by upscale_factor squared, {r**2}.")
    parts = input.unflatten(-3, (deep // r**2, r, r)).movedim((-4, -3), (-3, -1))
    return _rearranged(input, parts, (*batch, deep // r**2, height * r, width * r))


@public(into=(TORCH, FUNCTIONAL))
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """Undo `pixel_shuffle`: move each square of pixels into channels."""
    r = _checked_factor("pixel_unshuffle", input, downscale_factor)
    *batch, channels, height, width = input.shape
    if height % r or width % r:
        raise RuntimeError(f"pixel_unshuffle: height {height} and width {width} must be divisible by the factor, {r}.")
    parts = input.reshape(*batch, channels, height // r, r, width // r, r).movedim((-3, -1), (-4, -3))
    return _rearranged(input, parts, (*batch, channels * r**2, height // r, width // r))


@public(into=(TORCH, FUNCTIONAL), aliases=["native_channel_shuffle"])
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """Split dimension 1 into `groups` equal runs, and take one channel from each in turn.

    >>> rl.channel_shuffle(rl.arange(6).view(1, 6, 1), 2).flatten()
    tensor([0, 3, 1, 4, 2, 5])
    """
    groups = _checked_factor("channel_shuffle", input, groups)
    channels = input.shape[1]
    if channels % groups:
        raise RuntimeError(f"channel_shuffle: the {channels} channels must be divisible by groups, {groups}.")
    return _rearranged(input, input.unflatten(1, (groups, channels // groups)).transpose(1, 2), input.shape)
