"""The error function, and the normal distribution's integral."""

from __future__ import annotations

import math

from rushlight._arrays import special
from rushlight._core.dtypes import REAL_FLOATS
from rushlight._core.public import public
from rushlight._core.tensor import Tensor
from rushlight._primitives.pointwise import Unary

_SLOPE_AT_ZERO = 2 / math.sqrt(math.pi)

_erf = Unary(
    "erf",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input: special.native("erf", input),
    d_input=lambda grad, input: grad * _SLOPE_AT_ZERO * (-input * input).exp(),
    to_float=True,
)
_erfc = Unary(
    "erfc",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input: special.native("erfc", input),
    d_input=lambda grad, input: grad * -_SLOPE_AT_ZERO * (-input * input).exp(),
    to_float=True,
)


@public(method=True, inplace=True, aliases=["special.erf"])
def erf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the error function of each element."""
    return _erf(input, out)


@public(method=True, inplace=True, aliases=["special.erfc"])
def erfc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 - erf(input)`, accurately in the tail."""
    return _erfc(input, out)
