"""Norms that take their statistics from each sample alone: layer, RMS, group and local response norm."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from rushlight._base import dtypes, formats
from rushlight._base.limits import finfo
from rushlight._core.arguments import as_int, as_ints, check_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import (
    Fused,
    fusable,
    narrowed,
    pull_back,
    serves,
    serves_backward,
    serves_halves,
    widened,
)
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._memory.layout import Shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.joining import cat

# A result, and the two statistics that made it.
Normalized = tuple[Tensor, Tensor, Tensor]


def check_parameters(op: str, input: Tensor, shape: Shape, **parameters: Tensor | None) -> None:
    """Each has `shape`, and the input's dtype or the wider one in which that is computed."""
    kind = input._kind
    for name, parameter in parameters.items():
        if parameter is None:
            continue
        if parameter._shape != shape:
            raise RuntimeError(
                f"{op}: {name} has shape {tuple(parameter.shape)}, but input of shape {tuple(input.shape)} needs "
                f"{shape}. Build the layer for that size."
            )
        if parameter._kind is not kind and parameter.dtype not in (kind.dtype, kind.wide.dtype):
            check_dtype(op, kind.dtype, dtypes.REAL_FLOATS)
            raise RuntimeError(
                f"{op}: expected {name} to have the input's dtype {kind.dtype}, but it has {parameter.dtype}. "
                "Convert one with `.to`."
            )


def scale_and_shift(values: Tensor, weight: Tensor | None, bias: Tensor | None, trailing: int = 0) -> Tensor:
    """`values * weight + bias`, with parameters that line up `trailing` dimensions before the end."""
    index = (..., *[None] * trailing)
    values = values if weight is None else values * weight[index]
    return values if bias is None else values + bias[index]


def _standardized(input: Tensor, dims: Shape, eps: float, centered: bool = True) -> Normalized:
    mean = input.mean(dims, keepdim=True)
    deviation = input - mean if centered else input
    rstd = ((deviation * deviation).mean(dims, keepdim=True) + eps).rsqrt()
    return deviation * rstd, mean.detach(), rstd.detach()


def _layer_twin(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, rank: int, eps: float, centered: bool
) -> Normalized:
    standard, mean, rstd = _standardized(input, tuple(range(-rank, 0)), eps, centered)
    return scale_and_shift(standard, weight, bias), mean, rstd


def _layer_backward(
    grad: Tensor,
    needs: Sequence[bool],
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    rank: int,
    eps: float,
    centered: bool,
    extras: tuple[Tensor, Tensor],
) -> Sequence[Tensor | None]:
    if serves_backward(_layer_gradients, grad):
        return _layer_gradients(grad, input, weight, *extras, needs[0], rank, centered)
    return pull_back(lambda *args: _layer_twin(*args)[0], grad, needs, input, weight, bias, rank, eps, centered)


def norm_shapes(input: Tensor, shape: Sequence[int], wanted: bool = True) -> list[Any]:
    """What a norm's kernels give: one result like `input`, or empty if it is not wanted, and two of `shape`."""
    wide = input._kind.wide.dtype
    return [(input.shape if wanted else (0,), input.dtype), (shape, wide), (shape, wide)]


def run_norm(fused: Fused, twin: Callable[..., Any], input: Tensor, parameters: Sequence[Any], *options: Any) -> Any:
    """The kernel where there is one. Parameters are always widened, and the input unless the kernel can read it."""
    parameters = [*map(widened, parameters)]
    if serves_halves(fused, input):
        return fused(input, *parameters, *options)
    input = widened(input)
    return (fused if serves(fused, input, *parameters) else twin)(input, *parameters, *options)


_layer_gradients = Fused(
    "native_layer_norm_backward",
    "grad input weight mean spread wants_input rank centered",
    operands="grad input weight? mean spread",
    doubles=True,
    shape=lambda grad, input, *rest: norm_shapes(input, input.shape[input.ndim - rest[4] :], rest[3]),
)
_fused_layer = Fused(
    "native_layer_norm",
    "input weight bias rank eps centered",
    backward=_layer_backward,
    auxiliary=True,
    operands="input weight? bias?",
    doubles=True,
    shape=lambda input, weight, bias, rank, *_: norm_shapes(input, input.shape[: input.ndim - rank]),
)


