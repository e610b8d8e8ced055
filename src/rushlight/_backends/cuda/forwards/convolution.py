"""Convolution, as cuBLAS's products over patches; and pooling. The CPU's `convolution.py` explains the arguments."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cupy
import numpy as np

from rushlight._backends.cuda.copying import assign, contiguous, full, reshaped, uploaded
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.indexing import combine_along
from rushlight._backends.cuda.forwards.products import multiply_into
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.launching import Kernel, by_value
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._base.settings import settings
from rushlight._memory.layout import Array, Shape
from rushlight._memory.windows import Plan, Sliding, Windows, windows_of

_extract, _accumulate = Kernel("patches.cu", "extract"), Kernel("patches.cu", "accumulate")
_max_pool, _mean_pool = Kernel("pooling.cu", "max_pool"), Kernel("pooling.cu", "mean_pool")
_add, _divide = Elementwise(np.add), Elementwise(np.divide)
# Patches are many times larger than their images, so a batch goes through in parts with about this many elements.
_PATCH_ELEMENTS = 1 << 26


@lru_cache(maxsize=256)
def _geometry(size: Shape, kernel: Shape, positions: Shape, sliding: Sliding) -> Array:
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
    input, filters = empty((len(output), channels, *size), output.dtype), _filters(weight, groups).swapaxes(1, 2)
    direct = _is_pointwise(size, kernel, positions, sliding)
    for part in _parts(len(output), channels, kernel, positions):
        images, values = input[part], _by_group(output[part], groups, dims)
        patches = images if direct else empty((len(images), channels, *kernel, *positions), input.dtype)
        multiply_into(_by_group(patches, groups, dims), filters, values, tf32=settings.tf32_convolutions)
        if not direct:
            _accumulate_into(images, patches, kernel, positions, sliding)
    if bias is not None:
        real = input[..., None].view(input.real.dtype)
        _add(real, _along_channels(bias, input)[..., None].view(real.dtype), out=real)
    return input


@forward("convolution_weight_gradient", as_stored=True)
def weight_gradient(output: OnGpu, input: OnGpu, size: Shape, sliding: Sliding, groups: int) -> OnGpu:
    positions, channels, dtype = output.shape[2:], input.shape[1], output.dtype
    weight = full((output.shape[1], channels // groups, *size), dtype, 0)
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


@lru_cache(maxsize=256)
def _ranges(windows: Windows, device: int) -> tuple[Array, list[OnGpu]]:
    """The `Windows` of `pooling.cu`, and the tables that it points to."""
    missing = 3 - len(windows.size)
    tables = [uploaded(table, wait=True) for table in (*[np.array([[0, 1, 1]])] * missing, *windows.tables)]
    axes = zip(tables, map(len, tables), (1,) * missing + windows.size, (1,) * missing + windows.steps)
    return by_value([field for axis in axes for field in axis]), tables


def _pool(kernel: Kernel, input: OnGpu, windows: Windows, dtypes: Sequence[Any]) -> list[OnGpu]:
    shape = (*input.shape[: -len(windows.size)], *windows.output_size)
    results = [None if dtype is None else empty(shape, np.dtype(dtype)) for dtype in dtypes]
    ranges = _ranges(windows, cupy.cuda.runtime.getDevice())[0]
    kernel.each(math.prod(shape), input.dtype, ranges, *results, contiguous(input), math.prod(shape))
    return results


@forward("max_pool")
def maximum_with_indices(input: OnGpu, plan: Plan) -> tuple[OnGpu, ...]:
    return tuple(_pool(_max_pool, input, windows_of(plan), (input.dtype, np.int64)))


@forward("max_pool_values")
def maximum(input: OnGpu, plan: Plan) -> OnGpu:
    return _pool(_max_pool, input, windows_of(plan), (input.dtype, None))[0]


@forward("max_pool_gradient")
def add_at(values: OnGpu, indices: OnGpu, size: Shape) -> OnGpu:
    leading, each = values.shape[: -len(size)], math.prod(values.shape[-len(size) :])
    sums, planes = full((*leading, *size), values.dtype, 0), math.prod(leading)
    indices, values = reshaped(indices, planes, each), reshaped(values, planes, each)
    combine_along(sums.reshape(planes, math.prod(size)), 1, indices, values, "add")
    return sums


@forward("avg_pool")
def mean(input: OnGpu, plan: Plan) -> OnGpu:
    return _pool(_mean_pool, input, windows_of(plan), (input.dtype,))[0]


@lru_cache(maxsize=256)
def _holders(windows: Windows, device: int) -> tuple[Windows, OnGpu]:
    """The windows that hold an element are consecutive, so they form a window over the output. Also their divisors."""
    tables = []
    for table, size in zip(windows.tables, windows.size):
        start, stop = (table[:, column].searchsorted(np.arange(size), "right") for column in (1, 0))
        tables.append(np.stack([start, stop, np.ones_like(start)], 1))
    return Windows(windows.output_size, tables, (1,) * len(tables)), uploaded(windows.divisors(), wait=True)


@forward("avg_pool_gradient")
def mean_gradient(output: OnGpu, plan: Plan) -> OnGpu:
    holders, divisors = _holders(windows_of(plan), cupy.cuda.runtime.getDevice())
    return _pool(
        _mean_pool, _divide(output, divisors, out=empty(output.shape, output.dtype)), holders, (output.dtype,)
    )[0]
