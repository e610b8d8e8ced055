"""Adagrad (Duchi, Hazan and Singer, 2011)."""

from __future__ import annotations

from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import adagrad_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    State,
    add_ratio,
    decay_weights,
    filled_like,
    is_on,
    value_of,
    zero_state,
)
from rushlight.optim.optimizer import ParamsT


class Adagrad(RuleOptimizer):
    """Divides the gradient by the root of the sum of all its squares so far."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        defaults = dict(
            lr=lr, lr_decay=lr_decay, weight_decay=weight_decay, initial_accumulator_value=initial_accumulator_value,
            eps=eps, foreach=foreach, maximize=maximize, differentiable=differentiable, fused=fused,
        )  # fmt: skip
        super().__init__(params, defaults)
        # The state exists from the start, so that `share_memory` can share it before any worker steps.
        for group in self.param_groups:
            for param in group["params"]:
                self.state[param].update(self._new_state(param, group))

    def share_memory(self) -> None:
        """Move the sums and step counts to shared memory, for training in several processes without locks."""
        for state in self.state.values():
            state["sum"].share_memory_()
            state["step"].share_memory_()

    def _initial_state(self, param: Tensor, group: Group) -> State:
        return zero_state(param) | {"sum": filled_like(param, group["initial_accumulator_value"])}

    def _step_fused(self, group: Group) -> bool:
        return adagrad_step.on_group(group, self.state, ("sum",), ("step",), group["eps"], group["lr_decay"])

    def _step_sparse(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        if is_on(group["weight_decay"]):
            raise RuntimeError("Adagrad: weight_decay is not compatible with sparse gradients. Set it to 0.")
        state["step"].add_(1)
        self._update_rows(param, grad, state, group)

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        grad = decay_weights(param, grad, group)
        rate = group["lr"] / (1 + (value_of(state["step"]) - 1) * group["lr_decay"])
        add_ratio(param, -rate, grad, state["sum"].addcmul_(grad, grad).sqrt() + group["eps"])
