"""Convolutions.

A convolution and its two gradients are the three derivatives of one sum of `output * weight * input`. So each of the
three primitives is linear in its two operands, and its derivatives, of any order, are the other two.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from rushlight._backends.cpu import convolution as kernels
from rushlight._base.dtypes import NUMBERS
from rushlight._core.arguments import as_int, as_ints, check_dtype, check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch import Bilinear, conjugated, with_batch
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._memory.layout import Shape
from rushlight._memory.windows import Sliding
from rushlight._native import is_channels_last, per_dim
from rushlight._ops.base.spatial import check_size, to_channels_last
from rushlight._ops.products.matmul import linear


def _bias_gradient(grad: Tensor) -> Tensor:
    return grad.sum((0, *range(2, grad._ndim)))


def _into_channels(images: Tensor) -> Tensor:
    return images.transpose(0, 1).flatten(1, 2)


def _batch_images(primitive: Bilinear, count: int, batched: Sequence[bool], *args: Any) -> Tensor:
    """Mapped images join the batch. Mapped filters become more groups."""
    if not batched[1] and not batched[2]:
        return primitive(args[0].flatten(0, 1), *args[1:]).unflatten(0, args[0].shape[:2])
    images, weight, bias, size, sliding, groups = with_batch(count, batched, args)
    bias = None if bias is None else bias.flatten()
    result = primitive(_into_channels(images), weight.flatten(0, 1), bias, size, sliding, count * groups)
    return result.unflatten(1, (count, result.shape[1] // count)).transpose(0, 1)


def _batch_filters(primitive: Bilinear, count: int, batched: Sequence[bool], *args: Any) -> Tensor:
    output, input, size, sliding, groups = with_batch(count, batched, args)
    result = primitive(_into_channels(output), _into_channels(input), size, sliding, count * groups)
    return result.unflatten(0, (count, output.shape[2]))


_convolve: Bilinear = Bilinear(
    "convolution",
    forward=kernels.convolve,
    d_input=lambda grad, weight, input_shape, sliding, groups: _input_gradient(
        grad, conjugated(weight), None, input_shape[2:], sliding, groups
    ),
    d_weight=lambda grad, input, weight_shape, sliding, groups: _weight_gradient(
        grad, conjugated(input), weight_shape[2:], sliding, groups
    ),
    d_bias=_bias_gradient,
    shape=lambda input, weight, bias, size, *_: ((len(input), len(weight), *size), input.dtype),
    finished=True,
    batch=_batch_images,
)

_input_gradient: Bilinear = Bilinear(
    "transposed_convolution",
    forward=kernels.input_gradient,
    d_output=lambda grad, weight, output_shape, sliding, groups: _convolve(
        grad, conjugated(weight), None, output_shape[2:], sliding, groups
    ),
    d_weight=lambda grad, output, weight_shape, sliding, groups: _weight_gradient(
        conjugated(output), grad, weight_shape[2:], sliding, groups
    ),
    d_bias=_bias_gradient,
    shape=lambda output, weight, bias, size, _, groups: ((len(output), groups * weight.shape[1], *size), output.dtype),
    finished=True,
    batch=_batch_images,
)

_weight_gradient: Bilinear = Bilinear(
    "convolution_weight_gradient",
    forward=kernels.weight_gradient,
    d_output=lambda grad, input, output_shape, sliding, groups: _convolve(
        conjugated(input), grad, None, output_shape[2:], sliding, groups
    ),
    d_input=lambda grad, output, input_shape, sliding, groups: _input_gradient(
        conjugated(output), grad, None, input_shape[2:], sliding, groups
    ),
    shape=lambda output, input, size, _, groups: ((output.shape[1], input.shape[1] // groups, *size), output.dtype),
    finished=True,
    batch=_batch_filters,
)


def _sliding(op: str, dims: int, stride: Dims, padding: Dims, dilation: Dims) -> Sliding:
    return Sliding(
        per_dim(op, "stride", stride, dims, 1),
        per_dim(op, "padding", padding, dims, 0),
        per_dim(op, "dilation", dilation, dims, 1),
    )


def _check_shapes(op: str, dims: int, input: Shape, weight: Shape, groups: int, transposed: bool = False) -> None:
    if len(input) != dims + 2 or len(weight) != dims + 2:
        raise RuntimeError(
            f"{op}: expected a weight with {dims + 2} dimensions and an input (batch, channels, ...) with as many, "
            f"but got weight of shape {weight} and input of shape {input}."
        )
    if groups < 1 or not weight[0] or weight[0] % groups:
        raise RuntimeError(
            f"{op}: groups must be positive and divide the first size of the weight, of shape {weight}, but got "
            f"groups={groups}."
        )
    channels = weight[0] if transposed else weight[1] * groups
    if input[1] != channels:
        raise RuntimeError(
            f"{op}: input of shape {input} has {input[1]} channels, but weight of shape {weight} with groups={groups} "
            f"takes {channels}. Build the layer with in_channels={input[1]}, or move the channels to dimension 1."
        )
    if 0 in weight[2:] or (0 in input[2:] and input[0] and input[1]):
        raise RuntimeError(f"{op}: spatial sizes must not be 0, but got input of shape {input} and weight {weight}.")


def _check_dtypes(op: str, first: Tensor, second: Tensor, bias: Tensor | None = None) -> None:
    check_same_dtype(op, first, second, bias)
    check_dtype(op, first._kind.dtype, NUMBERS)


def _check_bias(op: str, bias: Tensor | None, channels: int) -> None:
    if bias is not None and bias._shape != (channels,):
        raise RuntimeError(
            f"{op}: bias has shape {tuple(bias.shape)}, but needs one value for each of {channels} channels."
        )


def _output_size(op: str, input: Shape, weight: Shape, sliding: Sliding) -> Shape:
    size = sliding.positions(input[2:], weight[2:])
    if min(size) < 1:
        raise RuntimeError(
            f"{op}: a kernel of size {weight[2:]} with dilation {sliding.dilation} does not fit into an input of size "
            f"{input[2:]} with padding {sliding.padding}. Use a larger input or more padding."
        )
    return size


def _in_format_of(input: Tensor, weight: Tensor, result: Tensor) -> Tensor:
    return to_channels_last(result) if is_channels_last(input) or is_channels_last(weight) else result


def _named_padding(op: str, name: str, kernel: Shape, sliding: Sliding) -> Sliding:
    if name == "valid":
        return sliding
    if name != "same":
        raise RuntimeError(f"{op}: padding must be 'valid', 'same' or ints, but got {name!r}.")
    if max(sliding.stride) > 1:
        raise RuntimeError(f"{op}: padding='same' needs a stride of 1, but got {sliding.stride}. Give ints instead.")
    # Where the total is odd, the larger half goes last, and is implied by the size of the output.
    return sliding._replace(padding=tuple([d * (k - 1) // 2 for k, d in zip(kernel, sliding.dilation)]))


@lru_cache(maxsize=256)
def _geometry(op: str, dims: int, shape: Shape, filters: Shape, groups: int, *options: Any) -> tuple[Shape, Sliding]:
    """The output's spatial size, and how the kernel slides. A layer asks the same at every step."""
    stride, padding, dilation = options
    _check_shapes(op, dims, shape, filters, groups)
    if isinstance(padding, str):
        sliding = _named_padding(op, padding, filters[2:], _sliding(op, dims, stride, 0, dilation))
    else:
        sliding = _sliding(op, dims, stride, padding, dilation)
    size = shape[2:] if padding == "same" else _output_size(op, shape, filters, sliding)
    check_size(op, (shape[0], filters[0]), size)
    return size, sliding


