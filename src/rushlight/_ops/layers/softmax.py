"""Softmax and its relatives."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from rushlight._base.dtypes import REAL_FLOATS, DType
from rushlight._core.arguments import normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, along_dims, like_input
from rushlight._dispatch.fused import Fused, fusable, serves_backward, widened
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.layout import Array


def _log_softmax_array(xp: Any, input: Array, dim: int) -> Array:
    if input.size == 0:
        return input
    shifted = input - xp.maximum.reduce(input, dim, keepdims=True)
    return shifted - xp.log(xp.add.reduce(xp.exp(shifted), dim, keepdims=True))


def _softmax_array(xp: Any, input: Array, dim: int) -> Array:
    if input.size == 0:
        return input
    powers = xp.exp(input - xp.maximum.reduce(input, dim, keepdims=True))
    return powers / xp.add.reduce(powers, dim, keepdims=True)


_gradient = Fused("softmax_backward", "grad result dim logarithm", operands="grad result", shape=like_input)


def _softmax_gradient(grad: Tensor, result: Tensor, dim: int) -> Tensor:
    if serves_backward(_gradient, grad):
        return _gradient(grad, result, dim, False)
    wide, share = widened(grad), widened(result)
    return share * (wide - (wide * share).sum(dim, keepdim=True))


def _log_softmax_gradient(grad: Tensor, result: Tensor, dim: int) -> Tensor:
    if serves_backward(_gradient, grad):
        return _gradient(grad, result, dim, True)
    return grad - widened(result).exp() * widened(grad).sum(dim, keepdim=True)


def _log_softmax_tangent(tangents: Sequence[Tensor], result: Tensor, input: Tensor, dim: int) -> Tensor:
    return tangents[0] - (tangents[0] * result.exp()).sum(dim, keepdim=True)


_softmax = Primitive(
    "softmax",
    forward=_softmax_array,
    d_input=_softmax_gradient,
    dtypes=REAL_FLOATS,
    shape=like_input,
    batch=along_dims,
)
_log_softmax = Primitive(
    "log_softmax",
    forward=_log_softmax_array,
    d_input=_log_softmax_gradient,
    tangent=_log_softmax_tangent,
    dtypes=REAL_FLOATS,
    shape=like_input,
    batch=along_dims,
)
_fused_softmax = Fused("fused_softmax", "input dim", d_input=_softmax_gradient, shape=like_input)
_fused_log_softmax = Fused("fused_log_softmax", "input dim", d_input=_log_softmax_gradient, shape=like_input)


def _along(fused: Primitive, twin: Primitive, input: Tensor, dim: int, dtype: DType | None) -> Tensor:
    if dtype is not None:
        input = input.to(dtype)
    dim = normalize_dim(twin.name, dim, input._ndim)
    if fusable(input):
        return fused(input, dim)
    return twin(input, dim) if input.ndim else twin(input[None], 0)[0].clone()


@public(method=True, out=True, aliases=["special.softmax"], autocast="float32 on gpu")
def softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """Return `exp(input)`, scaled to sum to 1 along `dim`. The input is first cast to `dtype`, if one is given.

    >>> rl.softmax(rl.tensor([1000.0, 1000.0]), 0)
    tensor([0.5000, 0.5000])
    """
    return _along(_fused_softmax, _softmax, input, dim, dtype)


@public(method=True, out=True, aliases=["special.log_softmax"], autocast="float32 on gpu")
def log_softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """Return the logarithm of `softmax`, which stays finite where a probability would round to zero."""
    return _along(_fused_log_softmax, _log_softmax, input, dim, dtype)


def _guessed_dim(op: str, input: Tensor, stacklevel: int) -> int:
    dim = 0 if input.ndim in (0, 1, 3) else 1
    warnings.warn(f"{op}: an implicit dimension choice is deprecated. Pass dim={dim}.", stacklevel=stacklevel + 1)
    return dim


@public(name="softmax", into=FUNCTIONAL, autocast="float32 on gpu")
def functional_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType | None = None
) -> Tensor:
    """Return `exp(input)`, scaled to sum to 1 along `dim`. The input is first cast to `dtype`, if one is given."""
    dim = _guessed_dim("softmax", input, _stacklevel) if dim is None else dim
    return _along(_fused_softmax, _softmax, input, dim, dtype)


@public(name="log_softmax", into=FUNCTIONAL, autocast="float32 on gpu")
def functional_log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType | None = None
) -> Tensor:
    """Return the logarithm of `softmax`, which stays finite where a probability would round to zero."""
    dim = _guessed_dim("log_softmax", input, _stacklevel) if dim is None else dim
    return _along(_fused_log_softmax, _log_softmax, input, dim, dtype)


@public(into=FUNCTIONAL, autocast="float32 on gpu")
def softmin(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType | None = None) -> Tensor:
    """Return `softmax(-input)`."""
    return softmax(-input, _guessed_dim("softmin", input, _stacklevel) if dim is None else dim, dtype)