def _trailing_shape(op: str, input: Tensor, normalized_shape: Sequence[int]) -> Shape:
    shape = as_ints(op, "normalized_shape", normalized_shape)
    if not shape or input._shape[-len(shape) :] != shape:
        error = ValueError if op == "rms_norm" and len(shape) > input.ndim else RuntimeError
        raise error(
            f"{op}: normalized_shape {shape} must be the last one or more sizes of the input, "
            f"which has shape {tuple(input.shape)}."
        )
    return shape


def _layer_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None, bias: Tensor | None, eps: float
) -> Normalized:
    shape = _trailing_shape("layer_norm", input, normalized_shape)
    check_parameters("layer_norm", input, shape, weight=weight, bias=bias)
    if fusable(input, weight, bias):
        return _fused_layer(input, weight, bias, len(shape), float(eps), True)
    check_dtype("layer_norm", input.dtype, dtypes.REAL_FLOATS)
    result, mean, rstd = run_norm(_fused_layer, _layer_twin, input, (weight, bias), len(shape), float(eps), True)
    return narrowed(result, input), mean, rstd


@public(into=(TORCH, FUNCTIONAL), autocast="float32 on gpu")
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Tensor:
    """Bring the last dimensions, of `normalized_shape`, to mean 0 and variance 1; then scale and shift each element.

    `eps` is added to the variance. `cudnn_enable` chooses a kernel in PyTorch, and has no effect here.

    >>> rl.layer_norm(rl.tensor([10.0, 30.0]), (2,))
    tensor([-1.,  1.])
    """
    return _layer_norm(input, normalized_shape, weight, bias, eps)[0]


