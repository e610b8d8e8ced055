"""Moving, choosing and joining dimensions, by arithmetic on the indices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base import dtypes
from rushlight._core.arguments import as_int, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import method, public
from rushlight._layouts import parts_of
from rushlight._layouts.sparse.checks import check_indices, check_shapes
from rushlight._layouts.sparse.conversion import in_layout_of
from rushlight._layouts.sparse.pattern import BY_COLUMNS, BY_ROWS, COO, Pattern, pairs
from rushlight._layouts.sparse.tensor import (
    check_layout,
    coo,
    entries,
    function,
    is_sparse,
    is_tracked,
    linear,
    packed,
    pattern_of,
    stored,
)
from rushlight._memory.layout import Shape
from rushlight._ops.base.joining import cat
from rushlight._ops.base.ranges import arange
from rushlight._tape.leaves import renew_leaf_node

_TRANSPOSED = dict(zip(BY_ROWS + BY_COLUMNS, BY_COLUMNS + BY_ROWS))
_permute = linear("permute")


def _with_size(shape: Shape, dim: int, *sizes: int) -> Shape:
    return (*shape[:dim], *sizes, *shape[dim + 1 :])


def _with_row(indices: Tensor, dim: int, *rows: Tensor) -> Tensor:
    return cat([indices[:dim], *[row[None] for row in rows], indices[dim + 1 :]])


def _is_ordered(pattern: Pattern) -> bool:
    return pattern.coalesced and pattern.layout in (COO, BY_ROWS[0])


def _permuted(tensor: Tensor, order: Sequence[int]) -> Tensor:
    own, shape, same = pattern_of(tensor), tuple([tensor._shape[dim] for dim in order]), [*range(tensor.ndim)]
    dims = own.dims
    if sorted(order) != same or sorted(order[:dims]) != same[:dims]:
        raise RuntimeError(
            f"permute: {order} must reorder the first {dims} dimensions, which are sparse, and the rest."
        )
    if own.layout is not COO and order == [*same[: dims - 2], dims - 1, dims - 2, *same[dims:]]:
        values = stored(tensor).transpose(dims - 1, dims) if own.block else stored(tensor)
        return packed(own._replace(layout=_TRANSPOSED[own.layout], shape=shape, block=own.block[::-1]), values)
    _, values = entries(tensor)
    values = values.permute(0, *[dim - dims + 1 for dim in order[dims:]]).clone()
    indices = own.stacked()[order[:dims]] if dims else own.stacked()
    return in_layout_of(coo(indices, values, shape, _is_ordered(own) and order[:dims] == same[:dims]), own)


@function("permute")
def permute(input: Tensor, *order: Any, dims: Sequence[int] | None = None) -> Tensor:
    given = dims if dims is not None else order[0] if order and isinstance(order[0], Sequence) else order
    moves = [normalize_dim("permute", dim, input.ndim) for dim in given]
    back = sorted(range(len(moves)), key=moves.__getitem__)
    return _permute(input, lambda x: _permuted(x, moves), lambda grad: grad.permute(back))


@function("transpose", "swapaxes", "swapdims")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    first, second = (normalize_dim("transpose", dim, input.ndim) for dim in (dim0, dim1))
    return permute(input, [{first: second, second: first}.get(dim, dim) for dim in range(input.ndim)])


@function("t")
def t(input: Tensor) -> Tensor:
    if input.ndim > 2:
        raise RuntimeError(f"t() expects a tensor with <= 2 sparse and 0 dense dimensions, not shape {input._shape}.")
    return transpose(input, 0, -1)


function("T")(lambda self: permute(self, range(self.ndim)[::-1]))
function("mT")(lambda self: transpose(self, -2, -1))
function("mH", "H", "adjoint")(lambda input: transpose(input, -2, -1).conj())


def _in_place(name: str, change: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def apply(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if is_tracked(self):
            raise RuntimeError(f"{name}: cannot change the shape of a sparse tensor that requires grad. Detach it.")
        self._elements = change(self, *args, **kwargs)._elements
        renew_leaf_node(self)
        return self

    return apply


function("t_")(_in_place("t_", t))
function("transpose_")(_in_place("transpose_", transpose))


def _resized(self: Tensor, size: Sequence[int], sparse_dim: int, dense_dim: int, keeps: bool) -> Tensor:
    op, shape = "sparse_resize_", tuple([as_int("sparse_resize_", "size", each) for each in size])
    check_layout(op, self, COO)
    if sparse_dim + dense_dim != len(shape) or min(sparse_dim, dense_dim) < 0:
        raise RuntimeError(f"{op}: size {shape} must have sparse_dim + dense_dim = {sparse_dim + dense_dim} sizes.")
    pattern, values = pattern_of(self)._replace(shape=shape), parts_of(self).values
    if not (keeps and len(values)):
        pattern = Pattern(COO, shape, (values.new_empty((sparse_dim, 0), dtype=dtypes.int64),))
        values = values.new_empty((0, *shape[sparse_dim:]))
    check_shapes(op, pattern, values)
    check_indices(op, pattern, False)
    return packed(pattern, values)


@method
def sparse_resize_(self: Tensor, size: Sequence[int], sparse_dim: int, dense_dim: int) -> Tensor:
    """Give this COO tensor other sizes in its sparse dimensions, which must hold its indices."""
    return _in_place("sparse_resize_", _resized)(self, size, sparse_dim, dense_dim, True)


@method
def sparse_resize_and_clear_(self: Tensor, size: Sequence[int], sparse_dim: int, dense_dim: int) -> Tensor:
    """Make this COO tensor one of another size, without values."""
    return _in_place("sparse_resize_and_clear_", _resized)(self, size, sparse_dim, dense_dim, False)


@public(method=True)
def resize_as_sparse_(input: Tensor, the_template: Tensor) -> Tensor:
    """`sparse_resize_` to the size and the sparse dimensions of `the_template`."""
    return sparse_resize_(input, the_template._shape, the_template.sparse_dim(), the_template.dense_dim())


function("resize_as_")(resize_as_sparse_)


@function("unsqueeze")
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    (pattern, values), dim = entries(input), normalize_dim("unsqueeze", dim, input.ndim + 1)
    indices, shape = pattern.stacked(), (*input._shape[:dim], 1, *input._shape[dim:])
    if dim <= pattern.dims:
        indices = cat([indices[:dim], indices.new_zeros((1, len(values))), indices[dim:]])
    else:
        values = values.unsqueeze(dim - pattern.dims + 1)
    return coo(indices, values.clone(), shape, _is_ordered(pattern))


@function("index_select")
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    (pattern, values), dim = entries(input), normalize_dim("index_select", dim, input.ndim)
    if index.ndim > 1 or index.dtype not in (dtypes.int64, dtypes.int32):
        raise IndexError(f"index_select: the index must be a vector of integers, not {index.dtype} {index._shape}.")
    indices, index, size = pattern.stacked(), index.reshape(-1).long(), input._shape[dim]
    if (wrong := (index < -size) | (index >= size)).any():
        raise IndexError(f"index_select: index {int(index[wrong][0])} is out of range for a dimension of size {size}.")
    shape, index = _with_size(input._shape, dim, len(index)), index % (size or 1)
    if dim >= pattern.dims:
        return coo(indices, values.index_select(dim - pattern.dims + 1, index), shape, _is_ordered(pattern))
    places, chosen = pairs(index, indices[dim])
    return coo(_with_row(indices[:, chosen], dim, places), values[chosen], shape)


@function("narrow_copy")
def narrow_copy(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    (pattern, values), dim = entries(input), normalize_dim("narrow_copy", dim, input.ndim)
    indices, shape = pattern.stacked(), _with_size(input._shape, dim, length)
    if not 0 <= start <= start + length <= input._shape[dim]:
        raise RuntimeError(f"narrow_copy: {length} from {start} do not fit in a dimension of size {input._shape[dim]}.")
    if dim >= pattern.dims:
        return coo(indices, values.narrow_copy(dim - pattern.dims + 1, start, length), shape, _is_ordered(pattern))
    chosen = ((indices[dim] >= start) & (indices[dim] < start + length)).nonzero()[:, 0]
    indices = indices[:, chosen]
    return coo(_with_row(indices, dim, indices[dim] - start), values[chosen], shape, _is_ordered(pattern))


@function("select")
def select(input: Tensor, dim: int, index: int) -> Tensor:
    dim, index = normalize_dim("select", dim, input.ndim), as_int("select", "index", index)
    if not input.ndim or not -input._shape[dim] <= index < input._shape[dim]:
        raise IndexError(f"select: index {index} is out of range for dimension {dim} of shape {input._shape}.")
    own, shape = pattern_of(input), _with_size(input._shape, dim)
    pattern, values = entries(narrow_copy(input, dim, index % input._shape[dim], 1))
    if dim >= pattern.dims:
        result = coo(pattern.stacked(), values.squeeze(dim - pattern.dims + 1), shape, pattern.coalesced)
    elif pattern.dims == 1:
        return values.sum(0, dtype=values.dtype)
    else:
        result = coo(_with_row(pattern.stacked(), dim), values, shape, pattern.coalesced)
    return result if own.dims - 2 <= dim < own.dims else in_layout_of(result, own)


@function("__getitem__")
def _subscript(self: Tensor, key: Any) -> Tensor:
    items, dim = key if type(key) is tuple else (key,), 0
    for place, item in enumerate(items):
        if item is ...:
            dim = self.ndim - sum([each is not None for each in items[place + 1 :]])
        elif item is None:
            self, dim = unsqueeze(self, dim), dim + 1
        elif type(item) is slice and item == slice(None):
            dim += 1
        elif hasattr(item, "__index__") and type(item) is not bool and not getattr(item, "ndim", 0):
            self = self.select(dim, item.__index__())
        else:
            raise NotImplementedError(
                "A sparse tensor takes only integers and `:` as subscripts. Use `index_select` or `narrow_copy`."
            )
    return self


function("unbind")(lambda input, dim=0: tuple([select(input, dim, each) for each in range(input.shape[dim])]))


@function("cat")
def _cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    for tensor in tensors:
        check_layout("cat", tensor, tensors[0].layout if is_sparse(tensors[0]) else COO)
    patterns, values = zip(*[entries(tensor) for tensor in tensors])
    first, dim = patterns[0], normalize_dim("cat", dim, tensors[0].ndim)
    if len({(each.dims, len(each.shape), _with_size(each.shape, dim)) for each in patterns}) > 1:
        shapes = [each.shape for each in patterns]
        raise RuntimeError(f"cat: shapes {shapes} must match but for dimension {dim}, and in sparse_dim.")
    total, start, indices, slices = sum([each.shape[dim] for each in patterns]), 0, [], []
    for pattern, own in zip(patterns, values):
        stacked, end = pattern.stacked(), start + pattern.shape[dim]
        if dim < first.dims:
            stacked = _with_row(stacked, dim, stacked[dim] + start)
        else:
            along = dim - first.dims + 1
            own = own.new_zeros(_with_size(own._shape, along, total)).slice_scatter(own, along, start, end)
        indices.append(stacked)
        slices.append(own)
        start = end
    return in_layout_of(coo(cat(indices, 1), cat(slices), _with_size(first.shape, dim, total)), first)


function("stack")(lambda tensors, dim=0: _cat([tensor.unsqueeze(dim) for tensor in tensors], dim))
function("vstack")(lambda tensors: _cat([tensor[(None,) * (2 - tensor.ndim)] for tensor in tensors]))
function("hstack")(lambda tensors: _cat(tensors, int(tensors[0].ndim > 1)))


@public(name="_sparse_broadcast_to")
def broadcast(input: Tensor, size: Sequence[int]) -> Tensor:
    """Return the sparse tensor `input` with its entries repeated to fill `size`."""
    check_layout("_sparse_broadcast_to", input)
    while input.ndim < len(size):
        input = unsqueeze(input, 0)
    if input.ndim > len(size) or any([old not in (1, new) for old, new in zip(input._shape, size)]):
        raise RuntimeError(f"A sparse tensor of shape {input._shape} cannot be broadcast to {tuple(size)}.")
    for dim, (old, new) in enumerate(zip(input._shape, size)):
        if old != new:
            input = index_select(input, dim, arange(new, device=input.device) * 0)
    return input
