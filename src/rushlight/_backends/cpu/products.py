"""Matrix products: native for floats of 16 bits and more. Results are fresh and contiguous, and nothing warns."""

from __future__ import annotations

import math
from types import ModuleType

import numpy as np

from rushlight import _native
from rushlight._backends.cpu.arrays import cast
from rushlight._base.dtypes import COMPLEX_HALF
from rushlight._base.quiet import quietly
from rushlight._memory.layout import Array

# NumPy's product of integers is a plain loop, which Ctrl-C cannot end. It gets this many multiply-adds at a time.
_LONGEST_CALL = 1 << 25
_COMPLEX64 = np.dtype(np.complex64)


def _is_native(array: Array) -> bool:
    return array.dtype.char in "fd" or (array.itemsize == 2 and array.dtype.kind in "fV")


def matmul(xp: ModuleType, input: Array, other: Array) -> Array:
    if xp is np and _is_native(input):
        return _native.matmul(input, other)
    if input.dtype == COMPLEX_HALF:
        return cast(matmul(xp, cast(input, _COMPLEX64), cast(other, _COMPLEX64)), COMPLEX_HALF)
    if xp is np and input.dtype.kind in "iub" and input.size * other.shape[-1] > _LONGEST_CALL and input.shape[-2] > 1:
        return np.concatenate([matmul(np, half, other) for half in np.array_split(input, 2, axis=-2)], axis=-2)
    return quietly(lambda: xp.ascontiguousarray(input @ other))


def linear(xp: ModuleType, input: Array, weight: Array, bias: Array | None) -> Array:
    """`input @ weight.T + bias`, where `weight` is a matrix."""
    if xp is np and _is_native(input):
        return _native.linear(input, weight, bias)
    if input.dtype == COMPLEX_HALF:
        bias = None if bias is None else cast(bias, _COMPLEX64)
        return cast(linear(xp, cast(input, _COMPLEX64), cast(weight, _COMPLEX64), bias), COMPLEX_HALF)
    product = matmul(xp, _as_rows(input), weight.T).reshape(*input.shape[:-1], len(weight))
    return product if bias is None else quietly(xp.add, product, bias, product)


def outer_sum(xp: ModuleType, left: Array, right: Array) -> Array:
    """The sum of the outer products of the two arrays' rows."""
    if left.ndim == 1:
        return matmul(xp, left[:, None], right[None])
    return matmul(xp, _as_rows(left).T, _as_rows(right))


def _as_rows(array: Array) -> Array:
    return array if array.ndim == 2 else array.reshape(math.prod(array.shape[:-1]), array.shape[-1])
