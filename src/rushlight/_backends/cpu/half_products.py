"""Matrix products of 16-bit floats, which are summed in float32 and rounded once.

A large operand is widened a block at a time. That needs no copy of it, and the block is still in the cache when it is
multiplied.
"""

from __future__ import annotations

import math

import numpy as np

from rushlight import _native
from rushlight._backends.cpu import arrays as cpu
from rushlight._memory.layout import Array

_BLOCK = 1 << 19  # elements
# With fewer rows or columns in a block, the kernel spends its time on packing the operand that stays whole.
_THINNEST = 64
_FLOAT32 = np.dtype(np.float32)


def is_half(array: Array) -> bool:
    return array.itemsize == 2 and array.dtype.kind in "fV"


def _distinct(array: Array) -> Array:
    """`array` without the repeats that expanding it has made."""
    return array[tuple([slice(None if stride else 1) for stride in array.strides])]


def _widened(array: Array) -> Array:
    if array.dtype == _FLOAT32:
        return array
    if 0 in array.strides:
        return np.broadcast_to(cpu.cast(_distinct(array), _FLOAT32), array.shape)
    return cpu.cast(array, _FLOAT32)


def _blocks(length: int, cut: int, whole: int) -> list[slice]:
    """Pieces of a dimension of an array with `cut` elements, each of which meets an array with `whole` elements."""
    step = max(length * max(_BLOCK, 4 * whole) // max(cut, 1), _THINNEST)
    step -= step % _THINNEST
    return [slice(start, start + step) for start in range(0, length, step)]


def _linear_into(result: Array, rows: Array, weight: Array, bias: Array | None) -> None:
    """Of three matrices, the largest is cut across its slowest dimension, so that each block is one run of memory."""
    largest = max(result, weight, rows, key=np.size)
    if largest is not result and largest.strides[1] > largest.strides[0] and largest.shape[1] > _THINNEST:
        first, *others = _blocks(rows.shape[1], largest.size, 2 * result.size)
        total = _native.linear(_widened(rows[:, first]), _widened(weight[:, first]), bias)
        for block in others:
            total += _native.linear(_widened(rows[:, block]), _widened(weight[:, block]), None)
        cpu.assign(result, total)
    elif largest is weight:
        rows = _widened(rows)
        for block in _blocks(len(weight), weight.size, rows.size):
            part = _native.linear(rows, _widened(weight[block]), None if bias is None else bias[block])
            cpu.assign(result[:, block], part)
    else:
        weight = _widened(weight)
        for block in _blocks(len(rows), largest.size, weight.size):
            cpu.assign(result[block], _native.linear(_widened(rows[block]), weight, bias))


def linear(input: Array, weight: Array, bias: Array | None) -> Array:
    count, bias = math.prod(input.shape[:-1]), None if bias is None else _widened(bias)
    if max(input.size, weight.size, count * len(weight)) <= _BLOCK:
        return cpu.cast(_native.linear(_widened(input), _widened(weight), bias), input.dtype)
    result = np.empty((*input.shape[:-1], len(weight)), input.dtype)
    _linear_into(result.reshape(count, len(weight)), input.reshape(count, input.shape[-1]), weight, bias)
    return result


def _matmul_into(result: Array, left: Array, right: Array) -> None:
    """All three have the same leading dimensions."""
    if result.ndim == 2:
        _linear_into(result, left, right.T, None)
    elif not left.strides[0] and result.ndim == 3 and left[0].size > max(_BLOCK, right[0].size):
        # One large matrix meets every sample: side by side, they need each block of it only once.
        cpu.assign(result, linear(right.mT, left[0], None).mT)
    elif not right.strides[0] and result.ndim == 3 and right[0].size > max(_BLOCK, left[0].size):
        cpu.assign(result, linear(left, right[0].T, None))
    elif step := _BLOCK // max(_distinct(left[0]).size, _distinct(right[0]).size, result[0].size):
        left, right = (each if each.strides[0] else _widened(each) for each in (left, right))
        for start in range(0, len(result), step):
            block = slice(start, start + step)
            cpu.assign(result[block], _native.matmul(_widened(left[block]), _widened(right[block])))
    else:
        for each in zip(result, left, right):
            _matmul_into(*each)


def matmul(input: Array, other: Array) -> Array:
    batch = input.shape[:-2]
    if batch != other.shape[:-2]:
        batch = np.broadcast_shapes(batch, other.shape[:-2])
    result = np.empty((*batch, input.shape[-2], other.shape[-1]), input.dtype)
    if max(input.size, other.size, result.size) <= _BLOCK:
        cpu.assign(result, _native.matmul(_widened(input), _widened(other)))
    elif result.size:
        _matmul_into(result, *[np.broadcast_to(each, (*batch, *each.shape[-2:])) for each in (input, other)])
    return result
