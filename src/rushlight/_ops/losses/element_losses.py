"""Losses that compare each element of an input with its own target."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.callers import warn
from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.arguments import check_dtype, check_same_dtype
from rushlight._core.promotion import broadcast_shape, broadcasts_to, common_dtype, floating
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Pointwise
from rushlight._dispatch.expressions import Gradient
from rushlight._dispatch.fused import Fused, fusable, narrowed, widened
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._dispatch.rules import Rule, parameter_names
from rushlight._memory.layout import Array
from rushlight._ops.base.checks import check_range, check_true
from rushlight._ops.layers.activations import logsigmoid
from rushlight._ops.layers.distances import floored
from rushlight._ops.losses.loss_reduction import chosen_reduction, reduced


class _Loss:
    """A pointwise loss and its reduction, which in float32 are one primitive.

    Both rules take `(grad, input, target, *options)`. That for the input is an expression, with `xp` before those.
    """

    def __init__(self, name: str, forward: Callable[..., Array], d_input: Rule, d_target: Rule) -> None:
        self.d_input, self.d_target = Gradient(f"{name}_backward", d_input), d_target
        options = parameter_names(forward)[0][3:]
        self.twin = Pointwise(
            name, forward=forward, d_input=self.d_input, d_target=d_target, dtypes=REAL_FLOATS, unpromoted=options
        )
        self.fused = Fused(
            f"fused_{name}",
            "input target reduction *options",
            backward=lambda grad, needs, input, target, reduction, options: self._backward(
                grad, needs, input, target, reduction, options
            ),
            operands="input target",
            shape=lambda input, target, reduction, *_: (input.shape if reduction == "none" else (), input.dtype),
        )

    def __call__(self, input: Tensor, target: Tensor, reduction: str, *options: float) -> Tensor:
        if fusable(input, target) and input._shape == target._shape and input._numel:
            return self.fused(input, target, reduction, *options)
        losses = reduced(self.twin(widened(input), widened(target), *options), reduction)
        return losses.to(common_dtype((input, target)))

    def _backward(
        self, grad: Tensor, needs: Sequence[bool], input: Tensor, target: Tensor, reduction: str, options: Any
    ) -> Sequence[Tensor | None]:
        share = grad / input._numel if reduction == "mean" else grad
        rules: tuple[Rule, Rule] = self.d_input, self.d_target
        return [rule(share, input, target, *options) if need else None for rule, need in zip(rules, needs)]


def _huber_losses(xp: Any, input: Array, target: Array, delta: float) -> Array:
    miss = abs(input - target)
    return xp.where(miss < delta, miss * miss / 2, delta * (miss - delta / 2))


def _smooth_l1_losses(xp: Any, input: Array, target: Array, beta: float) -> Array:
    miss = abs(input - target)
    return xp.where(miss < beta, miss * miss / (2 * beta), miss - beta / 2)


_mse = _Loss(
    "mse_loss",
    forward=lambda xp, input, target: xp.square(input - target),
    d_input=lambda xp, grad, input, target: 2 * (input - target) * grad,
    d_target=lambda grad, input, target: (target - input) * (2 * grad),
)
_l1 = _Loss(
    "l1_loss",
    forward=lambda xp, input, target: abs(input - target),
    d_input=lambda xp, grad, input, target: grad * xp.sign(input - target),
    d_target=lambda grad, input, target: grad * (target - input).sign(),
)
_huber = _Loss(
    "huber_loss",
    forward=_huber_losses,
    d_input=lambda xp, grad, input, target, delta: grad * xp.clip(input - target, -delta, delta),
    d_target=lambda grad, input, target, delta: grad * (target - input).clamp(-delta, delta),
)
_smooth_l1 = _Loss(
    "smooth_l1_loss",
    forward=_smooth_l1_losses,
    d_input=lambda xp, grad, input, target, beta: grad * xp.clip((input - target) / beta, -1, 1),
    d_target=lambda grad, input, target, beta: grad * ((target - input) / beta).clamp(-1, 1),
)
_soft_margin = _Loss(
    "soft_margin_loss",
    forward=lambda xp, input, target: xp.softplus(-input * target),
    d_input=lambda xp, grad, input, target: -grad * target * xp.sigmoid(-input * target),
    d_target=lambda grad, input, target: -grad * input * (-input * target).sigmoid(),
)
_binary = _Loss(
    "binary_cross_entropy",
    # The floors keep the loss and its gradient finite at probabilities of 0 and 1.
    forward=lambda xp, input, target: (
        (target - 1) * xp.maximum(xp.log1p(-input), -100) - target * xp.maximum(xp.log(input), -100)
    ),
    d_input=lambda xp, grad, input, target: grad * (input - target) / xp.maximum(input * (1 - input), 1e-12),
    d_target=lambda grad, input, target: grad * ((-input).log1p() - input.log()),
)
_binary_with_logits = _Loss(
    "binary_cross_entropy_with_logits",
    forward=lambda xp, input, target: xp.fma(1 - target, input, xp.softplus(-input)),
    d_input=lambda xp, grad, input, target: grad * (xp.sigmoid(input) - target),
    d_target=lambda grad, input, target: -grad * input,
)


_kl_div = _Loss(
    "kl_div",
    forward=lambda xp, input, target: xp.where(target == 0, 0, target * xp.log(target)) - target * input,
    d_input=lambda xp, grad, input, target: -grad * target,
    d_target=lambda grad, input, target: grad * (target.log() + 1 - input),
)


def _warn_of_broadcast(op: str, input: Tensor, target: Tensor) -> None:
    if input._shape != target._shape:
        warn(
            f"{op}: Using a target size ({target.shape}) that is different to the input size ({input.shape}). "
            "They are broadcast, which is rarely meant. Reshape one to match the other."
        )
        broadcast_shape(op, input.shape, target.shape)


def _check_same_shape(op: str, input: Tensor, name: str, other: Tensor) -> None:
    if input._shape != other._shape:
        raise ValueError(
            f"{op}: the {name} size {tuple(other.shape)} must be the same as the input size {tuple(input.shape)}. "
            "Reshape one to match the other."
        )


def _check_fits(op: str, input: Tensor, name: str, other: Tensor) -> None:
    if not broadcasts_to(other.shape, input.shape):
        raise RuntimeError(
            f"{op}: {name} of shape {tuple(other.shape)} does not broadcast to the input's shape {tuple(input.shape)}."
        )


def _weighted_average(op: str, input: Tensor, losses: Tensor, weight: Tensor, reduction: str) -> Tensor:
    _check_same_shape(op, input, "weight", weight)
    return (losses * weight).sum() / weight.sum() if reduction == "mean" else reduced(losses * weight, reduction)


@public(into=FUNCTIONAL, autocast="float32")
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """Return the squared error. With a `weight` for each element, the mean divides by their sum.

    >>> rl.nn.functional.mse_loss(rl.tensor([1.0, 3.0]), rl.zeros(2))
    tensor(5.)
    """
    reduction = chosen_reduction("mse_loss", reduction, size_average, reduce)
    _warn_of_broadcast("mse_loss", input, target)
    if weight is None:
        return _mse(input, target, reduction)
    return _weighted_average("mse_loss", input, _mse(input, target, "none"), weight, reduction)


@public(into=FUNCTIONAL, autocast="float32")
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """Return the absolute error. With a `weight` for each element, the mean divides by their sum."""
    reduction = chosen_reduction("l1_loss", reduction, size_average, reduce)
    _warn_of_broadcast("l1_loss", input, target)
    if weight is not None:
        return _weighted_average("l1_loss", input, (input - target).abs(), weight, reduction)
    return _l1(input, target, reduction) if fusable(input, target) else reduced((input - target).abs(), reduction)


@public(into=FUNCTIONAL, autocast="float32")
def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0, weight: Tensor | None = None
) -> Tensor:
    """Return half the squared error up to `delta`, continued in a straight line. `weight` scales each element."""
    reduction = chosen_reduction("huber_loss", reduction)
    _warn_of_broadcast("huber_loss", input, target)
    check_dtype("huber_loss", input._kind.dtype, REAL_FLOATS)
    if not delta > 0:
        raise RuntimeError(f"huber_loss: delta must be positive, but is {delta}.")
    if weight is None:
        return narrowed(_huber(input, target, reduction, float(delta)), input)
    _check_same_shape("huber_loss", input, "weight", weight)
    return reduced(_huber(input, target, "none", float(delta)) * weight, reduction)


@public(into=FUNCTIONAL, autocast="float32")
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """Return the absolute error, with its corner rounded off within `beta` of zero: `huber_loss` over `beta`."""
    reduction = chosen_reduction("smooth_l1_loss", reduction, size_average, reduce)
    _warn_of_broadcast("smooth_l1_loss", input, target)
    if not beta >= 0:
        raise RuntimeError(f"smooth_l1_loss: beta must not be negative, but is {beta}.")
    return _smooth_l1(input, target, reduction, float(beta)) if beta else reduced((input - target).abs(), reduction)


@public(into=FUNCTIONAL, autocast="float32")
def soft_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
) -> Tensor:
    """Return the logistic loss `log(1 + exp(-input * target))`, for targets of 1 and -1."""
    reduction = chosen_reduction("soft_margin_loss", reduction, size_average, reduce)
    if input._shape != target._shape:
        _check_fits("soft_margin_loss", input, "target", target)
    return _soft_margin(input, narrowed(target, input), reduction)


_NOT_PROBABILITIES = (
    "RuntimeError",
    "binary_cross_entropy: all elements of {} should be between 0 and 1, but found {found}. "
    "For raw scores, use binary_cross_entropy_with_logits.",
)


@public(into=FUNCTIONAL, autocast="float32")
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the cross-entropy between probabilities, with each logarithm held to at least -100."""
    op = "binary_cross_entropy"
    reduction = chosen_reduction(op, reduction, size_average, reduce)
    _check_same_shape(op, input, "target", target)
    check_same_dtype(op, input, target)
    check_range(input, 0, 1, False, False, False, (*_NOT_PROBABILITIES, "input"))
    check_range(target, 0, 1, False, False, False, (*_NOT_PROBABILITIES, "target"))
    if weight is None:
        return _binary(input, target, reduction)
    _check_fits(op, input, "weight", weight)
    return narrowed(reduced(_binary(widened(input), widened(target), "none") * weight, reduction), input)


