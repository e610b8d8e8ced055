"""Schedules made of other schedules."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from rushlight.optim.lr_scheduler._base import LRScheduler
from rushlight.optim.lr_scheduler._plateau import ReduceLROnPlateau
from rushlight.optim.optimizer import Optimizer


class _Combination(LRScheduler):
    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None) -> None:
        self._require(schedulers, "schedulers", schedulers, "at least one scheduler")
        for index, part in enumerate(schedulers):
            name, kind = f"schedulers[{index}]", type(part).__name__
            if not hasattr(part, "optimizer"):
                raise TypeError(f"{type(self).__name__}: {name} must be a scheduler with an optimizer, not {kind}")
            optimizer = optimizer or part.optimizer
            self._require(part.optimizer is optimizer, name, kind, "built on the same optimizer as the rest")
            self._require(not isinstance(part, ReduceLROnPlateau), name, kind, "one that steps without a metric")
        self.optimizer, self._schedulers = schedulers[0].optimizer, schedulers

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"_schedulers": [part.state_dict() for part in self._schedulers]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        saved, count = state_dict["_schedulers"], len(self._schedulers)
        self._require(len(saved) == count, "the number of saved schedulers", len(saved), str(count))
        super().load_state_dict(state_dict | {"_schedulers": self._schedulers})
        for part, state in zip(self._schedulers, saved):
            part.load_state_dict(state)


class ChainedScheduler(_Combination):
    """Steps all of `schedulers`, in order, at every step."""

    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None) -> None:
        super().__init__(schedulers, optimizer)
        self._last_lr = self._rates()

    def step(self) -> None:  # type: ignore[override]
        for part in self._schedulers:
            part.step()
        self._last_lr = self._rates()

    def _initial_step(self) -> None:
        for part in self._schedulers:
            part._initial_step()
        self._last_lr = self._rates()

    def _update_lr(self, epoch: int | None = None) -> None:
        """Begin afresh, as one stage of a `SequentialLR`."""
        self._set_rates(group["initial_lr"] for group in self.optimizer.param_groups)
        self._initial_step()


class SequentialLR(_Combination):
    """Follows each of `schedulers` in turn. At each step in `milestones` the next one begins, from its own step 0."""

    def __init__(
        self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int], last_epoch: int = -1
    ) -> None:
        super().__init__(schedulers, optimizer)
        switches = len(schedulers) - 1
        self._require(len(milestones) == switches, "milestones", milestones, f"{switches}: one fewer than schedulers")
        self._milestones, self.last_epoch = milestones, last_epoch + 1
        # Every part took a first step when it was built, but only the first part should have.
        _take_back_first_step(self)
        self._set_rates(group["initial_lr"] for group in optimizer.param_groups)
        self._initial_step()

    def _initial_step(self) -> None:
        self._schedulers[0]._initial_step()
        self._last_lr = self._rates()

    def step(self) -> None:  # type: ignore[override]
        self.last_epoch += 1
        stage = bisect_right(self._milestones, self.last_epoch)
        if stage and self._milestones[stage - 1] == self.last_epoch:
            self._schedulers[stage]._update_lr(0)
        else:
            self._schedulers[stage].step()
        self._last_lr = self._rates()

    def _update_lr(self, epoch: int | None = None) -> None:
        """Begin afresh, as one stage of another `SequentialLR`."""
        self._schedulers[0]._update_lr(0)
        self._last_lr = self._rates()


def _take_back_first_step(scheduler: LRScheduler) -> None:
    if isinstance(scheduler, _Combination):
        for part in scheduler._schedulers:
            _take_back_first_step(part)
    else:
        scheduler.last_epoch -= 1
