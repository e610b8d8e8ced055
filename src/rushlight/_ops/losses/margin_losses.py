"""Losses that ask one score or distance to beat another by a margin."""

from __future__ import annotations

from collections.abc import Callable

from rushlight._base import dtypes
from rushlight._core.arguments import check_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import narrowed, widened
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._ops.base.checks import check_range
from rushlight._ops.layers.distances import pairwise_distance
from rushlight._ops.losses.loss_reduction import chosen_reduction, reduced


def _check_same_rank(op: str, **tensors: Tensor) -> None:
    if len({tensor._ndim for tensor in tensors.values()}) > 1:
        shapes = ", ".join(f"{name} {tuple(tensor.shape)}" for name, tensor in tensors.items())
        raise RuntimeError(f"{op}: got {shapes}, but all must have the same number of dimensions.")


@public(into=FUNCTIONAL, autocast="float32")
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return `max(0, margin - target * (input1 - input2))`: a target of 1 wants the first larger, -1 the second."""
    reduction = chosen_reduction("margin_ranking_loss", reduction, size_average, reduce)
    _check_same_rank("margin_ranking_loss", input1=input1, input2=input2, target=target)
    return reduced((target * (input2 - input1) + float(margin)).clamp(min=0), reduction)


@public(into=FUNCTIONAL, autocast="float32")
def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the distance `input` where the target is 1, and `max(0, margin - input)` where it is -1."""
    reduction = chosen_reduction("hinge_embedding_loss", reduction, size_average, reduce)
    apart = (float(margin) - input).clamp(min=0)
    return reduced(input.where(target != -1, 0) + apart.where(target != 1, 0), reduction)


@public(into=FUNCTIONAL, autocast="float32")
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return `1 - cos` for pairs of rows whose target is 1, and `max(0, cos - margin)` for those with -1."""
    reduction = chosen_reduction("cosine_embedding_loss", reduction, size_average, reduce)
    if target.ndim > 1 or not input1.ndim == input2.ndim == target.ndim + 1:
        raise RuntimeError(
            f"cosine_embedding_loss: got shapes {tuple(input1.shape)} and {tuple(input2.shape)} with a target of "
            f"{tuple(target.shape)}. Pass two matrices with a 1-d target, or two vectors with a 0-d one."
        )
    first, second = ((each * each).sum(-1) + 1e-12 for each in (input1, input2))
    cosine = (input1 * input2).sum(-1) / (first * second).sqrt()
    return reduced(
        (1 - cosine).where(target == 1, 0) + (cosine - margin).clamp(min=0).where(target == -1, 0), reduction
    )


def _triplet_losses(
    op: str,
    distance: Callable[[Tensor, Tensor], Tensor],
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float,
    swap: bool,
) -> Tensor:
    if margin <= 0:
        raise ValueError(f"{op}: margin must be greater than 0, but is {margin}.")
    _check_same_rank(op, anchor=anchor, positive=positive, negative=negative)
    near, far = distance(anchor, positive), distance(anchor, negative)
    return (margin + near - (far.minimum(distance(positive, negative)) if swap else far)).clamp(min=0)


@public(into=FUNCTIONAL, autocast="float32")
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return `triplet_margin_with_distance_loss` for `pairwise_distance` with `p` and `eps`."""
    op = "triplet_margin_loss"
    reduction = chosen_reduction(op, reduction, size_average, reduce)
    losses = _triplet_losses(op, lambda a, b: pairwise_distance(a, b, p, eps), anchor, positive, negative, margin, swap)
    return reduced(losses, reduction)


@public(into=FUNCTIONAL)
def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """Return by how much the negative falls short of being `margin` further from the anchor than the positive is.

    With `swap`, the negative's distance is to the nearer of anchor and positive.
    """
    op = "triplet_margin_with_distance_loss"
    reduction = chosen_reduction(op, reduction)
    distance = pairwise_distance if distance_function is None else distance_function
    return reduced(_triplet_losses(op, distance, anchor, positive, negative, margin, swap), reduction)


_NO_SUCH_CLASS = ("RuntimeError", "{}: a target is out of range for {} classes: found {found}. Number them from 0.")


def _score_rows(op: str, input: Tensor, target: Tensor) -> Tensor:
    check_dtype(op, input.dtype, dtypes.REAL_FLOATS)
    if input.ndim > 2 or (not input.numel() and (input.ndim < 2 or not input.shape[1])):
        raise RuntimeError(f"{op}: input of shape {tuple(input.shape)} must be (classes,) or (batch, classes).")
    if target.dtype is not dtypes.int64:
        raise RuntimeError(f"{op}: the target must hold int64 class indices, not {target.dtype}. Use `.long()`.")
    return widened(input if input.ndim == 2 else input.reshape(1, -1))


@public(into=FUNCTIONAL, autocast="float32")
def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the sum over wrong classes of `max(0, margin - right + wrong) ** p`, over the number of classes.

    `weight` has a factor for each target class.
    """
    op = "multi_margin_loss"
    reduction = chosen_reduction(op, reduction, size_average, reduce)
    if p not in (1, 2):
        raise ValueError(f"{op}: p must be 1 or 2, but is {p}.")
    if weight is not None and weight.ndim != 1:
        raise ValueError(f"{op}: weight must be one-dimensional, but has shape {tuple(weight.shape)}.")
    scores = _score_rows(op, input, target)
    rows, classes = scores.shape
    if target.ndim > 1 or target.numel() != rows:
        raise RuntimeError(
            f"{op}: target has shape {tuple(target.shape)}, but must have a class for each of {rows} rows."
        )
    if weight is not None and len(weight) != classes:
        raise RuntimeError(f"{op}: weight has {len(weight)} values, but there are {classes} classes.")
    labels = target.reshape(rows, 1)
    check_range(labels, 0, classes, False, True, False, (*_NO_SUCH_CLASS, op, classes))
    shortfalls = (scores + (margin - scores.gather(1, labels))).scatter(1, labels, 0.0).relu()
    losses = (shortfalls if p == 1 else shortfalls.square()).mean(1)
    losses = losses if weight is None else losses * weight[labels[:, 0]]
    return narrowed(reduced(losses.view(target.shape), reduction), input)


@public(into=FUNCTIONAL, autocast="float32")
def multilabel_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
) -> Tensor:
    """Return the sum of `max(0, 1 - right + wrong)` over all such pairs of classes, over the number of classes.

    Each row of `target` lists the right classes, up to its first -1.
    """
    op = "multilabel_margin_loss"
    reduction = chosen_reduction(op, reduction, size_average, reduce)
    scores = _score_rows(op, input, target)
    if target.shape != input.shape and not (max(input.ndim, target.ndim) == 1 and target.numel() == input.numel()):
        raise RuntimeError(
            f"{op}: target has shape {tuple(target.shape)}, but must have the input's {tuple(input.shape)}."
        )
    labels, classes = target.reshape(scores.shape), scores.shape[1]
    check_range(labels, -1, classes, False, True, False, (*_NO_SUCH_CLASS, op, classes))
    listed = (labels < 0).cumsum(1) == 0
    labels = labels.clamp(min=0)
    wrong = labels.new_zeros(labels.shape).scatter_add(1, labels, listed.long()) == 0
    shortfalls = (scores[:, None] + (1 - scores.gather(1, labels))[..., None]).relu()
    losses = shortfalls.where(listed[..., None] & wrong[:, None], 0).sum((1, 2)) / classes
    return narrowed(reduced(losses.view(input.shape[:-1]), reduction), input)
