"""Questions asked of each element: is it NaN, is it finite, is it close to another?"""

from __future__ import annotations

from typing import Any

from rushlight._base.dtypes import REALS
from rushlight._core.arguments import check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.elementwise.comparison import boolean

_isnan = Pointwise("isnan", forward=lambda xp, input: xp.isnan(input), returns=boolean)
_isinf = Pointwise("isinf", forward=lambda xp, input: xp.isinf(input), returns=boolean)
_isfinite = Pointwise("isfinite", forward=lambda xp, input: xp.isfinite(input), returns=boolean)
_isposinf = Pointwise(
    "isposinf", dtypes=REALS, forward=lambda xp, input: input == xp.inf, returns=boolean, exact_out=True
)
_isneginf = Pointwise(
    "isneginf", dtypes=REALS, forward=lambda xp, input: input == -xp.inf, returns=boolean, exact_out=True
)
_isreal = Pointwise("isreal", forward=lambda xp, input: input.imag == 0, returns=boolean)
_signbit = Pointwise(
    "signbit", dtypes=REALS, forward=lambda xp, input: xp.signbit(input), returns=boolean, exact_out=True
)


@public(method=True)
def isnan(input: Tensor) -> Tensor:
    """Return where the elements are NaN."""
    return _isnan(input)


@public(method=True)
def isinf(input: Tensor) -> Tensor:
    """Return where the elements are infinite, of either sign."""
    return _isinf(input)


@public(method=True)
def isfinite(input: Tensor) -> Tensor:
    """Return where the elements are neither NaN nor infinite."""
    return _isfinite(input)


@public(method=True)
def isposinf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where the elements are `inf`."""
    return _isposinf(input, out)


@public(method=True)
def isneginf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where the elements are `-inf`."""
    return _isneginf(input, out)


@public(method=True)
def isreal(input: Tensor) -> Tensor:
    """Return where the imaginary part is zero."""
    return _isreal(input)


@public(method=True)
def signbit(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where the sign bit is set, as it is in `-0.0` too."""
    return _signbit(input, out)


def _close(xp: Any, input: Array, other: Array, rtol: float, atol: float, equal_nan: bool) -> Array:
    same = input == other
    if equal_nan:
        same = same | (xp.isnan(input) & xp.isnan(other))
    if rtol == 0 and atol == 0:
        return same
    if input.dtype.kind in "biu":
        input, other = input.astype(xp.float32), other.astype(xp.float32)
    error = xp.abs(input - other)
    return same | (xp.isfinite(error) & (error <= atol + xp.abs(rtol * other)))


_isclose = Pointwise("isclose", forward=_close, returns=boolean, unpromoted=["rtol", "atol", "equal_nan"])


@public(method=True)
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Return where `abs(input - other) <= atol + rtol * abs(other)`. An infinity is close only to itself."""
    check_same_dtype("isclose", input, other)
    if not (rtol >= 0 and atol >= 0):
        raise RuntimeError(f"isclose: rtol and atol must be greater than or equal to zero, but got {rtol} and {atol}.")
    return _isclose(input, other, float(rtol), float(atol), bool(equal_nan))


@public(method=True)
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Return whether `isclose` holds for every element."""
    return bool(isclose(input, other, rtol, atol, equal_nan).all())
