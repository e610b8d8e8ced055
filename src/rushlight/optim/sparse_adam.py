"""Adam for sparse gradients."""

from __future__ import annotations

from rushlight import Tensor
from rushlight.optim._rule import Group, RuleOptimizer, State, add_ratio, average, average_square, bias_correction
from rushlight.optim.optimizer import ParamsT


class SparseAdam(RuleOptimizer):
    """Adam for dense parameters with sparse gradients. It updates only the elements, and moments, that have one."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        maximize: bool = False,
    ) -> None:
        self._require(lr > 0, "lr", lr, "above 0")
        self._require(eps > 0, "eps", eps, "above 0")
        super().__init__(params, dict(lr=lr, betas=betas, eps=eps, maximize=maximize))
        for group in self.param_groups:
            for param in group["params"]:
                if param.is_sparse or param.is_complex():
                    raise ValueError(
                        f"SparseAdam: parameters must be dense and real, but one is {param.layout} of {param.dtype}."
                    )

    def _initial_state(self, param: Tensor, group: Group) -> State:
        return {"step": 0, "exp_avg": param.new_zeros(param.shape), "exp_avg_sq": param.new_zeros(param.shape)}

    def _step_group(self, group: Group) -> None:
        for param in group["params"]:
            if (grad := param.grad) is None:
                continue
            if not grad.is_sparse:
                raise RuntimeError("SparseAdam does not support dense gradients. Use Adam, or pass sparse=True.")
            state = self.state[param]
            state["step"] = int(state["step"]) + 1
            self._update_rows(param, grad, state, group)

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        (first, second), step = group["betas"], state["step"]
        mean, square = average(state["exp_avg"], grad, first), average_square(state["exp_avg_sq"], grad, second)
        rate = group["lr"] * bias_correction(second, step) ** 0.5 / bias_correction(first, step)
        add_ratio(param, -rate, mean, square.sqrt().add_(group["eps"]))
