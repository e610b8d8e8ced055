"""Trigonometric and hyperbolic functions, their inverses, and angles."""

from __future__ import annotations

import math
from typing import Any

from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.arguments import check_tensors
from rushlight._core.tensor import Tensor
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import public
from rushlight._dispatch.rules import Rule
from rushlight._memory.layout import Array
from rushlight._ops.elementwise.comparison import where


def _analytic(name: str, ufunc: str, rule: Rule) -> Pointwise:
    return Pointwise(name, forward=lambda xp, input: getattr(xp, ufunc)(input), d_input=rule, to_float=True)


def _acosh_rule(grad: Tensor, input: Tensor) -> Tensor:
    # The two roots stay apart for complex numbers, where their product has its branch cut elsewhere.
    return grad * ((input + 1).rsqrt() * (input - 1).rsqrt() if input.is_complex() else (input * input - 1).rsqrt())


_sin = _analytic("sin", "sin", lambda grad, input: grad * _cos(input))
_cos = _analytic("cos", "cos", lambda grad, input: grad * -_sin(input))
_tan = _analytic("tan", "tan", lambda grad, result: grad * (1 + result * result))
_asin = _analytic("asin", "arcsin", lambda grad, input: grad * (1 - input * input).rsqrt())
_acos = _analytic("acos", "arccos", lambda grad, input: grad * -(1 - input * input).rsqrt())
_atan = _analytic("atan", "arctan", lambda grad, input: grad / (1 + input * input))
_sinh = _analytic("sinh", "sinh", lambda grad, input: grad * _cosh(input))
_cosh = _analytic("cosh", "cosh", lambda grad, input: grad * _sinh(input))
_asinh = _analytic("asinh", "arcsinh", lambda grad, input: grad * (1 + input * input).rsqrt())
_acosh = _analytic("acosh", "arccosh", _acosh_rule)
_atanh = _analytic("atanh", "arctanh", lambda grad, input: grad / (1 - input * input))


@public(method=True, inplace=True)
def sin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the sine of each angle, given in radians."""
    return _sin(input, out)


@public(method=True, inplace=True)
def cos(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the cosine of each angle, given in radians."""
    return _cos(input, out)


@public(method=True, inplace=True, autocast="float32 on gpu")
def tan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the tangent of each angle, given in radians."""
    return _tan(input, out)


@public(method=True, inplace=True, aliases=["arcsin"], autocast="float32 on gpu")
def asin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the angle, from -pi/2 to pi/2, whose sine is each element."""
    return _asin(input, out)


@public(method=True, inplace=True, aliases=["arccos"], autocast="float32 on gpu")
def acos(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the angle, from 0 to pi, whose cosine is each element."""
    return _acos(input, out)


@public(method=True, inplace=True, aliases=["arctan"])
def atan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the angle, from -pi/2 to pi/2, whose tangent is each element."""
    return _atan(input, out)


@public(method=True, inplace=True, autocast="float32 on gpu")
def sinh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the hyperbolic sine of each element."""
    return _sinh(input, out)


@public(method=True, inplace=True, autocast="float32 on gpu")
def cosh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the hyperbolic cosine of each element."""
    return _cosh(input, out)


@public(method=True, inplace=True, aliases=["arcsinh"])
def asinh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse hyperbolic sine of each element."""
    return _asinh(input, out)


@public(method=True, inplace=True, aliases=["arccosh"])
def acosh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse hyperbolic cosine of each element."""
    return _acosh(input, out)


@public(method=True, inplace=True, aliases=["arctanh"])
def atanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse hyperbolic tangent of each element."""
    return _atanh(input, out)


def _over_squared_length(value: Tensor, input: Tensor, other: Tensor) -> Tensor:
    length = input * input + other * other
    return value * where(length == 0, 0, length.reciprocal())


_atan2 = Pointwise(
    "atan2",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, other: xp.arctan2(input, other),
    d_input=lambda grad, input, other: _over_squared_length(grad * other, input, other),
    d_other=lambda grad, input, other: _over_squared_length(-grad * input, input, other),
    to_float=True,
)
_hypot = Pointwise(
    "hypot",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, other: xp.hypot(input, other),
    # Dividing first keeps the product finite: the ratio is at most 1 in size.
    d_input=lambda grad, input, result: grad * (input / result),
    d_other=lambda grad, other, result: grad * (other / result),
)


@public(method=True, inplace=True, aliases=["arctan2"])
def atan2(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the angle of the point with `other` across and `input` up, from -pi to pi."""
    check_tensors("atan2", input, other)
    return _atan2(input, other, out)


@public(method=True, inplace=True)
def hypot(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `sqrt(input**2 + other**2)` elementwise, without overflow in the squares."""
    check_tensors("hypot", input, other)
    return _hypot(input, other, out)


def _sine_over_angle(xp: Any, input: Array) -> Array:
    angle = input * math.pi
    return xp.where(input == 0, 1, xp.sin(angle) / angle)


def _sinc_rule(grad: Tensor, input: Tensor, result: Tensor) -> Tensor:
    # At 0 the slope is its own Taylor term, so that the second derivative is right there too.
    at_zero = input == 0
    slope = (_cos(input * math.pi) - result) / where(at_zero, 1, input)
    return grad * where(at_zero, input * (-(math.pi**2) / 3), slope)


def _scaling(name: str, factor: float) -> Pointwise:
    return Pointwise(
        name,
        dtypes=REAL_FLOATS,
        forward=lambda xp, input: input * factor,
        d_input=lambda grad: grad * factor,
        to_float=True,
    )


_sinc = Pointwise("sinc", forward=_sine_over_angle, d_input=_sinc_rule, to_float=True)
_deg2rad = _scaling("deg2rad", math.pi / 180)
_rad2deg = _scaling("rad2deg", 180 / math.pi)


@public(method=True, inplace=True, aliases=["special.sinc"])
def sinc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `sin(pi * input) / (pi * input)`, and 1 at 0."""
    return _sinc(input, out)


@public(method=True, inplace=True)
def deg2rad(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Convert degrees to radians."""
    return _deg2rad(input, out)


@public(method=True, inplace=True)
def rad2deg(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Convert radians to degrees."""
    return _rad2deg(input, out)
