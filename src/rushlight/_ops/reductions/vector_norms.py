"""Norms of vectors. Those of matrices are in `linalg/norms.py`."""

from __future__ import annotations

import math
from typing import Any

from rushlight import _native
from rushlight._base.dtypes import DType, as_dtype
from rushlight._base.quiet import quietly
from rushlight._core.arguments import normalize_dim, reduced_dims
from rushlight._core.promotion import as_number, promote_types
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.reduction import Reduction
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.reshaping import view_as_real
from rushlight._ops.base.sums import check_floating, count_along, with_kept_dims
from rushlight._ops.elementwise.comparison import masked_fill, where
from rushlight._ops.reductions.extrema import amax, amin


def over_nonzero(numerator: Tensor, denominator: Tensor) -> Tensor:
    """The quotient, which is zero with all its derivatives where the denominator is."""
    return numerator / masked_fill(denominator, denominator == 0, math.inf)


def _power_norm(xp: Any, input: Array, dims: Shape, keepdim: bool, order: float) -> Array:
    if order == 0:
        return xp.asarray(xp.count_nonzero(input, dims, keepdims=keepdim), input.dtype, order="C")
    total = _native.sum(xp.asarray(xp.abs(input) ** order), dims, keepdim)
    return xp.power(total, 1 / order, total)


def _norm_forward(xp: Any, input: Array, dims: Shape, keepdim: bool, order: float) -> Array:
    if order == 2:
        return _native.norm2(input, dims, keepdim)
    if order == 1:
        return _native.norm1(input, dims, keepdim)
    return quietly(_power_norm, xp, input, dims, keepdim, order)


def _norm_rule(grad: Tensor, input: Tensor, dims: Shape, keepdim: bool, order: float, result: Tensor) -> Tensor:
    shape = input._shape
    if order == 2:
        return input * with_kept_dims(over_nonzero(grad, result), shape, dims, keepdim)
    if order == 0:
        return grad.new_zeros(shape)
    grad = with_kept_dims(grad, shape, dims, keepdim)
    if order == 1:
        return input.sgn() * grad
    # Zeros are kept out of the power, where they would make the slope, or the next derivative, infinite.
    norm = with_kept_dims(result, shape, dims, keepdim)
    flat = (input == 0) | (norm == 0)
    share = masked_fill(over_nonzero(input.abs(), norm), flat, 1)
    return masked_fill(input.sgn(), flat, 0) * share ** (order - 1) * grad


_norm = Reduction("linalg_vector_norm", forward=_norm_forward, d_input=_norm_rule, finished=True)


def norm_operand(op: str, input: Tensor, dtype: DType | None) -> Tensor:
    """`input` in the dtype in which its norm is to be computed."""
    check_floating(op, input.dtype)
    if dtype is None:
        return input
    dtype = as_dtype(op, dtype)
    if dtype.is_complex != input.dtype.is_complex or promote_types(input.dtype, dtype) is not dtype:
        raise RuntimeError(
            f"{op}: dtype={dtype} does not suit an input of {input.dtype}. It must be at least as precise, and "
            "complex only if the input is."
        )
    return cast(input, dtype)


def real_order(op: str, order: Any) -> float:
    number = as_number(op, order.item() if isinstance(order, Tensor) else order)
    if isinstance(number, complex):
        raise RuntimeError(f"{op}: the order of a norm must be real, but is {number}.")
    return number


@public(into=LINALG, out=True, autocast="float32 on gpu")
def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """Return `sum(abs(x) ** ord) ** (1 / ord)`, overall or along `dim`.

    An infinite `ord` gives the largest or the smallest magnitude, and 0 counts the nonzero elements.

    >>> rl.linalg.vector_norm(rl.tensor([3.0, -4.0]))
    tensor(5.)
    """
    op, shape = "linalg.vector_norm", x._shape
    if dtype is not None or not x._kind.differentiable:
        x = norm_operand(op, x, dtype)
    order = ord if type(ord) is int else real_order(op, ord)
    dims, keepdim = reduced_dims(op, dim, len(shape)), bool(keepdim)
    if x._kind.dtype.is_complex:
        if order == 2:
            norm = _norm(view_as_real(x.resolve_conj()), (*dims, len(shape)), keepdim, 2)
            return norm.squeeze(-1) if keepdim else norm
        x = x.abs()
    if not 0 <= order < math.inf:
        if not count_along(shape, dims):
            raise RuntimeError(
                f"{op}: the norm of order {order} has no value for an empty dimension of shape {shape}. "
                "Name a `dim` of non-zero size."
            )
        if math.isinf(order):
            return (amax if order > 0 else amin)(x.abs(), dims, keepdim)
    return _norm(x, dims, keepdim, order)


@public(method=True, autocast="float32 on gpu")
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """Return the `p`-norm of `input - other`."""
    return vector_norm(norm_operand("dist", input - other, None), p)


def _slice_norms(op: str, input: Tensor, order: float, dim: int) -> Tensor:
    dim = normalize_dim(op, dim, input.ndim)
    # With the new dimension there is always one to reduce: none would mean all.
    others = [each for each in range(input.ndim + 1) if each != dim]
    return vector_norm(norm_operand(op, input, None).unsqueeze(-1), order, others, True).squeeze(-1)


@public
def norm_except_dim(v: Tensor, pow: int = 2, dim: int = 0) -> Tensor:
    """Return the norm of each slice along `dim`, shaped to broadcast against `v`; for `dim=-1`, that of all of `v`."""
    return vector_norm(v, pow) if dim == -1 else _slice_norms("norm_except_dim", v, pow, dim)


@public(method=True, inplace=True, out=True, autocast="float32 on gpu")
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """Scale down each slice along `dim` whose `p`-norm exceeds `maxnorm`, so that it no longer does."""
    if input.ndim < 2:
        raise RuntimeError(f"renorm: the input needs at least 2 dimensions, but has shape {tuple(input.shape)}.")
    if real_order("renorm", p) <= 0 or real_order("renorm", maxnorm) < 0:
        raise RuntimeError(f"renorm: p must be positive and maxnorm not negative, but they are {p} and {maxnorm}.")
    norms = _slice_norms("renorm", cast(input, input._kind.wide.dtype), p, dim)
    too_long = norms > maxnorm
    # The inner choice keeps an infinite `maxnorm` out of the gradient.
    scales = where(too_long, maxnorm / where(too_long, norms + 1e-7, 1), 1)
    return cast(input * scales, input.dtype).contiguous()
