"""Keeping elements within bounds."""

from __future__ import annotations

from functools import cache
from typing import Any

from rushlight._base.dtypes import BOOLS, FLOATS, REALS, DType, bool_
from rushlight._base.limits import finfo
from rushlight._core.arguments import fitted_number
from rushlight._core.promotion import as_number, common_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.elementwise.comparison import where


def _has_plain_bounds(input: Tensor, *bounds: Operand) -> bool:
    return not any(isinstance(bound, Tensor) for bound in bounds)


_clamp = Pointwise(
    "clamp",
    dtypes=REALS - BOOLS,
    forward=lambda xp, input, low, high: xp.minimum(xp.maximum(input, low), high),
    d_input=lambda grad, input, low, high: where((input >= low) & (input <= high), grad, 0),
    d_low=lambda grad, input, low, high: where((input < low) & (low < high), grad, 0),
    d_high=lambda grad, input, low, high: where((input > high) | (high < low), grad, 0),
    numbers=True,
    exact_out=_has_plain_bounds,
)
_clamp_min = Pointwise(
    "clamp_min",
    dtypes=REALS,
    forward=lambda xp, input, low: xp.maximum(input, low),
    d_input=lambda grad, input, low: where(input >= low, grad, 0),
    d_low=lambda grad, input, low: where(input < low, grad, 0),
    numbers=True,
    exact_out=_has_plain_bounds,
)
_clamp_max = Pointwise(
    "clamp_max",
    dtypes=REALS,
    forward=lambda xp, input, high: xp.minimum(input, high),
    d_input=lambda grad, input, high: where(input <= high, grad, 0),
    d_high=lambda grad, input, high: where(input > high, grad, 0),
    numbers=True,
    exact_out=_has_plain_bounds,
)


def _fitted_bound(bound: Operand, input: Tensor) -> Operand:
    """A bound that the dtype cannot hold would wrap around, and clamp to the wrong value."""
    dtype = input._kind.dtype
    if isinstance(bound, Tensor):
        return bound
    if (type(bound) is int or type(bound) is float) and 0 <= bound < 128:
        return bound
    if type(bound) is not int and (type(bound) is not float or not dtype.is_floating_point):
        dtype = common_dtype((input, as_number("clamp", bound)))
    if not dtype.is_signed and bound < 0:  # type: ignore[operator]
        raise RuntimeError(f"clamp: {dtype} cannot hold the bound {bound}. Use one from 0, or a signed dtype.")
    return fitted_number("clamp", bound, dtype) if dtype is not bool_ else bound


@public(method=True, inplace=True, aliases=["clip"])
def clamp(
    input: Tensor, min: Operand | None = None, max: Operand | None = None, *, out: Tensor | None = None
) -> Tensor:
    """Return `input` raised to at least `min`, then lowered to at most `max`. NaN stays NaN.

    >>> rl.tensor([-2, 0, 5]).clamp(-1, 1)
    tensor([-1,  0,  1])
    """
    if min is not None and max is not None:
        return _clamp(input, _fitted_bound(min, input), _fitted_bound(max, input), out=out)
    if min is not None:
        return clamp_min(input, min, out=out)
    if max is not None:
        return clamp_max(input, max, out=out)
    raise RuntimeError("clamp: at least one of 'min' and 'max' must not be None.")


@public(method=True, inplace=True)
def clamp_min(input: Tensor, min: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input` raised to at least `min`."""
    return _clamp_min(input, _fitted_bound(min, input), out)


@public(method=True, inplace=True)
def clamp_max(input: Tensor, max: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input` lowered to at most `max`."""
    return _clamp_max(input, _fitted_bound(max, input), out)


@cache
def _largest(dtype: DType) -> float:
    return finfo(dtype).max if dtype in FLOATS else 0.0


def _made_finite(xp: Any, input: Array, nan: float, posinf: float, neginf: float) -> Array:
    return input if input.dtype.kind in "biu" else xp.nan_to_num(input, nan=nan, posinf=posinf, neginf=neginf)


_nan_to_num = Pointwise(
    "nan_to_num",
    forward=_made_finite,
    d_input=lambda grad, input: grad * input.isfinite(),
    unpromoted=["nan", "posinf", "neginf"],
    exact_out=True,
)


@public(method=True, inplace=True)
def nan_to_num(
    input: Tensor,
    nan: float | None = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input` with NaN and the infinities replaced: by default with 0 and the dtype's extremes."""
    if out is IN_PLACE and not input._kind.differentiable:
        return input
    largest = _largest(input._kind.dtype)
    high, low = largest if posinf is None else float(posinf), -largest if neginf is None else float(neginf)
    return _nan_to_num(input, 0.0 if nan is None else float(nan), high, low, out=out)
