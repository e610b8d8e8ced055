"""Cross-entropy and negative log-likelihood."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._backends.cpu.scatter import touches_little
from rushlight._base import dtypes
from rushlight._core.arguments import as_int, check_dtype, check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, like_input, over_leading_dims
from rushlight._dispatch.fused import (
    Fused,
    narrowed,
    pull_back,
    serves,
    serves_backward,
    widened,
)
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._dispatch.schemas import like_arguments
from rushlight._memory.layout import Array
from rushlight._ops.layers.softmax import log_softmax
from rushlight._ops.losses.loss_reduction import chosen_reduction, reduced
from rushlight._ops.products.matmul import linear


def _labels_in_bounds(xp: Any, target: Array, classes: int, ignore_index: int, op: str) -> Array:
    wrong = (target != ignore_index) & ((target < 0) | (target >= classes))
    if wrong.any():
        raise IndexError(
            f"{op}: target {target[wrong][0]} is out of bounds for {classes} classes. "
            "Number the classes from 0, or give the input more of them."
        )
    return xp.where(target == ignore_index, 0, target)


# The checked labels, with class 0 in place of those to ignore.
_labels = Primitive("class_labels", forward=_labels_in_bounds, exact=True, shape=like_input, batch=over_leading_dims)


def _twin(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None,
    from_logits: bool,
    ignore_index: int,
    smoothing: float,
    reduction: str,
) -> Tensor:
    classes, counted = input.shape[1], target != ignore_index
    labels = _labels(target, classes, ignore_index, "cross_entropy" if from_logits else "nll_loss")
    logs = log_softmax(input, 1) if from_logits else input
    scores = widened(logs.gather(1, labels[:, None])[:, 0] if classes else logs.sum(1))
    if weight is not None and classes:
        scores = scores * weight[labels]
    if smoothing:
        scores = (1 - smoothing) * scores + smoothing * (logs if weight is None else logs * weight).mean(1)
    losses = (-scores).where(counted, 0)
    if reduction != "mean":
        return reduced(losses, reduction)
    return losses.sum() / (counted if weight is None else weight[labels].where(counted, 0)).sum()


def _backward(
    grad: Tensor,
    needs: Sequence[bool],
    input: Tensor,
    target: Tensor,
    weight: Tensor | None,
    options: tuple[Any, ...],
    extras: tuple[Tensor],
) -> Sequence[Tensor | None]:
    if not needs[2] and serves_backward(_gradient, grad):
        return (_gradient(grad, *extras, input, target, weight, *options),)
    return pull_back(_twin, grad, needs, input, target, weight, *options)


def _shapes(input: Tensor, target: Tensor, weight: Any, from_scores: bool, *options: Any) -> list[Any]:
    return [
        (target.shape if options[-1] == "none" else (), input.dtype),
        ((target.numel() * from_scores, 2), input.dtype),
    ]


_gradient = Fused(
    "nll_loss_backward",
    "grad statistics input target weight *options",
    operands="grad statistics input target weight?",
    shape=like_arguments(2),
)
_fused = Fused(
    "nll_loss",
    "input target weight *options",
    backward=_backward,
    auxiliary=True,
    operands="input target weight?",
    shape=_shapes,
)


def _check_class_weight(op: str, weight: Tensor, classes: int) -> None:
    if weight.shape != (classes,):
        raise RuntimeError(
            f"{op}: weight must have a value for each of the {classes} classes, but has shape {tuple(weight.shape)}."
        )


def _check_label_shape(op: str, scores: tuple[int, ...], labels: tuple[int, ...]) -> None:
    if not scores:
        raise ValueError(f"{op}: the input needs 1 or more dimensions, with a score for each class, but is 0-d.")
    wanted = (scores[0], *scores[2:]) if len(scores) > 1 else ()
    if labels == wanted or (not wanted and labels == (1,)):
        return
    shapes = f"For input of shape {scores}, the target must have shape {wanted}, not {labels}."
    if wanted and labels[:1] != wanted[:1]:
        found = labels[0] if labels else 0
        raise ValueError(
            f"{op}: Expected input batch_size ({wanted[0]}) to match target batch_size ({found}). {shapes}"
        )
    error = ValueError if not wanted and len(labels) == 1 else RuntimeError
    raise error(f"{op}: the target holds one class index for each set of scores. {shapes}")


def _label_loss(
    op: str, input: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int, smoothing: float, reduction: str
) -> Tensor:
    shape = input._shape
    if len(shape) != 2 or target._shape != shape[:1]:
        _check_label_shape(op, shape, target._shape)
        rows = input.movedim(1, -1).flatten(0, -2) if len(shape) > 1 else input[None]
        losses = _label_loss(op, rows, target.reshape(-1), weight, ignore_index, smoothing, reduction)
        return losses.view(target.shape if len(shape) > 1 else ()) if reduction == "none" else losses
    if target._kind.dtype is not dtypes.int64:
        if target.dtype is not dtypes.uint8:
            raise RuntimeError(
                f"{op}: expected class indices of dtype Long (torch.int64), but the target is {target.dtype}. "
                "Convert it with `.long()`."
            )
        target = target.long()
    if weight is not None:
        _check_class_weight(op, weight, shape[1])
        check_same_dtype(op, input, weight)
    options = (op == "cross_entropy", as_int(op, "ignore_index", ignore_index), smoothing, reduction)
    if serves(_fused, input, weight) and target._kind.device is input._kind.device:
        return _fused(input, target, weight, *options)[0]
    check_dtype(op, input.dtype, dtypes.REAL_FLOATS)
    if input._kind.wide is not input._kind:
        if op == "nll_loss" and touches_little(shape[0], input._numel):
            return narrowed(_twin(input, target, widened(weight), *options), input)
        losses = _label_loss(op, widened(input), target, widened(weight), ignore_index, smoothing, reduction)
        return narrowed(losses, input)
    return _twin(input, target, weight, *options)


def _probability_loss(input: Tensor, target: Tensor, weight: Tensor | None, smoothing: float, reduction: str) -> Tensor:
    dim = int(input.ndim > 1)
    classes, logs = input.size(dim), log_softmax(input, dim)
    terms = logs * (target * (1 - smoothing) + smoothing / max(classes, 1) if smoothing else target)
    if weight is not None:
        _check_class_weight("cross_entropy", weight, classes)
        terms = terms * weight.view(classes, *[1] * (input.ndim - 2))
    losses = -terms.sum(dim)
    return reduced(losses if classes or reduction != "mean" else losses * math.nan, reduction)


@public(into=FUNCTIONAL, autocast="float32")
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return minus the log-probability that `input` gives to each class in `target`. See `cross_entropy`."""
    reduction = chosen_reduction("nll_loss", reduction, size_average, reduce)
    return _label_loss("nll_loss", input, target, weight, ignore_index, 0.0, reduction)


