"""Rounding to whole numbers, and signs."""

from __future__ import annotations

from typing import Any

from rushlight._base.dtypes import INTEGERS, REAL_FLOATS, REALS
from rushlight._core.arguments import as_int, check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.elementwise.arithmetic import flat
from rushlight._ops.elementwise.comparison import where


def _to_whole_numbers(name: str, ufunc: str) -> Pointwise:
    return Pointwise(
        name,
        dtypes=INTEGERS | REAL_FLOATS,
        forward=lambda xp, input: getattr(xp, ufunc)(input) if input.dtype.kind == "f" else input,
        d_input=flat,
        exact_out=True,
    )


def _rounded_to_decimals(xp: Any, input: Array, decimals: int) -> Array:
    scale = 10.0 ** abs(decimals) if abs(decimals) <= 308 else xp.inf
    return xp.rint(input / scale) * scale if decimals < 0 else xp.rint(input * scale) / scale


def _sign_of(xp: Any, input: Array) -> Array:
    return input if input.dtype == bool else (input > 0).astype(input.dtype) - (input < 0)


_floor = _to_whole_numbers("floor", "floor")
_ceil = _to_whole_numbers("ceil", "ceil")
_trunc = _to_whole_numbers("trunc", "trunc")
_round = _to_whole_numbers("round", "rint")
_round_to_decimals = Pointwise(
    "round_to_decimals",
    dtypes=REAL_FLOATS,
    forward=_rounded_to_decimals,
    d_input=flat,
    unpromoted=["decimals"],
    shown_as="round",
    exact_out=True,
)
_frac = Pointwise(
    "frac",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input: input - xp.trunc(input),
    d_input=lambda grad: grad,
    exact_out=True,
)
_sign = Pointwise("sign", dtypes=REALS, forward=_sign_of, d_input=flat, exact_out=True)
_heaviside = Pointwise(
    "heaviside",
    dtypes=REALS,
    forward=lambda xp, input, values: xp.where(input == 0, values, input > 0),
    d_input=flat,
    d_values=lambda grad, input: where(input == 0, grad, 0),
    exact_out=True,
)


@public(method=True, inplace=True)
def floor(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Round each element down."""
    return _floor(input, out)


@public(method=True, inplace=True)
def ceil(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Round each element up."""
    return _ceil(input, out)


@public(method=True, inplace=True, aliases=["fix"])
def trunc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Round each element toward zero."""
    return _trunc(input, out)


@public(name="round", method=True, inplace=True, aliases=["special.round"])
def round_to_nearest(input: Tensor, *, decimals: int = 0, out: Tensor | None = None) -> Tensor:
    """Round each element to `decimals` places. Halves go to the even neighbour.

    >>> rl.tensor([0.5, 1.5, 2.5]).round()
    tensor([0., 2., 2.])
    """
    if as_int("round", "decimals", decimals) == 0:
        return _round(input, out)
    return _round_to_decimals(input, int(decimals), out=out)


@public(method=True, inplace=True)
def frac(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input - trunc(input)`."""
    return _frac(input, out)


@public(method=True, inplace=True)
def sign(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return -1, 0 or 1 for each element, and 0 for NaN. `sgn` takes complex numbers too."""
    return _sign(input, out)


@public(method=True, inplace=True)
def heaviside(input: Tensor, values: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return 1 where `input` is positive, `values` where it is zero, and 0 elsewhere."""
    check_same_dtype("heaviside", input, values)
    return _heaviside(input, values, out)
