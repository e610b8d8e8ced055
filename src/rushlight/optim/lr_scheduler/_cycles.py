"""Schedules that swing between a low rate and a high one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from rushlight.optim.lr_scheduler._base import LRScheduler, Rate, state_of_callable
from rushlight.optim.optimizer import Optimizer


def half_cosine(done: float) -> float:
    """Fall smoothly from 1 to 0 as `done` goes from 0 to 1."""
    return (1 + math.cos(math.pi * done)) / 2


class CosineAnnealingLR(LRScheduler):
    """Takes the rate down to `eta_min` along half a cosine of `T_max` steps, and then up again."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Rate]:
        # From the current rates, so that changes made by other schedulers carry on.
        rates, step, floor = self._rates(), self.last_epoch, self.eta_min
        if self._is_initial:
            return rates
        before, now = half_cosine((step - 1) / self.T_max), half_cosine(step / self.T_max)
        if (step - 1) % (2 * self.T_max) == self.T_max:  # At the bottom there is no height left to scale.
            return [rate + (base - floor) * now for rate, base in zip(rates, self.base_lrs)]
        return [floor + (rate - floor) * (now / before) for rate in rates]

    def _get_closed_form_lr(self) -> list[Rate]:
        height = half_cosine(self.last_epoch / self.T_max)
        return [self.eta_min + (base - self.eta_min) * height for base in self.base_lrs]


class CosineAnnealingWarmRestarts(LRScheduler):
    """Falls to `eta_min` along half a cosine and jumps back: first in `T_0` steps, then each `T_mult` times longer."""

    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        for name, value in (("T_0", T_0), ("T_mult", T_mult)):
            self._require(isinstance(value, int) and value >= 1, name, value, "a positive integer")
        self._require(isinstance(eta_min, int | float), "eta_min", eta_min, "a number")
        self.T_0, self.T_i, self.T_mult, self.eta_min = T_0, T_0, T_mult, eta_min
        self.T_cur: float = last_epoch
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Rate]:
        return [self.eta_min + (base - self.eta_min) * half_cosine(self.T_cur / self.T_i) for base in self.base_lrs]

    def step(self, epoch: float | None = None) -> None:
        """Advance by one step, or go to `epoch`, which may be fractional."""
        if epoch is None and self.last_epoch >= 0:
            epoch, self.T_cur = self.last_epoch + 1, self.T_cur + 1
            if self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur % self.T_i, self.T_i * self.T_mult
        else:
            epoch = epoch or 0
            self._require(epoch >= 0, "epoch", epoch, "at least 0")
            self.T_i, self.T_cur = self.T_0, epoch % self.T_0 if self.T_mult == 1 else epoch
            while self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        self._update_lr(math.floor(epoch))


class _MomentumCycle(LRScheduler):
    """A schedule that can also move the momentum, or Adam's first beta, opposite to the rate."""

    def _cycle_momentum(self, wanted: bool, base: Any, peak: Any, last_epoch: int) -> None:
        self.cycle_momentum = wanted
        if not wanted:
            return
        self.use_beta1 = "betas" in self.optimizer.defaults
        has_momentum = self.use_beta1 or "momentum" in self.optimizer.defaults
        self._require(has_momentum, "cycle_momentum", wanted, "False for an optimizer without momentum or betas")
        if last_epoch == -1:
            self._store(
                max_momentum=self._per_group("max_momentum", peak), base_momentum=self._per_group("base_momentum", base)
            )

    def _store(self, **options: list[Any]) -> None:
        for name, values in options.items():
            for group, value in zip(self.optimizer.param_groups, values):
                group[name] = value

    def _set_momenta(self, momenta: Iterable[float]) -> None:
        for group, momentum in zip(self.optimizer.param_groups, momenta):
            group.update({"betas": (momentum, *group["betas"][1:])} if self.use_beta1 else {"momentum": momentum})


