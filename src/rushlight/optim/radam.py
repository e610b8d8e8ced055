"""Rectified Adam (Liu and others, 2020)."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import radam_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    Scalar,
    State,
    add_ratio,
    add_scaled,
    at_least,
    average,
    average_square,
    bias_correction,
    decay_weights,
    value_of,
    zero_state,
)
from rushlight.optim.optimizer import ParamsT

_FEWEST_SAMPLES = 5


class RAdam(RuleOptimizer):
    """Adam that trusts its mean square only as far as it has seen enough gradients, and so needs no warm-up."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, decoupled_weight_decay=decoupled_weight_decay,
            foreach=foreach, maximize=maximize, capturable=capturable, differentiable=differentiable,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        return zero_state(param, "exp_avg", "exp_avg_sq")

    def _step_fused(self, group: Group) -> bool:
        return radam_step.on_group(
            group, self.state, ("exp_avg", "exp_avg_sq"), ("step",), group["eps"], *group["betas"]
        )

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        beta1, beta2 = group["betas"]
        grad = decay_weights(param, grad, group, may_decouple=True)
        mean, square = average(state["exp_avg"], grad, beta1), average_square(state["exp_avg_sq"], grad, beta2)
        step = value_of(state["step"])
        rate, correction = group["lr"] / bias_correction(beta1, step), bias_correction(beta2, step)
        # How many gradients the mean square stands for, in the end and now. With too few it is not used.
        limit = 2 / (1 - beta2) - 1
        samples = limit - 2 * step * (1 - correction) / correction
        enough = samples > _FEWEST_SAMPLES
        if not isinstance(enough, Tensor) and not enough:
            add_scaled(param, -rate, mean)
            return
        trust = (correction * _precision(samples) / _precision(limit)) ** 0.5
        root = square.sqrt() + group["eps"]
        add_ratio(param, -rate * trust, mean, rl.where(enough, root, trust) if isinstance(enough, Tensor) else root)


def _precision(samples: Scalar) -> Scalar:
    """The inverse of the variance of a rate that is estimated from so many samples, up to a factor."""
    samples = at_least(samples, _FEWEST_SAMPLES)
    return (samples - 4) * (samples - 2) / samples
