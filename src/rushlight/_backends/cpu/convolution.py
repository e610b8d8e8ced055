"""Convolution and its two gradients as matrix products over patches, for what native/ops/convolution.cpp declines.

`size` is always the spatial size of the result. Nothing ties it to the other sizes, so uneven padding and the output
padding of a transposed convolution need no code of their own.
"""

from __future__ import annotations

import math
from types import ModuleType

from rushlight._backends.cpu import patches
from rushlight._backends.cpu.products import matmul
from rushlight._memory.layout import Array, Shape
from rushlight._memory.windows import Sliding

# Patches are many times larger than their images, so a batch goes through in parts with about this many elements.
_PATCH_ELEMENTS = 1 << 18


def _biased(images: Array, bias: Array | None) -> Array:
    return images if bias is None else images.__iadd__(bias.reshape(len(bias), *[1] * (images.ndim - 2)))


def _parts(batch: int, channels: int, kernel: Shape, positions: Shape) -> list[slice]:
    step = _PATCH_ELEMENTS // max(channels * math.prod(kernel + positions), 1) + 1
    return [slice(start, start + step) for start in range(0, batch, step)]


def _by_group(images: Array, groups: int, dims: int) -> Array:
    """A matrix for each image and group, whose columns run over the last `dims` dimensions."""
    rows, columns = math.prod(images.shape[1:-dims]), math.prod(images.shape[-dims:])
    return images.reshape(len(images), groups, rows // groups, columns)


def _filters(weight: Array, groups: int) -> Array:
    return weight.reshape(groups, len(weight) // groups, math.prod(weight.shape[1:]))


def convolve(
    xp: ModuleType, input: Array, weight: Array, bias: Array | None, size: Shape, sliding: Sliding, groups: int
) -> Array:
    kernel, filters = weight.shape[2:], _filters(weight, groups)
    output = xp.empty((len(input), len(weight), *size), input.dtype)
    for part in _parts(len(input), input.shape[1], kernel, size):
        columns = _by_group(patches.extract(xp, input[part], kernel, size, sliding), groups, len(size))
        output[part] = matmul(xp, filters, columns).reshape(output[part].shape)
    return _biased(output, bias)


def input_gradient(
    xp: ModuleType, output: Array, weight: Array, bias: Array | None, size: Shape, sliding: Sliding, groups: int
) -> Array:
    """With a bias, this is the whole of a transposed convolution."""
    channels, kernel, positions = groups * weight.shape[1], weight.shape[2:], output.shape[2:]
    input, filters = xp.empty((len(output), channels, *size), output.dtype), _filters(weight, groups).swapaxes(1, 2)
    for part in _parts(len(output), channels, kernel, positions):
        columns = matmul(xp, filters, _by_group(output[part], groups, len(size)))
        columns = columns.reshape(len(columns), channels, *kernel, *positions)
        input[part] = patches.accumulate(xp, columns, size, sliding)
    return _biased(input, bias)


def weight_gradient(xp: ModuleType, output: Array, input: Array, size: Shape, sliding: Sliding, groups: int) -> Array:
    positions = output.shape[2:]
    weight = xp.zeros((output.shape[1], input.shape[1] // groups, *size), output.dtype)
    for part in _parts(len(input), input.shape[1], size, positions):
        columns = _by_group(patches.extract(xp, input[part], size, positions, sliding), groups, len(size))
        products = matmul(xp, _by_group(output[part], groups, len(size)), columns.swapaxes(2, 3))
        weight += products.sum(0).reshape(weight.shape)
    return weight
