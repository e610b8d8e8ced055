"""Matrix products.

Most products have one plain matrix, a weight. Such a product and its two gradients are three primitives that
differentiate into each other, with no transposed views in between and no gradient to sum over a batch afterwards.
`_matmul` takes the rest, where the right operand is a stack of matrices.

They are `exact` so as to get half types as stored, which their kernels widen as they read.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._backends.cpu import products as kernels
from rushlight._base.dtypes import NUMBERS
from rushlight._core.arguments import check_same_dtype
from rushlight._core.kinds import CPU_FLOAT32, CPU_FLOAT64
from rushlight._core.promotion import broadcast_shape, common_device
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Bilinear, Primitive, conjugated, with_batch
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.public import FUNCTIONAL, TORCH, operator, public
from rushlight._memory.layout import Shape
from rushlight._native import fits_linear
from rushlight._ops.base.reshaping import adjoint, reshaped


def _batch_stacks(primitive: Bilinear, size: int, batched: Sequence[bool], *operands: Tensor) -> Tensor:
    rank = max(each.ndim - has_batch for each, has_batch in zip(operands, batched))
    aligned = [x[(slice(None), *[None] * (rank + 1 - x.ndim))] if has else x for x, has in zip(operands, batched)]
    return primitive(*aligned)


def _product_summed_to(shape: Shape, left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, as the gradient of an operand of `shape` that may have been broadcast."""
    (*own, rows, columns), depth = shape, left._shape[-1]
    # Where a matrix for each sample is smaller than the operands, the engine may as well add them up.
    if left._shape[:-2] == right._shape[:-2] == shape[:-2] or rows * columns <= depth * (rows + columns):
        return _matmul(left, right)
    batch = broadcast_shape("matmul", left.shape[:-2], right.shape[:-2])
    dims = [dim for dim, size in enumerate([*[1] * (len(batch) - len(own)), *own]) if size != batch[dim]]
    if not dims:
        return _matmul(left, right)
    # The samples join the dimension that the product sums over.
    left, right = (reshaped(each, (*[1] * (len(batch) + 2 - each.ndim), *each.shape)) for each in (left, right))
    count = len(dims)
    left = left.movedim(dims, tuple(range(-1 - count, -1))).flatten(-1 - count)
    right = right.movedim(dims, tuple(range(-2 - count, -2))).flatten(-2 - count, -2)
    return reshaped(_matmul(left, right), shape)


_matmul: Bilinear = Bilinear(
    "bmm",
    forward=kernels.matmul,
    d_input=lambda grad, input_shape, other: _product_summed_to(input_shape, grad, adjoint(other)),
    d_other=lambda grad, input, other_shape: _product_summed_to(other_shape, adjoint(input), grad),
    dtypes=NUMBERS,
    exact=True,
    finished=True,
    shape=lambda input, other: (
        (*broadcast_shape("matmul", input.shape[:-2], other.shape[:-2]), input.shape[-2], other.shape[-1]),
        input.dtype,
    ),
    batch=_batch_stacks,
)


def _stacked_rows(rows: Tensor) -> Tensor:
    return reshaped(rows, (len(rows), math.prod(rows.shape[1:-1]), rows.shape[-1]))


def _batch_rows(primitive: Bilinear, size: int, batched: Sequence[bool], rows: Tensor, matrix: Tensor) -> Tensor:
    if not batched[1]:
        return primitive(rows, matrix)
    rows = rows if batched[0] else rows[None]
    return reshaped(_matmul(_stacked_rows(rows), matrix), (size, *rows.shape[1:-1], matrix.shape[-1]))


def _batch_linear(primitive: Bilinear, size: int, batched: Sequence[bool], *args: Tensor) -> Tensor:
    if not batched[1] and not batched[2]:
        return primitive(*args)
    input, weight, bias = args
    if batched[0] or batched[1]:
        product = _batch_rows(_rows_by_matrix, size, batched, input, weight.mT)
    else:
        product = primitive(input, weight, None)[None]
    if batched[2]:
        bias = reshaped(bias, (size, *[1] * (product.ndim - 2), bias.shape[-1]))
    return product if bias is None else product + bias


