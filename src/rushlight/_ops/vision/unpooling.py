"""Undoing a max pool, as far as that can be done."""

from __future__ import annotations

import math
from collections.abc import Sequence

from rushlight._base.dtypes import REAL_FLOATS, int64
from rushlight._core.arguments import as_ints, check_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.layout import Shape
from rushlight._native import is_channels_last
from rushlight._ops.base.spatial import to_channels_last
from rushlight._ops.vision.pooling import pooled_size, window_options


def _unpooled_size(
    op: str, pooled: Shape, kernel: Shape, stride: Shape, padding: Shape, wanted: Sequence[int] | None
) -> Shape:
    size = usual_size = tuple([(n - 1) * s + k - 2 * p for n, k, s, p in zip(pooled, kernel, stride, padding)])
    if wanted is not None:
        dims, size = len(pooled), as_ints(op, "output_size", wanted)
        if len(size) not in (dims, dims + 2):
            raise ValueError(f"{op}: output_size must have {dims} or {dims + 2} sizes, but got {size}.")
        size = size[-dims:]
        if any(abs(n - usual) >= s for n, usual, s in zip(size, usual_size, stride)):
            raise ValueError(
                f"{op}: output_size {size} must differ from {usual_size} by less than the stride {stride}."
            )
    if min(size) < 0:
        raise ValueError(f"{op}: the output would have the size {size}. Use less padding.")
    return size


def _max_unpool(
    dims: int,
    input: Tensor,
    indices: Tensor,
    kernel_size: Dims,
    stride: Dims | None,
    padding: Dims,
    output_size: Sequence[int] | None,
) -> Tensor:
    op = f"max_unpool{dims}d"
    options = window_options(op, dims, kernel_size, stride, padding)
    size = _unpooled_size(
        op, pooled_size(op, input, dims, empty_channels=input.ndim == dims + 1), *options, output_size
    )
    if indices.dtype is not int64 or indices.shape != input.shape:
        raise RuntimeError(
            f"{op}: indices must be torch.int64 of the input's shape {tuple(input.shape)}, but are {indices.dtype} of "
            f"shape {tuple(indices.shape)}. Pass those that the pool returned."
        )
    check_dtype(op, input.dtype, REAL_FLOATS)
    planes = input.new_zeros((*input.shape[:-dims], math.prod(size)))
    result = planes.scatter(-1, indices.flatten(-dims), input.flatten(-dims)).view(*input.shape[:-dims], *size)
    return to_channels_last(result) if dims == 2 and is_channels_last(input) else result


@public(into=FUNCTIONAL, autocast="float32 on cpu")
def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Like `max_unpool2d`, for signals of shape `([batch,] channels, length)`."""
    return _max_unpool(1, input, indices, kernel_size, stride, padding, output_size)


@public(into=FUNCTIONAL, autocast="float32 on cpu")
def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Put the maxima of `max_pool2d` back at their `indices`, among zeros.

    Several sizes pool to the same one; `output_size` says which of them to go back to.
    """
    return _max_unpool(2, input, indices, kernel_size, stride, padding, output_size)


@public(into=FUNCTIONAL, autocast="float32 on cpu")
def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Like `max_unpool2d`, for volumes of shape `([batch,] channels, depth, height, width)`."""
    return _max_unpool(3, input, indices, kernel_size, stride, padding, output_size)
