"""Max and average pooling, over sliding or adaptive windows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._backends.cpu import pooling as kernels
from rushlight._base.dtypes import BOOLS, REAL_FLOATS, REALS, DType, int64
from rushlight._base.state import current
from rushlight._core.arguments import as_int, check_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._memory.layout import Shape
from rushlight._memory.windows import Plan, windows_of
from rushlight._native import is_channels_last, per_dim
from rushlight._ops.base.spatial import check_size, to_channels_last

AdaptiveSize = int | Sequence[int | None] | None

_ORDERED, _AVERAGED = REALS - BOOLS, REAL_FLOATS | {int64}


def _resized(input: Tensor, size: Shape) -> Shape:
    return (*input._shape[: -len(size)], *size)


def _pooled(input: Tensor, plan: Plan) -> tuple[Shape, DType]:
    return _resized(input, windows_of(plan).output_size), input.dtype


def take_in_planes(planes: Tensor, indices: Tensor, dims: int) -> Tensor:
    """The elements at `indices`, which count within the last `dims` dimensions."""
    return planes.flatten(-dims).gather(-1, indices.flatten(-dims)).view(indices.shape)


_add_at = Primitive(
    "max_pool_gradient",
    forward=kernels.add_at,
    d_values=lambda grad, indices, size: take_in_planes(grad, indices, len(size)),
    shape=lambda values, indices, size: (_resized(values, size), values.dtype),
    batch=over_leading_dims,
    tangent=lambda tangents, result, values, indices, size: _add_at(tangents[0], indices, size),
    operands="values indices",
)

_maximum_with_indices = Primitive(
    "max_pool",
    forward=lambda xp, input, plan: kernels.maximum(xp, input, windows_of(plan), True),
    auxiliary=True,
    d_input=lambda grad, plan, result: _add_at(grad, result[1], plan[0]),
    shape=lambda input, plan: [_pooled(input, plan), (_resized(input, windows_of(plan).output_size), int64)],
    batch=over_leading_dims,
)

# Only a derivative needs the indices.
_maximum = Primitive(
    "max_pool_values",
    forward=lambda xp, input, plan: kernels.maximum(xp, input, windows_of(plan), False)[0],
    shape=_pooled,
)

_mean: Primitive = Primitive(
    "avg_pool",
    forward=lambda xp, input, plan: kernels.mean(xp, input, windows_of(plan)),
    d_input=lambda grad, plan: _mean_gradient(grad, plan),
    shape=_pooled,
    batch=over_leading_dims,
    linear=True,
)

_mean_gradient: Primitive = Primitive(
    "avg_pool_gradient",
    forward=lambda xp, output, plan: kernels.mean_gradient(xp, output, windows_of(plan)),
    d_output=lambda grad, plan: _mean(grad, plan),
    shape=lambda output, plan: (_resized(output, plan[0]), output.dtype),
    batch=over_leading_dims,
    linear=True,
)


def pooled_size(op: str, input: Tensor, dims: int, empty_channels: bool = False) -> Shape:
    shape = input._shape
    if not dims < len(shape) <= dims + 2 or 0 in shape[-dims if empty_channels else -dims - 1 :]:
        # PyTorch's class depends on which of its checks comes first.
        raise (IndexError if op == "avg_pool2d" and len(shape) < 3 else RuntimeError)(
            f"{op}: expected an input of shape ([batch,] channels) + {dims} spatial sizes, in which only the batch may "
            f"be empty, but got shape {shape}."
        )
    return shape[-dims:]


def window_options(
    op: str, dims: int, kernel_size: Dims, stride: Dims | None, padding: Dims
) -> tuple[Shape, Shape, Shape]:
    kernel = per_dim(op, "kernel_size", kernel_size, dims, 1)
    is_default = stride is None or (isinstance(stride, (tuple, list)) and not stride)
    return (
        kernel,
        kernel if is_default else per_dim(op, "stride", stride, dims, 1),
        per_dim(op, "padding", padding, dims, 0),
    )


def _max_over(input: Tensor, plan: Plan, with_indices: bool, keeps_format: bool) -> Any:
    state = current.state
    reorder = keeps_format and input._ndim == len(plan[0]) + 2 and is_channels_last(input)
    if with_indices:
        results = _maximum_with_indices(input, plan)
        return tuple(map(to_channels_last, results)) if reorder else results
    if intercepted() or (state.grad_enabled and input.requires_grad):
        result = _maximum_with_indices(input, plan)[0]
    else:
        result = _maximum(input, plan)
    return to_channels_last(result) if reorder else result


def _mean_over(input: Tensor, plan: Plan) -> Tensor:
    result = _mean(input, plan)
    return to_channels_last(result) if len(plan[0]) == 2 and is_channels_last(input) else result


def max_pool(
    dims: int,
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None,
    padding: Dims,
    dilation: Dims,
    ceil_mode: bool,
    with_indices: bool,
) -> Any:
    op = f"max_pool{dims}d"
    options = *window_options(op, dims, kernel_size, stride, padding), per_dim(op, "dilation", dilation, dims, 1)
    plan = pooled_size(op, input, dims), op, *options, bool(ceil_mode)
    check_dtype(op, input._kind.dtype, _ORDERED)
    return _max_over(input, plan, with_indices, keeps_format=True)


def avg_pool(
    dims: int,
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None,
    padding: Dims,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor: int | None,
) -> Tensor:
    op = f"avg_pool{dims}d"
    if divisor is not None:
        divisor = as_int(op, "divisor_override", divisor)
        if not 0 < abs(divisor) < 2**63:
            raise RuntimeError(f"{op}: divisor_override must be a nonzero int64, but got {divisor}.")
    options = *window_options(op, dims, kernel_size, stride, padding), (1,) * dims
    plan = pooled_size(op, input, dims), op, *options, bool(ceil_mode), bool(count_include_pad), divisor
    check_dtype(op, input._kind.dtype, _AVERAGED)
    return _mean_over(input, plan)


def _adaptive_size(op: str, input: Tensor, dims: int, output_size: AdaptiveSize) -> Shape:
    if not isinstance(output_size, (tuple, list)):
        return per_dim(op, "output_size", output_size, dims, 0)
    if len(output_size) != dims:
        raise RuntimeError(f"{op}: output_size must be one int or {dims} of them, but got {output_size}.")
    if input.ndim <= dims:
        raise ValueError(f"{op}: the input needs at least {dims + 1} dimensions, but has shape {tuple(input.shape)}.")
    sizes = [kept if wanted is None else wanted for wanted, kept in zip(output_size, input._shape[-dims:])]
    return per_dim(op, "output_size", sizes, dims, 0)


def _adaptive_max_pool(dims: int, input: Tensor, output_size: AdaptiveSize, with_indices: bool) -> Any:
    op = f"adaptive_max_pool{dims}d"
    wanted = _adaptive_size(op, input, dims, output_size)
    check_size(op, input._shape[:-dims], wanted)
    plan = pooled_size(op, input, dims, empty_channels=input.ndim == dims + 1), wanted
    check_dtype(op, input._kind.dtype, REAL_FLOATS)
    return _max_over(input, plan, with_indices, keeps_format=dims == 2)


def _adaptive_avg_pool(dims: int, input: Tensor, output_size: AdaptiveSize) -> Tensor:
    op = f"adaptive_avg_pool{dims}d"
    wanted = _adaptive_size(op, input, dims, output_size)
    check_size(op, input._shape[:-dims], wanted)
    if wanted == (1,) * dims and input.ndim >= max(dims, 2):
        result = input.mean(tuple(range(-dims, 0)), keepdim=True)
        return to_channels_last(result) if input.ndim == dims + 2 and is_channels_last(input) else result
    plan = pooled_size(op, input, dims, empty_channels=True), wanted
    check_dtype(op, input._kind.dtype, REAL_FLOATS)
    return _mean_over(input, plan)


@public(into=(TORCH, FUNCTIONAL))
def max_pool1d(
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    dilation: Dims = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """Like `max_pool2d`, for signals of shape `([batch,] channels, length)`."""
    return max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@public(into=(TORCH, FUNCTIONAL))
def max_pool1d_with_indices(
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    dilation: Dims = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> tuple[Tensor, Tensor]:
    """Return the maxima of `max_pool1d` and their indices, whatever `return_indices` says."""
    return max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, True)


@public(into=(TORCH, FUNCTIONAL))
def max_pool2d(
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    dilation: Dims = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """Return the largest element of each window over images `([batch,] channels, height, width)`.

    `stride` defaults to `kernel_size`, padding never wins, and `ceil_mode` keeps a last window that sticks out. With
    `return_indices`, also return where each maximum lies in its flattened plane.

    >>> F.max_pool2d(rl.arange(8.0).view(1, 2, 4), 2)
    tensor([[[5., 7.]]])
    """
    return max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@public(into=FUNCTIONAL)
def max_pool2d_with_indices(
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    dilation: Dims = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> tuple[Tensor, Tensor]:
    """Return the maxima of `max_pool2d` and their indices, whatever `return_indices` says."""
    return max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, True)


@public(into=(TORCH, FUNCTIONAL), autocast="float32 on cpu")
def max_pool3d(
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    dilation: Dims = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """Like `max_pool2d`, for volumes of shape `([batch,] channels, depth, height, width)`."""
    return max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@public(into=FUNCTIONAL)
def max_pool3d_with_indices(
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    dilation: Dims = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> tuple[Tensor, Tensor]:
    """Return the maxima of `max_pool3d` and their indices, whatever `return_indices` says."""
    return max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode, True)


@public(into=(TORCH, FUNCTIONAL))
def avg_pool1d(
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """Like `avg_pool2d`, for signals of shape `([batch,] channels, length)`."""
    return avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad, None)


@public(into=FUNCTIONAL, out=True)
def avg_pool2d(
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """Return the mean of each window over images `([batch,] channels, height, width)`.

    The windows are those of `max_pool2d`. Each sum is divided by `divisor_override`, or else by the number of elements
    in the window, among which padding counts if `count_include_pad`.
    """
    return avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


@public(into=FUNCTIONAL, out=True, autocast="float32 on cpu")
def avg_pool3d(
    input: Tensor,
    kernel_size: Dims,
    stride: Dims | None = None,
    padding: Dims = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """Like `avg_pool2d`, for volumes of shape `([batch,] channels, depth, height, width)`."""
    return avg_pool(3, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


@public(into=FUNCTIONAL)
def adaptive_max_pool1d(input: Tensor, output_size: AdaptiveSize, return_indices: bool = False) -> Any:
    """Like `adaptive_max_pool2d`, for signals of shape `([batch,] channels, length)`."""
    return _adaptive_max_pool(1, input, output_size, return_indices)


@public(into=FUNCTIONAL, aliases=["torch.adaptive_max_pool1d"])
def adaptive_max_pool1d_with_indices(
    input: Tensor, output_size: AdaptiveSize, return_indices: bool = False
) -> tuple[Tensor, Tensor]:
    """Return the maxima of `adaptive_max_pool1d` and their indices, whatever `return_indices` says."""
    return _adaptive_max_pool(1, input, output_size, True)


@public(into=FUNCTIONAL)
def adaptive_max_pool2d(input: Tensor, output_size: AdaptiveSize, return_indices: bool = False) -> Any:
    """Return the maxima of windows that tile each image into `output_size`, in which `None` keeps a size."""
    return _adaptive_max_pool(2, input, output_size, return_indices)


@public(into=FUNCTIONAL)
def adaptive_max_pool2d_with_indices(
    input: Tensor, output_size: AdaptiveSize, return_indices: bool = False
) -> tuple[Tensor, Tensor]:
    """Return the maxima of `adaptive_max_pool2d` and their indices, whatever `return_indices` says."""
    return _adaptive_max_pool(2, input, output_size, True)


@public(into=FUNCTIONAL, autocast="float32 on cpu")
def adaptive_max_pool3d(input: Tensor, output_size: AdaptiveSize, return_indices: bool = False) -> Any:
    """Like `adaptive_max_pool2d`, for volumes of shape `([batch,] channels, depth, height, width)`."""
    return _adaptive_max_pool(3, input, output_size, return_indices)


@public(into=FUNCTIONAL)
def adaptive_max_pool3d_with_indices(
    input: Tensor, output_size: AdaptiveSize, return_indices: bool = False
) -> tuple[Tensor, Tensor]:
    """Return the maxima of `adaptive_max_pool3d` and their indices, whatever `return_indices` says."""
    return _adaptive_max_pool(3, input, output_size, True)


@public(into=(TORCH, FUNCTIONAL))
def adaptive_avg_pool1d(input: Tensor, output_size: AdaptiveSize) -> Tensor:
    """Like `adaptive_avg_pool2d`, for signals of shape `([batch,] channels, length)`."""
    return _adaptive_avg_pool(1, input, output_size)


@public(into=FUNCTIONAL)
def adaptive_avg_pool2d(input: Tensor, output_size: AdaptiveSize) -> Tensor:
    """Return the means of windows that tile each image into `output_size`, in which `None` keeps a size."""
    return _adaptive_avg_pool(2, input, output_size)


@public(into=FUNCTIONAL, autocast="float32 on cpu")
def adaptive_avg_pool3d(input: Tensor, output_size: AdaptiveSize) -> Tensor:
    """Like `adaptive_avg_pool2d`, for volumes of shape `([batch,] channels, depth, height, width)`."""
    return _adaptive_avg_pool(3, input, output_size)


def _lp_pool(dims: int, input: Tensor, power: float, kernel_size: Dims, stride: Dims | None, ceil_mode: bool) -> Tensor:
    if power == 0:
        raise ZeroDivisionError(f"lp_pool{dims}d: norm_type must not be 0.")
    if math.isinf(power):
        sign = 1 if power > 0 else -1
        return sign * max_pool(dims, sign * input.abs(), kernel_size, stride, 0, 1, ceil_mode, False)
    # A window that sticks out counts as if the missing elements were like the others.
    means = avg_pool(dims, input.pow(power), kernel_size, stride, 0, ceil_mode, True, None)
    sums = means * math.prod(per_dim(f"lp_pool{dims}d", "kernel_size", kernel_size, dims, 1))
    return sums.masked_fill(sums == 0, 0).pow(1 / power)


@public(into=FUNCTIONAL)
def lp_pool1d(
    input: Tensor, norm_type: float, kernel_size: Dims, stride: Dims | None = None, ceil_mode: bool = False
) -> Tensor:
    """Like `lp_pool2d`, for signals of shape `([batch,] channels, length)`."""
    return _lp_pool(1, input, norm_type, kernel_size, stride, ceil_mode)


@public(into=FUNCTIONAL)
def lp_pool2d(
    input: Tensor, norm_type: float, kernel_size: Dims, stride: Dims | None = None, ceil_mode: bool = False
) -> Tensor:
    """Return `sum(x ** norm_type) ** (1 / norm_type)` over each window, with a gradient of 0 where the sum is 0."""
    return _lp_pool(2, input, norm_type, kernel_size, stride, ceil_mode)


@public(into=FUNCTIONAL, autocast="float32 on cpu")
def lp_pool3d(
    input: Tensor, norm_type: float, kernel_size: Dims, stride: Dims | None = None, ceil_mode: bool = False
) -> Tensor:
    """Like `lp_pool2d`, for volumes of shape `([batch,] channels, depth, height, width)`."""
    return _lp_pool(3, input, norm_type, kernel_size, stride, ceil_mode)
