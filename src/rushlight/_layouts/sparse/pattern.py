"""Where the values of a sparse tensor lie, and the arithmetic on indices. Everything here is a dense tensor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from rushlight._base import dtypes, formats
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive
from rushlight._memory.layout import Shape
from rushlight._ops.base.joining import cat, stack
from rushlight._ops.base.ranges import arange
from rushlight._ops.ordering.searching import searchsorted

COO = formats.sparse_coo
BY_ROWS, BY_COLUMNS = (formats.sparse_csr, formats.sparse_bsr), (formats.sparse_csc, formats.sparse_bsc)
BLOCKED = (formats.sparse_bsr, formats.sparse_bsc)
INDEX_NAMES: dict[formats.layout, tuple[str, ...]] = {
    COO: ("indices",),
    **dict.fromkeys(BY_ROWS, ("crow_indices", "col_indices")),
    **dict.fromkeys(BY_COLUMNS, ("ccol_indices", "row_indices")),
}

_expand_offsets = Primitive(
    "expand_offsets", forward="offsets count", shape=lambda offsets, count: ((count,), dtypes.int64)
)


class Pattern(NamedTuple):
    """All of a sparse tensor but its values. An *entry* is one index into the sparse dimensions, with its value.

    The batch dimensions of a compressed layout count as sparse here, and each element of a block is an entry.
    """

    layout: formats.layout
    shape: Shape
    indices: tuple[Tensor, ...]  # As in `INDEX_NAMES`.
    coalesced: bool = True  # No entry repeats, and those of COO are in order.
    block: Shape = ()

    @property
    def dims(self) -> int:
        """How many leading dimensions an entry indexes."""
        return len(self.indices[0]) if self.layout is COO else self.indices[0].ndim + 1

    @property
    def entry_shape(self) -> Shape:
        """The leading dimensions of the values as they are stored."""
        return self.indices[0]._shape[1:] if self.layout is COO else (*self.indices[1]._shape, *self.block)

    @property
    def length(self) -> int:
        return math.prod(self.entry_shape)

    def size_of(self, start: int, end: int) -> int:
        return math.prod(self.shape[start:end])

    def coordinates(self) -> Sequence[Tensor]:
        """For each sparse dimension, the int64 index of every entry."""
        if self.layout is COO:
            return self.indices[0].unbind()
        offsets, plain = self.indices[0].long(), self.indices[1].long()
        lines, batch = offsets.shape[-1] - 1, []
        if offsets.ndim == 1:
            major = expanded(offsets, self.indices[1].numel())
        else:
            line = offsets.diff().flatten().repeat_interleave()
            *batch, major = unraveled(line, (*offsets.shape[:-1], lines))
        rows, columns = (major, plain.flatten())[:: 1 if self.layout in BY_ROWS else -1]
        if not self.block:
            return (*batch, rows, columns)
        down, across = unraveled(arange(math.prod(self.block), device=plain.device), self.block)
        rows, columns = rows[:, None] * self.block[0] + down, columns[:, None] * self.block[1] + across
        return (*[each.repeat_interleave(len(down)) for each in batch], rows.flatten(), columns.flatten())

    def stacked(self) -> Tensor:
        """The coordinates as the indices of COO."""
        return self.indices[0] if self.layout is COO else stack(self.coordinates())

    def keys(self, dims: Sequence[int] | None = None) -> Tensor:
        """For each entry, its row-major position among these sparse dimensions, or among all."""
        coordinates, chosen = self.coordinates(), range(self.dims) if dims is None else dims
        if not chosen:
            return self.indices[0].new_zeros(self.length, dtype=dtypes.int64)
        return raveled([coordinates[dim] for dim in chosen], [self.shape[dim] for dim in chosen])

    def is_same(self, other: Pattern) -> bool:
        """Whether both plainly list the same entries in the same order."""
        if (self.layout, self.shape, self.block) != (other.layout, other.shape, other.block):
            return False
        return all([a._elements is b._elements or a.equal(b) for a, b in zip(self.indices, other.indices)])


def raveled(coordinates: Sequence[Tensor], sizes: Sequence[int]) -> Tensor:
    keys = coordinates[0]
    for coordinate, size in zip(coordinates[1:], sizes[1:]):
        keys = coordinate.add(keys, alpha=size)
    return keys


def unraveled(keys: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    coordinates = []
    for size in reversed(sizes[1:]):
        coordinates.append(keys.sub(keys := keys // (size or 1), alpha=size))
    return [keys, *reversed(coordinates)][: len(sizes)]


def coo_from_keys(keys: Tensor, shape: Sequence[int], dims: int) -> Pattern:
    """The keys must rise."""
    indices = stack(unraveled(keys, shape[:dims])) if dims else keys.new_empty((0, len(keys)))
    return Pattern(COO, tuple(shape), (indices,))


def rises(keys: Tensor) -> bool:
    return len(keys) < 2 or bool((keys[1:] > keys[:-1]).all())


def expanded(offsets: Tensor, count: int) -> Tensor:
    """For each of `count` items, the number of its run, given where the runs start and end."""
    if offsets.is_cpu:
        return _expand_offsets(offsets, count)
    return searchsorted(offsets[1:], arange(count, device=offsets.device), right=True)


def offsets_of(runs: Tensor, count: int) -> Tensor:
    """The inverse of `expanded`, for `count` runs."""
    return cat([runs.new_zeros(1), runs.bincount(minlength=count).cumsum(0)])


def find(keys: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Which of `wanted` are among the rising `keys`, and where."""
    if not len(keys):
        return keys, keys
    places = searchsorted(keys.contiguous(), wanted.contiguous()).clamp_(max=len(keys) - 1)
    found = (keys[places] == wanted).nonzero()[:, 0]
    return found, places[found]


def pairs(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """The positions `i` and `j` of every pair with `left[i] == right[j]`, in order."""
    (ranked, order), left = right.sort(stable=True), left.contiguous()
    first = searchsorted(ranked, left)
    counts = searchsorted(ranked, left, right=True) - first
    ends = counts.cumsum(0)
    each = expanded(cat([ends.new_zeros(1), ends]), int(ends[-1]) if len(ends) else 0)
    return each, order[arange(len(each), device=each.device) + (first + counts - ends)[each]]