@public(into=FUNCTIONAL, autocast="float32")
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """Return the `binary_cross_entropy` of `sigmoid(input)`, accurate for logits of any size.

    `weight` scales each element's loss, and `pos_weight` only the part that is due to a positive target.
    """
    op = "binary_cross_entropy_with_logits"
    reduction = chosen_reduction(op, reduction, size_average, reduce)
    _check_same_shape(op, input, "target", target)
    if not target._kind.dtype.is_floating_point:
        raise RuntimeError(f"{op}: the target must be floating point, not {target.dtype}. Convert it with `.float()`.")
    if weight is None and pos_weight is None:
        return narrowed(_binary_with_logits(input, target, reduction), target)
    logits, wanted = widened(input), widened(target)
    if pos_weight is None:
        losses = _binary_with_logits(logits, wanted, "none")
    else:
        _check_fits(op, input, "pos_weight", pos_weight)
        losses = (1 - wanted) * logits - (1 + (widened(pos_weight) - 1) * wanted) * logsigmoid(logits)
    if weight is not None:
        _check_fits(op, input, "weight", weight)
        losses = losses * weight
    return narrowed(reduced(losses, reduction), target)


@public(into=FUNCTIONAL)
def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the binary cross-entropy of logits, averaged over the classes in the last dimension."""
    reduction = chosen_reduction("multilabel_soft_margin_loss", reduction, size_average, reduce)
    losses = _binary_with_logits(input, target, "none")
    return reduced((losses if weight is None else losses * weight).sum(input.ndim - 1) / input.size(-1), reduction)


@public(into=FUNCTIONAL, autocast="float32")
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """Return `target * (log(target) - input)`, for log-probabilities in `input`, and with `log_target` in both.

    `reduction="batchmean"` divides the sum by the first dimension, which gives the divergence. "mean" does not.
    """
    by_batch = reduction == "batchmean" and size_average is None and reduce is None
    if reduction == "mean" and size_average is None and reduce is None:
        warn("kl_div: reduction='mean' divides by every element. The divergence is 'batchmean'.")
    reduction = "sum" if by_batch else chosen_reduction("kl_div", reduction, size_average, reduce)
    if not (input.is_floating_point() and target.is_floating_point()):
        raise RuntimeError(f"kl_div: got {input.dtype} and {target.dtype}, but both must be real floating point.")
    loss = reduced(target.exp() * (target - input), reduction) if log_target else _kl_div(input, target, reduction)
    return loss / len(input) if by_batch and input.ndim else loss


@public(into=FUNCTIONAL, autocast="float32")
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return minus the log-likelihood of the counts `target`, at the rates `exp(input)` or else `input + eps`.

    `full` adds Stirling's approximation of `log(target!)`.
    """
    reduction = chosen_reduction("poisson_nll_loss", reduction, size_average, reduce)
    losses = input.exp() - target * input if log_input else input - target * (input + eps).log()
    if full:
        count = target.to(floating(target.dtype))
        losses = losses + (count * count.log() - count + (2 * math.pi * count).log() / 2).masked_fill(count <= 1, 0)
    return reduced(losses, reduction)


