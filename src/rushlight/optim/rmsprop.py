"""RMSprop (Hinton, 2012; centered as in Graves, 2013)."""

from __future__ import annotations

from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import rmsprop_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    State,
    add_scaled,
    average,
    average_square,
    decay_weights,
    is_on,
    zero_state,
)
from rushlight.optim.optimizer import ParamsT


class RMSprop(RuleOptimizer):
    """Divides the gradient by its running root mean square or, if `centered`, its running standard deviation."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr, alpha=alpha, eps=eps, weight_decay=weight_decay, momentum=momentum, centered=centered,
            capturable=capturable, foreach=foreach, maximize=maximize, differentiable=differentiable,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        wanted = {"square_avg": True, "momentum_buffer": is_on(group["momentum"]), "grad_avg": group["centered"]}
        return zero_state(param, *filter(wanted.get, wanted))

    def _step_fused(self, group: Group) -> bool:
        average, velocity = "grad_avg" if group["centered"] else None, is_on(group["momentum"])
        names = ("square_avg", average, "momentum_buffer" if velocity else None)
        return rmsprop_step.on_group(
            group, self.state, names, ("step",), group["eps"], group["alpha"], group["momentum"]
        )

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        grad = decay_weights(param, grad, group)
        spread = average_square(state["square_avg"], grad, group["alpha"])
        if group["centered"]:
            spread = spread - average(state["grad_avg"], grad, group["alpha"]).square()
        move = grad / (spread.sqrt() + group["eps"])
        if is_on(group["momentum"]):
            move = state["momentum_buffer"].mul_(group["momentum"]).add_(move)
        add_scaled(param, -group["lr"], move)
