"""Reading and writing at the positions that an index gives along one dimension: the primitives, and the readers.

Each primitive takes an int64 index of the shape of the moved elements, as `gather` does, or a vector that names whole
slices, as `index_select` does. A source has the shape of the moved elements, or none. `op` is for error messages.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._backends.cpu import scatter as arrays
from rushlight._backends.cpu.scatter import touches_little
from rushlight._base import dtypes
from rushlight._core.arguments import normalize_dim
from rushlight._core.kinds import kind_of
from rushlight._core.promotion import broadcast_shape
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import Fused, fusable
from rushlight._dispatch.mutation import Update
from rushlight._dispatch.primitive import Primitive, with_batch
from rushlight._dispatch.public import public
from rushlight._memory.layout import moved_shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.outputs import stored
from rushlight._ops.base.reshaping import expanded
from rushlight._ops.elementwise.comparison import where
from rushlight._ops.indexing.subscripts import coordinates, picked

_CPU_INT64 = kind_of(dtypes.int64)


def _move_each(self: Primitive, size: int, batched: Sequence[bool], *args: Any) -> Tensor:
    input, dim, index, *sources, op = with_batch(size, batched, args)
    shape = moved_shape(input.shape[1:], dim, index.shape[1:])
    if index.ndim == 2 and not batched[2]:
        index = args[2]
    elif index.ndim == 2:
        index = index.view(size, *[1] * dim, shape[dim], *[1] * (len(shape) - dim - 1)).expand(size, *shape)
    sources = [each if each.ndim > 1 else each.view(size, *[1] * len(shape)).expand(size, *shape) for each in sources]
    return self(input, dim + 1, index, *sources, op)


gathered = Primitive(
    "gather",
    forward=lambda xp, input, dim, index, op: arrays.gather(op, input, dim, index),
    d_input=lambda grad, input_shape, dim, index, op: added.on_fresh(grad.new_zeros(input_shape), dim, index, grad, op),
    exact=True,
    finished=True,
    shape=lambda input, dim, index, op: (moved_shape(input.shape, dim, index.shape), input.dtype),
    batch=_move_each,
    linear=True,
    operands="input index",
)


def scattering(name: str, how: str, **options: Any) -> Update:
    def forward(xp: Any, input: Any, dim: int, index: Any, source: Any, op: str) -> None:
        arrays.scatter(op, input, dim, index, source, how)

    return Update(name, forward=forward, exact=True, batch=_move_each, operands="input index source", **options)


replaced = scattering(
    "scatter",
    "replace",
    d_input=lambda grad, dim, index, op: replaced(grad, dim, index, grad.new_zeros(()), op),
    d_source=lambda grad, dim, index, op: gathered(grad, dim, index, op),
    linear=True,
)
added = scattering(
    "scatter_add",
    "add",
    d_input=lambda grad: grad,
    d_source=lambda grad, dim, index, op: gathered(grad, dim, index, op),
    linear=True,
)


def _element(xp: Any, input: Any, index: Any) -> Any:
    return xp.array(arrays.gather("gather", input, 0, index[None])[0])


def _alone(xp: Any, element: Any, shape: Any, index: Any) -> Any:
    vector = xp.zeros(shape, element.dtype)
    vector[index.item()] = element
    return vector


# One element of a vector, as a policy picks at every step. `gathered` would take four more ops to change shapes.
_one_gathered = Fused(
    "fused_gather",
    _element,
    d_input=lambda grad, input_shape, index: _one_placed(grad, input_shape, index),
    operands="input index",
    shape=lambda input, index: ((), input.dtype),
)
_one_scattered = Fused(
    "fused_scatter",
    _alone,
    d_element=lambda grad, index: gather(grad, 0, index),
    operands="element index",
    shape=lambda element, shape, index: (shape, element.dtype),
)


def _one_placed(grad: Tensor, shape: Any, index: Tensor) -> Tensor:
    if fusable(grad):
        return _one_scattered(grad, shape, index)
    return added.on_fresh(grad.new_zeros(shape), 0, index[None], grad[None], "gather")


def as_index(op: str, index: Tensor, error: type[Exception] = RuntimeError) -> Tensor:
    dtype = index._kind.dtype
    if dtype is dtypes.int64:
        return index
    if dtype is not dtypes.int32:
        raise error(f"{op}: the index must have dtype int32 or int64, but has {dtype}. Convert it with `.long()`.")
    return cast(index, dtypes.int64)


def check_int64(op: str, index: Tensor, error: type[Exception] = RuntimeError) -> None:
    if index._kind.dtype is not dtypes.int64:
        raise error(f"{op}: the index must have dtype int64, but has {index.dtype}. Convert it with `.long()`.")


def element_index(op: str, input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The checked index of `gather` or `scatter`, with at least one dimension. An empty one need not fit."""
    shape, counts = input._shape or (1,), index._shape or (1,)
    if 0 in counts:
        return index.new_empty((0,) * len(shape), dtype=dtypes.int64)
    if counts != shape and (
        len(counts) != len(shape) or any([counts[each] > shape[each] for each in range(len(shape)) if each != dim])
    ):
        raise RuntimeError(
            f"{op}: an index of shape {tuple(index.shape)} must have as many dimensions as the input of shape "
            f"{tuple(input.shape)}, and be no larger except in dimension {dim}."
        )
    return as_index(op, index if index._ndim else index[None])


