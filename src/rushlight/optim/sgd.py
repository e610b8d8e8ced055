"""Stochastic gradient descent."""

from __future__ import annotations

from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import sgd_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    add_scaled,
    decay_weights,
    is_on,
)
from rushlight.optim.optimizer import ParamsT


class SGD(RuleOptimizer):
    """Gradient descent, optionally with momentum.

    Args:
        momentum: The fraction of the velocity kept at each step. The velocity starts as the first gradient.
        dampening: The fraction of each later gradient left out of the velocity.
        weight_decay: Adds this multiple of the parameter to its gradient.
        nesterov: Step along the gradient plus `momentum` times the new velocity.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError(
                f"SGD: Nesterov momentum needs momentum > 0 and dampening = 0, not {momentum} and {dampening}"
            )
        defaults = dict(
            lr=lr, momentum=momentum, dampening=dampening, weight_decay=weight_decay, nesterov=nesterov,
            maximize=maximize, foreach=foreach, differentiable=differentiable, fused=fused,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _step_fused(self, group: Group) -> bool:
        names = ("momentum_buffer" if is_on(group["momentum"]) else None,)
        return sgd_step.on_group(
            group, self.state, names, (), group["momentum"], group["dampening"], bool(group["nesterov"])
        )

    def _start(self, group: Group) -> bool:
        return False  # A velocity starts as the first gradient, in `_step_group`.

    def _step_group(self, group: Group) -> None:
        for param in group["params"]:
            if (grad := param.grad) is not None:
                grad = decay_weights(param, -grad if group["maximize"] else grad, group)
                if is_on(momentum := group["momentum"]):
                    state = self.state[param]
                    if (velocity := state.get("momentum_buffer")) is None:
                        velocity = state["momentum_buffer"] = grad.clone()
                    else:
                        add_scaled(velocity.mul_(momentum), 1 - group["dampening"], grad)
                    grad = grad + momentum * velocity if group["nesterov"] else velocity
                add_scaled(param, -group["lr"], grad)
