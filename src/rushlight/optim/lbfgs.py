"""Limited-memory BFGS (Nocedal and Wright, Numerical Optimization, chapter 7)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.optim._line_search import Trial, strong_wolfe
from rushlight.optim.optimizer import Optimizer, ParamsT

_LEAST_CURVATURE = 1e-10


class LBFGS(Optimizer):
    """A quasi-Newton method over all parameters as one vector. It branches on values, so it cannot be traced.

    Args:
        max_iter: The most iterations in one `step`.
        max_eval: The most calls of the closure in one `step`; by default `1.25 * max_iter`.
        tolerance_grad: Stop when no element of the gradient is larger.
        tolerance_change: Stop when the loss or the parameters change by less.
        history_size: How many past moves shape the direction. Each costs twice the parameters' memory.
        line_search_fn: "strong_wolfe", or None to move by `lr` times the direction.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        if not float(lr) >= 0:
            raise ValueError(f"LBFGS: Invalid lr value: {lr}. It must be at least 0.")
        defaults = dict(
            lr=lr, max_iter=max_iter, max_eval=max_iter * 5 // 4 if max_eval is None else max_eval,
            tolerance_grad=tolerance_grad, tolerance_change=tolerance_change, history_size=history_size,
            line_search_fn=line_search_fn,
        )  # fmt: skip
        super().__init__(params, defaults)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        if self.param_groups:
            raise ValueError("LBFGS doesn't support per-parameter options: give all parameters in one group")
        super().add_param_group(param_group)

    def step(self, closure: Callable[[], Any]) -> Any:  # type: ignore[override]
        """Iterate, calling `closure` for the loss and its gradients each time. Return the first loss."""
        group = self.param_groups[0]
        if group["line_search_fn"] not in (None, "strong_wolfe"):
            raise RuntimeError(f"LBFGS: line_search_fn must be None or 'strong_wolfe', not {group['line_search_fn']!r}")
        state = self.state[group["params"][0]]
        state.setdefault("n_iter", 0)
        objective = _Objective(group["params"], closure)
        with rl.no_grad():
            first_loss = objective.evaluate()
            _iterate(objective, state, group)
        state["func_evals"] = state.get("func_evals", 0) + objective.calls
        return first_loss


class _Objective:
    """The parameters as a point in one real vector space, with the loss and gradient last found."""

    loss: float
    gradient: Tensor

    def __init__(self, params: list[Tensor], closure: Callable[[], Any]) -> None:
        self._params, self._closure = params, closure
        self.calls = 0

    def evaluate(self) -> Any:
        with rl.enable_grad():
            loss = self._closure()
        if loss is None:
            raise TypeError("LBFGS: the closure returned None; it must return the loss")
        self.calls += 1
        self.loss = float(loss)
        grads = (rl.zeros_like(param) if param.grad is None else param.grad for param in self._params)
        self.gradient = rl.cat([_real(grad.to_dense().resolve_conj()).reshape(-1) for grad in grads])
        return loss

    def move(self, direction: Tensor, distance: float) -> None:
        parts = [_real(param) for param in self._params]
        for part, piece in zip(parts, direction.split([part.numel() for part in parts])):
            part.add_(piece.view(part.shape), alpha=distance)

    def try_at(self, direction: Tensor, distance: float) -> Trial:
        """Evaluate a point along `direction`, and return to exactly where we were."""
        origin = [param.clone() for param in self._params]
        self.move(direction, distance)
        try:
            self.evaluate()
        finally:
            for param, value in zip(self._params, origin):
                param.copy_(value)
        return Trial(distance, self.loss, float(self.gradient.dot(direction)), self.gradient)


def _real(tensor: Tensor) -> Tensor:
    return rl.view_as_real(tensor) if tensor.is_complex() else tensor


def _largest(vector: Tensor) -> float:
    return float(vector.abs().max())


def _iterate(objective: _Objective, state: dict[str, Any], group: dict[str, Any]) -> None:
    least_change = group["tolerance_change"]
    for remaining in reversed(range(group["max_iter"])):
        loss, gradient = objective.loss, objective.gradient
        if _largest(gradient) <= group["tolerance_grad"]:
            return
        state["n_iter"] += 1
        caution = 1.0
        if state["n_iter"] == 1:
            state.update(old_dirs=[], old_stps=[], ro=[], H_diag=1)
            caution = min(1.0, 1 / float(gradient.abs().sum()))  # Nothing is known of the scale yet.
        else:
            _remember(state, gradient - state["prev_flat_grad"], state["d"] * state["t"], group["history_size"])
        direction = _direction(gradient, state)
        state.update(d=direction, t=group["lr"] * caution, prev_flat_grad=gradient, prev_loss=loss)
        distance, slope = float(state["t"]), float(gradient.dot(direction))
        if slope > -least_change:
            return

        if group["line_search_fn"] is None:
            objective.move(direction, distance)
            if remaining:
                objective.evaluate()
        else:
            found = strong_wolfe(
                lambda at, direction=direction: objective.try_at(direction, at),  # type: ignore[misc]
                Trial(0.0, loss, slope, gradient),
                distance,
                reach=_largest(direction),
                budget=group["max_eval"] - objective.calls,
            )
            distance = state["t"] = found.distance
            objective.move(direction, distance)
            objective.loss, objective.gradient = found.loss, found.gradient

        stalled = _largest(direction) * abs(distance) <= least_change or abs(objective.loss - loss) < least_change
        if stalled or objective.calls >= group["max_eval"]:
            return


def _remember(state: dict[str, Any], gradient_change: Tensor, move: Tensor, history_size: int) -> None:
    """Add a move to the history, unless the loss did not curve upwards along it."""
    state.setdefault("al", [None] * history_size)  # PyTorch's scratch list, which it keeps in its state.
    curvature = gradient_change.dot(move)
    if curvature > _LEAST_CURVATURE:
        for key, newest in (("old_dirs", gradient_change), ("old_stps", move), ("ro", 1 / curvature)):
            state[key] = [*state[key], newest][-history_size:]
        state["H_diag"] = curvature / gradient_change.dot(gradient_change)


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    """Return minus the estimated inverse Hessian times `gradient`, by the two-loop recursion."""
    history = list(zip(state["old_dirs"], state["old_stps"], map(float, state["ro"])))
    direction, weights = -gradient, []
    for gradient_change, move, inverse_curvature in reversed(history):
        weights.append(float(move.dot(direction)) * inverse_curvature)
        direction.add_(gradient_change, alpha=-weights[-1])
    direction.mul_(state["H_diag"])
    for gradient_change, move, inverse_curvature in history:
        direction.add_(move, alpha=weights.pop() - float(gradient_change.dot(direction)) * inverse_curvature)
    return direction
