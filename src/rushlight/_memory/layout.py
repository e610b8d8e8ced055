"""Strides, and the block of memory behind an array.

NumPy points every view's `base` at the array that holds the memory, its *root*. Strides here count elements.
A GPU's arrays are of a subclass, which every view must keep.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import mul
from typing import Any, TypeAlias

import numpy as np

from rushlight import _native

Array: TypeAlias = "np.ndarray[Any, Any]"
Shape: TypeAlias = tuple[int, ...]


def root_of(array: Array) -> Array:
    base = array.base
    return base if type(base) is type(array) else array


def address_of(array: Array) -> int:
    return array.__array_interface__["data"][0]


def storage_bytes(array: Array) -> Array:
    """The whole block of memory that `array` looks into, as a vector of bytes."""
    return root_of(array).ravel("K").view(np.uint8)


def byte_offset(array: Array) -> int:
    root = root_of(array)
    return 0 if root is array else address_of(array) - address_of(root)


def contiguous_strides(shape: Sequence[int]) -> Shape:
    return strides_in_order(shape, range(len(shape)))


def strides_in_order(shape: Sequence[int], order: Sequence[int]) -> Shape:
    """Strides without gaps, with the dimensions laid out from `order[0]`, the slowest, to `order[-1]`."""
    strides, step = [0] * len(shape), 1
    for dim in reversed(order):
        strides[dim] = step
        step *= shape[dim] or 1
    return tuple(strides)


def strides_of(array: Array) -> Shape:
    """NumPy writes 0 for strides that are never stepped along; PyTorch shows those of a contiguous tensor."""
    shape, itemsize = array.shape, array.itemsize
    strides = [stride // itemsize for stride in array.strides]
    if 0 in strides:
        step = 1
        for dim in reversed(range(len(shape))):
            if strides[dim] == 0 and (shape[dim] == 1 or array.size == 0):
                strides[dim] = step
            step = strides[dim] * (shape[dim] or 1)
    return tuple(strides)


def memory_order(array: Array | _native.Array) -> list[int]:
    """The dimensions from slowest to fastest. Expanded ones say nothing about the order, and keep their place."""
    strides, shape = array.strides, array.shape
    stepped = [dim for dim in range(len(shape)) if strides[dim]]
    ranked = iter(sorted(stepped, key=lambda dim: (-strides[dim], -shape[dim])))
    return [next(ranked) if strides[dim] else dim for dim in range(len(shape))]


def dense_strides_like(array: Array | _native.Array) -> Shape:
    return strides_in_order(array.shape, memory_order(array))


def is_dense(array: Array) -> bool:
    """Whether the elements fill a block of memory, each in a place of its own."""
    return array.flags.forc or array.transpose(memory_order(array)).flags.c_contiguous


def has_strides(array: Array, strides: Sequence[int]) -> bool:
    itemsize = array.itemsize
    return array.size == 0 or all(
        size == 1 or actual == wanted * itemsize for size, actual, wanted in zip(array.shape, array.strides, strides)
    )


def is_expanded(array: Array) -> bool:
    strides = array.strides
    return 0 in strides and array.size > 0 and any(not step and size > 1 for size, step in zip(array.shape, strides))


def span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements of storage lie between the first element and the last, both included."""
    return 0 if 0 in shape else 1 + sum(map(mul, shape, strides)) - sum(strides)


def strided_view(
    memory: Array, dtype: np.dtype[Any], shape: Sequence[int], strides: Sequence[int], start: int
) -> Array:
    """An array over the bytes `memory`, from byte `start`. NumPy checks the bounds, and raises `ValueError`."""
    itemsize = dtype.itemsize
    if 0 in shape:
        start = min(start, memory.size)
    return type(memory)(tuple(shape), dtype, memory, start, tuple(stride * itemsize for stride in strides))


def restrided(array: Array, shape: Shape, byte_strides: Sequence[int]) -> Array:
    """Another view from the first element of `array`, which must reach no further than `array` does."""
    if array.flags.c_contiguous and array.size:
        return type(array)(shape, array.dtype, array, 0, byte_strides)
    memory = storage_bytes(array)
    return type(array)(shape, array.dtype, memory, min(byte_offset(array), memory.size), byte_strides)


class Borrowed:
    """A part of the memory of `owner`, in a form that NumPy makes a root of."""

    def __init__(self, interface: dict[str, Any], owner: Array) -> None:
        self.__array_interface__, self.owner = interface, owner


def adopt(array: Array) -> Array:
    """A view of someone else's `array` whose root starts at its first element and ends at its last."""
    root = root_of(array)
    if (
        array.flags.c_contiguous
        and root.flags.c_contiguous
        and root.nbytes == array.nbytes
        and root.flags.writeable == array.flags.writeable
    ):
        return array.view()
    strides = strides_of(array)
    interface = {
        "version": 3,
        "typestr": "|u1",
        "shape": (span(array.shape, strides) * array.itemsize,),
        "data": array.__array_interface__["data"],
    }
    # Holding the first owner keeps round trips between the two libraries from building a chain.
    owner = root.base.owner if type(root.base) is Borrowed else root
    lend = getattr(root.base, "_lend_part", None)
    memory = np.asarray(lend(interface, root) if lend else Borrowed(interface, owner))
    return strided_view(memory, array.dtype, array.shape, strides, 0)


def may_overlap_itself(array: Array) -> bool:
    """Whether two elements might share memory, as those of overlapping windows do."""
    reach = 0
    for step, size in sorted(zip(map(abs, array.strides), array.shape)):
        if size > 1 and step <= reach:
            return array.size > 0
        reach += step * (size - 1)
    return False


def write_turns(array: Array, outermost_first: Sequence[int]) -> list[tuple[Array, ...]]:
    """The indices of groups of elements that share no memory. Those that do are dealt out as nested loops meet them."""
    indices = np.indices(array.shape).transpose(0, *[dim + 1 for dim in outermost_first]).reshape(array.ndim, -1)
    offsets = np.array(array.strides) @ indices
    order = offsets.argsort(kind="stable")
    turn = np.arange(order.size) - offsets[order].searchsorted(offsets[order])
    groups = np.split(order[turn.argsort(kind="stable")], np.bincount(turn).cumsum()[:-1])
    return [tuple(indices[:, group]) for group in groups]


def moved_shape(shape: Shape, dim: int, index_shape: Shape) -> Shape:
    """The shape of what an index along `dim` gathers from a table of `shape`, or scatters into it."""
    return index_shape if len(index_shape) > 1 else (*shape[:dim], *index_shape, *shape[dim + 1 :])


def diagonal_of(array: Array, offset: int, first: int, second: int) -> Array:
    # NumPy's own diagonal is read-only.
    found = array.diagonal(min(max(offset, -array.shape[first]), array.shape[second]), first, second)
    found.flags.writeable = array.flags.writeable
    return found
