"""The gamma function and its relatives."""

from __future__ import annotations

from rushlight._arrays import special
from rushlight._core.dtypes import REAL_FLOATS
from rushlight._core.public import public
from rushlight._core.tensor import Tensor
from rushlight._primitives.pointwise import Pointwise, Unary

_lgamma = Unary(
    "lgamma",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input: special.native("lgamma", input),
    d_input=lambda grad, input: grad * _digamma(input),
    to_float=True,
)
_digamma = Unary(
    "digamma",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input: special.digamma(input),
    d_input=lambda grad, input: grad * _polygamma(input, 1),
    to_float=True,
)
_polygamma = Pointwise(
    "polygamma",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, n: special.polygamma(input, n),
    d_input=lambda grad, input, n: grad * _polygamma(input, n + 1),
    unpromoted=["n"],
    to_float=True,
)


@public(method=True, inplace=True, aliases=["special.gammaln"])
def lgamma(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithm of the absolute value of the gamma function."""
    return _lgamma(input, out)


@public(method=True, inplace=True, aliases=["special.digamma", "special.psi"])
def digamma(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the derivative of `lgamma`."""
    return _digamma(input, out)
