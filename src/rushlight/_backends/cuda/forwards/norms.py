"""The norms. An input and its gradient may be of a half type. Parameters and statistics are always float32."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rushlight._backends.cuda.copying import assign, contiguous, empty_like
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.channels import sum_channels
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.launching import Kernel, lanes_for
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._memory.layout import Shape

_normalize, _input_gradient = Kernel("norms.cu", "normalize"), Kernel("norms.cu", "input_gradient")
_moments, _gradients = Kernel("channels.cu", "channel_moments"), Kernel("channels.cu", "channel_gradients")
_FLOAT32 = np.dtype(np.float32)


def _pair(shape: Shape) -> tuple[OnGpu, OnGpu]:
    return empty(shape, _FLOAT32), empty(shape, _FLOAT32)


class _Rows:
    """The `Rows` of `norms.cu`, with the shapes of its statistics and of its weights."""

    def __init__(self, input: OnGpu, statistics: Shape, weights: Shape, groups: int, plane: int) -> None:
        self.input, self.statistics, self.weights, self.plane = contiguous(input), statistics, weights, plane
        self.count = math.prod(statistics)
        self.length, self.groups = input.size // self.count, groups

    def _launch(self, kernel: Kernel, centered: bool, eps: float, packed: list[OnGpu], *arrays: OnGpu) -> None:
        lanes = lanes_for(packed, self.length if self.plane == 1 else self.plane)
        rows = self.count, self.length, self.groups, self.plane, centered, eps
        kernel.in_blocks(self.count, self.length, self.input.dtype, rows, *arrays, lanes=lanes)

    def forward(self, weight: OnGpu, bias: OnGpu, eps: float, centered: bool = True) -> tuple[OnGpu, ...]:
        results = empty(self.input.shape, self.input.dtype), *_pair(self.statistics)
        self._launch(_normalize, centered, eps, [self.input], *results, self.input, *map(contiguous, (weight, bias)))
        return results

    def backward(self, grad: OnGpu, arrays: tuple[OnGpu, ...], wants_input: bool, centered: bool = True) -> Any:
        """`arrays` are the weight and the two statistics."""
        (weight, *statistics), terms = map(contiguous, arrays), [contiguous(grad), self.input]
        d_input, (d_weight, d_bias) = empty(grad.shape if wants_input else (0,), grad.dtype), _pair(self.weights)
        if wants_input:
            self._launch(_input_gradient, centered, 0.0, terms, d_input, *terms, weight, *statistics)
        division = grad.size // (d_bias.size * self.plane), d_bias.size, self.plane
        operands = d_bias, d_weight, *terms, *statistics, self.length, 0.0
        sum_channels(_gradients, division, terms, *operands, row=self.length)
        return d_input, d_weight, d_bias


def _layers(input: OnGpu, rank: int) -> _Rows:
    return _Rows(input, input.shape[:-rank], input.shape[-rank:], 1, 1)


def _groups(input: OnGpu, groups: int) -> _Rows:
    return _Rows(input, (len(input), groups), input.shape[1:2], groups, math.prod(input.shape[2:]))


@forward("native_layer_norm", as_stored=True)
def layer_norm(input: OnGpu, weight: OnGpu, bias: OnGpu, rank: int, eps: float, centered: bool) -> Any:
    return _layers(input, rank).forward(weight, bias, eps, centered)


@forward("native_layer_norm_backward", as_stored=True)
def layer_norm_backward(grad: OnGpu, input: OnGpu, *rest: Any) -> Any:
    wants_input, rank, centered = rest[3:]
    return _layers(input, rank).backward(grad, rest[:3], wants_input, centered)


@forward("native_group_norm", as_stored=True)
def group_norm(input: OnGpu, weight: OnGpu, bias: OnGpu, groups: int, eps: float) -> Any:
    return _groups(input, groups).forward(weight, bias, eps)


@forward("native_group_norm_backward", as_stored=True)
def group_norm_backward(grad: OnGpu, input: OnGpu, *rest: Any) -> Any:
    return _groups(input, rest[4]).backward(grad, rest[:3], rest[3])


def _factor(variance: Any, weight: Any, eps: Any) -> Any:
    return weight / np.sqrt(variance + eps)


def _input_slope(grad: Any, input: Any, mean: Any, variance: Any, weight: Any, *rest: Any) -> Any:
    plain, scaled, eps, share = rest
    centered = grad - plain * share - (input - mean) * _factor(variance, scaled * share, eps)
    return centered * _factor(variance, weight, eps)


_standardized = Elementwise(
    lambda input, mean, variance, weight, bias, eps: (input - mean) * _factor(variance, weight, eps) + bias
)
_frozen_slope = Elementwise(lambda grad, variance, weight, eps: grad * _factor(variance, weight, eps))
_training_slope = Elementwise(_input_slope)
_blend = Elementwise(lambda old, kept, new, taken: old * kept + new * taken)


def _by_channel(input: OnGpu) -> tuple[OnGpu, Shape]:
    """`input` without gaps, its channels first or last, and its division into (outer, channels, inner)."""
    channels = input.shape[1]
    if not input.flags.c_contiguous and input.transpose(0, *range(2, input.ndim), 1).flags.c_contiguous:
        return input, (input.size // channels, channels, 1)
    return contiguous(input), (len(input), channels, math.prod(input.shape[2:]))


def _along_channels(input: OnGpu, *vectors: Any) -> list[Any]:
    return [x if type(x) is float else x[(slice(None), *[None] * (input.ndim - 2))] for x in vectors]


@forward("frozen_batch_norm", as_stored=True)
def frozen_batch_norm(input: OnGpu, weight: OnGpu, bias: OnGpu, mean: OnGpu, variance: OnGpu, eps: float) -> OnGpu:
    vectors = mean, variance, 1.0 if weight is None else weight, 0.0 if bias is None else bias
    return _standardized(input, *_along_channels(input, *vectors), eps, out=empty_like(input, input.dtype))


@forward("native_batch_norm", as_stored=True)
def batch_norm(input: OnGpu, weight: OnGpu, bias: OnGpu, eps: float) -> Any:
    (input, division), statistics = _by_channel(input), _pair(input.shape[1:2])
    sum_channels(_moments, division, [input], *statistics, input)
    return frozen_batch_norm(input, weight, bias, *statistics, eps), *statistics


@forward("native_batch_norm_backward", as_stored=True)
def batch_norm_backward(grad: OnGpu, input: OnGpu, weight: OnGpu, mean: OnGpu, variance: OnGpu, *options: Any) -> Any:
    (wants_input, eps, training), (input, division) = options, _by_channel(input)
    if not (grad.strides == input.strides or (grad.flags.c_contiguous and input.flags.c_contiguous)):
        grad, given = empty_like(input, input.dtype), grad
        assign(grad, given)
    d_weight, d_bias = _pair(input.shape[1:2])
    operands = d_bias, d_weight, grad, input, contiguous(mean), contiguous(variance), 0, eps
    sum_channels(_gradients, division, [grad, input], *operands)
    d_input = empty_like(input, input.dtype) if wants_input else empty((0,), input.dtype)
    vectors = _along_channels(input, mean, variance, 1.0 if weight is None else weight, d_bias, d_weight)
    if wants_input and training:
        _training_slope(grad, input, *vectors, eps, division[1] / input.size, out=d_input)
    elif wants_input:
        _frozen_slope(grad, *vectors[1:3], eps, out=d_input)
    return d_input, d_weight, d_bias


@forward("track_statistic")
def track_statistic(running: OnGpu, kept: float, new: OnGpu, taken: float) -> None:
    _blend(running, kept, new, taken, out=running)