@public(into=FUNCTIONAL, autocast="float32")
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """Return the cross-entropy between the softmax of `input` and `target`.

    Args:
        input: Logits of shape `(classes,)` or `(batch, classes, ...)`.
        target: Class indices, shaped like the input without its classes; or probabilities, shaped like the input.
        weight: A factor for each class. With indices, the mean divides by the sum of the factors used.
        ignore_index: Targets with this value count for nothing, not even in the mean's divisor.
        label_smoothing: The share of each target that is spread evenly over all classes.

    >>> rl.nn.functional.cross_entropy(rl.zeros(1, 2), rl.tensor([1]))
    tensor(0.6931)
    """
    op = "cross_entropy"
    reduction = chosen_reduction(op, reduction, size_average, reduce)
    if not 0 <= label_smoothing <= 1:
        raise RuntimeError(f"{op}: label_smoothing must be between 0.0 and 1.0, but is {label_smoothing}.")
    if input._shape != target._shape:
        return _label_loss(op, input, target, weight, ignore_index, float(label_smoothing), reduction)
    if not target.is_floating_point():
        raise RuntimeError(
            f"{op}: a target with the input's shape {tuple(input.shape)} holds probabilities, so it must be floating "
            f"point, not {target.dtype}. Convert it with `.float()`, or pass class indices."
        )
    if ignore_index >= 0:
        raise RuntimeError(f"{op}: ignore_index={ignore_index} has no meaning for probabilities. Pass class indices.")
    return _probability_loss(input, target, weight, label_smoothing, reduction)


@public(into=FUNCTIONAL, autocast="float32")
def linear_cross_entropy(
    input: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    *,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    options: Any = None,
) -> Tensor:
    """Return the `cross_entropy` of a linear layer's logits. `linear_weight` has shape `(classes, ..., features)`.

    `options` tune how PyTorch splits the work. They cannot change the value, and have no effect here.
    """
    op, outputs = "linear_cross_entropy", linear_weight.shape[:-1]
    if not outputs or input.ndim not in (1, 2) or (input.ndim == 1 and len(outputs) > 1):
        raise RuntimeError(
            f"{op}: got input of shape {tuple(input.shape)} and linear_weight of shape {tuple(linear_weight.shape)}. "
            "Pass (batch, features) with (classes, ..., features), or (features,) with (classes, features)."
        )
    if linear_bias is not None and linear_bias.shape != outputs:
        raise RuntimeError(f"{op}: linear_bias has shape {tuple(linear_bias.shape)}, but must have {tuple(outputs)}.")
    bias = None if linear_bias is None else linear_bias.flatten()
    logits = linear(input, linear_weight.flatten(0, -2), bias).unflatten(-1, outputs)
    if ignore_index is not None and logits.shape == target.shape:
        raise RuntimeError(f"{op}: ignore_index={ignore_index} has no meaning for probabilities. Pass class indices.")
    ignored = -100 if ignore_index is None else ignore_index
    return cross_entropy(logits, target, weight, None, ignored, None, reduction, label_smoothing)