def _batch_outer_sums(primitive: Bilinear, size: int, batched: Sequence[bool], *operands: Tensor) -> Tensor:
    left, right = map(_stacked_rows, with_batch(size, batched, operands))
    return _matmul(left.mT, right)


_linear: Bilinear = Bilinear(
    "linear",
    forward=kernels.linear,
    d_input=lambda grad, weight: _rows_by_matrix(grad, conjugated(weight)),
    d_weight=lambda grad, input: _outer_sum(grad, conjugated(input)),
    d_bias=lambda grad: grad,
    dtypes=NUMBERS,
    exact=True,
    finished=True,
    shape=lambda input, weight, bias: ((*input.shape[:-1], len(weight)), input.dtype),
    batch=_batch_linear,
    shown_as="addmm",
)

_rows_by_matrix: Bilinear = Bilinear(
    "mm",
    forward=lambda xp, rows, matrix: kernels.linear(xp, rows, matrix.T, None),
    d_rows=lambda grad, matrix: _linear(grad, conjugated(matrix), None),
    d_matrix=lambda grad, rows: _outer_sum(conjugated(rows), grad),
    dtypes=NUMBERS,
    exact=True,
    finished=True,
    shape=lambda rows, matrix: ((*rows.shape[:-1], matrix.shape[1]), rows.dtype),
    batch=_batch_rows,
)

_outer_sum: Bilinear = Bilinear(
    "outer_sum",
    forward=kernels.outer_sum,
    d_left=lambda grad, right: _linear(conjugated(right), grad, None),
    d_right=lambda grad, left: _rows_by_matrix(conjugated(left), grad),
    exact=True,
    finished=True,
    shape=lambda left, right: ((left.shape[-1], right.shape[-1]), left.dtype),
    batch=_batch_outer_sums,
    shown_as="mm",
)


def _vector_product(xp: Any, rows: Any, vector: Any) -> Any:
    return kernels.linear(xp, rows, vector[None], None)[..., 0]


def _by_vector(grad: Tensor, rows: Tensor) -> Tensor:
    if rows._ndim == 2:
        return _rows_by_matrix(grad, rows)
    return grad * rows


# A real matrix or vector times a vector, without the two views that would make it `_linear`. Transforms use those.
_rows_by_vector = Primitive(
    "mv",
    forward=_vector_product,
    d_rows=lambda grad, vector: (grad.unsqueeze(1) if grad._ndim else grad) * vector,
    d_vector=_by_vector,
    finished=True,
    shape=lambda rows, vector: (rows.shape[:-1], rows.dtype),
)


def _product(op: str, input: Tensor, other: Tensor) -> Tensor:
    left, right = input._shape, other._shape
    if input._kind is not other._kind:
        check_same_dtype(op, input, other)
    if not left or not right or left[-1] != right[-2 if len(right) > 1 else 0]:
        raise RuntimeError(
            f"{op}: shapes {left} and {right} cannot be multiplied. The first needs as many columns as the second "
            "has rows."
        )
    if len(right) == 2:
        return _rows_by_matrix(input, other)
    if len(right) == 1:
        if len(left) < 3 and input._kind in (CPU_FLOAT32, CPU_FLOAT64) and not intercepted():
            return _rows_by_vector(input, other)
        return reshaped(_linear(input, reshaped(other, (1, *right)), None), left[:-1])
    if len(left) == 1:
        return _matmul(input.unsqueeze(0), other).squeeze(-2)
    if left[:-2] != right[:-2]:
        broadcast_shape(op, left[:-2], right[:-2])
    return _matmul(input, other)


