"""Matrix products."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight import _native
from rushlight._arrays.layout import Array, Shape
from rushlight._core.arguments import check_same_dtype
from rushlight._core.dtypes import NUMBERS
from rushlight._core.promotion import broadcast_shape
from rushlight._core.public import FUNCTIONAL, operator, public
from rushlight._core.tensor import Tensor
from rushlight._ops.reshaping import adjoint
from rushlight._primitives.fused import fusable
from rushlight._primitives.primitive import Primitive


def _multiply(xp: Any, input: Array, other: Array) -> Array:
    return _native.matmul(input, other) if input.dtype.kind == "f" else xp.matmul(input, other)


def _product_shape(input: Tensor, other: Tensor) -> tuple[Any, ...]:
    batch = broadcast_shape("matmul", input.shape[:-2], other.shape[:-2])
    return (*batch, input.shape[-2], other.shape[-1]), input.dtype


def _as_rows(tensor: Tensor) -> Tensor:
    return tensor if tensor._array.ndim == 2 else tensor.flatten(0, -2) if tensor._array.ndim > 2 else tensor[None]


def _by_right_operand(grad: Tensor, input: Tensor, other_shape: Shape) -> Tensor:
    if len(other_shape) == 2:
        # One tall product, instead of a product for each matrix and then their sum.
        input, grad = _as_rows(input), _as_rows(grad)
    return _matmul(adjoint(input), grad)


def _multiply_each(self: Primitive, size: int, batched: Sequence[bool], *operands: Tensor) -> Tensor:
    rank = max(each.ndim - has_batch for each, has_batch in zip(operands, batched))
    return self(*[x[(slice(None), *[None] * (rank + 1 - x.ndim))] if has else x for x, has in zip(operands, batched)])


def _product_tangent(tangents: Sequence[Any], result: Tensor, input: Tensor, other: Tensor) -> Tensor:
    terms = [
        _matmul(*pair) for pair in ((tangents[0], other), (input, tangents[1])) if all(x is not None for x in pair)
    ]
    return terms[0] if len(terms) == 1 else terms[0] + terms[1]


_matmul = Primitive(
    "mm",
    forward=_multiply,
    d_input=lambda grad, other: _matmul(grad, adjoint(other)),
    d_other=_by_right_operand,
    dtypes=NUMBERS,
    shape=_product_shape,
    batch=_multiply_each,
    tangent=_product_tangent,
)


@public(method=True, out=True, aliases=["linalg.matmul"])
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """Return the matrix product. Leading dimensions broadcast; a vector is a row on the left, a column on the right."""
    left, right = input._array.shape, other._array.shape
    if input._kind is not other._kind:
        check_same_dtype("matmul", input, other)
    if not left or not right or left[-1] != right[-2 if len(right) > 1 else 0]:
        raise RuntimeError(
            f"matmul: shapes {left} and {right} cannot be multiplied. The first needs as many columns as the second "
            "has rows."
        )
    if len(right) == 1:
        return matmul(input, other.unsqueeze(1)).squeeze(-1)
    if len(left) == 1:
        return _matmul(input.unsqueeze(0), other).squeeze(-2)
    if len(left) > 2 and len(right) > 2:
        broadcast_shape("matmul", left[:-2], right[:-2])
    return _matmul(input, other)


operator("__matmul__", matmul)
operator("__rmatmul__", lambda self, other: matmul(other, self))


@public(method=True, out=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """Return the product of two matrices."""
    if input._array.ndim != 2 or mat2._array.ndim != 2:
        raise RuntimeError(f"mm: needs two matrices, but got shapes {tuple(input.shape)} and {tuple(mat2.shape)}.")
    return matmul(input, mat2)


_linear = Primitive(
    "linear",
    forward=lambda xp, input, weight, bias: _native.linear(input, weight, bias),
    d_input=lambda grad, weight: matmul(grad, weight),
    d_weight=lambda grad, input: _matmul(_as_rows(grad).t(), _as_rows(input)),
    d_bias=lambda grad: grad,
    finished=True,
    shown_as="addmm",
)


@public(into=FUNCTIONAL)
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `input @ weight.T + bias`."""
    shape, weight_shape = input._array.shape, weight._array.shape
    if not shape or len(weight_shape) not in (1, 2) or shape[-1] != weight_shape[-1]:
        raise RuntimeError(
            f"linear: input of shape {shape} and weight of shape {weight_shape} cannot be multiplied. "
            "The layer's in_features must be the length of the input's last dimension."
        )
    plain = len(weight_shape) == 2 and (bias is None or bias._array.shape == weight_shape[:1])
    if plain and fusable(input, weight, bias) and (bias is None or bias._array.flags.c_contiguous):
        return _linear.apply(input, weight, bias)
    check_same_dtype("linear", input, weight, bias)
    product = matmul(input, weight.t())
    return product if bias is None else product + bias.expand_as(product)
