"""Gathering and scattering along one dimension.

An index holds int64. It has either the shape of the moved elements, or one dimension, and then names whole slices.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._backends.cpu import arrays as cpu
from rushlight._base.errors import OutOfBounds
from rushlight._memory.layout import Array, moved_shape

_COMBINED = frozenset(map(np.dtype, (np.float32, np.float64, np.int32, np.int64)))


def touches_little(moved: int, whole: int) -> bool:
    """Whether sorting out the places of `moved` elements costs less than a pass over a table of `whole`."""
    return 16 * moved + 16384 < whole


def _out_of_bounds(op: str, index: Array, dim: int, size: int, lowest: int = 0) -> OutOfBounds:
    wrong = index.min() if index.min() < lowest else index.max()
    fix = f"Use indices from {lowest} to {size - 1}." if size else "Use an empty index."
    return OutOfBounds(f"{op}: index {wrong} is out of bounds for dimension {dim} with size {size}. {fix}")


def gather(op: str, table: Array, dim: int, index: Array) -> Array:
    result = _native.gather(table, dim, index)
    if result is None:
        raise _out_of_bounds(op, index, dim, table.shape[dim])
    return result


def scatter(op: str, table: Array, dim: int, index: Array, source: Array, how: str) -> None:
    """Write `source` into `table`. `how` is "replace", or the ufunc that combines old and new, such as "add"."""
    dtype = table.dtype
    if how == "replace" or dtype in _COMBINED:
        if not _native.scatter(table, dim, index, source, how):
            raise _out_of_bounds(op, index, dim, table.shape[dim])
    elif touches_little(math.prod(moved_shape(table.shape, dim, index.shape)), table.size):
        _combine_touched(op, table, dim, index, source, how)
    elif dtype.kind != "c":
        wide = np.dtype(np.int64 if dtype.kind in "biu" else np.complex64 if dtype.names else np.float32)
        widened = cpu.cast(table, wide)
        scatter(op, widened, dim, index, cpu.cast(source, wide), how)
        cpu.assign(table, widened)
    elif how == "add":
        scatter(op, table.real, dim, index, source.real, how)
        scatter(op, table.imag, dim, index, source.imag, how)
    else:
        places = gather(op, np.arange(table.size).reshape(table.shape), dim, index)
        flat = table.flatten()
        getattr(np, how).at(flat, places.ravel(), np.broadcast_to(source, places.shape).ravel())
        table[...] = flat.reshape(table.shape)


def _combine_touched(op: str, table: Array, dim: int, index: Array, source: Array, how: str) -> None:
    """`scatter` on a copy of only those elements that `index` names, each once."""
    old = gather(op, table, dim, index)
    if index.ndim == 1:
        places, axis, source = index, dim, np.broadcast_to(source, old.shape)
    else:
        coordinates: list[Array] = [*np.indices(index.shape, sparse=True)]
        coordinates[dim] = index
        places, axis = np.ravel_multi_index(coordinates, table.shape).ravel(), 0
        old, source = old.ravel(), np.broadcast_to(source, index.shape).ravel()
    _, firsts, slots = np.unique(places, return_index=True, return_inverse=True)
    part = gather(op, old, axis, firsts)
    scatter(op, part, axis, slots, source, how)
    new = gather(op, part, axis, slots).reshape(moved_shape(table.shape, dim, index.shape))
    scatter(op, table, dim, index, new, "replace")


def add_at(op: str, table: Array, dim: int, indices: Sequence[Array], values: Array) -> None:
    """Add `values` to what `indices` pick from the dimensions from `dim` on. Negative ones count from the end."""
    # The usual call needs no preparation. If an index is negative, the kernel writes nothing.
    if len(indices) == indices[0].ndim == 1 and table.dtype in _COMBINED:
        if _native.scatter(table, dim, indices[0], values, "add"):
            return
    before, sizes, after = table.shape[:dim], table.shape[dim : dim + len(indices)], table.shape[dim + len(indices) :]
    flat = None
    for place, (size, index) in enumerate(zip(sizes, indices), dim):
        least = index.min() if index.size else size
        if index.size and (least < -size or index.max() >= size):
            raise _out_of_bounds(op, index, place, size, -size)
        index = index % size if least < 0 else index
        flat = index if flat is None else flat * size + index
    flat = np.asarray(flat)
    if values.shape != (*before, *flat.shape, *after):
        values = np.broadcast_to(values, (*before, *flat.shape, *after))
    values = values.reshape(*before, flat.size, *after)
    if len(indices) > 1 and not table.flags.c_contiguous and touches_little(values.size, table.size):
        # Merging the dimensions would copy the whole table.
        places, slots = np.unique(flat.reshape(-1), return_inverse=True)
        key: Any = (*[slice(None)] * dim, *np.unravel_index(places, sizes))
        part = table[key]
        scatter(op, part, dim, slots, values, "add")
        table[key] = part
        return
    merged = table.reshape(*before, math.prod(sizes), *after)
    scatter(op, merged, dim, flat.reshape(-1), values, "add")
    if len(indices) > 1 and not np.may_share_memory(merged, table):
        cpu.assign(table, merged.reshape(table.shape))
