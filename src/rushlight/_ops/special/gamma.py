"""The gamma function and its relatives."""

from __future__ import annotations

import math

from rushlight._backends.cpu.special import native, polygamma
from rushlight._base import dtypes
from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.arguments import as_int, check_either_tensor, check_tensors
from rushlight._core.promotion import floating
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import SPECIAL, method, public
from rushlight._dispatch.rules import Rule
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.ranges import arange


def native_function(name: str, rule: Rule) -> Pointwise:
    """A function of real numbers that NumPy lacks, computed by the native kernel of this name."""
    return Pointwise(
        name, dtypes=REAL_FLOATS, forward=lambda xp, input: xp.special(name, input), d_input=rule, to_float=True
    )


_lgamma = native_function("lgamma", lambda grad, input: grad * _digamma(input))
_digamma = native_function("digamma", lambda grad, input: grad * _trigamma(input))
_trigamma = native_function("trigamma", lambda grad, input: grad * _polygamma(input, 2))
_polygamma = Pointwise(
    "polygamma",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, n: polygamma(input, n),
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


@public(name="polygamma", aliases=["special.polygamma"])
def digamma_derivative(n: int, input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the `n`-th derivative of `digamma`."""
    n = as_int("polygamma", "n", n)
    if n < 0:
        raise RuntimeError(f"polygamma: n is the order of a derivative and cannot be negative, but got {n}.")
    return (_digamma, _trigamma)[n](input, out) if n < 2 else _polygamma(input, n, out=out)


@method(name="polygamma")
def polygamma_method(self: Tensor, n: int) -> Tensor:
    """Return the `n`-th derivative of `digamma`."""
    return digamma_derivative(n, self)


@method
def polygamma_(self: Tensor, n: int) -> Tensor:
    """Store `self.polygamma(n)` in `self`."""
    return digamma_derivative(n, self, out=IN_PLACE)


@public(method=True, inplace=True, out="cast", aliases=["special.multigammaln"])
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """Return the logarithm of the multivariate gamma function in `p` dimensions, for elements above `(p - 1) / 2`."""
    if as_int("mvlgamma", "p", p) < 1:
        raise RuntimeError(f"mvlgamma: p has to be greater than or equal to 1, but got {p}.")
    if input.dtype is dtypes.bool_:
        raise RuntimeError("mvlgamma: the input may not be a boolean tensor. Convert it with `.float()`.")
    dtype = floating(input.dtype)
    offsets = arange(p, dtype=dtype, device=input.device) / 2
    return _lgamma(cast(input, dtype).unsqueeze(-1) - offsets).sum(-1) + p * (p - 1) / 4 * math.log(math.pi)


def _gamma_density(a: Tensor, x: Tensor) -> Tensor:
    return ((a - 1) * x.log() - x - _lgamma(a)).exp()


_igamma = Pointwise(
    "igamma",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, other: native("igamma", input, other),
    d_other=lambda grad, input, other: grad * _gamma_density(input, other),
)
_igammac = Pointwise(
    "igammac",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, other: native("igammac", input, other),
    d_other=lambda grad, input, other: -grad * _gamma_density(input, other),
)
_zeta = Pointwise(
    "zeta",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, other: native("zeta", input, other),
    d_other=lambda grad, input, other: -grad * input * _zeta(input + 1, other),
    to_float=True,
)


@public(method=True, inplace=True, aliases=["special.gammainc"])
def igamma(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the share of `gamma(input)` that its integral has reached at `other`. Only `other` has a derivative."""
    check_tensors("igamma", input, other)
    return _igamma(input, other, out)


@public(method=True, inplace=True, aliases=["special.gammaincc"])
def igammac(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 - igamma(input, other)`, accurately in the tail."""
    check_tensors("igammac", input, other)
    return _igammac(input, other, out)


@public(into=SPECIAL)
def zeta(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return the sum of `(other + k) ** -input` over every `k` from 0. Only `other` has a derivative."""
    check_either_tensor("zeta", input, other)
    return _zeta(input, other, out)
