"""Schedules that multiply the rate. All but `LambdaLR` multiply the current one, so they can be combined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rushlight.optim.lr_scheduler._base import LRScheduler, Rate, state_of_callable
from rushlight.optim.optimizer import Optimizer

_Functions = Callable[[int], float] | Sequence[Callable[[int], float]]


class _FactorSchedule(LRScheduler):
    def _factor(self, step: int) -> float:
        """Return the rate at `step` over the base rate."""
        raise NotImplementedError

    def _change(self, step: int) -> float:
        """Return the rate at `step` over the rate before it."""
        # Resuming by `last_epoch` finds the optimizer at the right rate already.
        if self._is_initial and step > 0:
            return 1
        before = self._factor(step - 1) if step > 0 else 1
        return self._factor(step) / before if before else 1

    def get_lr(self) -> list[Rate]:
        change = self._change(self.last_epoch)
        return [rate * change for rate in self._rates()]

    def _get_closed_form_lr(self) -> list[Rate]:
        return [base * self._factor(self.last_epoch) for base in self.base_lrs]


class StepLR(_FactorSchedule):
    """Multiplies the rate by `gamma` every `step_size` steps."""

    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, step: int) -> float:
        return self.gamma ** (step // self.step_size)

    def _change(self, step: int) -> float:
        return self.gamma if step and step % self.step_size == 0 else 1


class MultiStepLR(_FactorSchedule):
    """Multiplies the rate by `gamma` at each step in `milestones`, twice if it is listed twice."""

    def __init__(
        self, optimizer: Optimizer, milestones: Iterable[int], gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, step: int) -> float:
        return self.gamma ** sum(count for milestone, count in self.milestones.items() if milestone <= step)

    def _change(self, step: int) -> float:
        return self.gamma ** self.milestones.get(step, 0)


class ExponentialLR(_FactorSchedule):
    """Multiplies the rate by `gamma` at every step."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, step: int) -> float:
        return self.gamma**step

    def _change(self, step: int) -> float:
        return 1 if self._is_initial else self.gamma


class ConstantLR(_FactorSchedule):
    """Holds the rate at `factor` times its value for the first `total_iters` steps."""

    def __init__(self, optimizer: Optimizer, factor: float = 1 / 3, total_iters: int = 5, last_epoch: int = -1) -> None:
        self._require(0 <= factor <= 1, "factor", factor, "between 0 and 1")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, step: int) -> float:
        return self.factor if step < self.total_iters else 1

    def _change(self, step: int) -> float:
        return self.factor if step == 0 else 1 / self.factor if step == self.total_iters else 1


class LinearLR(_FactorSchedule):
    """Takes the rate's factor in a straight line from `start_factor` to `end_factor`, over `total_iters` steps."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self._require(0 < start_factor <= 1, "start_factor", start_factor, "above 0 and at most 1")
        self._require(0 <= end_factor <= 1, "end_factor", end_factor, "between 0 and 1")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, step: int) -> float:
        done = _fraction_done(step, self.total_iters)
        return (1 - done) * self.start_factor + done * self.end_factor


class PolynomialLR(_FactorSchedule):
    """Takes the rate to 0 as `(1 - step / total_iters) ** power`."""

    def __init__(self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _factor(self, step: int) -> float:
        return (1 - _fraction_done(step, self.total_iters)) ** self.power


def _fraction_done(step: int, total: int) -> float:
    return min(step / total, 1) if total else 0


class _FunctionSchedule(LRScheduler):
    def __init__(self, optimizer: Optimizer, lr_lambda: _Functions, last_epoch: int = -1) -> None:
        self._attach(optimizer)
        self.lr_lambdas = self._per_group("lr_lambda", lr_lambda)
        for function in self.lr_lambdas:
            if not callable(function):
                raise TypeError(f"{type(self).__name__}: lr_lambda must be a function of the step, not {function!r}")
        super().__init__(optimizer, last_epoch)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"lr_lambdas": list(map(state_of_callable, self.lr_lambdas))}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict | {"lr_lambdas": self.lr_lambdas})
        for function, state in zip(self.lr_lambdas, state_dict["lr_lambdas"]):
            if state:
                vars(function).update(state)


class LambdaLR(_FunctionSchedule):
    """Sets the rate to its initial value times `lr_lambda(step)`. Give one function, or one for each group."""

    def get_lr(self) -> list[Rate]:
        return [base * function(self.last_epoch) for base, function in zip(self.base_lrs, self.lr_lambdas)]


class MultiplicativeLR(_FunctionSchedule):
    """Multiplies the rate by `lr_lambda(step)` at every step. Give one function, or one for each group."""

    def get_lr(self) -> list[Rate]:
        if self._is_initial:
            return self._rates()
        return [rate * function(self.last_epoch) for rate, function in zip(self._rates(), self.lr_lambdas)]
