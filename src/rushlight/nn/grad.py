"""The gradients of convolutions, as functions of their own."""

from __future__ import annotations

from collections.abc import Sequence

from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._ops.vision.convolution import input_gradient, weight_gradient


def conv1d_input(
    input_size: Sequence[int],
    weight: Tensor,
    grad_output: Tensor,
    stride: Dims = 1,
    padding: Dims = 0,
    dilation: Dims = 1,
    groups: int = 1,
) -> Tensor:
    """Return the gradient of `conv1d` for an input of shape `input_size`."""
    return input_gradient(1, input_size, weight, grad_output, stride, padding, dilation, groups)


def conv1d_weight(
    input: Tensor,
    weight_size: Sequence[int],
    grad_output: Tensor,
    stride: Dims = 1,
    padding: Dims = 0,
    dilation: Dims = 1,
    groups: int = 1,
) -> Tensor:
    """Return the gradient of `conv1d` for a weight of shape `weight_size`."""
    return weight_gradient(1, input, weight_size, grad_output, stride, padding, dilation, groups)


def conv2d_input(
    input_size: Sequence[int],
    weight: Tensor,
    grad_output: Tensor,
    stride: Dims = 1,
    padding: Dims = 0,
    dilation: Dims = 1,
    groups: int = 1,
) -> Tensor:
    """Return the gradient of `conv2d` for an input of shape `input_size`."""
    return input_gradient(2, input_size, weight, grad_output, stride, padding, dilation, groups)


def conv2d_weight(
    input: Tensor,
    weight_size: Sequence[int],
    grad_output: Tensor,
    stride: Dims = 1,
    padding: Dims = 0,
    dilation: Dims = 1,
    groups: int = 1,
) -> Tensor:
    """Return the gradient of `conv2d` for a weight of shape `weight_size`."""
    return weight_gradient(2, input, weight_size, grad_output, stride, padding, dilation, groups)


def conv3d_input(
    input_size: Sequence[int],
    weight: Tensor,
    grad_output: Tensor,
    stride: Dims = 1,
    padding: Dims = 0,
    dilation: Dims = 1,
    groups: int = 1,
) -> Tensor:
    """Return the gradient of `conv3d` for an input of shape `input_size`."""
    return input_gradient(3, input_size, weight, grad_output, stride, padding, dilation, groups)


def conv3d_weight(
    input: Tensor,
    weight_size: Sequence[int],
    grad_output: Tensor,
    stride: Dims = 1,
    padding: Dims = 0,
    dilation: Dims = 1,
    groups: int = 1,
) -> Tensor:
    """Return the gradient of `conv3d` for a weight of shape `weight_size`."""
    return weight_gradient(3, input, weight_size, grad_output, stride, padding, dilation, groups)
