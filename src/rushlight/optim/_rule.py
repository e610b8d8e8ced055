"""The loop shared by optimizers that update each parameter on its own.

Rules are written in Tensor ops and never branch on a value in Python, so a step can be traced. For that reason the step
count and any hyperparameter may be a tensor. Arithmetic on Python's floats is far quicker, though, so rules are written
over `Scalar`s, which are floats whenever nothing is watching.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._base.state import current
from rushlight.optim.optimizer import Optimizer, ParamsT

Group = dict[str, Any]
State = dict[str, Any]
Scalar = Any  # A float, or a tensor of one element.

_NOT_NEGATIVE = (
    "lr", "eps", "weight_decay", "momentum", "momentum_decay", "lr_decay", "alpha", "rho", "initial_accumulator_value",
)  # fmt: skip


class RuleOptimizer(Optimizer):
    """A subclass gives `_initial_state` and `_update`. Options named alike mean the same in all of them.

    `foreach`, `fused` and `capturable` choose between implementations in PyTorch. They cannot change a result here,
    and are kept only so that state dicts carry them.
    """

    # `GradScaler` sets these for the step of an optimizer with `_step_supports_amp_scaling`.
    grad_scale: Tensor | None
    found_inf: Tensor | None

    def __init__(self, params: ParamsT, defaults: Group) -> None:
        for name in _NOT_NEGATIVE:
            value = defaults.get(name, 0)
            if isinstance(value, Tensor) and value.numel() != 1:
                raise ValueError(f"{type(self).__name__}: a Tensor {name} must have 1 element, not {value.numel()}")
            self._require(isinstance(value, tuple | list) or value >= 0, name, value, "at least 0")
        if "betas" in defaults:
            betas = defaults["betas"] = tuple(defaults["betas"])
            self._require(len(betas) == 2 and all(0 <= beta < 1 for beta in betas), "betas", betas, "two in [0, 1)")
        super().__init__(params, defaults)

    def _require(self, holds: object, name: str, value: object, wanted: str) -> None:
        if not holds:
            raise ValueError(f"{type(self).__name__}: Invalid {name} value: {value!r}. It must be {wanted}.")

    def _state_dtype(self, param: Tensor) -> rl.dtype:
        # In float16 both `eps` and the square of a usual gradient round to zero, and these rules divide by their sum.
        return rl.float32 if param.dtype is rl.float16 and "eps" in self.defaults else param.dtype

    def _new_state(self, param: Tensor, group: Group) -> State:
        return self._initial_state(param.to(self._state_dtype(param)), group)

    def _initial_state(self, param: Tensor, group: Group) -> State:
        """Return the state of a parameter before its first update."""
        raise NotImplementedError

    def _update(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        """Change `param` and `state` in place, but never `grad`. All are real, and `state["step"]` counts this step."""
        raise NotImplementedError

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update every parameter that has a gradient. `closure`, if given, runs first and its result is returned."""
        loss = None
        if closure is not None:
            with rl.enable_grad():
                loss = closure()
        # By hand, since entering `set_grad_enabled` takes as long as a small model's update.
        thread = current.state
        outer, thread.grad_enabled = thread.grad_enabled, bool(self.defaults.get("differentiable"))
        try:
            if ("found_inf" in self.__dict__ or "grad_scale" in self.__dict__) and not self._unscale():
                return loss
            for group in self.param_groups:
                if not (self._step_fused(group) or (self._start(group) and self._step_fused(group))):
                    self._step_group(group)
        finally:
            thread.grad_enabled = outer
        return loss

    def _unscale(self) -> bool:
        """Divide the gradients by `grad_scale` unless they have overflowed, and return whether to go on."""
        if getattr(self, "found_inf", None):
            return False
        if (scale := getattr(self, "grad_scale", None)) is not None:
            for group in self.param_groups:
                for param in group["params"]:
                    if param.grad is not None:
                        param.grad.div_(scale.reshape(()))
        return True

    def _step_fused(self, group: Group) -> bool:
        """Update the whole group in one native call, if there is one that fits it, and return whether there was."""
        return False

    def _start(self, group: Group) -> bool:
        """Make the state of the parameters that are about to get their first update, and return whether any are."""
        new = [param for param in group["params"] if not self.state.get(param) and param.grad is not None]
        for param in new:
            self.state[param].update(self._new_state(param, group))
        return bool(new)

    def _step_group(self, group: Group) -> None:
        for param in group["params"]:
            if (grad := param.grad) is None:
                continue
            state = self.state[param]
            if grad.is_sparse:
                self._step_sparse(param, grad, state, group)
                continue
            if rl.is_grad_enabled():
                # The graph of the previous step has saved these tensors.
                state.update({key: value.clone() for key, value in state.items() if isinstance(value, Tensor)})
            if self._state_dtype(param) is not param.dtype:
                grad = grad.float()
                # An unpickled state, or one that the program has put there, may still be narrow.
                state.update({key: value.float() for key, value in state.items() if _is_float16(value)})
            if "step" in state:
                state["step"].add_(1)
            if param.is_complex():
                param, grad = rl.view_as_real(param), rl.view_as_real(grad.resolve_conj())
                state = {key: rl.view_as_real(value) if value.is_complex() else value for key, value in state.items()}
            self._update(param, -grad if group.get("maximize") else grad, state, group)

    def _step_sparse(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        raise RuntimeError(
            f"{type(self).__name__} does not support sparse gradients. Use SparseAdam, Adagrad or SGD, or pass "
            "sparse=False to the embedding."
        )

    def _update_rows(self, param: Tensor, grad: Tensor, state: State, group: Group) -> None:
        """Run `_update` on copies of the rows that the sparse `grad` has, and write them back."""
        if param.is_sparse:
            raise RuntimeError(f"{type(self).__name__} needs dense parameters. Use SGD, or learn the values instead.")
        grad = grad.coalesce()
        where, values = tuple(grad.indices()), grad.values().to(self._state_dtype(param))
        whole = {"param": param} | {key: each for key, each in state.items() if key != "step"}
        rows = {key: each[where] for key, each in whole.items()}
        real = {key: rl.view_as_real(each) if each.is_complex() else each for key, each in rows.items()}
        values = rl.view_as_real(values.resolve_conj()) if values.is_complex() else values
        self._update(real["param"], -values if group["maximize"] else values, state | real, group)
        for key, each in whole.items():
            each[where] = rows[key]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Older PyTorch saved fewer options, and plain numbers for scalar state.
        for group in self.param_groups:
            for option, default in self.defaults.items():
                group.setdefault(option, default)
        for entries in self.state.values():
            for key in ("step", "mu_product", "eta", "mu"):
                if isinstance(entries, dict) and isinstance(entries.get(key), int | float):
                    entries[key] = scalar(entries[key])


def _is_float16(value: object) -> bool:
    return isinstance(value, Tensor) and value.dtype is rl.float16


def scalar(value: float) -> Tensor:
    """Return a 0-d tensor for state such as the step count."""
    return rl.tensor(
        float(value), dtype=rl.float64 if rl.get_default_dtype() is rl.float64 else rl.float32, device="cpu"
    )


def value_of(tensor: Tensor) -> Scalar:
    """Return scalar state in double precision, as it is now."""
    if current.state.level is None and not (tensor.requires_grad or tensor.is_meta):
        return tensor.item()
    return tensor.to(rl.float64, copy=True)


def at_least(value: Scalar, least: float) -> Scalar:
    """Return the larger of the two."""
    return value.clamp(min=least) if isinstance(value, Tensor) else max(value, least)


def add_scaled(target: Tensor, scale: Scalar, values: Tensor) -> Tensor:
    """Add `scale * values` to `target`, and return it."""
    return target.add_(scale * values) if isinstance(scale, Tensor) else target.add_(values, alpha=scale)


def add_ratio(target: Tensor, scale: Scalar, above: Tensor, below: Tensor) -> Tensor:
    """Add `scale * above / below` to `target`, and return it."""
    if isinstance(scale, Tensor):
        return target.add_(scale * (above / below))
    return target.addcdiv_(above, below, value=scale)


def zero_state(param: Tensor, *names: str) -> State:
    """Return a step count of 0, and zeros like `param` under each name."""
    return {"step": scalar(0)} | {name: rl.zeros_like(param) for name in names}


def filled_like(param: Tensor, value: float) -> Tensor:
    """Return a tensor like `param` with `value` in every real and imaginary part."""
    return rl.full_like(param, complex(value, value) if param.is_complex() else value)


def is_on(option: float | Tensor) -> bool:
    """Whether a hyperparameter may be other than 0. A tensor's value is not read."""
    return isinstance(option, Tensor) or option != 0


def decay_weights(param: Tensor, grad: Tensor, group: Group, may_decouple: bool = False) -> Tensor:
    """Apply weight decay, to `param` itself if it is decoupled, and return the gradient to use."""
    decay = group["weight_decay"]
    if not is_on(decay):
        return grad
    # A group that has come from another optimizer still has that one's options.
    if may_decouple and group.get("decoupled_weight_decay"):
        param.mul_(1 - group["lr"] * decay)
        return grad
    if isinstance(decay, Tensor):
        return grad + decay * (param.clone() if decay.requires_grad else param)
    return grad.add(param, alpha=decay)


def average(running: Tensor, value: Tensor, keep: float | Tensor) -> Tensor:
    """Move `running` towards `value`, keeping the fraction `keep` of itself, and return it."""
    weight = 1 - keep
    return running.lerp_(value, weight.to(running.dtype) if isinstance(weight, Tensor) else weight)


def average_square(running: Tensor, value: Tensor, keep: float | Tensor) -> Tensor:
    """Like `average` of `value ** 2`, but a square that overflows leaves infinity behind and not NaN."""
    if isinstance(keep, Tensor):
        return running.mul_(keep).add_((1 - keep) * value * value)
    return running.mul_(keep).addcmul_(value, value, value=1 - keep)


def bias_correction(beta: Scalar, step: Scalar) -> Scalar:
    """Return the weight that an `average` which began at zero has given to its first `step` values."""
    return 1 - beta**step
