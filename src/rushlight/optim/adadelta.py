"""Adadelta (Zeiler, 2012)."""

from __future__ import annotations

from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import adadelta_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    State,
    add_scaled,
    average_square,
    decay_weights,
    zero_state,
)
from rushlight.optim.optimizer import ParamsT


class Adadelta(RuleOptimizer):
    """Scales the gradient by the ratio of recent moves to recent gradients, each averaged with decay `rho`."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        self._require(rho <= 1, "rho", rho, "at most 1")
        defaults = dict(
            lr=lr, rho=rho, eps=eps, weight_decay=weight_decay, foreach=foreach, capturable=capturable,
            maximize=maximize, differentiable=differentiable,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        return zero_state(param, "square_avg", "acc_delta")

    def _step_fused(self, group: Group) -> bool:
        return adadelta_step.on_group(
            group, self.state, ("square_avg", "acc_delta"), ("step",), group["eps"], group["rho"]
        )

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        rho, eps = group["rho"], group["eps"]
        grad = decay_weights(param, grad, group)
        move = (state["acc_delta"] + eps).sqrt() / (average_square(state["square_avg"], grad, rho) + eps).sqrt() * grad
        average_square(state["acc_delta"], move, rho)
        add_scaled(param, -group["lr"], move)
