"""Sums, norms and softmax over the stored values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._base.dtypes import DType
from rushlight._core.arguments import normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import narrowed, widened
from rushlight._layouts.sparse.conversion import in_layout_of
from rushlight._layouts.sparse.kernels import totals
from rushlight._layouts.sparse.pattern import coo_from_keys
from rushlight._layouts.sparse.tensor import (
    check_layout,
    coo,
    entries,
    function,
    in_sparse_namespace,
    kernel,
    linear,
    packed,
)
from rushlight._ops.base.joining import stack

Dims = int | Sequence[int] | None
_total = linear("sum")


def _summed(input: Tensor, dim: Dims, keepdim: bool, dtype: DType | None) -> Tensor:
    listed = range(input.ndim) if dim is None else dim if isinstance(dim, Sequence) else [dim]
    dims = {normalize_dim("sum", each, input.ndim) for each in listed}
    if len(dims) < len(listed):
        raise RuntimeError(f"sum: a dimension appears more than once in {dim}.")
    pattern, values = entries(input, distinct=not input._kind.differentiable)
    dense = [each - pattern.dims + 1 for each in dims if pattern.dims <= each < input.ndim]
    values = values.sum(dense, keepdim, dtype=dtype) if dense else values[..., None].sum(-1, dtype=dtype)
    kept = [each for each in range(pattern.dims) if each not in dims]
    if not kept and not keepdim:
        return values.sum(0, dtype=values.dtype)
    keys, groups = pattern.keys(kept).unique(return_inverse=True)
    shape, values = (*[input._shape[each] for each in kept], *values._shape[1:]), totals(values, groups, len(keys))
    result = coo_from_keys(keys, shape, len(kept))
    if not keepdim:
        return packed(result, values)
    rows = dict(zip(kept, result.coordinates()))
    indices = stack([rows.get(each, keys * 0) for each in range(pattern.dims)]) if pattern.dims else result.stacked()
    shape = tuple([1 if each in dims else size for each, size in enumerate(input._shape)])
    return in_layout_of(coo(indices, values, shape, True), pattern._replace(block=pattern.block and (1, 1)))


@in_sparse_namespace()
def sum(input: Tensor, dim: Dims = None, dtype: DType | None = None) -> Tensor:
    """Return the sum of a sparse tensor over `dim`, or over all. It is dense if no sparse dimension is left.

    Only the stored values get a gradient.
    """
    check_layout("sparse.sum", input, error=NotImplementedError)
    return _summed(input, None if dim in ((), []) else dim, False, dtype)


@function("sum")
def _sum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None) -> Tensor:
    if dim not in (None, (), []) or keepdim:
        return _summed(input, None if dim in ((), []) else dim, keepdim, dtype)
    shape = input._shape
    return _total(input, lambda x: _summed(x, None, False, dtype), lambda grad: grad.expand(shape))


# The engine sums the gradient of an operand that was broadcast, which is dense.
kernel("sum")(lambda input, dims, keepdim: _summed(input, dims, keepdim, input.dtype).to_dense())


@function("any")
def _any(input: Tensor, *options: Any, **named: Any) -> Any:
    return NotImplemented if options or named else entries(input, distinct=True)[1].any()


@function("norm", "vector_norm")
def _norm(input: Tensor, p: Any = 2, dim: Dims = None, keepdim: bool = False, **options: Any) -> Tensor:
    p = options.pop("ord", p)
    if dim is not None or keepdim or (p not in ("fro", None) and (isinstance(p, str) or p < 0)):
        raise RuntimeError(f"norm: a sparse tensor has only norms of all its elements, of order 0 or more; got {p=}.")
    values = entries(input, distinct=True)[1].flatten()
    return (values if len(values) else values.new_zeros(1)).norm(p, **options)


@function("linalg.norm")
def _norm_by_rank(input: Tensor, ord: Any = None, dim: Dims = None, keepdim: bool = False, **options: Any) -> Tensor:
    """Here an order for a matrix is not that of its elements as a vector."""
    if input.ndim != 1 and ord is not None and (ord, input.ndim) != ("fro", 2):
        input._kind.layout.refuse(f"linalg.norm of order {ord!r} in {input.ndim} dimensions")
    return _norm(input, ord, dim, keepdim, **options)


def _softmax(op: str, input: Tensor, dim: int, dtype: DType | None) -> Tensor:
    check_layout(f"sparse.{op}", input, error=NotImplementedError)
    (pattern, values), dim = entries(input.to(dtype or input.dtype), True), normalize_dim(op, dim, input.ndim)
    if dim >= pattern.dims or not values.is_floating_point():
        return packed(pattern, getattr(values, op)(max(dim - pattern.dims + 1, 0)))
    keys, groups = pattern.keys([each for each in range(pattern.dims) if each != dim]).unique(return_inverse=True)
    wide = widened(values)
    lowest = wide.new_full((len(keys), *wide._shape[1:]), -math.inf)
    shifted = wide - lowest.index_reduce_(0, groups, wide.detach(), "amax")[groups]
    powers = shifted.exp()
    sums = totals(powers, groups, len(keys))[groups]
    return packed(pattern, narrowed(powers / sums if op == "softmax" else shifted - sums.log(), values))


@in_sparse_namespace()
def softmax(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """Return the softmax along `dim` of the stored values. What is not stored counts as minus infinity."""
    return _softmax("softmax", input, dim, dtype)


@in_sparse_namespace()
def log_softmax(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """Return the logarithm of the values of `sparse.softmax`."""
    return _softmax("log_softmax", input, dim, dtype)