class CyclicLR(_MomentumCycle):
    """Takes the rate from `base_lr` to `max_lr` and back in straight lines, again and again (Smith, 2017).

    Args:
        mode: The height of the peaks: "triangular" keeps it, "triangular2" halves it every cycle, and "exp_range"
            multiplies it by `gamma` every step.
        scale_fn: Replaces `mode`. Gives the height from the number of the cycle or, with `scale_mode="iterations"`,
            of the step.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: float | list[float],
        max_lr: float | list[float],
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: float | list[float] = 0.8,
        max_momentum: float | list[float] = 0.9,
        last_epoch: int = -1,
    ) -> None:
        self._attach(optimizer)
        if scale_fn is None:
            modes = ("triangular", "triangular2", "exp_range")
            self._require(mode in modes, "mode", mode, f"one of {modes}")
            scale_mode = "iterations" if mode == "exp_range" else "cycle"
        self.mode, self.gamma, self._scale_fn_custom, self.scale_mode = mode, gamma, scale_fn, scale_mode
        self.total_size = float(step_size_up + (step_size_up if step_size_down is None else step_size_down))
        self.step_ratio = step_size_up / self.total_size
        self.max_lrs, base_lrs = self._per_group("max_lr", max_lr), self._per_group("base_lr", base_lr)
        self._cycle_momentum(cycle_momentum, base_momentum, max_momentum, last_epoch)
        if cycle_momentum:
            self.base_momentums = self._per_group("base_momentum", base_momentum)
            self.max_momentums = self._per_group("max_momentum", max_momentum)
        if last_epoch == -1:
            self._set_rates(base_lrs)
        super().__init__(optimizer, last_epoch)
        self.base_lrs = base_lrs

    def scale_fn(self, x: float) -> float:
        """Return the height of the peak, as a fraction of the first, for cycle or step `x`."""
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(x)
        return self.gamma**x if self.mode == "exp_range" else 0.5 ** (x - 1) if self.mode == "triangular2" else 1.0

    def get_lr(self) -> list[Rate]:
        cycles, done = divmod(self.last_epoch / self.total_size, 1)
        height = done / self.step_ratio if done <= self.step_ratio else (1 - done) / (1 - self.step_ratio)
        height *= self.scale_fn(int(cycles) + 1 if self.scale_mode == "cycle" else self.last_epoch)
        if self.cycle_momentum:
            self._set_momenta(
                high - (high - low) * height for low, high in zip(self.base_momentums, self.max_momentums)
            )
        return [low + (high - low) * height for low, high in zip(self.base_lrs, self.max_lrs)]

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"_scale_fn_custom": state_of_callable(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict | {"_scale_fn_custom": self._scale_fn_custom})
        if state := state_dict.get("_scale_fn_custom"):
            vars(self._scale_fn_custom).update(state)


class OneCycleLR(_MomentumCycle):
    """Raises the rate to `max_lr` once, then takes it almost to 0 (Smith and Topin, 2018). Step after every batch.

    Args:
        total_steps: The length of the run; or give `epochs` and `steps_per_epoch`.
        pct_start: The fraction of the run spent rising.
        anneal_strategy: "cos" or "linear".
        div_factor: `max_lr` over the first rate.
        final_div_factor: The first rate over the last.
        three_phase: Fall back to the first rate as fast as it rose, before the final descent.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: float | list[float],
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: float | list[float] = 0.85,
        max_momentum: float | list[float] = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        self._attach(optimizer)
        lengths: dict[str, Any] = {"total_steps": total_steps}
        if total_steps is None:
            self._require(epochs is not None, "total_steps", None, "given, or else both epochs and steps_per_epoch")
            lengths = {"epochs": epochs, "steps_per_epoch": steps_per_epoch}
        for name, value in lengths.items():
            self._require(isinstance(value, int) and value > 0, name, value, "a positive integer")
        self._require(0 <= pct_start <= 1, "pct_start", pct_start, "between 0 and 1")
        self._require(anneal_strategy in ("cos", "linear"), "anneal_strategy", anneal_strategy, "'cos' or 'linear'")
        self.total_steps, self._anneal_func_type = math.prod(lengths.values()), anneal_strategy

        # The corners of the schedule: a step, and the group options that hold the rate and the momentum there.
        rise = float(pct_start * self.total_steps) - 1
        corners = [(0.0, "initial_lr", "max_momentum"), (rise, "max_lr", "base_momentum")]
        corners += [(2 * rise, "initial_lr", "max_momentum")] * bool(three_phase)
        corners += [(self.total_steps - 1, "min_lr", "max_momentum")]
        self._schedule_phases: list[dict[str, Any]] = [
            dict(end_step=end[0], start_lr=start[1], end_lr=end[1], start_momentum=start[2], end_momentum=end[2])
            for start, end in pairwise(corners)
        ]
        peaks = self._per_group("max_lr", max_lr)
        if last_epoch == -1:
            firsts = [peak / div_factor for peak in peaks]
            self._store(initial_lr=firsts, max_lr=peaks, min_lr=[first / final_div_factor for first in firsts])
        self._cycle_momentum(cycle_momentum, base_momentum, max_momentum, last_epoch)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Rate]:
        step, phases = self.last_epoch, self._schedule_phases
        if step > self.total_steps:
            raise ValueError(f"OneCycleLR: Tried to step {step} times, but total_steps is {self.total_steps}")
        index = sum(step > phase["end_step"] for phase in phases[:-1])
        phase, start = phases[index], phases[index - 1]["end_step"] if index else 0
        done = (step - start) / (phase["end_step"] - start) if phase["end_step"] != start else 1
        left = half_cosine(done) if self._anneal_func_type == "cos" else 1 - done

        def between(option: str) -> list[Any]:
            first, last = phase[f"start_{option}"], phase[f"end_{option}"]
            return [group[last] + (group[first] - group[last]) * left for group in self.optimizer.param_groups]

        if self.cycle_momentum:
            self._set_momenta(between("momentum"))
        return between("lr")
