"""Softmax, the losses of a classifier, and the norms."""

from __future__ import annotations

import math
from functools import lru_cache, partial
from typing import Any

import numpy as np

from rushlight._backends.cuda import faults
from rushlight._backends.cuda.copying import contiguous
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.reductions import total
from rushlight._backends.cuda.forwards.table import forward, require
from rushlight._backends.cuda.launching import Kernel, by_value, lines_along
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._memory.layout import Array, Shape

_softmax, _softmax_backward = Kernel("softmax.cu", "softmax"), Kernel("softmax.cu", "softmax_backward")
_class_loss, _class_loss_backward = Kernel("softmax.cu", "class_loss"), Kernel("softmax.cu", "class_loss_backward")
_statistics, _normalize = Kernel("norms.cu", "statistics"), Kernel("norms.cu", "normalize")
_gradient_sums, _input_gradient = Kernel("norms.cu", "gradient_sums"), Kernel("norms.cu", "input_gradient")

_divide, _equal = Elementwise(np.divide), Elementwise(np.equal)
_labels = Elementwise(
    lambda label, ignored, classes, *complaint: ((label == ignored) | ((label >= 0) & (label < classes))).through(
        "checked", label, classes, *complaint, dtype=np.dtype(np.int64)
    ),
    file="checks.cu",
)
_unless_ignored = Elementwise(lambda label, ignored: np.where(label == ignored, 0, label))
_blend = Elementwise(lambda old, kept, new, taken: old * kept + new * taken)


def _softmax_along(logarithm: bool, input: OnGpu, dim: int) -> OnGpu:
    result, lines = empty(input.shape, input.dtype), lines_along(input, dim)
    _softmax.in_blocks(lines[0], lines[1], input.dtype, result, contiguous(input), *lines, logarithm)
    return result


forward("softmax")(partial(_softmax_along, False))
forward("log_softmax")(partial(_softmax_along, True))


@forward("softmax_backward")
def softmax_backward(grad: OnGpu, result: OnGpu, dim: int, logarithm: bool) -> OnGpu:
    d_input, lines = empty(result.shape, result.dtype), lines_along(result, dim)
    arrays = d_input, contiguous(grad), contiguous(result)
    _softmax_backward.in_blocks(lines[0], lines[1], result.dtype, *arrays, *lines, logarithm)
    return d_input


def _checked_labels(op: str, target: OnGpu, classes: int, ignored: int) -> OnGpu:
    """`target`, with 0 for a label that is neither a class nor ignored. That is raised as `faults.py` says."""
    if not classes:
        require(_equal(target, ignored))
    message = (
        f"{op}: target {{value}} is out of bounds for {{size}} classes. "
        "Number the classes from 0, or give the input more of them."
    )
    labels = _labels(target, ignored, classes, *faults.complaint(IndexError, message))
    faults.after_check()
    return labels


@forward("class_labels")
def labels_in_bounds(target: OnGpu, classes: int, ignore_index: int, op: str) -> OnGpu:
    return _unless_ignored(_checked_labels(op, target, classes, ignore_index), ignore_index)


@forward("nll_loss")
def class_loss(input: OnGpu, target: OnGpu, weight: OnGpu, *options: Any) -> tuple[OnGpu, OnGpu]:
    (rows, classes), (from_logits, ignored, smoothing, reduction) = input.shape, options
    target = _checked_labels("cross_entropy" if from_logits else "nll_loss", target, classes, ignored)
    losses, memo = empty((rows,), input.dtype), empty((3, rows), input.dtype)
    arrays = losses, memo, *map(contiguous, (input, target, weight))
    _class_loss.in_blocks(rows, classes, input.dtype, *arrays, rows, classes, from_logits, ignored, smoothing)
    if reduction != "none":
        losses = total(losses, (0,), False)
    return _divide(losses, total(memo[2], (0,), False)) if reduction == "mean" else losses, memo


@forward("nll_loss_backward")
def class_loss_backward(grad: OnGpu, memo: OnGpu, input: OnGpu, target: OnGpu, weight: OnGpu, *options: Any) -> OnGpu:
    (rows, classes), (from_logits, ignored, smoothing, reduction) = input.shape, options
    grad = _divide(grad, total(memo[2], (0,), False)) if reduction == "mean" else contiguous(grad)
    d_input = empty(input.shape, input.dtype)
    arrays = d_input, grad, grad.ndim, memo, *map(contiguous, (input, target, weight))
    _class_loss_backward.in_blocks(rows, classes, input.dtype, *arrays, rows, classes, from_logits, ignored, smoothing)
    return d_input


