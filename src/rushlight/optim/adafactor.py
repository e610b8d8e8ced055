"""Adafactor (Shazeer and Stern, 2018)."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor
from rushlight.optim._rule import Group, RuleOptimizer, State, is_on, zero_state
from rushlight.optim.optimizer import ParamsT


class Adafactor(RuleOptimizer):
    """Keeps a matrix's mean squares by row and by column only, and moves it in proportion to its own size.

    Args:
        lr: The greatest relative step; the step is also at most `1 / sqrt(step count)`.
        beta2_decay: A new square has the weight `step count ** beta2_decay`.
        eps: The least gradient scale (by default the dtype's epsilon) and the least parameter scale.
        d: An update whose root mean square is above this is scaled down to it.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 1e-3),
        d: float = 1.0,
        weight_decay: float = 0.0,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
    ) -> None:
        self._require(beta2_decay <= 0, "beta2_decay", beta2_decay, "at most 0")
        self._require((eps[0] or 0) >= 0 and eps[1] >= 0, "eps", eps, "two numbers, each at least 0")
        self._require(d >= 1, "d", d, "at least 1")
        defaults = dict(
            lr=lr, beta2_decay=beta2_decay, eps=eps, d=d, weight_decay=weight_decay, foreach=foreach, maximize=maximize,
        )  # fmt: skip
        super().__init__(params, defaults)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        if param.is_complex():
            raise RuntimeError(f"Adafactor does not support complex parameters, but got {param.dtype}; use Adam")
        if param.dim() < 2:
            return zero_state(param, "variance")
        *batch, rows, columns = param.shape
        factors = {"row_var": param.new_zeros(*batch, rows, 1), "col_var": param.new_zeros(*batch, 1, columns)}
        return zero_state(param) | factors

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        step, square = state["step"].double(), grad.square()
        weight = (step ** group["beta2_decay"]).to(param.dtype)
        least_grad, least_param = group["eps"]
        if least_grad is None:
            least_grad = rl.finfo(param.dtype).eps
        rate = _root_mean_square(param).clamp(min=least_param) * step.rsqrt().clamp(max=group["lr"])
        if is_on(group["weight_decay"]):
            param.mul_(1 - group["lr"] * group["weight_decay"])
        if param.dim() < 2:
            variance = state["variance"].lerp_(square, weight)
        else:
            rows = state["row_var"].lerp_(square.mean(-1, keepdim=True), weight)
            columns = state["col_var"].lerp_(square.mean(-2, keepdim=True), weight)
            variance = rows * columns / rows.mean(-2, keepdim=True).clamp(min=least_grad)
        move = grad * variance.clamp(min=least_grad**2).rsqrt()
        param.sub_(rate / (_root_mean_square(move) / group["d"]).clamp(min=1) * move)


def _root_mean_square(values: Tensor) -> Tensor:
    return values.double().square().mean().sqrt()
