"""Averaged stochastic gradient descent (Polyak and Juditsky, 1992)."""

from __future__ import annotations

from rushlight import Tensor
from rushlight.optim._rule import Group, RuleOptimizer, State, decay_weights, scalar, zero_state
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

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        lr, lambd, step = group["lr"], group["lambd"], state["step"].double()
        rate, weight = state["eta"].double().clone(), state["mu"].to(param.dtype, copy=True)
        move = rate * decay_weights(param, grad, group)
        param.mul_(1 - lambd * rate.detach()).sub_(move)
        state["ax"].lerp_(param, weight)
        # Loading gives these the parameter's dtype. Rounding them as before keeps a resumed run on the same course.
        precision = state["step"].dtype
        state["eta"].copy_((lr / (1 + lambd * lr * step) ** group["alpha"]).to(precision))
        state["mu"].copy_((1 / (step - group["t0"]).clamp(min=1)).to(precision))
