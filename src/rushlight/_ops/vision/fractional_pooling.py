"""Fractional max pooling: windows at random, nearly even distances, drawn anew for each channel of each image."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.arguments import check_dtype, check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.layout import Shape
from rushlight._native import per_dim
from rushlight._ops.base.ranges import arange
from rushlight._ops.vision.pooling import max_pool, pooled_size

Ratio = float | Sequence[float] | None


def _output_size(op: str, size: Shape, output_size: Dims | None, ratio: Ratio) -> Shape:
    if output_size is None:
        if ratio is None:
            raise ValueError(f"{op}: give either output_size or output_ratio.")
        ratios = tuple(ratio) if isinstance(ratio, Sequence) else (ratio,) * len(size)
        if len(ratios) != len(size):
            raise ValueError(f"{op}: output_ratio must be one number or {len(size)} of them, but got {ratio}.")
        output_size = [int(n * each) for n, each in zip(size, ratios)]
    return per_dim(op, "output_size", output_size, len(size), 0)


def _samples(op: str, input: Tensor, dims: int, given: Tensor | None) -> Tensor:
    """A number in [0, 1) for each dimension of each plane."""
    batch, channels = (1, *input.shape[:-dims])[-2:]
    if given is None:
        return input.new_empty((batch, channels, dims)).uniform_()
    check_same_dtype(op, input, given)
    if given.shape[1:] != (channels, dims) or len(given) < batch:
        raise RuntimeError(
            f"{op}: _random_samples must have shape {(batch, channels, dims)}, not {tuple(given.shape)}."
        )
    return given[:batch].detach()


def _window_starts(samples: Tensor, room: int, count: int) -> Tensor:
    """`count` places from 0 to `room` for each sample. The sample decides which of the gaps are the longer ones."""
    ranks = arange(count, device=samples.device)
    gap = samples.new_full((), room) / max(count - 1, 1)
    starts = ((ranks + samples) * gap).long() - (samples * gap).long()
    return starts.masked_fill(ranks == count - 1, room)


def _fractional_max_pool(
    dims: int, input: Tensor, kernel_size: Dims, output_size: Dims | None, ratio: Ratio, samples: Tensor | None
) -> tuple[Tensor, Tensor]:
    op = f"fractional_max_pool{dims}d"
    size, kernel = pooled_size(op, input, dims), per_dim(op, "kernel_size", kernel_size, dims, 1)
    counts = _output_size(op, size, output_size, ratio)
    if any(count + k - 1 > n for count, k, n in zip(counts, kernel, size)):
        raise RuntimeError(
            f"{op}: an input of size {size} has no room for {counts} windows of size {kernel}. Ask for fewer."
        )
    check_dtype(op, input.dtype, REAL_FLOATS)
    samples = _samples(op, input, dims, samples)

    # The flat index of every element of every window, as (batch, channel, window, tap).
    places = arange(1, device=input.device).view(1, 1, 1, 1)
    for dim, (n, k, count) in enumerate(zip(size, kernel, counts)):
        # PyTorch pairs the samples with (width, height), but with (depth, height, width).
        sample = samples[..., 1 - dim if dims == 2 else dim, None]
        along = _window_starts(sample, n - k, count)[..., None] + arange(k, device=input.device)
        places = (places[:, :, :, None, :, None] * n + along[:, :, None, :, None, :]).flatten(4, 5).flatten(2, 3)
    places, taps = places.flatten(2), math.prod(kernel)

    values = input.reshape(*samples.shape[:2], math.prod(size)).gather(2, places)
    if 0 not in counts:
        values, winners = max_pool(1, values, taps, taps, 0, 1, False, True)
        places = places.gather(2, winners)
    shape = (*input.shape[:-dims], *counts)
    return values.view(shape), places.view(shape)


@public(into=FUNCTIONAL, autocast="float32 on cpu")
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Dims,
    output_size: Dims | None = None,
    output_ratio: Ratio = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:
    """Max pool images down to `output_size`, or else by `output_ratio`, with windows at random distances."""
    results = _fractional_max_pool(2, input, kernel_size, output_size, output_ratio, _random_samples)
    return results if return_indices else results[0]


@public(into=FUNCTIONAL)
def fractional_max_pool2d_with_indices(
    input: Tensor,
    kernel_size: Dims,
    output_size: Dims | None = None,
    output_ratio: Ratio = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Return the maxima of `fractional_max_pool2d` and their indices, whatever `return_indices` says."""
    return _fractional_max_pool(2, input, kernel_size, output_size, output_ratio, _random_samples)


@public(into=FUNCTIONAL, autocast="float32 on cpu")
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Dims,
    output_size: Dims | None = None,
    output_ratio: Ratio = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:
    """Like `fractional_max_pool2d`, for volumes of shape `([batch,] channels, depth, height, width)`."""
    results = _fractional_max_pool(3, input, kernel_size, output_size, output_ratio, _random_samples)
    return results if return_indices else results[0]


@public(into=FUNCTIONAL)
def fractional_max_pool3d_with_indices(
    input: Tensor,
    kernel_size: Dims,
    output_size: Dims | None = None,
    output_ratio: Ratio = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Return the maxima of `fractional_max_pool3d` and their indices, whatever `return_indices` says."""
    return _fractional_max_pool(3, input, kernel_size, output_size, output_ratio, _random_samples)
