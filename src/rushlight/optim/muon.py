"""Muon (Jordan and others, 2024)."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor
from rushlight.optim._rule import Group, RuleOptimizer, State, average
from rushlight.optim.optimizer import ParamsT


class Muon(RuleOptimizer):
    """Momentum for matrices, whose update is first made nearly orthogonal by Newton-Schulz iteration.

    Args:
        ns_coefficients: Each of the `ns_steps` iterations takes a singular value s to `a*s + b*s**3 + c*s**5`.
        adjust_lr_fn: How the rate follows the shape: "original" (the default), or "match_rms_adamw" to suit a rate
            that was tuned for AdamW.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: float = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: str | None = None,
    ) -> None:
        choices = (None, "original", "match_rms_adamw")
        self._require(adjust_lr_fn in choices, "adjust_lr_fn", adjust_lr_fn, f"one of {choices}")
        self._require(len(ns_coefficients) == 3, "ns_coefficients", ns_coefficients, "three numbers")
        defaults = dict(
            lr=lr, weight_decay=weight_decay, momentum=momentum, nesterov=nesterov, ns_coefficients=ns_coefficients,
            eps=eps, ns_steps=ns_steps, adjust_lr_fn=adjust_lr_fn,
        )  # fmt: skip
        super().__init__(params, defaults)
        for group in self.param_groups:
            for param in group["params"]:
                self._require_matrix(param)

    def _require_matrix(self, param: Tensor) -> None:
        self._require(param.dim() == 2, "parameter shape", tuple(param.shape), "2D; give the others to AdamW")

    def _initial_state(self, param: Tensor, group: Group) -> State:
        self._require_matrix(param)
        if param.is_complex():
            raise RuntimeError(f"Muon does not support complex parameters, but got {param.dtype}; use AdamW")
        return {"momentum_buffer": rl.zeros_like(param)}

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        direction = average(state["momentum_buffer"], grad, group["momentum"])
        if group["nesterov"]:
            direction = grad.lerp(direction, group["momentum"])
        rows, columns = param.shape
        like_adamw = group["adjust_lr_fn"] == "match_rms_adamw"
        scale = 0.2 * max(rows, columns) ** 0.5 if like_adamw else max(1, rows / columns) ** 0.5
        move = _orthogonalize(direction, group).to(param.dtype)
        param.mul_(1 - group["lr"] * group["weight_decay"]).sub_(group["lr"] * scale * move)


def _orthogonalize(matrix: Tensor, group: Group) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:  # A wide matrix has the smaller Gram matrix.
        return _orthogonalize(matrix.t(), group).t()
    linear, cubic, quintic = group["ns_coefficients"]
    matrix = matrix.bfloat16()  # The published algorithm's precision, which shows in its results.
    matrix = matrix / matrix.norm().clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = matrix @ matrix.t()
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
