"""Adamax (Kingma and Ba, 2015)."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import adamax_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    State,
    add_ratio,
    average,
    bias_correction,
    decay_weights,
    value_of,
    zero_state,
)
from rushlight.optim.optimizer import ParamsT


class Adamax(RuleOptimizer):
    """Adam with a slowly forgotten maximum of the gradient's size in place of its root mean square."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, foreach=foreach, maximize=maximize,
            differentiable=differentiable, capturable=capturable,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        return zero_state(param, "exp_avg", "exp_inf")

    def _step_fused(self, group: Group) -> bool:
        return adamax_step.on_group(group, self.state, ("exp_avg", "exp_inf"), ("step",), group["eps"], *group["betas"])

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        beta1, beta2 = group["betas"]
        grad = decay_weights(param, grad, group)
        peak = state["exp_inf"].copy_(rl.maximum(beta2 * state["exp_inf"], grad.abs() + group["eps"]))
        rate = group["lr"] / bias_correction(beta1, value_of(state["step"]))
        add_ratio(param, -rate, average(state["exp_avg"], grad, beta1), peak)
