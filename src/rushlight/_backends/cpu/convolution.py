"""Convolution and its two gradients: native kernels for float32, and matrix products over patches for the rest.

`size` is always the spatial size of the result. Nothing ties it to the other sizes, so uneven padding and the output
padding of a transposed convolution need no code of their own. Results are contiguous, except that depthwise filters
leave the channels last where they find them so.
"""

from __future__ import annotations

import math
from types import ModuleType

import numpy as np

from rushlight import _native
from rushlight._backends.cpu import patches
from rushlight._backends.cpu.products import matmul
from rushlight._base.quiet import quietly
from rushlight._memory.layout import Array, Shape, is_channels_last
from rushlight._memory.windows import Sliding

_FLOAT32 = np.dtype(np.float32)
_TO_LAST, _TO_SECOND = (0, 2, 3, 1), (0, 3, 1, 2)
# Patches are many times larger than their images, so a batch goes through in parts with about this many elements.
_PATCH_ELEMENTS = 1 << 18


def _is_native(array: Array, input_size: Shape, sliding: Sliding) -> bool:
    # The kernels copy the input with all of its padding, however little of that a long stride or dilation reads.
    modest = max(sliding.padding) <= 32 or all(p <= 8 * n for p, n in zip(sliding.padding, input_size))
    return type(array) is np.ndarray and array.dtype == _FLOAT32 and modest


def _is_depthwise_last(images: Array, other_channels: int, groups: int) -> bool:
    return 1 < groups == other_channels == images.shape[1] and images.ndim == 4 and is_channels_last(images)


def convolve(
    xp: ModuleType, input: Array, weight: Array, bias: Array | None, size: Shape, sliding: Sliding, groups: int
) -> Array:
    if not _is_native(input, input.shape[2:], sliding):
        return _biased(quietly(_convolve_patches, xp, input, weight, size, sliding, groups), bias)
    if _is_depthwise_last(input, len(weight), groups):
        return _native.depthwise(input.transpose(_TO_LAST), weight, bias, size, *sliding, groups).transpose(_TO_SECOND)
    return _native.convolution(input, weight, bias, size, *sliding, groups)


def input_gradient(
    xp: ModuleType, output: Array, weight: Array, bias: Array | None, size: Shape, sliding: Sliding, groups: int
) -> Array:
    """With a bias, this is the whole of a transposed convolution."""
    if not _is_native(output, size, sliding):
        input = quietly(_spread_patches, xp, output, weight, size, sliding, groups)
    elif _is_depthwise_last(output, groups * weight.shape[1], groups):
        input = _native.depthwise_input_gradient(output.transpose(_TO_LAST), weight, size, *sliding, groups)
        input = input.transpose(_TO_SECOND)
    else:
        input = _native.convolution_input_gradient(output, weight, size, *sliding, groups)
    return _biased(input, bias)


def weight_gradient(xp: ModuleType, output: Array, input: Array, size: Shape, sliding: Sliding, groups: int) -> Array:
    if not _is_native(output, input.shape[2:], sliding):
        return quietly(_correlate_patches, xp, output, input, size, sliding, groups)
    if _is_depthwise_last(input, output.shape[1], groups):
        operands = output.transpose(_TO_LAST), input.transpose(_TO_LAST)
        return _native.depthwise_weight_gradient(*operands, size, *sliding, groups)
    return _native.convolution_weight_gradient(output, input, size, *sliding, groups)


def _biased(images: Array, bias: Array | None) -> Array:
    return images if bias is None else quietly(images.__iadd__, bias.reshape(len(bias), *[1] * (images.ndim - 2)))


def _parts(batch: int, channels: int, kernel: Shape, positions: Shape) -> list[slice]:
    step = _PATCH_ELEMENTS // max(channels * math.prod(kernel + positions), 1) + 1
    return [slice(start, start + step) for start in range(0, batch, step)]


def _by_group(images: Array, groups: int, dims: int) -> Array:
    """A matrix for each image and group, whose columns run over the last `dims` dimensions."""
    rows, columns = math.prod(images.shape[1:-dims]), math.prod(images.shape[-dims:])
    return images.reshape(len(images), groups, rows // groups, columns)


def _filters(weight: Array, groups: int) -> Array:
    return weight.reshape(groups, len(weight) // groups, math.prod(weight.shape[1:]))


def _convolve_patches(xp: ModuleType, input: Array, weight: Array, size: Shape, sliding: Sliding, groups: int) -> Array:
    kernel, filters = weight.shape[2:], _filters(weight, groups)
    output = xp.empty((len(input), len(weight), *size), input.dtype)
    for part in _parts(len(input), input.shape[1], kernel, size):
        columns = _by_group(patches.extract(xp, input[part], kernel, size, sliding), groups, len(size))
        output[part] = matmul(xp, filters, columns).reshape(output[part].shape)
    return output


def _spread_patches(xp: ModuleType, output: Array, weight: Array, size: Shape, sliding: Sliding, groups: int) -> Array:
    channels, kernel, positions = groups * weight.shape[1], weight.shape[2:], output.shape[2:]
    input, filters = xp.empty((len(output), channels, *size), output.dtype), _filters(weight, groups).swapaxes(1, 2)
    for part in _parts(len(output), channels, kernel, positions):
        columns = matmul(xp, filters, _by_group(output[part], groups, len(size)))
        columns = columns.reshape(len(columns), channels, *kernel, *positions)
        input[part] = patches.accumulate(xp, columns, size, sliding)
    return input


def _correlate_patches(
    xp: ModuleType, output: Array, input: Array, size: Shape, sliding: Sliding, groups: int
) -> Array:
    positions = output.shape[2:]
    weight = xp.zeros((output.shape[1], input.shape[1] // groups, *size), output.dtype)
    for part in _parts(len(input), input.shape[1], size, positions):
        columns = _by_group(patches.extract(xp, input[part], size, positions, sliding), groups, len(size))
        products = matmul(xp, _by_group(output[part], groups, len(size)), columns.swapaxes(2, 3))
        weight += products.sum(0).reshape(weight.shape)
    return weight
