"""Logarithms of sums of exponentials, computed without overflow."""

from __future__ import annotations

import math

from rushlight import _native
from rushlight._base.dtypes import FLOATS
from rushlight._base.limits import finfo
from rushlight._core.arguments import reduced_dims
from rushlight._core.promotion import floating
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch import Primitive, along_dims, like_input
from rushlight._dispatch.public import public
from rushlight._dispatch.reduction import Reduction
from rushlight._memory.layout import Shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.joining import cat
from rushlight._ops.base.slicing import along
from rushlight._ops.base.sums import summed, with_kept_dims
from rushlight._ops.reductions.scans import recurrence, scan


def _raised(logs: Tensor) -> Tensor:
    """With -inf made finite, the terms of a sum that is zero get a gradient of zero, where they would get NaN."""
    return logs.masked_fill(logs == -math.inf, finfo(logs.dtype).min)


def _logsumexp_rule(grad: Tensor, input: Tensor, dims: Shape, keepdim: bool, result: Tensor) -> Tensor:
    shape = input._shape
    shares = (input - with_kept_dims(_raised(result), shape, dims, keepdim)).exp()
    return shares * with_kept_dims(grad, shape, dims, keepdim)


_logsumexp = Reduction(
    "logsumexp",
    forward=lambda xp, input, dims, keepdim: _native.logsumexp(input, dims, keepdim),
    d_input=_logsumexp_rule,
    finished=True,
)


@public(method=True, out="widen", aliases=["special.logsumexp"], autocast="float32 on gpu")
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """Return `log(sum(exp(input)))` along `dim`.

    >>> rl.tensor([1000.0, 1000.0]).logsumexp(0)
    tensor(1000.6932)
    """
    dims, keepdim = reduced_dims("logsumexp", dim, input._ndim), bool(keepdim)
    if not input._kind.differentiable:
        input = cast(input, floating(input.dtype))
    if not input._kind.dtype.is_complex:
        return _logsumexp(input, dims, keepdim)
    shift = _logsumexp(input.real.detach(), dims, keepdim).nan_to_num(0, 0, 0)
    return summed((input - with_kept_dims(shift, input.shape, dims, keepdim)).exp(), dims, keepdim).log() + shift


def _logcumsumexp_rule(grad: Tensor, input: Tensor, dim: int, result: Tensor) -> Tensor:
    # Each exponential is the ratio of a part of a sum to the whole, so none overflows.
    result = _raised(result)
    previous = cat([result[along(dim, slice(1))], result[along(dim, slice(-1))]], dim)
    return (input - result).exp().conj() * recurrence((previous - result).exp().conj(), grad, dim, True)


_logcumsumexp = Primitive(
    "logcumsumexp",
    forward=lambda xp, input, dim: _native.logcumsumexp(input, dim, False),
    d_input=_logcumsumexp_rule,
    dtypes=FLOATS,
    finished=True,
    shape=like_input,
    batch=along_dims,
)


@public(method=True, out=True)
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """Return `log(cumsum(exp(input)))` along `dim`."""
    return scan(_logcumsumexp, input, dim)
