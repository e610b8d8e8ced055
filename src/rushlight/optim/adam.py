"""Adam (Kingma and Ba, 2015)."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import adam_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    State,
    add_ratio,
    average,
    average_square,
    bias_correction,
    decay_weights,
    value_of,
    zero_state,
)
from rushlight.optim.optimizer import ParamsT


class Adam(RuleOptimizer):
    """Steps along a running mean of the gradient, divided by its running root mean square.

    Args:
        betas: The fractions kept, at each step, of the mean and of the mean square.
        eps: Added to the root, so that it is never 0.
        amsgrad: Divide by the largest mean square seen so far.
        decoupled_weight_decay: Shrink the parameter itself, as `AdamW` does, and leave the gradient alone.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float | Tensor, float | Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad, foreach=foreach, maximize=maximize,
            capturable=capturable, differentiable=differentiable, fused=fused,
            decoupled_weight_decay=decoupled_weight_decay,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        return zero_state(param, "exp_avg", "exp_avg_sq", *["max_exp_avg_sq"] * bool(group["amsgrad"]))

    def _step_fused(self, group: Group) -> bool:
        names = ("exp_avg", "exp_avg_sq", "max_exp_avg_sq" if group["amsgrad"] else None)
        return adam_step.on_group(group, self.state, names, ("step",), group["eps"], *group["betas"])

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        beta1, beta2 = group["betas"]
        grad = decay_weights(param, grad, group, may_decouple=True)
        mean, square = average(state["exp_avg"], grad, beta1), average_square(state["exp_avg_sq"], grad, beta2)
        if group["amsgrad"]:
            square = state["max_exp_avg_sq"].copy_(rl.maximum(state["max_exp_avg_sq"].clone(), square))
        step = value_of(state["step"])
        root = square.sqrt() / bias_correction(beta2, step) ** 0.5 + group["eps"]
        add_ratio(param, -group["lr"] / bias_correction(beta1, step), mean, root)