@public(method=True, out=True, aliases=["linalg.matmul"], autocast="low")
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """Return the matrix product. Leading dimensions broadcast; a vector is a row on the left, a column on the right."""
    return _product("matmul", input, other)


operator("__matmul__", matmul, autocast="low")
operator("__rmatmul__", lambda self, other: matmul(other, self), autocast="low")


def strict_product(op: str, input: Tensor, other: Tensor, ranks: tuple[int, int]) -> Tensor:
    """The product of operands that have exactly these numbers of dimensions, and are not broadcast."""
    left, right = input._shape, other._shape
    if (len(left), len(right)) != ranks:
        raise RuntimeError(
            f"{op}: needs operands with {ranks[0]} and {ranks[1]} dimensions, but got shapes {left} and {right}. "
            "`matmul` takes any."
        )
    if left[:-2] != right[:-2]:
        raise RuntimeError(f"{op}: shapes {left} and {right} have different batch sizes. `matmul` can broadcast them.")
    return _product(op, input, other)


@public(method=True, out=True, autocast="low")
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """Return the product of two matrices."""
    return strict_product("mm", input, mat2, (2, 2))


@public(method=True, out=True, autocast="low")
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """Return the products of two equally long stacks of matrices."""
    return strict_product("bmm", input, mat2, (3, 3))


@public(method=True, out=True, autocast="low on gpu")
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """Return the product of a matrix and a vector."""
    return strict_product("mv", input, vec, (2, 1))


@public(method=True, out=True)
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """Return the sum of the products of two vectors' elements."""
    return strict_product("dot", input, tensor, (1, 1))


@public(method=True, out=True)
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """Like `dot`, with the complex conjugate of `input`."""
    return strict_product("vdot", conjugated(input), other, (1, 1))


@public(method=True, out="cast", aliases=["ger"])
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """Return the matrix of `input[i] * vec2[j]`."""
    if input._ndim != 1 or vec2._ndim != 1:
        raise RuntimeError(
            f"outer: needs two vectors, but got shapes {tuple(input.shape)} and {tuple(vec2.shape)}. Flatten them."
        )
    return input.unsqueeze(1) * vec2


@public(into=FUNCTIONAL, out=True, autocast="low")
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `input @ weight.T + bias`."""
    if fits_linear(input, weight, bias):
        return _linear(input, weight, bias)
    shape, weight_shape = input._shape, weight._shape
    if not shape or len(weight_shape) not in (1, 2) or shape[-1] != weight_shape[-1]:
        raise RuntimeError(
            f"linear: input of shape {shape} and weight of shape {weight_shape} cannot be multiplied. "
            "The layer's in_features must be the length of the input's last dimension."
        )
    check_same_dtype("linear", input, weight, bias)
    common_device("linear", (input, weight, bias))
    product = matmul(input, weight.t())
    return product if bias is None else product + bias.expand_as(product)


@public(into=(TORCH, FUNCTIONAL))
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `input1 @ weight[k] @ input2 + bias[k]` for each `k`, and each pair of rows of the two inputs."""
    left, right, shape = input1._shape, input2._shape, weight._shape
    if len(shape) != 3 or left[-1:] != shape[1:2] or right != (*left[:-1], shape[2]):
        raise RuntimeError(
            "bilinear: expected inputs of shapes (..., m) and (..., n) and a weight of shape (out, m, n), but got "
            f"{left}, {right} and {shape}."
        )
    if bias is not None and bias._shape != shape[:1]:
        raise RuntimeError(f"bilinear: bias has shape {tuple(bias.shape)}, but must have {shape[:1]}.")
    check_same_dtype("bilinear", input1, input2, weight, bias)
    matrices = reshaped(linear(input2, weight.flatten(0, 1)), (*left[:-1], *shape[:2]))
    result = matmul(matrices, input1.unsqueeze(-1)).squeeze(-1)
    return result if bias is None else result + bias
