"""Comparing elements, and choosing between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._base import dtypes
from rushlight._base.dtypes import REALS, DType
from rushlight._core.arguments import check_tensors, fitted_number
from rushlight._core.promotion import as_number, common_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import operator, public
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.nonzero import nonzero
from rushlight._ops.base.outputs import unexpanded
from rushlight._ops.base.sums import all_
from rushlight._tape.history import is_expanded


def boolean(dtype: DType) -> DType:
    return dtypes.bool_


_eq = Pointwise("eq", forward=lambda xp, input, other: input == other, returns=boolean, numbers=True)
_ne = Pointwise("ne", forward=lambda xp, input, other: input != other, returns=boolean, numbers=True)
_lt = Pointwise("lt", forward=lambda xp, input, other: input < other, returns=boolean, numbers=True, dtypes=REALS)
_le = Pointwise("le", forward=lambda xp, input, other: input <= other, returns=boolean, numbers=True, dtypes=REALS)
_gt = Pointwise("gt", forward=lambda xp, input, other: input > other, returns=boolean, numbers=True, dtypes=REALS)
_ge = Pointwise("ge", forward=lambda xp, input, other: input >= other, returns=boolean, numbers=True, dtypes=REALS)

for _comparison in (_eq, _ne, _lt, _le, _gt, _ge):
    operator(f"__{_comparison.name}__", _comparison)


@public(method=True, inplace=True)
def eq(input: Tensor, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input == other` elementwise."""
    check_tensors("eq", input)
    return _eq(input, other, out)