def _convolution(
    op: str,
    dims: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Dims,
    padding: Dims | str,
    dilation: Dims,
    groups: int,
) -> Tensor:
    shape, filters, groups = input._shape, weight._shape, as_int(op, "groups", groups)
    if len(shape) == dims + 1:
        return _convolution(op, dims, input.unsqueeze(0), weight, bias, stride, padding, dilation, groups).squeeze(0)
    padding = padding if isinstance(padding, str) else as_ints(op, "padding", padding)
    stride, dilation = as_ints(op, "stride", stride), as_ints(op, "dilation", dilation)
    size, sliding = _geometry(op, dims, shape, filters, groups, stride, padding, dilation)
    _check_dtypes(op, input, weight, bias)
    _check_bias(op, bias, filters[0])
    if is_channels_last(input) and groups == 1 and size == shape[2:] and math.prod(filters[2:] + sliding.stride) == 1:
        # Each pixel is a row of features already.
        rows = linear(input.movedim(1, -1), weight.flatten(1), bias)
        return to_channels_last(rows.movedim(-1, 1))
    return _in_format_of(input, weight, _convolve(input, weight, bias, size, sliding, groups))


@lru_cache(maxsize=256)
def _transposed_size(op: str, shape: Shape, filters: Shape, groups: int, sliding: Sliding, extra: Shape) -> Shape:
    _check_shapes(op, len(extra), shape, filters, groups, transposed=True)
    if any(e >= max(s, d) for e, s, d in zip(extra, sliding.stride, sliding.dilation)):
        raise RuntimeError(
            f"{op}: output_padding {extra} must be smaller than stride {sliding.stride} or dilation {sliding.dilation}."
        )
    axes = zip(shape[2:], filters[2:], extra, *sliding)
    size = tuple([(n - 1) * s + (k - 1) * d + 1 + e - 2 * p for n, k, e, s, p, d in axes])
    if min(size) < 0:
        raise RuntimeError(f"{op}: input of shape {shape} would give an output of size {size}. Use less padding.")
    check_size(op, (shape[0], filters[1] * groups), size)
    return size


