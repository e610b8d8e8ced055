"""Lookups in a dense tensor whose gradient is sparse, so that a step costs what was read and not the whole table."""

from __future__ import annotations

from rushlight._base import dtypes
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import member
from rushlight._layouts import Bridge
from rushlight._layouts.sparse.tensor import coo
from rushlight._memory.layout import Shape
from rushlight._ops.layers.embedding import embedding


def _rows_gradient(grad: Tensor, weight_shape: Shape, indices: Tensor, padding_idx: int) -> Tensor:
    rows, values = indices.flatten().clone(), grad.to_dense().reshape(indices.numel(), weight_shape[1])
    if padding_idx >= 0:
        rows, values = rows[rows != padding_idx], values[rows != padding_idx]
    return coo(rows[None], values, weight_shape)


def _elements_gradient(grad: Tensor, input_shape: Shape, dim: int, index: Tensor) -> Tensor:
    if not input_shape or not index.numel():
        return coo(index.new_empty((len(input_shape), grad.numel()), dtype=dtypes.int64), grad.flatten(), input_shape)
    indices = index.new_ones(index._shape or (1,)).nonzero().t().contiguous()
    indices[dim] = index.flatten()
    return coo(indices, grad.flatten(), input_shape)


_look_up = Bridge(
    "embedding",
    lambda weight, indices, padding_idx: embedding(weight, indices),
    d_weight=_rows_gradient,
    operands="weight indices",
)
_gather = Bridge(
    "gather", lambda input, dim, index: input.gather(dim, index), d_input=_elements_gradient, operands="input index"
)


@member
def _look_up_sparsely(self: Tensor, indices: Tensor, padding_idx: int) -> Tensor:
    return _look_up(self, indices, padding_idx)


@member
def _gather_sparsely(self: Tensor, dim: int, index: Tensor) -> Tensor:
    return _gather(self, dim, index)
