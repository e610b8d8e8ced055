"""The two loops under every product with a sparse matrix, over its dense parts. Each is a derivative of the other."""

from __future__ import annotations

from rushlight._core.kinds import CPU_FLOAT32, CPU_FLOAT64
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive
from rushlight._dispatch.fused import narrowed, widened
from rushlight._ops.indexing.weighted_rows import mixed

_multiply: Primitive = Primitive(
    "sparse_matmul",
    forward="values dense rows columns height",
    operands="values dense rows columns",
    d_values=lambda grad, dense, rows, columns: _dots(grad, dense, rows, columns),
    d_dense=lambda grad, values, dense_shape, rows, columns: _multiply(values, grad, columns, rows, dense_shape[0]),
    shape=lambda values, dense, rows, columns, height: ((height, dense.shape[1]), dense.dtype),
)
_dots: Primitive = Primitive(
    "sampled_dots",
    forward="left right rows columns",
    operands="left right rows columns",
    d_left=lambda grad, left_shape, right, rows, columns: _multiply(grad, right, rows, columns, left_shape[0]),
    d_right=lambda grad, left, right_shape, rows, columns: _multiply(grad, left, columns, rows, right_shape[0]),
    shape=lambda left, right, rows, columns: (rows.shape, left.dtype),
)


def _is_native(tensor: Tensor) -> bool:
    return tensor._kind.wide in (CPU_FLOAT32, CPU_FLOAT64)


def multiply(values: Tensor, dense: Tensor, rows: Tensor, columns: Tensor, height: int) -> Tensor:
    """The matrix of `height` rows that has these entries, times the matrix `dense`."""
    if _is_native(dense):
        return narrowed(_multiply(widened(values), widened(dense), rows, columns, height), dense)
    if dense.is_floating_point():
        return narrowed(mixed(widened(dense), widened(values), columns, rows, height), dense)
    return totals(dense.index_select(0, columns) * values[:, None], rows, height)


def dots(left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """The elements of `left @ right.T` at these entries."""
    if _is_native(left):
        return narrowed(_dots(widened(left), widened(right), rows, columns), left)
    return (left.index_select(0, rows) * right.index_select(0, columns)).sum(1, dtype=left.dtype)


def totals(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """For each of `count` groups, the sum of the slices of `values` that belong to it."""
    wide = widened(values)
    return narrowed(wide.new_zeros((count, *values._shape[1:])).index_add_(0, groups, wide), values)
