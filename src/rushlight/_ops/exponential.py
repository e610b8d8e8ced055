"""Exponentials and logarithms."""

from __future__ import annotations

from rushlight._core.public import public
from rushlight._core.tensor import Tensor
from rushlight._primitives.pointwise import Unary

_exp = Unary("exp", forward=lambda xp, input: xp.exp(input), d_input=lambda grad, result: grad * result, to_float=True)
_log = Unary("log", forward=lambda xp, input: xp.log(input), d_input=lambda grad, input: grad / input, to_float=True)


@public(method=True, inplace=True)
def exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `e ** input`."""
    return _exp(input, out)


@public(method=True, inplace=True)
def log(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the natural logarithm of each element."""
    return _log(input, out)
