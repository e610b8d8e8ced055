"""Exponentials and logarithms."""

from __future__ import annotations

import math
from typing import Any

from rushlight._base.dtypes import FLOATS, REAL_FLOATS
from rushlight._core.arguments import check_either_tensor, check_tensors
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import SPECIAL, public
from rushlight._memory.layout import Array
from rushlight._ops.elementwise.comparison import where

_LOG_2, _LOG_10 = math.log(2), math.log(10)

_exp = Pointwise(
    "exp", forward=lambda xp, input: xp.exp(input), d_input=lambda grad, result: grad * result, to_float=True
)
_exp2 = Pointwise(
    "exp2", forward=lambda xp, input: xp.exp2(input), d_input=lambda grad, result: grad * result * _LOG_2, to_float=True
)
_expm1 = Pointwise(
    "expm1", forward=lambda xp, input: xp.expm1(input), d_input=lambda grad, result: grad * (result + 1), to_float=True
)


@public(method=True, inplace=True, autocast="float32 on gpu")
def exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `e ** input`."""
    return _exp(input, out)


@public(method=True, inplace=True, aliases=["special.exp2"])
def exp2(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `2 ** input`."""
    return _exp2(input, out)


@public(method=True, inplace=True, aliases=["special.expm1"], autocast="float32 on gpu")
def expm1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(input) - 1`, accurately near 0."""
    return _expm1(input, out)


def _log_of_one_plus(xp: Any, input: Array) -> Array:
    if input.dtype.kind != "c":
        return xp.log1p(input)
    # NumPy's complex version just adds 1. The ratio makes up for what that sum rounded away.
    total = 1 + input
    plain, kept = xp.log(total), total - 1
    return xp.where(kept == 0, input, xp.where((kept == input) | (abs(input) > 1), plain, plain * (input / kept)))


_log = Pointwise(
    "log", forward=lambda xp, input: xp.log(input), d_input=lambda grad, input: grad / input, to_float=True
)
_log2 = Pointwise(
    "log2", forward=lambda xp, input: xp.log2(input), d_input=lambda grad, input: grad / (input * _LOG_2), to_float=True
)
_log10 = Pointwise(
    "log10",
    forward=lambda xp, input: xp.log10(input),
    d_input=lambda grad, input: grad / (input * _LOG_10),
    to_float=True,
)
_log1p = Pointwise("log1p", forward=_log_of_one_plus, d_input=lambda grad, input: grad / (input + 1), to_float=True)


@public(method=True, inplace=True, autocast="float32 on gpu")
def log(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the natural logarithm of each element."""
    return _log(input, out)


@public(method=True, inplace=True, autocast="float32 on gpu")
def log2(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithm to base 2 of each element."""
    return _log2(input, out)


@public(method=True, inplace=True, autocast="float32 on gpu")
def log10(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithm to base 10 of each element."""
    return _log10(input, out)


@public(method=True, inplace=True, aliases=["special.log1p"], autocast="float32 on gpu")
def log1p(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log(1 + input)`, accurately near 0."""
    return _log1p(input, out)


def _log_of_sum(xp: Any, input: Array, other: Array) -> Array:
    if input.dtype.kind != "c":
        return xp.logaddexp(input, other)
    first_leads = input.real >= other.real
    high, low = xp.where(first_leads, input, other), xp.where(first_leads, other, input)
    return xp.where(low.real == -xp.inf, high, high + _log_of_one_plus(xp, xp.exp(low - high)))


_logaddexp = Pointwise(
    "logaddexp",
    dtypes=FLOATS,
    forward=_log_of_sum,
    d_input=lambda grad, input, other: grad / (1 + _exp(other - input)),
    d_other=lambda grad, input, other: grad / (1 + _exp(input - other)),
)
_logaddexp2 = Pointwise(
    "logaddexp2",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, other: xp.logaddexp2(input, other),
    d_input=lambda grad, input, other: grad / (1 + _exp2(other - input)),
    d_other=lambda grad, input, other: grad / (1 + _exp2(input - other)),
)


@public(method=True)
def logaddexp(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log(exp(input) + exp(other))`, without overflow."""
    check_tensors("logaddexp", input, other)
    return _logaddexp(input, other, out)


@public(method=True)
def logaddexp2(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log2(2 ** input + 2 ** other)`, without overflow."""
    check_tensors("logaddexp2", input, other)
    return _logaddexp2(input, other, out)


_xlogy = Pointwise(
    "xlogy",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, other: xp.xlogy(input, other),
    d_input=lambda grad, input, other: where((input == 0) & (other <= 0), 0, _xlogy(grad, other)),
    d_other=lambda grad, input, other: grad * input / other,
    to_float=True,
)
_xlog1py = Pointwise(
    "xlog1py",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, other: xp.where((input == 0) & (other == other), 0, input * xp.log1p(other)),
    d_input=lambda grad, input, other: where((input == 0) & (other <= -1), 0, _xlog1py(grad, other)),
    d_other=lambda grad, input, other: grad * input / (other + 1),
    to_float=True,
)
_entr = Pointwise(
    "entr",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input: xp.where(input < 0, -xp.inf, xp.where(input == 0, 0, -input * xp.log(input))),
    d_input=lambda grad, input: -grad * (1 + _log(input)),
    to_float=True,
)


@public(method=True, inplace=True, aliases=["special.xlogy"])
def xlogy(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input * log(other)`, and 0 where `input` is 0, unless `other` is NaN."""
    check_either_tensor("xlogy", input, other)
    return _xlogy(input, other, out)


@public(into=SPECIAL)
def xlog1py(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input * log1p(other)`, and 0 where `input` is 0, unless `other` is NaN."""
    check_either_tensor("xlog1py", input, other)
    return _xlog1py(input, other, out)


@public(into=SPECIAL)
def entr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `-input * log(input)`: 0 at 0, and `-inf` below."""
    return _entr(input, out)


def _log_odds(xp: Any, input: Array, eps: float | None) -> Array:
    if eps is not None:
        low = input.dtype.type(eps)
        input = xp.where(input < low, low, xp.where(input > 1 - low, 1 - low, input))
    return xp.log(input / (1 - input))


def _logit_rule(grad: Tensor, input: Tensor, eps: float | None) -> Tensor:
    low, outside = (0.0, math.nan) if eps is None else (eps, 0.0)
    return where((input >= low) & (input <= 1 - low), grad / (input * (1 - input)), outside)


_logit = Pointwise(
    "logit", dtypes=REAL_FLOATS, forward=_log_odds, d_input=_logit_rule, unpromoted=["eps"], to_float=True
)


@public(method=True, inplace=True, aliases=["special.logit"])
def logit(input: Tensor, eps: float | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return `log(p / (1 - p))`, where `p` is `input`, clamped to `[eps, 1 - eps]` if `eps` is given."""
    return _logit(input, None if eps is None or eps < 0 else float(eps), out=out)
