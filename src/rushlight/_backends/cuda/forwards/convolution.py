"""Convolution, as cuBLAS's products over patches. The CPU's `convolution.py` explains the arguments."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from rushlight._backends.cuda.copying import assign, contiguous, full, reshaped
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.products import multiply_into
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.launching import Kernel, by_value
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._base.settings import settings
from rushlight._memory.layout import Shape
from rushlight._memory.windows import Sliding

_extract, _accumulate = Kernel("patches.cu", "extract"), Kernel("patches.cu", "accumulate")
_add = Elementwise(np.add)
# Patches are many times larger than their images, so a batch goes through in parts with about this many elements.
_PATCH_ELEMENTS = 1 << 26


@lru_cache(maxsize=256)
def _geometry(size: Shape, kernel: Shape, positions: Shape, sliding: Sliding) -> tuple[Any, ...]:
    axes = [(1, 1, 1, 1, 0, 1)] * (3 - len(size)) + list(zip(size, kernel, positions, *sliding))
    return by_value([number for axis in axes for number in axis])


@forward("im2col", as_stored=True)
def extract(image: OnGpu, kernel: Shape, positions: Shape, sliding: Sliding) -> OnGpu:
    leading, size = image.shape[: -len(kernel)], image.shape[-len(kernel) :]
    patches = empty((*leading, *kernel, *positions), image.dtype)
    layout = 1, math.prod(leading), 0, math.prod(positions)
    _extract.each(
        patches.size, image.dtype, _geometry(size, kernel, positions, sliding), patches, contiguous(image), *layout
    )
    return patches


def _accumulate_into(image: OnGpu, patches: OnGpu, kernel: Shape, positions: Shape, sliding: Sliding) -> None:
    geometry = _geometry(image.shape[-len(kernel) :], kernel, positions, sliding)
    _accumulate.each(image.size, image.dtype, geometry, image, patches, math.prod(image.shape[: -len(kernel)]))


@forward("fold", as_stored=True)
def accumulate(patches: OnGpu, size: Shape, sliding: Sliding) -> OnGpu:
    shape, dims = patches.shape, len(size)
    image = empty((*shape[: -2 * dims], *size), patches.dtype)
    _accumulate_into(image, contiguous(patches), shape[-2 * dims : -dims], shape[-dims:], sliding)
    return image


def _parts(batch: int, channels: int, kernel: Shape, positions: Shape) -> list[slice]:
    step = _PATCH_ELEMENTS // max(channels * math.prod(kernel + positions), 1) + 1
    return [slice(start, start + step) for start in range(0, batch, step)]


def _by_group(images: OnGpu, groups: int, dims: int) -> OnGpu:
    """A matrix for each image and group, whose columns run over the last `dims` dimensions."""
    rows, columns = math.prod(images.shape[1:-dims]), math.prod(images.shape[-dims:])
    return reshaped(images, len(images), groups, rows // groups, columns)


def _filters(weight: OnGpu, groups: int) -> OnGpu:
    return reshaped(weight, groups, len(weight) // groups, math.prod(weight.shape[1:]))


def _is_pointwise(size: Shape, kernel: Shape, positions: Shape, sliding: Sliding) -> bool:
    """Whether the patches are the images themselves."""
    return size == positions and max(kernel + sliding.stride) == 1 and not any(sliding.padding)


def _along_channels(bias: OnGpu, images: OnGpu) -> OnGpu:
    return bias[(slice(None), *[None] * (images.ndim - 2))]


def _with_bias(images: OnGpu, bias: OnGpu) -> OnGpu:
    if bias is not None:
        real = images[..., None].view(images.real.dtype)
        _add(real, _along_channels(bias, images)[..., None].view(real.dtype), out=real)
    return images


@forward("convolution", as_stored=True)
def convolve(input: OnGpu, weight: OnGpu, bias: OnGpu, size: Shape, sliding: Sliding, groups: int) -> OnGpu:
    kernel, filters, dims = weight.shape[2:], _filters(weight, groups), len(size)
    output, direct = (
        empty((len(input), len(weight), *size), input.dtype),
        _is_pointwise(input.shape[2:], kernel, size, sliding),
    )
    if bias is not None:
        assign(output, _along_channels(bias, output))
    for part in _parts(len(input), input.shape[1], kernel, size):
        columns = _by_group(input[part] if direct else extract(input[part], kernel, size, sliding), groups, dims)
        target = _by_group(output[part], groups, dims)
        multiply_into(target, filters, columns, 1, int(bias is not None), settings.tf32_convolutions)
    return output


@forward("transposed_convolution", as_stored=True)
def input_gradient(output: OnGpu, weight: OnGpu, bias: OnGpu, size: Shape, sliding: Sliding, groups: int) -> OnGpu:
    channels, kernel, positions, dims = groups * weight.shape[1], weight.shape[2:], output.shape[2:], len(size)
    shape = len(output), channels, *size
    input, filters = empty(shape, output.dtype), _filters(weight, groups).swapaxes(1, 2)
    direct = _is_pointwise(size, kernel, positions, sliding)
    for part in _parts(len(output), channels, kernel, positions):
        images, values = input[part], _by_group(output[part], groups, dims)
        patches = images if direct else empty((len(images), channels, *kernel, *positions), input.dtype)
        multiply_into(_by_group(patches, groups, dims), filters, values, tf32=settings.tf32_convolutions)
        if not direct:
            _accumulate_into(images, patches, kernel, positions, sliding)
    return _with_bias(input, bias)


@forward("convolution_weight_gradient", as_stored=True)
def weight_gradient(output: OnGpu, input: OnGpu, size: Shape, sliding: Sliding, groups: int) -> OnGpu:
    positions, channels, dtype = output.shape[2:], input.shape[1], output.dtype
    shape = output.shape[1], channels // groups, *size
    weight = full(shape, dtype, 0)
    filters, geometry = _filters(weight, groups), _geometry(input.shape[2:], size, positions, sliding)
    for part in _parts(len(input), channels, size, positions):
        # With all images side by side in each row, one product sums over the batch too.
        images, each = contiguous(input[part]), math.prod(positions)
        length = len(images) * each
        patches = empty((groups, filters.shape[2], length), dtype)
        _extract.each(patches.size, dtype, geometry, patches, images, len(images), channels, each, length)
        values = reshaped(output[part].swapaxes(0, 1), groups, filters.shape[1], length)
        multiply_into(filters, values, patches.swapaxes(1, 2), 1, 1, settings.tf32_convolutions)
    return weight
