"""Division with rounding, remainders and common divisors."""

from __future__ import annotations

from typing import Any

from rushlight._base.dtypes import INTEGERS, REAL_FLOATS
from rushlight._core.arguments import check_either_tensor, check_tensors
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.elementwise.arithmetic import binary_operators, flat, true_divide

_DIVISIBLE = INTEGERS | REAL_FLOATS


def _divisor(op: str, input: Array, other: Array) -> Array:
    # A number comes with floats only: beside integers it has become an array.
    if type(other) not in (int, float) and other.dtype.kind != "f" and input.size and not other.all():
        raise RuntimeError(f"{op}: ZeroDivisionError: an integer was divided by zero. Mask the zeros, or use floats.")
    return other


def _truncated_quotient(xp: Any, input: Array, other: Array) -> Array:
    if xp.result_type(input, other).kind == "f":
        return xp.trunc(input / other)
    return (input - xp.fmod(input, _divisor("div", input, other))) // other


_floor_divide = Pointwise(
    "floor_divide",
    dtypes=_DIVISIBLE,
    forward=lambda xp, input, other: input // _divisor("floor_divide", input, other),
    d_input=flat,
    d_other=flat,
    numbers=True,
    scales=True,
    shown_as="div",
)
_trunc_divide = Pointwise(
    "trunc_divide",
    dtypes=_DIVISIBLE,
    forward=_truncated_quotient,
    d_input=flat,
    d_other=flat,
    numbers=True,
    scales=True,
    shown_as="div",
)
_remainder = Pointwise(
    "remainder",
    dtypes=_DIVISIBLE,
    forward=lambda xp, input, other: input % _divisor("remainder", input, other),
    d_input=lambda grad: grad,
    d_other=lambda grad, input, other: -grad * _floor_divide(input, other),
    numbers=True,
)
_fmod = Pointwise(
    "fmod",
    dtypes=_DIVISIBLE,
    forward=lambda xp, input, other: xp.fmod(input, _divisor("fmod", input, other)),
    d_input=lambda grad: grad,
    d_other=lambda grad, input, other: -grad * _trunc_divide(input, other),
    numbers=True,
)
_gcd = Pointwise("gcd", dtypes=INTEGERS, forward=lambda xp, input, other: xp.gcd(input, other))
_lcm = Pointwise("lcm", dtypes=INTEGERS, forward=lambda xp, input, other: xp.lcm(input, other))


@public(method=True, inplace=True, aliases=["divide"])
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None, out: Tensor | None = None) -> Tensor:
    """Return `input / other`, rounded as `rounding_mode` says: "trunc", "floor", or None to divide as floats.

    >>> rl.div(rl.tensor([7, -7]), 2, rounding_mode="trunc")
    tensor([ 3, -3])
    """
    if rounding_mode is None:
        return true_divide(input, other, out=out)
    if rounding_mode not in ("trunc", "floor"):
        raise RuntimeError(f"div: rounding_mode must be None, 'trunc' or 'floor', but got {rounding_mode!r}.")
    return (_floor_divide if rounding_mode == "floor" else _trunc_divide)(input, other, out)


@public(method=True, inplace=True)
def floor_divide(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input / other` rounded down, as Python's `//` does."""
    return _floor_divide(input, other, out)


@public(method=True, inplace=True)
def remainder(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return what floor division leaves, as Python's `%` does. It has the sign of `other`."""
    check_either_tensor("remainder", input, other)
    return _remainder(input, other, out)


@public(method=True, inplace=True)
def fmod(input: Tensor, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return what truncating division leaves. It has the sign of `input`."""
    check_tensors("fmod", input)
    return _fmod(input, other, out)


@public(method=True, inplace=True)
def gcd(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the greatest common divisor of each pair of integers."""
    check_tensors("gcd", input, other)
    return _gcd(input, other, out)


@public(method=True, inplace=True)
def lcm(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the least common multiple of each pair of integers."""
    check_tensors("lcm", input, other)
    return _lcm(input, other, out)


binary_operators("floordiv", _floor_divide)
binary_operators("mod", _remainder)
