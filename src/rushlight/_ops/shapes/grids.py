"""Tables made from vectors: coordinate grids, all pairings and choices, and powers."""

from __future__ import annotations

import math
from typing import Any

from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._core.arguments import as_int, as_ints, check_same_dtype, check_sizes
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.base.joining import cat, stack
from rushlight._ops.base.ranges import arange
from rushlight._ops.shapes.stacking import listed_tensors


@public
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """Return each vector as a view repeated over the grid that they span. `indexing="xy"` swaps its first two axes."""
    vectors = listed_tensors("meshgrid", tensors)
    if not vectors or any(each.ndim > 1 for each in vectors):
        raise RuntimeError(f"meshgrid: needs some vectors, but got shapes {[tuple(each.shape) for each in vectors]}.")
    check_same_dtype("meshgrid", *vectors)
    if len({each.device for each in vectors}) > 1:
        raise RuntimeError(f"meshgrid: needs one device, but got {[str(each.device) for each in vectors]}.")
    if indexing is None:
        warn('meshgrid: `indexing` will be required. Pass indexing="ij" for this result.')
    elif indexing not in ("ij", "xy"):
        raise RuntimeError(f'meshgrid: indexing must be "ij" or "xy", but got {indexing!r}.')
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = [vectors[axis].numel() for axis in axes]
    return tuple(
        [each.view(each.numel(), *[1] * (len(axes) - axis - 1)).expand(shape) for each, axis in zip(vectors, axes)]
    )


def _check_vector(op: str, input: Tensor) -> None:
    if input.ndim != 1:
        raise RuntimeError(f"{op}: expected a vector, but got shape {tuple(input.shape)}. Use `.flatten()`.")


@public
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """Return a row for each way to take one element from every vector. A single vector comes back as it is."""
    for each in listed_tensors("cartesian_prod", [tensors]):
        _check_vector("cartesian_prod", each)
    if len(tensors) == 1:
        return tensors[0]
    return stack(meshgrid(tensors, indexing="ij"), -1).flatten(0, -2)


def _list_choices(xp: Any, kind: Kind, size: int, count: int) -> Array:
    """Every rising row of `count` numbers below `size`, in order. Each pass extends all rows in all possible ways."""
    rows, last = xp.empty((1, 0), xp.int64), xp.full(1, -1)
    for still_to_come in reversed(range(count)):
        ways = xp.maximum(size - still_to_come - 1 - last, 0)
        last = xp.arange(ways.sum()) + (last + 1 + ways - ways.cumsum()).repeat(ways)
        rows = xp.column_stack([rows.repeat(ways, 0), last])
    return rows


_choices = Primitive(
    "combinations",
    forward=_list_choices,
    shape=lambda kind, size, count: ((math.comb(size, count), count), dtypes.int64),
)


@public
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """Return a row for each choice of `r` elements of a vector, as `itertools.combinations` lists them."""
    _check_vector("combinations", input)
    count = as_int("combinations", "r", r)
    if count < 0:
        raise RuntimeError(f"combinations: r must be non-negative, but is {count}.")
    if not count:
        return input.new_empty(0)
    # A row that may repeat becomes a rising one when its entries are moved up by 0, 1, 2 and so on.
    size = len(input) + (count - 1 if with_replacement else 0)
    check_sizes("combinations", (math.comb(size, count), count))
    choices = _choices(input._kind.with_dtype(dtypes.int64), size, count)
    return input[choices - arange(count, device=input.device) if with_replacement else choices]


@public
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """Return a row of `N` powers of each element of a vector, falling to the 0th unless `increasing`."""
    _check_vector("vander", x)
    count = len(x) if N is None else as_int("vander", "N", N)
    if count < 0:
        raise RuntimeError(f"vander: N must be non-negative, but is {count}.")
    factors = cat([x.new_ones(len(x), min(count, 1)), x[:, None].expand(-1, max(count - 1, 0))], 1)
    return factors.cumprod(1) if increasing else factors.cumprod(1).flip(1)


@public
def unravel_index(indices: Tensor, shape: Dims) -> tuple[Tensor, ...]:
    """Return, for each dimension of `shape`, the coordinates of positions in a flattened tensor of that shape."""
    if indices.dtype not in dtypes.INTEGERS:
        raise TypeError(f"unravel_index: indices must be integers, but are {indices.dtype}. Convert with `.long()`.")
    sizes = as_ints("unravel_index", "shape", shape)
    if min(sizes, default=0) < 0:
        raise ValueError(f"unravel_index: the shape {sizes} cannot have negative values.")
    return tuple([indices.long() // math.prod(sizes[dim + 1 :]) % size for dim, size in enumerate(sizes)])
