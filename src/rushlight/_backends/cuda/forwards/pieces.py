"""Work on many arrays in a few launches: the parts of `cat`, and the clipping of gradients."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from rushlight._backends.cuda.copying import assign, copy
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.launching import THREADS, Kernel, blocks_for, by_value, in_packs, lanes_for, merged_dims
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._memory.layout import is_dense

_copy, _sum_squares = Kernel("pieces.cu", "copy_pieces"), Kernel("pieces.cu", "sum_squares")
_root_of_sum, _scale_down = Kernel("pieces.cu", "root_of_sum"), Kernel("pieces.cu", "scale_down")
# The lengths of the lists in `pieces.cu`, and the dimensions of a `Copy`.
_COPIES, _ARRAYS, _DIMS = 32, 160, 4


def _launches(pieces: Sequence[Sequence[Any]], per_launch: int, per_thread: int) -> Iterator[tuple[int, Any]]:
    """The blocks and the `Pieces` of each launch. A piece is its number of elements, and then its fields."""
    for start in range(0, len(pieces), per_launch):
        fields: list[Any] = []
        blocks = 0
        for count, *own in pieces[start : start + per_launch]:
            blocks += blocks_for(-(-count // per_thread))
            fields += (count, blocks, *own)
        yield blocks, by_value(fields, per_launch * (1 + len(pieces[0])))


def _lanes(pairs: Sequence[tuple[OnGpu, OnGpu]], routes: Sequence[list[list[int]]]) -> int:
    size = pairs[0][0].itemsize
    if not all([dims and dims[0][1:] == [size, size] for dims in routes]):
        return 1
    lengths = [*[dims[0][0] for dims in routes], *[x // size for dims in routes for dim in dims[1:] for x in dim[1:]]]
    return lanes_for([each for pair in pairs for each in pair], *lengths)


def assign_all(given: Iterable[tuple[OnGpu, OnGpu]]) -> None:
    """Copy each source to a target of its shape. The targets have one dtype, and overlap nothing."""
    pairs, routes = [], []
    for target, source in given:
        dims = merged_dims(target.shape, target.strides, source.strides)
        if len(dims) > _DIMS or target.dtype != source.dtype or target.itemsize > 8:
            assign(target, source)
        elif target.size:
            pairs.append((target, source))
            routes.append(dims)
    if not pairs:
        return
    pieces, lanes = [], _lanes(pairs, routes)
    for (target, source), dims in zip(pairs, routes):
        dims = in_packs(dims, lanes) + [[1, 0, 0]] * (_DIMS - len(dims))
        strides, sizes = [stride for dim in dims for stride in dim[1:]], [dim[0] for dim in dims[:-1]]
        pieces.append((target.size // lanes, target, source, *strides, *sizes))
    for blocks, listed in _launches(pieces, _COPIES, 4):
        _copy.launch(blocks, THREADS, np.dtype(f"u{pairs[0][0].itemsize}"), listed, lanes=lanes)


@forward("joint_norm", as_stored=True)
def joint_norm(*arrays: OnGpu) -> OnGpu:
    dtype, pieces = arrays[0].dtype, [(each.size, each if is_dense(each) else copy(each)) for each in arrays]
    launches = list(_launches(pieces, _ARRAYS, 64))
    sums, start = empty((sum([blocks for blocks, _ in launches]),), np.dtype(float)), 0
    for blocks, listed in launches:
        _sum_squares.launch(blocks, THREADS, dtype, listed, sums[start : (start := start + blocks)])
    result = empty((), dtype)
    _root_of_sum.in_blocks(1, sums.size, dtype, result, sums, sums.size)
    return result


@forward("scale_down_")
def scale_down(norm: OnGpu, most: float, *arrays: OnGpu) -> None:
    dense = [each if is_dense(each) else copy(each) for each in arrays]
    for blocks, listed in _launches([(each.size, each) for each in dense], _ARRAYS, 16):
        _scale_down.launch(blocks, THREADS, norm.dtype, listed, norm, most)
    for array, scaled in zip(arrays, dense):
        if scaled is not array:
            assign(array, scaled)
