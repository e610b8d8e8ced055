"""The parts of a floating point number: its sign, its exponent and its last bit."""

from __future__ import annotations

from rushlight._base import dtypes
from rushlight._base.dtypes import INTEGERS, REAL_FLOATS
from rushlight._core.arguments import check_tensors
from rushlight._core.promotion import common_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.out_forms import write_out
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import public
from rushlight._dispatch.results import NamedResults, named_results
from rushlight._ops.elementwise.arithmetic import flat, mul, power
from rushlight._ops.elementwise.comparison import where

_copysign = Pointwise(
    "copysign",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, other: xp.copysign(input, other),
    d_input=lambda grad, input, result: grad * (input.sign() * result.sign()),
    d_other=flat,
    to_float=True,
    numbers=True,
)


@public(method=True, inplace=True)
def copysign(input: Tensor, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return the magnitudes of `input` with the signs of `other`."""
    check_tensors("copysign", input)
    return _copysign(input, other, out)


_nextafter = Pointwise(
    "nextafter",
    dtypes=REAL_FLOATS,
    # Half types arrive as float32, whose steps are finer.
    forward=lambda xp, input, other, dtype: xp.nextafter(input.astype(dtype.numpy), other.astype(dtype.numpy)),
    d_input=lambda grad, input, other: where(input != other, grad, 0),
    d_other=flat,
    unpromoted=["dtype"],
)


@public(method=True, inplace=True)
def nextafter(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the nearest number to `input` that the dtype has in the direction of `other`."""
    check_tensors("nextafter", input, other)
    return _nextafter(input, other, common_dtype((input, other)), out=out)


_ldexp = Pointwise(
    "ldexp",
    dtypes=REAL_FLOATS,
    forward=lambda xp, input, exponent: xp.ldexp(input, exponent),
    d_input=lambda grad, exponent: _ldexp(grad, exponent),
    unpromoted=["exponent"],
    exact_out=True,
)
_exponent = Pointwise("exponent", forward=lambda xp, input: xp.frexp(input)[1], returns=lambda dtype: dtypes.int32)
_mantissa = Pointwise(
    "mantissa",
    forward=lambda xp, input: xp.frexp(input)[0],
    d_input=lambda grad, input: _ldexp(grad, -_exponent(input)),
    shown_as="frexp",
)
_Parts = named_results("frexp", "mantissa", "exponent")


@public(method=True, inplace=True)
def ldexp(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input * 2 ** other`. With whole exponents the power alone cannot overflow."""
    if input.dtype in REAL_FLOATS and other.dtype in INTEGERS:
        return _ldexp(input, other.long(), out=out)
    dtype = common_dtype((input, other))
    return mul(input, power(2.0, other.to(dtype) if dtype.itemsize > 4 else other), out=out)


@public(method=True)
def frexp(input: Tensor, *, out: tuple[Tensor, Tensor] | None = None) -> NamedResults:
    """Return mantissas, from 1/2 up to 1 in size, and int32 exponents that `ldexp` would put together again."""
    if input.dtype not in REAL_FLOATS:
        raise RuntimeError(f"frexp: only floating point dtypes have an exponent, but got {input.dtype}.")
    parts = _Parts((_mantissa(input), _exponent(input)))
    return parts if out is None else write_out("frexp", out, parts, (input,))
