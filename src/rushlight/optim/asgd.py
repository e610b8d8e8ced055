"""Averaged stochastic gradient descent (Polyak and Juditsky, 1992)."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import asgd_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    Scalar,
    State,
    add_scaled,
    at_least,
    average,
    decay_weights,
    scalar,
    value_of,
    zero_state,
)
from rushlight.optim.optimizer import ParamsT


class ASGD(RuleOptimizer):
    """Gradient descent at a decaying rate. From step `t0` on, `state[param]["ax"]` is the mean of the iterates."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr, lambd=lambd, alpha=alpha, t0=t0, weight_decay=weight_decay, foreach=foreach, maximize=maximize,
            differentiable=differentiable, capturable=capturable,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        return zero_state(param, "ax") | {"eta": scalar(group["lr"]), "mu": scalar(1)}

    def _step_fused(self, group: Group) -> bool:
        own = group["lambd"], group["alpha"], group["t0"]
        return asgd_step.on_group(group, self.state, ("ax",), ("step", "eta", "mu"), *own)

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        lr, lambd = group["lr"], group["lambd"]
        step, rate, weight = value_of(state["step"]), value_of(state["eta"]), value_of(state["mu"])
        grad = decay_weights(param, grad, group)
        add_scaled(param.mul_(1 - lambd * rate), -rate, grad)
        average(state["ax"], param, 1 - weight)
        # Loading gives these the parameter's dtype. Rounding them as before keeps a resumed run on the same course.
        _store(state["eta"], lr / (1 + lambd * lr * step) ** group["alpha"], state["step"].dtype)
        _store(state["mu"], 1 / at_least(step - group["t0"], 1), state["step"].dtype)


def _store(target: Tensor, value: Scalar, precision: rl.dtype) -> None:
    if isinstance(value, Tensor):
        target.copy_(value.to(precision).reshape(()))
    else:
        target.fill_(float(precision.numpy.type(value)))