def slice_index(op: str, index: Tensor, error: type[Exception] = IndexError) -> Tensor:
    """The checked index of `index_select` or `index_add`, as a vector."""
    ndim = index._ndim
    if ndim > 1:
        raise error(f"{op}: the index must be a vector, but has shape {tuple(index.shape)}. Use `.flatten()`.")
    return as_index(op, index if ndim else index[None])


@public(method=True)
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False, out: Tensor | None = None) -> Tensor:
    """Return a tensor shaped like `index`, each of whose elements is read from position `index` along `dim`.

    >>> rl.gather(rl.tensor([[1, 2], [3, 4]]), 1, rl.tensor([[1], [0]]))
    tensor([[2],
            [3]])
    """
    ndim, shape = input._ndim, index._shape
    dim = normalize_dim("gather", dim, ndim)
    if sparse_grad and input.requires_grad and out is None:
        return input._gather_sparsely(dim, index)
    if ndim == 1 and not shape and out is None and index._kind is _CPU_INT64 and fusable(input):
        return _one_gathered(input, index)
    result = gathered(input if ndim else input[None], dim, element_index("gather", input, dim, index), "gather")
    if result._shape != shape:
        result = result.view(shape).clone()
    return result if out is None else stored("gather", out, result, input, index)


@public(method=True)
def index_select(input: Tensor, dim: int, index: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the slices along `dim` that the vector `index` names, in its order."""
    ndim = input._ndim
    dim, vector = normalize_dim("index_select", dim, ndim), slice_index("index_select", index)
    if ndim:
        result = gathered(input, dim, vector, "index_select")
    elif len(vector) == 1:
        result = gathered(input[None], 0, vector, "index_select")[0].clone()
    else:
        raise RuntimeError(f"index_select: a 0-dim tensor takes exactly one index, but got {len(vector)}.")
    return result if out is None else stored("index_select", out, result, input, index)


@public(method=True)
def take(input: Tensor, index: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the elements at the positions `index` of the flattened tensor, in the shape of `index`."""
    check_int64("take", index)
    if not input.is_contiguous() and touches_little(index._numel, input._numel):
        return stored("take", out, picked(input, 0, *coordinates(index, input.shape)).contiguous(), input, index)
    return stored("take", out, picked(input.reshape(-1).contiguous(), 0, index.contiguous()), input, index)


@public(method=True)
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return `gather` along `dim` with the other dimensions broadcast; without `dim`, from the flattened tensor."""
    op = "take_along_dim"
    check_int64(op, indices)
    if dim is None:
        return stored(op, out, gathered(input.reshape(-1), 0, indices.reshape(-1), op), input, indices)
    if input.ndim != indices.ndim:
        raise RuntimeError(
            f"{op}: input and indices must have as many dimensions, but have shapes {tuple(input.shape)} and "
            f"{tuple(indices.shape)}."
        )
    dim = normalize_dim(op, dim, input.ndim)
    if not input.ndim:
        return gather(input, 0, indices, out=out)
    others = broadcast_shape(op, *[(*each._shape[:dim], 1, *each._shape[dim + 1 :]) for each in (input, indices)])
    size = input._shape[dim]
    from_front = where((indices < 0) & (indices >= -size), indices + size, indices)
    table, index = [expanded(x, (*others[:dim], x._shape[dim], *others[dim + 1 :])) for x in (input, from_front)]
    return stored(op, out, gathered(table, dim, index, op), input, indices)
