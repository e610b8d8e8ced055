"""Resilient backpropagation (Riedmiller and Braun, 1993)."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.objects.optimizer_steps import rprop_step
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    State,
    filled_like,
    zero_state,
)
from rushlight.optim.optimizer import ParamsT


class Rprop(RuleOptimizer):
    """Moves each element against its gradient's sign, by a step size of its own that starts at `lr`.

    Args:
        etas: The factors on a step size when the sign flips and when it holds.
        step_sizes: The least and the greatest step size.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        self._require(0 < etas[0] < 1 < etas[1], "etas", etas, "one in (0, 1), then one above 1")
        defaults = dict(
            lr=lr, etas=etas, step_sizes=step_sizes, capturable=capturable, foreach=foreach, maximize=maximize,
            differentiable=differentiable,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        return zero_state(param, "prev") | {"step_size": filled_like(param, float(group["lr"]))}

    def _step_fused(self, group: Group) -> bool:
        own = *group["etas"], *group["step_sizes"]
        return rprop_step.on_group(group, self.state, ("prev", "step_size"), ("step",), *own)

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        shrink, grow = group["etas"]
        agreement, size = grad.detach() * state["prev"].detach(), state["step_size"]
        flipped = agreement < 0
        resized = rl.where(flipped, size * shrink, rl.where(agreement > 0, size * grow, size))
        size.copy_(resized.clamp(*group["step_sizes"]))
        # After a flip an element rests for one step, and the next step counts as a fresh start.
        param.addcmul_(state["prev"].copy_(grad.masked_fill(flipped, 0)).sign(), size, value=-1.0)
