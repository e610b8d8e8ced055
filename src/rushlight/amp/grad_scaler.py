"""`GradScaler`."""

from __future__ import annotations

import warnings
from typing import Any

from rushlight._base import dtypes
from rushlight._base.absent import absent
from rushlight._base.devices import Device
from rushlight._base.trees import map_leaves
from rushlight._core.backends import is_usable
from rushlight._core.tensor import Tensor
from rushlight._ops.base.creation import scalar_tensor
from rushlight._ops.base.joining import stack
from rushlight._tape.modes import no_grad

OptState = absent("amp.grad_scaler", "OptState", "a scaler keeps no such record of its optimizers")


class GradScaler:
    """Multiplies the loss by a large factor so that float16 gradients do not vanish, and adapts that factor.

    Each step is `scaler.scale(loss).backward()`, `scaler.step(optimizer)`, `scaler.update()`. A step whose gradients
    overflow is skipped, and multiplies the factor by `backoff_factor`. `growth_interval` good steps in a row multiply
    it by `growth_factor`.
    """

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        if enabled and not is_usable(Device(device).type):
            warnings.warn(f"GradScaler: there is no {device} device, so the scaler is disabled.", stacklevel=2)
            enabled = False
        if enabled and not growth_factor > 1 > backoff_factor:
            raise AssertionError(
                f"GradScaler: needs growth_factor {growth_factor} > 1 > backoff_factor {backoff_factor}."
            )
        self._enabled, self._factor, self._good_steps = enabled, float(init_scale), 0
        self._growth_factor, self._backoff_factor, self._growth_interval = (
            growth_factor,
            backoff_factor,
            growth_interval,
        )
        # For each optimizer unscaled since the last update, whether its gradients were finite.
        self._finite: dict[int, bool] = {}
        self._stepped: set[int] = set()

    def scale(self, outputs: Any) -> Any:
        """Return a tensor, or a nest of them, multiplied by the factor."""
        if not self._enabled:
            return outputs
        return map_leaves(lambda each: each * each.new_full((), self._factor, dtype=dtypes.float32), outputs)

    @no_grad()
    def unscale_(self, optimizer: Any) -> None:
        """Divide the optimizer's gradients by the factor now, as before clipping them. Otherwise `step` does."""
        if not self._enabled:
            return
        if id(optimizer) in self._finite:
            raise RuntimeError("unscale_: this optimizer has been unscaled or stepped since the last `update()`.")
        grads = _gradients(optimizer)
        if any(grad.dtype is dtypes.float16 for grad in grads):
            raise ValueError("unscale_: float16 gradients cannot be unscaled. Keep the parameters in float32.")
        self._finite[id(optimizer)] = _are_finite([grad.mul_(1 / self._factor) for grad in grads])

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """Unscale the gradients, and return `optimizer.step(...)` unless one of them is not finite.

        An optimizer with `_step_supports_amp_scaling` does both itself. It is always stepped, and finds the tensors
        `grad_scale` (None after `unscale_`) and `found_inf` among its attributes.
        """
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs:
            raise RuntimeError("step: a closure cannot be used while the scaler is enabled.")
        if id(optimizer) in self._stepped:
            raise RuntimeError("step: it has already been called since the last `update()`.")
        if getattr(optimizer, "_step_supports_amp_scaling", False):
            result = self._delegate_step(optimizer, args, kwargs)
        else:
            if id(optimizer) not in self._finite:
                self.unscale_(optimizer)
            result = optimizer.step(*args, **kwargs) if self._finite[id(optimizer)] else None
        self._stepped.add(id(optimizer))
        return result

    def _delegate_step(self, optimizer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        from inspect import signature

        if "grad_scaler" in signature(optimizer.step).parameters:  # The older form of this agreement.
            return optimizer.step(*args, **kwargs, grad_scaler=self)
        grads, scale = _gradients(optimizer), getattr(optimizer, "grad_scale", None)
        device = grads[0].device if grads else None
        if id(optimizer) not in self._finite:
            self._finite[id(optimizer)] = _are_finite(grads)
            scale = scalar_tensor(self._factor, dtype=dtypes.float32, device=device) * (1 if scale is None else scale)
        optimizer.grad_scale = scale
        optimizer.found_inf = scalar_tensor(not self._finite[id(optimizer)], dtype=dtypes.float32, device=device)
        try:
            return optimizer.step(*args, **kwargs)
        finally:
            del optimizer.grad_scale, optimizer.found_inf

    def update(self, new_scale: float | Tensor | None = None) -> None:
        """Adapt the factor to the steps just taken, or set it to `new_scale`."""
        if not self._enabled:
            return
        if new_scale is not None:
            self._factor = float(new_scale)
        elif not self._finite:
            raise AssertionError("update: no gradients were checked since the last update. Call `step` first.")
        elif not all(self._finite.values()):
            self._factor, self._good_steps = self._factor * self._backoff_factor, 0
        else:
            self._good_steps = (self._good_steps + 1) % self._growth_interval
            if not self._good_steps and self._factor * self._growth_factor < 2.0**128:
                self._factor *= self._growth_factor
        self._finite, self._stepped = {}, set()

    def is_enabled(self) -> bool:
        """Return whether losses are scaled at all."""
        return self._enabled

    def get_scale(self) -> float:
        """Return the present factor of the loss, which is 1 for a disabled scaler."""
        return self._factor if self._enabled else 1.0

    def get_growth_factor(self) -> float:
        """Return what multiplies the scale after `growth_interval` steps without overflow."""
        return self._growth_factor

    def set_growth_factor(self, new_factor: float) -> None:
        """Choose what multiplies the scale when it grows."""
        self._growth_factor = new_factor

    def get_backoff_factor(self) -> float:
        """Return what multiplies the scale after an overflow."""
        return self._backoff_factor

    def set_backoff_factor(self, new_factor: float) -> None:
        """Choose what multiplies the scale after an overflow."""
        self._backoff_factor = new_factor

    def get_growth_interval(self) -> int:
        """Return how many steps in a row must be free of overflow before the scale grows."""
        return self._growth_interval

    def set_growth_interval(self, new_interval: int) -> None:
        """Choose how many steps without overflow make the scale grow."""
        self._growth_interval = new_interval

    def state_dict(self) -> dict[str, Any]:
        """Return the factor and the settings; nothing if disabled."""
        return {key: getattr(self, name) for key, name in _STATE.items()} if self._enabled else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Take the factor and the settings from a `state_dict`."""
        if self._enabled and not state_dict:
            raise RuntimeError("load_state_dict: the state is empty, as that of a disabled GradScaler is.")
        for key, name in _STATE.items() if self._enabled else ():
            setattr(self, name, state_dict[key])


def _gradients(optimizer: Any) -> list[Tensor]:
    return [param.grad for group in optimizer.param_groups for param in group["params"] if param.grad is not None]


def _are_finite(grads: list[Tensor]) -> bool:
    grads = [grad.coalesce().values() if grad.is_sparse else grad for grad in grads]
    # Reading one flag waits for a GPU once, where reading each would wait many times.
    return not grads or bool(stack([grad.isfinite().all().to(grads[0].device) for grad in grads]).all())


_STATE = {
    "scale": "_factor",
    "growth_factor": "_growth_factor",
    "backoff_factor": "_backoff_factor",
    "growth_interval": "_growth_interval",
    "_growth_tracker": "_good_steps",
}
