"""Bessel functions, and Airy's. As in PyTorch, only `i0`, `i1`, `i0e` and `i1e` are differentiable."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._backends.cpu.special import native, scipy_special
from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.tensor import Tensor
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import SPECIAL, public
from rushlight._memory.layout import Array
from rushlight._ops.elementwise.comparison import where
from rushlight._ops.special.gamma import native_function


def _over_input(first_order: Tensor, zeroth_order: Tensor, input: Tensor) -> Tensor:
    """`i1(x) / x`, with or without the scaling. Near 0 it is half of `i0(x)`."""
    tiny = input.abs() < 1e-9
    return where(tiny, zeroth_order / 2, first_order / where(tiny, 1, input))


def _i1_rule(grad: Tensor, input: Tensor, result: Tensor) -> Tensor:
    zeroth = _i0(input)
    return grad * (zeroth - _over_input(result, zeroth, input))


def _i1e_rule(grad: Tensor, input: Tensor, result: Tensor) -> Tensor:
    zeroth = _i0e(input)
    return grad * (zeroth - _over_input(result, zeroth, input) - input.sign() * result)


_i0 = native_function("i0", lambda grad, input: grad * _i1(input))
_i1 = native_function("i1", _i1_rule)
_i0e = native_function("i0e", lambda grad, input, result: grad * (_i1e(input) - input.sign() * result))
_i1e = native_function("i1e", _i1e_rule)


@public(method=True, inplace=True, aliases=["special.i0"])
def i0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the modified Bessel function of the first kind, of order 0."""
    return _i0(input, out)


@public(into=SPECIAL)
def i1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the modified Bessel function of the first kind, of order 1."""
    return _i1(input, out)


@public(into=SPECIAL)
def i0e(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(-abs(input)) * i0(input)`, which does not overflow."""
    return _i0e(input, out)


@public(into=SPECIAL)
def i1e(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(-abs(input)) * i1(input)`, which does not overflow."""
    return _i1e(input, out)


def _offer(name: str, what: str, forward: Callable[[Any, Array], Array]) -> None:
    primitive = Pointwise(name, dtypes=REAL_FLOATS, forward=forward, to_float=True)

    def function(input: Tensor, *, out: Tensor | None = None) -> Tensor:
        return primitive(input, out)

    function.__doc__ = f"Return {what}."
    public(name=name, into=SPECIAL)(function)


def _offer_from_scipy(name: str, what: str, scipy_name: str) -> None:
    _offer(name, f"{what}. Needs SciPy", lambda xp, input: getattr(scipy_special(name), scipy_name)(input))


def _spherical_j0(xp: Any, input: Array) -> Array:
    return xp.where(input == 0, 1, xp.where(xp.isinf(input), 0, xp.sin(input) / input))


def _airy_ai(xp: Any, input: Array) -> Array:
    # SciPy gives NaN far out on both sides, where the function is 0, or a wave that one term describes.
    depth = -input.astype(xp.float64)
    wave = xp.sin(2 / 3 * depth**1.5 + xp.pi / 4) / xp.sqrt(xp.pi * xp.sqrt(depth))
    middle = scipy_special("airy_ai").airy(input)[0]
    return xp.where(depth > 5e5, wave, xp.where((input > 200) & (input < xp.inf), 0, middle))


_offer_from_scipy("bessel_j0", "the Bessel function of the first kind, of order 0", "j0")
_offer_from_scipy("bessel_j1", "the Bessel function of the first kind, of order 1", "j1")
_offer_from_scipy("bessel_y0", "the Bessel function of the second kind, of order 0", "y0")
_offer_from_scipy("bessel_y1", "the Bessel function of the second kind, of order 1", "y1")
_offer_from_scipy("modified_bessel_k0", "the modified Bessel function of the second kind, of order 0", "k0")
_offer_from_scipy("modified_bessel_k1", "the modified Bessel function of the second kind, of order 1", "k1")
_offer_from_scipy("scaled_modified_bessel_k0", "`exp(input) * modified_bessel_k0(input)`", "k0e")
_offer_from_scipy("scaled_modified_bessel_k1", "`exp(input) * modified_bessel_k1(input)`", "k1e")
_offer("modified_bessel_i0", "`i0(input)`, without a derivative", lambda xp, input: native("i0", input))
_offer("modified_bessel_i1", "`i1(input)`, without a derivative", lambda xp, input: native("i1", input))
_offer("spherical_bessel_j0", "`sin(input) / input`, and 1 at 0", _spherical_j0)
_offer("airy_ai", "the Airy function Ai. Needs SciPy", _airy_ai)
