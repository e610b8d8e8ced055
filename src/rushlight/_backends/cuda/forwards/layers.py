"""Softmax, and the losses of a classifier."""

from __future__ import annotations

from typing import Any

import numpy as np

from rushlight._backends.cuda import faults
from rushlight._backends.cuda.copying import contiguous
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.reductions import total
from rushlight._backends.cuda.forwards.table import forward, require
from rushlight._backends.cuda.launching import Kernel, lanes_for, lines_along
from rushlight._backends.cuda.memory import OnGpu, empty

_softmax, _softmax_backward = Kernel("softmax.cu", "softmax"), Kernel("softmax.cu", "softmax_backward")
_class_loss, _class_loss_backward = Kernel("softmax.cu", "class_loss"), Kernel("softmax.cu", "class_loss_backward")

_divide, _equal = Elementwise(np.divide), Elementwise(np.equal)
_labels = Elementwise(
    lambda label, ignored, classes, *complaint: ((label == ignored) | ((label >= 0) & (label < classes))).through(
        "checked", label, classes, *complaint, dtype=np.dtype(np.int64)
    ),
    file="checks.cu",
)
_unless_ignored = Elementwise(lambda label, ignored: np.where(label == ignored, 0, label))


def _along_lines(kernel: Kernel, dim: int, logarithm: bool, *arrays: OnGpu) -> OnGpu:
    result, arrays = empty(arrays[0].shape, arrays[0].dtype), tuple(map(contiguous, arrays))
    count, length, inner = lines = lines_along(result, dim)
    lanes = lanes_for(arrays, length) if inner == 1 else 1
    kernel.in_blocks(count, length, result.dtype, result, *arrays, *lines, logarithm, lanes=lanes)
    return result


forward("softmax", as_stored=True)(lambda input, dim: _along_lines(_softmax, dim, False, input))
forward("log_softmax", as_stored=True)(lambda input, dim: _along_lines(_softmax, dim, True, input))


@forward("softmax_backward", as_stored=True)
def softmax_backward(grad: OnGpu, result: OnGpu, dim: int, logarithm: bool) -> OnGpu:
    return _along_lines(_softmax_backward, dim, logarithm, grad, result)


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
    settings = rows, classes, from_logits, ignored, smoothing
    _class_loss.in_blocks(rows, classes, input.dtype, *arrays, *settings, lanes=lanes_for(arrays[2:3], classes))
    if reduction != "none":
        losses = total(losses, (0,), False)
    return _divide(losses, total(memo[2], (0,), False)) if reduction == "mean" else losses, memo


@forward("nll_loss_backward")
def class_loss_backward(grad: OnGpu, memo: OnGpu, input: OnGpu, target: OnGpu, weight: OnGpu, *options: Any) -> OnGpu:
    (rows, classes), (from_logits, ignored, smoothing, reduction) = input.shape, options
    grad = _divide(grad, total(memo[2], (0,), False)) if reduction == "mean" else contiguous(grad)
    d_input = empty(input.shape, input.dtype)
    arrays = d_input, grad, grad.ndim, memo, *map(contiguous, (input, target, weight))
    settings, lanes = (rows, classes, from_logits, ignored, smoothing), lanes_for(arrays[4:5], classes)
    _class_loss_backward.in_blocks(rows, classes, input.dtype, *arrays, *settings, lanes=lanes)
    return d_input
