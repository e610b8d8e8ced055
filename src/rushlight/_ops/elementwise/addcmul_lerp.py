"""Arithmetic on three tensors in one pass: scaled products, scaled quotients and interpolation."""

from __future__ import annotations

from typing import Any

from rushlight._base.dtypes import FLOATS, NUMBERS
from rushlight._core.arguments import check_same_dtype, fitted_number
from rushlight._core.promotion import common_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number, Operand
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array

_addcmul = Pointwise(
    "addcmul",
    dtypes=NUMBERS,
    forward=lambda xp, input, first, second, value: xp.fma(value * first, second, input),
    d_input=lambda grad: grad,
    d_first=lambda grad, second, value: grad * (second * value),
    d_second=lambda grad, first, value: grad * (first * value),
    numbers=True,
)
_addcdiv = Pointwise(
    "addcdiv",
    dtypes=FLOATS,
    forward=lambda xp, input, first, second, value: input + value * first / second,
    d_input=lambda grad: grad,
    d_first=lambda grad, second, value: grad * (value / second),
    d_second=lambda grad, first, second, value: -grad * (value * first / second / second),
    numbers=True,
)


def _scale(op: str, value: Any, *operands: Tensor) -> Number:
    if (type(value) is float or type(value) is int) and operands[0]._kind.differentiable:
        return value
    return fitted_number(op, value, common_dtype(operands))


@public(method=True, inplace=True)
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1, out: Tensor | None = None) -> Tensor:
    """Return `input + value * tensor1 * tensor2`."""
    return _addcmul(input, tensor1, tensor2, _scale("addcmul", value, input, tensor1, tensor2), out=out)


@public(method=True, inplace=True)
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1, out: Tensor | None = None) -> Tensor:
    """Return `input + value * tensor1 / tensor2`."""
    if not (tensor1._kind.differentiable or tensor2._kind.differentiable):
        raise RuntimeError("addcdiv: integer division is not supported. Convert tensor1 or tensor2 to floats.")
    return _addcdiv(input, tensor1, tensor2, _scale("addcdiv", value, input, tensor1, tensor2), out=out)


def _interpolated(xp: Any, start: Array, end: Array, weight: Array) -> Array:
    # Stepping from the nearer end makes the weights 0 and 1 exact.
    step = end - start
    return xp.where(abs(weight) < 0.5, start + weight * step, end - step * (1 - weight))


_lerp = Pointwise(
    "lerp",
    dtypes=FLOATS,
    forward=_interpolated,
    d_start=lambda grad, weight: grad * (1 - weight),
    d_end=lambda grad, weight: grad * weight,
    d_weight=lambda grad, start, end: grad * (end - start),
    numbers=True,
    exact_out=lambda start, end, weight: isinstance(weight, Tensor) and weight.ndim > 0,
)


@public(method=True, inplace=True)
def lerp(input: Tensor, end: Tensor, weight: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input + weight * (end - input)`."""
    check_same_dtype("lerp", input, end, weight if isinstance(weight, Tensor) and weight._ndim else None)
    return _lerp(input, end, weight, out=out)