class _Norm:
    """The `Norm` of `norms.cu`, with the shapes of its statistics and of its weights."""

    def __init__(self, groups: Shape, statistics: Shape, channels: Shape, weights: Shape, *options: Any) -> None:
        self.groups, self.statistics, self.channels, self.weights = groups, statistics, channels, weights
        self.struct: Array = by_value([*groups, *channels, *options])

    def forward(self, input: OnGpu, weight: OnGpu, bias: OnGpu) -> tuple[OnGpu, OnGpu, OnGpu]:
        input, (outer, parts, inner) = contiguous(input), self.groups
        means, spreads = empty(self.statistics, input.dtype), empty(self.statistics, input.dtype)
        _statistics.in_blocks(parts, outer * inner, input.dtype, self.struct, means, spreads, input)
        return self.normalized(input, weight, bias, means, spreads), means, spreads

    def normalized(self, input: OnGpu, weight: OnGpu, bias: OnGpu, means: OnGpu, spreads: OnGpu) -> OnGpu:
        result, arrays = empty(input.shape, input.dtype), [*map(contiguous, (input, means, spreads, weight, bias))]
        _normalize.each(input.size, input.dtype, self.struct, result, *arrays)
        return result

    def backward(self, arrays: tuple[OnGpu, ...], wants_input: bool, own_statistics: bool = True) -> tuple[OnGpu, ...]:
        """`arrays` are the gradient, the input, the weight and the two statistics."""
        grad, input, weight, means, spreads = map(contiguous, arrays)
        d_input = empty(input.shape if wants_input else (0,), input.dtype)

        def sums(over: Shape, shape: Shape, weights: OnGpu, by_channel: bool) -> tuple[OnGpu, OnGpu]:
            found = empty(shape, input.dtype), empty(shape, input.dtype)
            operands = *found, grad, input, means, spreads, weights, by_channel
            _gradient_sums.in_blocks(over[1], over[0] * over[2], input.dtype, self.struct, *operands)
            return found

        if wants_input:
            totals = sums(self.groups, self.statistics, weight, False) if own_statistics else (None, None)
            _input_gradient.each(
                input.size, input.dtype, self.struct, d_input, *totals, grad, input, means, spreads, weight
            )
        d_bias, d_weight = sums(self.channels, self.weights, None, True)
        return d_input, d_weight, d_bias


@lru_cache(maxsize=256)
def _layer(shape: Shape, rank: int, centered: bool, eps: float = 0.0) -> _Norm:
    rows, width = math.prod(shape[:-rank]), math.prod(shape[-rank:])
    return _Norm((1, rows, width), shape[:-rank], (rows, width, 1), shape[-rank:], False, centered, eps)


@lru_cache(maxsize=256)
def _group(shape: Shape, groups: int, eps: float = 0.0) -> _Norm:
    (batch, channels), plane = shape[:2], math.prod(shape[2:])
    parts = (1, batch * groups, channels // groups * plane)
    return _Norm(parts, (batch, groups), (batch, channels, plane), (channels,), False, True, eps)


@lru_cache(maxsize=256)
def _batch(shape: Shape, eps: float) -> _Norm:
    parts = (*shape[:2], math.prod(shape[2:]))
    return _Norm(parts, shape[1:2], parts, shape[1:2], True, True, eps)


@forward("native_layer_norm")
def layer_norm(input: OnGpu, weight: OnGpu, bias: OnGpu, rank: int, eps: float, centered: bool) -> Any:
    return _layer(input.shape, rank, centered, eps).forward(input, weight, bias)


@forward("native_layer_norm_backward")
def layer_norm_backward(*args: Any) -> Any:
    return _layer(args[1].shape, *args[6:]).backward(args[:5], args[5])


@forward("native_group_norm")
def group_norm(input: OnGpu, weight: OnGpu, bias: OnGpu, groups: int, eps: float) -> Any:
    return _group(input.shape, groups, eps).forward(input, weight, bias)


@forward("native_group_norm_backward")
def group_norm_backward(*args: Any) -> Any:
    return _group(args[1].shape, args[6]).backward(args[:5], args[5])


@forward("native_batch_norm")
def batch_norm(input: OnGpu, weight: OnGpu, bias: OnGpu, eps: float) -> Any:
    return _batch(input.shape, eps).forward(input, weight, bias)


@forward("frozen_batch_norm")
def frozen_batch_norm(input: OnGpu, weight: OnGpu, bias: OnGpu, mean: OnGpu, variance: OnGpu, eps: float) -> OnGpu:
    return _batch(input.shape, eps).normalized(input, weight, bias, mean, variance)


@forward("native_batch_norm_backward")
def batch_norm_backward(*args: Any) -> Any:
    wants_input, eps, training = args[5:]
    return _batch(args[1].shape, eps).backward(args[:5], wants_input, training)


@forward("track_statistic")
def track_statistic(running: OnGpu, kept: float, new: OnGpu, taken: float) -> None:
    _blend(running, kept, new, taken, out=running)
