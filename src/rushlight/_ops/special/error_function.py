"""The error function, and the distribution function of the standard normal."""

from __future__ import annotations

import math

from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.tensor import Tensor
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import SPECIAL, public
from rushlight._ops.special.gamma import native_function

_SLOPE_AT_ZERO = 2 / math.sqrt(math.pi)
_PEAK_DENSITY = 1 / math.sqrt(2 * math.pi)
_ROOT_HALF = math.sqrt(0.5)

_erf = native_function("erf", lambda grad, input: grad * _SLOPE_AT_ZERO * (-input * input).exp())
_erfc = native_function("erfc", lambda grad, input: grad * -_SLOPE_AT_ZERO * (-input * input).exp())
_erfcx = native_function("erfcx", lambda grad, input, result: grad * (2 * input * result - _SLOPE_AT_ZERO))
_erfinv = native_function("erfinv", lambda grad, result: grad / _SLOPE_AT_ZERO * (result * result).exp())

_ndtr = Pointwise(
    "ndtr",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input: xp.normal_cdf(input),
    d_input=lambda grad, input: grad * _PEAK_DENSITY * (input * input * -0.5).exp(),
    to_float=True,
)


def _log_ndtr_rule(grad: Tensor, input: Tensor, result: Tensor) -> Tensor:
    # The density over the distribution function. In the left tail their common factor is cancelled beforehand.
    left = 2 / _erfcx(input.clamp(max=0) * -_ROOT_HALF)
    right = (input.clamp(min=0).square() * -0.5 - result.clamp(min=-1)).exp()
    return grad * _PEAK_DENSITY * left.where(input < 0, right)


_log_ndtr = native_function("log_ndtr", _log_ndtr_rule)
_ndtri = native_function("ndtri", lambda grad, result: grad / _PEAK_DENSITY * (result * result / 2).exp())


@public(method=True, inplace=True, aliases=["special.erf"])
def erf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the error function of each element."""
    return _erf(input, out)


@public(method=True, inplace=True, aliases=["special.erfc"])
def erfc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 - erf(input)`, accurately in the tail."""
    return _erfc(input, out)


@public(into=SPECIAL)
def erfcx(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(input ** 2) * erfc(input)`, also where the first factor would overflow."""
    return _erfcx(input, out)


@public(method=True, inplace=True, aliases=["special.erfinv"], autocast="float32 on gpu")
def erfinv(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse of `erf`, for elements from -1 to 1."""
    return _erfinv(input, out)


@public(into=SPECIAL)
def ndtr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the probability that a standard normal variable is below each element."""
    return _ndtr(input, out)


@public(into=SPECIAL)
def log_ndtr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log(ndtr(input))`, accurately in both tails."""
    return _log_ndtr(input, out)


@public(into=SPECIAL)
def ndtri(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse of `ndtr`: the quantiles of the standard normal distribution."""
    return _ndtri(input, out)