def _transposed_convolution(
    op: str,
    dims: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Dims,
    padding: Dims,
    output_padding: Dims,
    groups: int,
    dilation: Dims,
) -> Tensor:
    shape, filters, groups = input._shape, weight._shape, as_int(op, "groups", groups)
    if len(shape) == dims + 1:
        options = stride, padding, output_padding, groups, dilation
        return _transposed_convolution(op, dims, input.unsqueeze(0), weight, bias, *options).squeeze(0)
    sliding = _sliding(op, dims, stride, padding, dilation)
    extra = per_dim(op, "output_padding", output_padding, dims, 0)
    size = _transposed_size(op, shape, filters, groups, sliding, extra)
    _check_dtypes(op, input, weight, bias)
    _check_bias(op, bias, filters[1] * groups)
    return _in_format_of(input, weight, _input_gradient(input, weight, bias, size, sliding, groups))


@public(into=(TORCH, FUNCTIONAL), autocast="low")
def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Dims = 1,
    padding: Dims | str = 0,
    dilation: Dims = 1,
    groups: int = 1,
) -> Tensor:
    """Like `conv2d`, for signals of shape `([batch,] channels, length)`."""
    return _convolution("conv1d", 1, input, weight, bias, stride, padding, dilation, groups)


@public(into=(TORCH, FUNCTIONAL), autocast="low")
def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Dims = 1,
    padding: Dims | str = 0,
    dilation: Dims = 1,
    groups: int = 1,
) -> Tensor:
    """Slide filters `(out_channels, channels / groups, *kernel)` over images `([batch,] channels, height, width)`.

    The filters are not flipped. `padding` may also be `"valid"`, for none, or `"same"`, to keep the input's size.

    >>> F.conv2d(rl.arange(6.0).view(1, 2, 3), rl.ones(1, 1, 2, 2))
    tensor([[[ 8., 12.]]])
    """
    return _convolution("conv2d", 2, input, weight, bias, stride, padding, dilation, groups)


@public(into=(TORCH, FUNCTIONAL), autocast="low")
def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Dims = 1,
    padding: Dims | str = 0,
    dilation: Dims = 1,
    groups: int = 1,
) -> Tensor:
    """Like `conv2d`, for volumes of shape `([batch,] channels, depth, height, width)`."""
    return _convolution("conv3d", 3, input, weight, bias, stride, padding, dilation, groups)


@public(into=(TORCH, FUNCTIONAL), autocast="low")
def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Dims = 1,
    padding: Dims = 0,
    output_padding: Dims = 0,
    groups: int = 1,
    dilation: Dims = 1,
) -> Tensor:
    """Like `conv_transpose2d`, for signals of shape `([batch,] channels, length)`."""
    options = stride, padding, output_padding, groups, dilation
    return _transposed_convolution("conv_transpose1d", 1, input, weight, bias, *options)


