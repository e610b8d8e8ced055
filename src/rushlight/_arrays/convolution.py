"""Convolution and its two gradients: native kernels for float32, and matrix products over patches for the rest.

`size` is always the spatial size of the result. Nothing ties it to the other sizes, so uneven padding and the output
padding of a transposed convolution need no code of their own.
"""

from __future__ import annotations

import math
from types import ModuleType

import numpy as np

from rushlight import _native
from rushlight._arrays import patches
from rushlight._arrays.layout import Array, Shape
from rushlight._arrays.patches import Sliding
from rushlight._arrays.products import matmul

_FLOAT32 = np.dtype(np.float32)
# Patches are many times larger than their images, so a batch goes through in parts with about this many elements.
_PATCH_ELEMENTS = 1 << 20


def _is_native(array: Array) -> bool:
    return type(array) is np.ndarray and array.dtype == _FLOAT32


def _parts(batch: int, channels: int, kernel: Shape, positions: Shape) -> list[slice]:
    step = _PATCH_ELEMENTS // max(channels * math.prod(kernel + positions), 1) + 1
    return [slice(start, start + step) for start in range(0, batch, step)]


def _by_group(images: Array, groups: int, dims: int) -> Array:
    """A matrix for each image and group, whose columns run over the last `dims` dimensions."""
    rows, columns = math.prod(images.shape[1:-dims]), math.prod(images.shape[-dims:])
    return images.reshape(len(images), groups, rows // groups, columns)


def _filters(weight: Array, groups: int) -> Array:
    return weight.reshape(groups, len(weight) // groups, math.prod(weight.shape[1:]))


def _biased(images: Array, bias: Array | None) -> Array:
    if bias is not None:
        images += bias.reshape(len(bias), *[1] * (images.ndim - 2))
    return images


def convolve(
    xp: ModuleType, input: Array, weight: Array, bias: Array | None, size: Shape, sliding: Sliding, groups: int
) -> Array:
    if _is_native(input):
        return _native.convolution(input, weight, bias, size, *sliding, groups)
    kernel = weight.shape[2:]
    output = xp.empty((len(input), len(weight), *size), input.dtype)
    for part in _parts(*input.shape[:2], kernel, size):
        columns = _by_group(patches.extract(xp, input[part], kernel, size, sliding), groups, len(size))
        output[part] = matmul(xp, _filters(weight, groups), columns).reshape(output[part].shape)
    return _biased(output, bias)


def input_gradient(
    xp: ModuleType, output: Array, weight: Array, bias: Array | None, size: Shape, sliding: Sliding, groups: int
) -> Array:
    """With a bias, this is the whole of a transposed convolution."""
    if _is_native(output):
        return _biased(_native.convolution_input_gradient(output, weight, size, *sliding, groups), bias)
    channels, kernel, positions = groups * weight.shape[1], weight.shape[2:], output.shape[2:]
    input = xp.empty((len(output), channels, *size), output.dtype)
    for part in _parts(len(output), channels, kernel, positions):
        columns = matmul(xp, _filters(weight, groups).swapaxes(1, 2), _by_group(output[part], groups, len(size)))
        input[part] = patches.accumulate(
            xp, columns.reshape(len(columns), channels, *kernel, *positions), size, sliding
        )
    return _biased(input, bias)


def weight_gradient(xp: ModuleType, output: Array, input: Array, size: Shape, sliding: Sliding, groups: int) -> Array:
    if _is_native(output):
        return _native.convolution_weight_gradient(output, input, size, *sliding, groups)
    positions = output.shape[2:]
    weight = xp.zeros((output.shape[1], input.shape[1] // groups, *size), output.dtype)
    for part in _parts(*input.shape[:2], size, positions):
        columns = _by_group(patches.extract(xp, input[part], size, positions, sliding), groups, len(size))
        rows = _by_group(output[part], groups, len(size))
        weight += matmul(xp, _side_by_side(rows), _side_by_side(columns).swapaxes(1, 2)).reshape(weight.shape)
    return weight


def _side_by_side(matrices: Array) -> Array:
    """Join the matrices of all images, so that one product sums over the batch too."""
    batch, groups, rows, columns = matrices.shape
    return matrices.transpose(1, 2, 0, 3).reshape(groups, rows, batch * columns)
