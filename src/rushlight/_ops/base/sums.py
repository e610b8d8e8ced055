"""Sums and means, and whether any or all elements hold."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.dtypes import DType, as_dtype
from rushlight._core.arguments import reduced_dims, spread_ints
from rushlight._core.promotion import broadcasts_to
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.public import method, public
from rushlight._dispatch.reduction import Reduction, reduced_shape
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.reshaping import expanded, reshaped


def with_kept_dims(reduced: Tensor, input_shape: Shape, dims: Shape, keepdim: bool) -> Tensor:
    """A reduction's result or gradient, shaped to broadcast against its input."""
    if keepdim or not dims or dims[-1] == len(dims) - 1:
        return reduced
    return reshaped(reduced, reduced_shape(input_shape, dims, True))


def spread_back(grad: Tensor, input_shape: Shape, dims: Shape, keepdim: bool) -> Tensor:
    return expanded(with_kept_dims(grad, input_shape, dims, keepdim), input_shape)


def count_along(shape: Shape, dims: Shape) -> int:
    return math.prod([shape[dim] for dim in dims])


def _total(xp: Any, input: Array, dims: Shape, keepdim: bool) -> Array:
    kind = input.dtype.kind
    if kind == "f":
        return _native.sum(input, dims, keepdim)
    if kind == "c":
        # NumPy's long sums are accurate only along contiguous memory.
        return _native.sum(input[..., None].view(input.real.dtype), dims, keepdim).view(input.dtype)[..., 0]
    return xp.asarray(xp.add.reduce(input, dims, input.dtype, None, keepdim), order="C")


def _average(xp: Any, input: Array, dims: Shape, keepdim: bool) -> Array:
    total = _total(xp, input, dims, keepdim)
    return xp.divide(total, count_along(input.shape, dims), total)


summed = Reduction("sum", forward=_total, d_input=spread_back, linear=True, finished=True)
averaged = Reduction(
    "mean",
    forward=_average,
    d_input=lambda grad, input_shape, dims, keepdim: spread_back(
        grad / count_along(input_shape, dims), input_shape, dims, keepdim
    ),
    linear=True,
    finished=True,
)


def check_floating(op: str, dtype: DType) -> None:
    if dtype not in dtypes.FLOATS:
        raise RuntimeError(f"{op}: the dtype must be floating point or complex, but is {dtype}. Use `.float()`.")


def accumulated(op: str, input: Tensor, dtype: DType | None) -> Tensor:
    """`input` in the dtype in which it is added up or multiplied: the one asked for, or int64 for any integer."""
    if dtype is not None:
        return cast(input, as_dtype(op, dtype))
    return input if input._kind.differentiable else cast(input, dtypes.int64)


@public(name="sum", method=True, out="dtype", autocast="float32 on gpu")
def sum_(input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType | None = None) -> Tensor:
    """Return the sum of all elements, or along `dim`.

    >>> rl.tensor([[1, 2], [3, 4]]).sum(0)
    tensor([4, 6])
    """
    return summed(accumulated("sum", input, dtype), reduced_dims("sum", dim, input._ndim), bool(keepdim))


@public(method=True, out="dtype")
def mean(input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType | None = None) -> Tensor:
    """Return the mean of all elements, or along `dim`."""
    if dtype is not None:
        dtype = as_dtype("mean", dtype)
        if dtype is not input._kind.dtype and dtype in (dtypes.float16, dtypes.bfloat16):
            # The elements may be too large for the dtype that holds their mean.
            return cast(mean(input, dim, keepdim, dtype=dtypes.float32), dtype)
        input = cast(input, dtype)
    if not input._kind.differentiable:
        check_floating("mean", input.dtype)
    return averaged(input, reduced_dims("mean", dim, input._ndim), bool(keepdim))


_nansum = Reduction(
    "nansum",
    forward=lambda xp, input, dims, keepdim: _native.nansum(input, dims, keepdim),
    d_input=lambda grad, input, dims, keepdim: spread_back(grad, input.shape, dims, keepdim).where(input == input, 0),
    finished=True,
)


@public(method=True, out="widen")
def nansum(input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType | None = None) -> Tensor:
    """Like `sum`, with NaN counted as zero."""
    dims = reduced_dims("nansum", dim, input._ndim)
    if input._kind.dtype.is_floating_point and dtype is None:
        return _nansum(input, dims, bool(keepdim))
    if input._kind.differentiable:
        input = input.masked_fill(input != input, 0)
    return summed(accumulated("nansum", input, dtype), dims, bool(keepdim))


@public(method=True, out="widen")
def nanmean(input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType | None = None) -> Tensor:
    """Return the mean of the elements that are not NaN."""
    dtype = input.dtype if dtype is None else as_dtype("nanmean", dtype)
    check_floating("nanmean", input.dtype)
    check_floating("nanmean", dtype)
    dims = reduced_dims("nanmean", dim, input._ndim)
    total = nansum(cast(input, dtypes.computed_in(dtype)), dims, keepdim)
    return cast(total / sum_(input == input, dims, keepdim), dtype)


@method
def sum_to_size(self: Tensor, *sizes: Dims, size: Sequence[int] | None = None) -> Tensor:
    """Sum over the dimensions along which a tensor of the given size would be broadcast to this one's."""
    wanted, shape = spread_ints("sum_to_size", "size", sizes, size), self._shape
    if not broadcasts_to(wanted, shape):
        raise RuntimeError(f"sum_to_size: the size {wanted} is not expandable to the tensor's size {shape}.")
    if wanted == shape and shape:
        return self
    added = len(shape) - len(wanted)
    dims = tuple([dim for dim in range(len(shape)) if dim < added or wanted[dim - added] != shape[dim]])
    total = summed(accumulated("sum_to_size", self, None), dims, not added)
    return total if total._shape == wanted else reshaped(total, wanted)


_any = Reduction(
    "any", forward=lambda xp, input, dims, keepdim: input.any(dims, keepdims=keepdim), returns=dtypes.bool_
)
_all = Reduction(
    "all", forward=lambda xp, input, dims, keepdim: input.all(dims, keepdims=keepdim), returns=dtypes.bool_
)


def _test(primitive: Reduction, input: Tensor, dim: Dims | None, keepdim: bool) -> Tensor:
    # Unlike other reductions, these take an empty `dim` at its word.
    dims = () if isinstance(dim, (tuple, list)) and not dim else reduced_dims(primitive.name, dim, input._ndim)
    result = primitive(input, dims, bool(keepdim))
    return cast(result, dtypes.uint8) if input._kind.dtype is dtypes.uint8 else result


@public(name="any", method=True, out={dtypes.bool_, dtypes.uint8})
def any_(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    """Return whether some element is nonzero, overall or along `dim`."""
    return _test(_any, input, dim, keepdim)


@public(name="all", method=True, out={dtypes.bool_, dtypes.uint8})
def all_(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    """Return whether every element is nonzero, overall or along `dim`."""
    return _test(_all, input, dim, keepdim)
