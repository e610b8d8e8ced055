"""Adafactor (Shazeer and Stern, 2018)."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor
from rushlight.optim._rule import (
    Group,
    RuleOptimizer,
    Scalar,
    State,
    add_scaled,
    at_least,
    average,
    is_on,
    value_of,
    zero_state,
)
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
        step, square = value_of(state["step"]), grad * grad
        keep = 1 - step ** group["beta2_decay"]
        least_grad, least_param = group["eps"]
        if least_grad is None:
            least_grad = rl.finfo(param.dtype).eps
        # A floor that rounds to zero would let a zero gradient give NaN.
        least_variance = max(least_grad**2, rl.finfo(grad.dtype).tiny)
        # The smaller of lr and 1 / sqrt(step), relative to the size of the parameter.
        rate = group["lr"] / at_least(group["lr"] * step**0.5, 1) * at_least(_root_mean_square(param), least_param)
        if is_on(group["weight_decay"]):
            param.mul_(1 - group["lr"] * group["weight_decay"])
        if param.dim() < 2:
            variance = average(state["variance"], square, keep)
        else:
            rows = average(state["row_var"], square.mean(-1, keepdim=True), keep)
            columns = average(state["col_var"], square.mean(-2, keepdim=True), keep)
            variance = rows / rows.mean(-2, keepdim=True).clamp(min=least_grad) * columns
        move = grad * variance.clamp(min=least_variance).rsqrt()
        add_scaled(param, -rate / at_least(_root_mean_square(move) / group["d"], 1), move)


def _root_mean_square(values: Tensor) -> Scalar:
    return (
        value_of(values.norm(dtype=rl.float32 if values.dtype is rl.float16 else None)) / max(values.numel(), 1) ** 0.5
    )
