"""Logic on truth values, and on the bits of integers."""

from __future__ import annotations

from rushlight._base.dtypes import BOOLS, INTEGERS
from rushlight._core.arguments import check_either_tensor, check_tensors
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import method, public
from rushlight._ops.elementwise.arithmetic import binary_operators
from rushlight._ops.elementwise.comparison import boolean

_logical_and = Pointwise("logical_and", forward=lambda xp, input, other: xp.logical_and(input, other), returns=boolean)
_logical_or = Pointwise("logical_or", forward=lambda xp, input, other: xp.logical_or(input, other), returns=boolean)
_logical_xor = Pointwise("logical_xor", forward=lambda xp, input, other: xp.logical_xor(input, other), returns=boolean)
_logical_not = Pointwise("logical_not", forward=lambda xp, input: xp.logical_not(input), returns=boolean)


def _logic(op: Pointwise, input: Tensor, other: Tensor, out: Tensor | None) -> Tensor:
    check_tensors(op.name, input, other)
    return op(input, other, out)


@public(method=True, inplace=True)
def logical_and(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where both elements are nonzero."""
    return _logic(_logical_and, input, other, out)


@public(method=True, inplace=True)
def logical_or(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where either element is nonzero."""
    return _logic(_logical_or, input, other, out)


@public(method=True, inplace=True)
def logical_xor(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where exactly one of the two elements is nonzero."""
    return _logic(_logical_xor, input, other, out)


@public(method=True, inplace=True)
def logical_not(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where the elements are zero."""
    return _logical_not(input, out)


_BITS = BOOLS | INTEGERS

_and = Pointwise("bitwise_and", dtypes=_BITS, forward=lambda xp, input, other: input & other, numbers=True)
_or = Pointwise("bitwise_or", dtypes=_BITS, forward=lambda xp, input, other: input | other, numbers=True)
_xor = Pointwise("bitwise_xor", dtypes=_BITS, forward=lambda xp, input, other: input ^ other, numbers=True)
_not = Pointwise("bitwise_not", dtypes=_BITS, forward=lambda xp, input: ~input, exact_out=True)
_left_shift = Pointwise("bitwise_left_shift", dtypes=INTEGERS, forward=lambda xp, input, other: input << other)
_right_shift = Pointwise("bitwise_right_shift", dtypes=INTEGERS, forward=lambda xp, input, other: input >> other)


@public(method=True, inplace=True)
def bitwise_and(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input & other`, for integers and bools."""
    check_either_tensor("bitwise_and", input, other)
    return _and(input, other, out)


@public(method=True, inplace=True)
def bitwise_or(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input | other`, for integers and bools."""
    check_either_tensor("bitwise_or", input, other)
    return _or(input, other, out)


@public(method=True, inplace=True)
def bitwise_xor(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input ^ other`, for integers and bools."""
    check_either_tensor("bitwise_xor", input, other)
    return _xor(input, other, out)


@public(method=True, inplace=True)
def bitwise_not(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `~input`, for integers and bools."""
    return _not(input, out)


@public(method=True, inplace=True)
def bitwise_left_shift(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input << other`. A shift that is negative, or as wide as the dtype, gives 0."""
    check_either_tensor("bitwise_left_shift", input, other)
    return _left_shift(input, other, out)


@public(method=True, inplace=True)
def bitwise_right_shift(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input >> other`, which keeps the sign."""
    check_either_tensor("bitwise_right_shift", input, other)
    return _right_shift(input, other, out)


binary_operators("and", _and)
binary_operators("or", _or)
binary_operators("xor", _xor)
binary_operators("lshift", _left_shift)
binary_operators("rshift", _right_shift)


@method
def __invert__(self: Tensor) -> Tensor:
    if self._kind.dtype not in _BITS:
        raise TypeError(f"`~` needs integers or bools, but got {self.dtype}. Use `logical_not`, or compare first.")
    return _not(self)
