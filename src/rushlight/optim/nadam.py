"""NAdam (Dozat, 2016)."""

from __future__ import annotations

from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import nadam_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    State,
    add_ratio,
    add_scaled,
    average,
    average_square,
    bias_correction,
    decay_weights,
    scalar,
    value_of,
    zero_state,
)
from rushlight.optim.optimizer import ParamsT


class NAdam(RuleOptimizer):
    """Adam with Nesterov momentum, which warms up at a pace set by `momentum_decay`."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, momentum_decay=momentum_decay,
            decoupled_weight_decay=decoupled_weight_decay, foreach=foreach, maximize=maximize, capturable=capturable,
            differentiable=differentiable,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        return zero_state(param, "exp_avg", "exp_avg_sq") | {"mu_product": scalar(1)}

    def _step_fused(self, group: Group) -> bool:
        own = group["eps"], *group["betas"], group["momentum_decay"]
        return nadam_step.on_group(group, self.state, ("exp_avg", "exp_avg_sq"), ("step", "mu_product"), *own)

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        beta1, beta2 = group["betas"]
        grad, step = decay_weights(param, grad, group, may_decouple=True), value_of(state["step"])
        now, ahead = (beta1 * (1 - 0.5 * 0.96 ** (at * group["momentum_decay"])) for at in (step, step + 1))
        product = value_of(state["mu_product"].mul_(now))
        mean, square = average(state["exp_avg"], grad, beta1), average_square(state["exp_avg_sq"], grad, beta2)
        blend = add_scaled((1 - now) / (1 - product) * grad, ahead / (1 - product * ahead), mean)
        add_ratio(param, -group["lr"], blend, (square / bias_correction(beta2, step)).sqrt() + group["eps"])