_NEGATIVE_VARIANCE = (
    "ValueError",
    "gaussian_nll_loss: var has negative entries: {found}. Pass it through `softplus` or `exp`.",
)


@public(into=FUNCTIONAL)
def gaussian_nll_loss(
    input: Tensor, target: Tensor, var: Tensor | float, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    """Return minus the log-likelihood of `target` under normal distributions with means `input` and variances `var`.

    Args:
        var: A number; or a tensor like the input, without its last dimension, or with one dimension of size 1.
        full: Include the constant term.
        eps: The smallest variance used. The gradient passes this floor unchanged.
    """
    op = "gaussian_nll_loss"
    reduction = chosen_reduction(op, reduction)
    if not isinstance(var, Tensor):
        var = input.new_full(input.shape, var)
    check_true(~(var < 0), var, _NEGATIVE_VARIANCE)
    if var.shape != input.shape:
        if var.shape == input.shape[:-1]:
            var = var[..., None]
        elif var.ndim != input.ndim or [size for size, whole in zip(var.shape, input.shape) if size != whole] != [1]:
            raise ValueError(
                f"{op}: var is of incorrect size {tuple(var.shape)} for input of shape {tuple(input.shape)}. "
                "Give it the input's shape, drop the last dimension, or make one dimension 1."
            )
    var = floored(var, eps)
    losses = (var.log() + (input - target).square() / var) / 2
    return reduced(losses + math.log(2 * math.pi) / 2 if full else losses, reduction)