@public
def native_layer_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Return `layer_norm`, and the mean and reciprocal standard deviation that it used."""
    result, mean, rstd = _layer_norm(input, normalized_shape, weight, bias, eps)
    rank, like = len(normalized_shape), input if weight is None else weight
    shape = (*input.shape[:-rank], *[1] * rank)
    return result, narrowed(mean.view(shape), like), narrowed(rstd.view(shape), like)


@cache
def _precision(dtype: dtypes.DType) -> float:
    return finfo(dtype).eps


@public(into=(TORCH, FUNCTIONAL), autocast="float32 on gpu")
def rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    """Divide the last dimensions by their root mean square, then multiply by `weight`.

    `eps` is added to the mean square. By default it is the precision of the dtype in which that is computed.
    """
    shape = _trailing_shape("rms_norm", input, normalized_shape)
    check_dtype("rms_norm", input.dtype, dtypes.FLOATS)
    wide = input._kind.wide.dtype
    scale = None if weight is None else cast(weight, wide)
    check_parameters("rms_norm", input, shape, weight=scale)
    eps = _precision(wide) if eps is None else float(eps)
    return narrowed(run_norm(_fused_layer, _layer_twin, input, (scale, None), len(shape), eps, False)[0], input)


def _group_twin(input: Tensor, weight: Tensor | None, bias: Tensor | None, groups: int, eps: float) -> Normalized:
    standard, mean, rstd = _standardized(
        input.reshape(len(input), groups, math.prod(input.shape[1:]) // groups), (2,), eps
    )
    return scale_and_shift(standard.reshape(input.shape), weight, bias, input.ndim - 2), mean[..., 0], rstd[..., 0]


def _group_backward(
    grad: Tensor,
    needs: Sequence[bool],
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    groups: int,
    eps: float,
    extras: tuple[Tensor, Tensor],
) -> Sequence[Tensor | None]:
    if serves_backward(_group_gradients, grad) and input._numel:
        return _group_gradients(grad, input, weight, *extras, needs[0], groups)
    return pull_back(lambda *args: _group_twin(*args)[0], grad, needs, input, weight, bias, groups, eps)


_group_gradients = Fused(
    "native_group_norm_backward",
    "grad input weight mean spread wants_input groups",
    operands="grad input weight? mean spread",
    doubles=True,
    shape=lambda grad, input, *rest: norm_shapes(input, input.shape[1:2], rest[3]),
)
_fused_group = Fused(
    "native_group_norm",
    "input weight bias groups eps",
    backward=_group_backward,
    auxiliary=True,
    operands="input weight? bias?",
    doubles=True,
    shape=lambda input, weight, bias, groups, eps: norm_shapes(input, (len(input), groups)),
)


def normalize_groups(
    op: str, input: Tensor, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float
) -> Normalized:
    shape, groups = input._shape, as_int(op, "num_groups", groups)
    if len(shape) < 2 or groups < 1 or shape[1] % groups:
        raise RuntimeError(
            f"{op}: cannot split input of shape {shape} into {groups} groups. "
            "It must be (batch, channels, ...), with a number of channels that is divisible by num_groups."
        )
    check_parameters(op, input, shape[1:2], weight=weight, bias=bias)
    if fusable(input, weight, bias):
        return _fused_group(input, weight, bias, groups, float(eps))
    check_dtype(op, input.dtype, dtypes.REAL_FLOATS)
    result, mean, rstd = run_norm(_fused_group, _group_twin, input, (weight, bias), groups, float(eps))
    return narrowed(result, input), mean, rstd


def in_format_of(input: Tensor, result: Tensor) -> Tensor:
    """`result` with its channels last, if the input has them so, and otherwise contiguous."""
    if not input._contiguous:
        for memory_format in formats.CHANNELS_LAST_RANK:
            if input.is_contiguous(memory_format=memory_format):
                return result.contiguous(memory_format=memory_format)
    return result if result._contiguous else result.contiguous()


@public(autocast="float32 on gpu")
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Tensor:
    """Bring each group of a sample's channels to mean 0 and variance 1; then scale and shift each channel.

    `eps` is added to the variance. `cudnn_enabled` chooses a kernel in PyTorch, and has no effect here.
    """
    return in_format_of(input, normalize_groups("group_norm", input, num_groups, weight, bias, eps)[0])


@public(name="group_norm", into=FUNCTIONAL, autocast="float32 on gpu")
def functional_group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """Bring each group of a sample's channels to mean 0 and variance 1; then scale and shift each channel."""
    if input._numel == num_groups and input.shape[:2] == (1, num_groups):
        raise ValueError(
            f"group_norm: Expected more than 1 value per channel, but got input of shape {tuple(input.shape)} in "
            f"{num_groups} groups. Use fewer groups."
        )
    return group_norm(input, num_groups, weight, bias, eps)


@public
def native_group_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    N: int,
    C: int,
    HxW: int,
    group: int,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """Return `group_norm` of the input seen as `(N, C, HxW)`, and each group's mean and reciprocal deviation."""
    result, mean, rstd = normalize_groups("native_group_norm", input.reshape(N, C, HxW), group, weight, bias, eps)
    like = input if weight is None else weight
    return result.view(input.shape), narrowed(mean, like), narrowed(rstd, like)


@public(into=FUNCTIONAL)
def local_response_norm(input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> Tensor:
    """Return `input / (k + alpha * m) ** beta`, where `m` is the mean square over `size` neighbouring channels."""
    if input.ndim < 3:
        raise ValueError(
            f"local_response_norm: input of shape {tuple(input.shape)} must be (batch, channels, ...), with 3 or more "
            "dimensions."
        )
    if size < 1:
        raise RuntimeError(f"local_response_norm: size must be positive, but is {size}.")
    if not input.numel():
        return input
    wide, channels = widened(input), input.shape[1]
    before, after = (wide.new_zeros(wide.shape[0], width, *wide.shape[2:]) for width in (size // 2, (size - 1) // 2))
    squares = cat([before, wide * wide, after], 1)
    total: Any = sum((squares.narrow(1, shift, channels) for shift in range(1, size)), squares.narrow(1, 0, channels))
    if not input.is_floating_point():
        return input / (total.div(size, rounding_mode="trunc") * alpha + k) ** beta
    return narrowed(wide * (total * (alpha / size) + k) ** -beta, input)