@public(method=True, inplace=True, aliases=["not_equal"])
def ne(input: Tensor, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input != other` elementwise."""
    check_tensors("ne", input)
    return _ne(input, other, out)


@public(method=True, inplace=True, aliases=["less"])
def lt(input: Tensor, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input < other` elementwise."""
    check_tensors("lt", input)
    return _lt(input, other, out)


@public(method=True, inplace=True, aliases=["less_equal"])
def le(input: Tensor, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input <= other` elementwise."""
    check_tensors("le", input)
    return _le(input, other, out)


@public(method=True, inplace=True, aliases=["greater"])
def gt(input: Tensor, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input > other` elementwise."""
    check_tensors("gt", input)
    return _gt(input, other, out)


@public(method=True, inplace=True, aliases=["greater_equal"])
def ge(input: Tensor, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input >= other` elementwise."""
    check_tensors("ge", input)
    return _ge(input, other, out)


_where = Pointwise(
    "where",
    forward=lambda xp, condition, input, other: xp.where(condition, input, other),
    d_input=lambda grad, condition: _where(condition, grad, 0),
    d_other=lambda grad, condition: _where(condition, 0, grad),
    unpromoted=["condition"],
    numbers=True,
    exact_out=True,
)


@public
def where(
    condition: Tensor, input: Operand | None = None, other: Operand | None = None, *, out: Tensor | None = None
) -> Any:
    """Return `input` where `condition` holds and `other` elsewhere; given only `condition`, the indices where it holds.

    >>> rl.where(rl.tensor([True, False]), rl.tensor([1.0, 2.0]), 0)
    tensor([1., 0.])
    """
    if input is None and other is None:
        return nonzero(condition, as_tuple=True)
    if condition._kind.dtype is not dtypes.bool_:
        if condition.dtype is not dtypes.uint8:
            raise RuntimeError(f"where: condition must be a boolean tensor, but has dtype {condition.dtype}.")
        condition = cast(condition, dtypes.bool_)
    if type(other) is int and not -128 <= other < 128:
        _check_fits(other, input)
    if type(input) is int and not -128 <= input < 128:
        _check_fits(input, other)
    return _where(condition, input, other, out=out)


def _check_fits(number: int, beside: Any) -> None:
    if isinstance(beside, Tensor) and beside._kind.dtype in dtypes.INTEGERS:
        fitted_number("where", number, beside._kind.dtype)


@public(name="where", into="Tensor")
def where_method(self: Tensor, condition: Tensor, other: Operand) -> Tensor:
    """Return this tensor where `condition` holds, and `other` elsewhere."""
    return where(condition, self, other)


_masked_fill = Pointwise(
    "masked_fill",
    forward=lambda xp, mask, input, value: xp.where(mask, value, input),
    d_input=lambda grad, mask: _masked_fill(mask, grad, 0),
    d_value=lambda grad, mask: _where(mask, grad, 0),
    unpromoted=["mask"],
    numbers=True,
)


@public(method=True, inplace=True)
def masked_fill(input: Tensor, mask: Tensor, value: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input` with `value`, a number or a 0-d tensor, wherever `mask` holds. The dtype stays."""
    if mask._kind.dtype is not dtypes.bool_:
        raise RuntimeError(f"masked_fill: the mask must be boolean, but has dtype {mask.dtype}. Use `mask.bool()`.")
    if not isinstance(value, Tensor):
        value = fitted_number("masked_fill", value, input._kind.dtype)
    elif value._ndim:
        raise RuntimeError(
            f"masked_fill: value must be a number or a 0-d tensor, but has shape {tuple(value.shape)}. Use `where`."
        )
    elif value._kind is not input._kind:
        if value.is_complex() and not input.is_complex():
            fitted_number("masked_fill", value, input.dtype)
        value = cast(value, input._kind.dtype)
    if out is IN_PLACE and is_expanded(input):
        once = unexpanded("masked_fill_", input)
        _masked_fill(mask.expand(input.shape).sum_to_size(once.shape) != 0, once, value, out=out)
        return input
    return _masked_fill(mask, input, value, out=out)


def _share_of_winner(grad: Tensor, loses: Tensor, ties: Tensor) -> Tensor:
    return _where(loses, 0, _where(ties, grad / 2, grad))


_maximum = Pointwise(
    "maximum",
    dtypes=REALS,
    forward=lambda xp, input, other: xp.maximum(input, other),
    d_input=lambda grad, input, other: _share_of_winner(grad, input < other, input == other),
    d_other=lambda grad, input, other: _share_of_winner(grad, input > other, input == other),
)
_minimum = Pointwise(
    "minimum",
    dtypes=REALS,
    forward=lambda xp, input, other: xp.minimum(input, other),
    d_input=lambda grad, input, other: _share_of_winner(grad, input > other, input == other),
    d_other=lambda grad, input, other: _share_of_winner(grad, input < other, input == other),
)


@public(method=True)
def maximum(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the larger of each pair of elements, or NaN if either is. A tie shares the gradient."""
    check_tensors("maximum", input, other)
    return _maximum(input, other, out)


@public(method=True)
def minimum(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the smaller of each pair of elements, or NaN if either is. A tie shares the gradient."""
    check_tensors("minimum", input, other)
    return _minimum(input, other, out)


def _ignoring_nan(name: str, first_wins: Callable[[Tensor, Tensor], Tensor]) -> Pointwise:
    return Pointwise(
        name,
        dtypes=REALS,
        forward=lambda xp, input, other: getattr(xp, name)(input, other),
        d_input=lambda grad, input, other: _where(first_wins(input, other) | other.isnan(), grad, 0),
        d_other=lambda grad, input, other: _where(first_wins(input, other) | other.isnan(), 0, grad),
    )


_fmax = _ignoring_nan("fmax", _ge)
_fmin = _ignoring_nan("fmin", _le)


@public(method=True)
def fmax(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the larger of each pair of elements, and the other where one is NaN. A tie goes to `input`."""
    check_tensors("fmax", input, other)
    return _fmax(input, other, out)


@public(method=True)
def fmin(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the smaller of each pair of elements, and the other where one is NaN. A tie goes to `input`."""
    check_tensors("fmin", input, other)
    return _fmin(input, other, out)


@public(method=True)
def equal(input: Tensor, other: Tensor) -> bool:
    """Return whether two tensors have the same shape and elements."""
    return input._shape == other._shape and all_(_eq(input, other)).item()


@public
def result_type(tensor1: Operand, tensor2: Operand) -> DType:
    """Return the dtype that arithmetic on these two operands gives."""
    pair = (tensor1, tensor2)
    return common_dtype([each if isinstance(each, Tensor) else as_number("result_type", each) for each in pair])
