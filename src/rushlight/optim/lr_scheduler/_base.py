"""The base of every scheduler. Attribute names are PyTorch's throughout, since they are the keys of state dicts."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from rushlight import Tensor
from rushlight.optim.optimizer import Optimizer

Rate = Any  # A float, or a tensor of one element.


class LRScheduler:
    """Sets each group's learning rate to what `get_lr` returns, once when built and then at every `step`.

    Args:
        last_epoch: -1 to begin. Otherwise the last step taken, by an optimizer whose groups have an "initial_lr".
    """

    _is_initial = False
    last_epoch: Any
    _last_lr: Any

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self._attach(optimizer)
        for index, group in enumerate(optimizer.param_groups):
            if last_epoch == -1:
                group.setdefault("initial_lr", snapshot(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError(
                    f"{type(self).__name__}: param 'initial_lr' is not specified in param_groups[{index}], so "
                    f"last_epoch={last_epoch} cannot resume. Load the optimizer's state first, or pass last_epoch=-1."
                )
        self.base_lrs = [snapshot(group["initial_lr"]) for group in optimizer.param_groups]
        self.last_epoch = last_epoch
        self._initial_step()

    def _attach(self, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"{type(self).__name__}: {type(optimizer).__name__} is not an Optimizer")
        self.optimizer = optimizer

    def _initial_step(self) -> None:
        self._step_count, self._is_initial = 0, True
        self.step()
        self._is_initial = False

    def get_lr(self) -> list[Rate]:
        """Compute the rates for step `last_epoch`, perhaps from the current ones. To read them, use `get_last_lr`."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_lr()")

    def get_last_lr(self) -> list[Rate]:
        """Return the rates that this scheduler last set."""
        return self._last_lr

    def step(self, epoch: int | None = None) -> None:
        """Advance by one step or, though that is deprecated, jump to step `epoch`."""
        # Wrappers around an optimizer have no hook tables, and we cannot tell whether they have stepped.
        tracked = hasattr(type(self.optimizer).step, "hooked")
        if self._step_count == 1 and tracked and not self.optimizer._has_stepped:
            warnings.warn(
                "Detected call of `lr_scheduler.step()` before `optimizer.step()`, which skips the schedule's first "
                "rate. Step the optimizer first.",
                stacklevel=2,
            )
        if epoch is not None:
            warnings.warn("The epoch parameter in `scheduler.step()` is deprecated; leave it out", stacklevel=2)
        self._step_count += 1
        self._update_lr(epoch)

    def _update_lr(self, epoch: int | None = None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self._get_lr_called_within_step = True  # Subclasses written for PyTorch read this.
        rates = self.get_lr() if epoch is None else self._get_closed_form_lr()
        self._get_lr_called_within_step = False
        self._set_rates(rates)

    def _get_closed_form_lr(self) -> list[Rate]:
        """Compute the rates for step `last_epoch` from `base_lrs` alone."""
        return self.get_lr()

    def _rates(self) -> list[Rate]:
        return [snapshot(group["lr"]) for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Iterable[Rate]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates):
            if isinstance(group["lr"], Tensor):  # In place, so that a traced step sees the change.
                group["lr"].fill_(float(rate))
            else:
                group["lr"] = rate
        self._last_lr = self._rates()

    def _per_group(self, name: str, value: Any) -> list[Any]:
        """Spread an option over the groups, unless it is a list with an entry for each."""
        count = len(self.optimizer.param_groups)
        if not isinstance(value, list | tuple):
            return [snapshot(value) for _ in range(count)]
        self._require(len(value) == count, name, value, f"one value, or {count}: one for each parameter group")
        return [snapshot(entry) for entry in value]

    def _require(self, holds: object, name: str, value: object, wanted: str) -> None:
        if not holds:
            raise ValueError(f"{type(self).__name__}: {name} is {value!r}, but must be {wanted}")

    def state_dict(self) -> dict[str, Any]:
        """Return every attribute but the optimizer, whose own state holds the current rates."""
        state = dict(vars(self))
        del state["optimizer"]
        return state

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Take the attributes in `state_dict`. Load the optimizer's state too, after building this scheduler."""
        vars(self).update(state_dict)


def snapshot(rate: Rate) -> Rate:
    """Return the value of a rate, safe from later changes in place."""
    return rate.clone() if isinstance(rate, Tensor) else rate


def state_of_callable(function: Callable[..., float] | None) -> dict[str, Any] | None:
    """Return the attributes of a callable object. A plain function has none worth saving."""
    return None if isinstance(function, FunctionType) or not hasattr(function, "__dict__") else dict(vars(function))