@public(into=(TORCH, FUNCTIONAL), autocast="low")
def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Dims = 1,
    padding: Dims = 0,
    output_padding: Dims = 0,
    groups: int = 1,
    dilation: Dims = 1,
) -> Tensor:
    """Apply the transpose of `conv2d`, with filters `(channels, out_channels / groups, *kernel)`.

    A strided convolution maps several sizes to the same one; `output_padding` says which of them to go back to.
    """
    options = stride, padding, output_padding, groups, dilation
    return _transposed_convolution("conv_transpose2d", 2, input, weight, bias, *options)


@public(into=(TORCH, FUNCTIONAL), autocast="low")
def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Dims = 1,
    padding: Dims = 0,
    output_padding: Dims = 0,
    groups: int = 1,
    dilation: Dims = 1,
) -> Tensor:
    """Like `conv_transpose2d`, for volumes of shape `([batch,] channels, depth, height, width)`."""
    options = stride, padding, output_padding, groups, dilation
    return _transposed_convolution("conv_transpose3d", 3, input, weight, bias, *options)


@public(autocast="low")
def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Dims,
    padding: Dims,
    dilation: Dims,
    transposed: bool,
    output_padding: Dims,
    groups: int,
) -> Tensor:
    """Apply a plain or transposed convolution to a batch. Only a transposed one has a use for `output_padding`."""
    op, dims = "convolution", weight._ndim - 2
    if not 1 <= dims <= 3 or input._ndim != dims + 2:
        raise RuntimeError(
            f"{op}: input and weight need the same number of dimensions, 3 to 5, but have shapes "
            f"{tuple(input.shape)} and {tuple(weight.shape)}."
        )
    if transposed:
        return _transposed_convolution(op, dims, input, weight, bias, stride, padding, output_padding, groups, dilation)
    return _convolution(op, dims, input, weight, bias, stride, padding, dilation, groups)


@public(into=(TORCH, FUNCTIONAL), autocast="low")
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    """Convolve sequences `(time, batch, channels)` with filters `(kernel, channels, out_channels)`."""
    if (input.ndim, weight.ndim, bias.ndim) != (3, 3, 1):
        raise RuntimeError(
            "conv_tbc: expected input (time, batch, channels), weight (kernel, channels, out_channels) and bias "
            f"(out_channels,), but got {tuple(input.shape)}, {tuple(weight.shape)} and {tuple(bias.shape)}."
        )
    result = _convolution("conv_tbc", 1, input.permute(1, 2, 0), weight.permute(2, 1, 0), bias, 1, pad, 1, 1)
    return result.permute(2, 0, 1).contiguous()


def _checked_sliding(
    op: str,
    dims: int,
    input: Shape,
    weight: Shape,
    output: Shape,
    stride: Dims,
    padding: Dims,
    dilation: Dims,
    groups: int,
) -> Sliding:
    _check_shapes(op, dims, input, weight, as_int(op, "groups", groups))
    sliding = _sliding(op, dims, stride, padding, dilation)
    expected = (input[0], weight[0], *_output_size(op, input, weight, sliding))
    if output != expected:
        raise RuntimeError(f"{op}: grad_output has shape {output}, but the convolution's result has shape {expected}.")
    return sliding


def input_gradient(dims: int, input_size: Sequence[int], weight: Tensor, grad: Tensor, *options: Any) -> Tensor:
    """For `nn.grad`. The options are stride, padding, dilation and groups."""
    op = f"conv{dims}d_input"
    shape = per_dim(op, "input_size", input_size, dims + 2, 0)
    sliding = _checked_sliding(op, dims, shape, tuple(weight.shape), tuple(grad.shape), *options)
    _check_dtypes(op, grad, weight)
    return _input_gradient(grad, weight, None, shape[2:], sliding, options[-1])


def weight_gradient(dims: int, input: Tensor, weight_size: Sequence[int], grad: Tensor, *options: Any) -> Tensor:
    """For `nn.grad`. The options are stride, padding, dilation and groups."""
    op = f"conv{dims}d_weight"
    shape = per_dim(op, "weight_size", weight_size, dims + 2, 0)
    sliding = _checked_sliding(op, dims, tuple(input.shape), shape, tuple(grad.shape), *options)
    _check_dtypes(op, grad, input)
    return _weight_gradient(grad, input, shape[2:], sliding, options[-1])
