"""Averages of a model's weights over training: equal (Izmailov and others, 2018) or exponential."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.nn.modules.batchnorm import _BatchNorm
from rushlight.optim.lr_scheduler._base import LRScheduler, Rate
from rushlight.optim.lr_scheduler._cycles import half_cosine
from rushlight.optim.optimizer import Optimizer

__all__ = [
    "SWALR", "AveragedModel", "get_ema_avg_fn", "get_ema_multi_avg_fn", "get_swa_avg_fn", "get_swa_multi_avg_fn",
    "update_bn",
]  # fmt: skip

# Both take the average so far, the latest value and how many values are in the average.
Average = Callable[[Tensor, Tensor, Tensor | int], Tensor]
AverageInPlace = Callable[[Sequence[Tensor], Sequence[Tensor], Tensor | int], None]


def get_swa_avg_fn() -> Average:
    """Return an `avg_fn` that gives every update the same weight."""
    return _equal_average


def get_ema_avg_fn(decay: float = 0.999) -> Average:
    """Return an `avg_fn` that keeps the fraction `decay` of the average at each update."""
    if not 0 <= decay <= 1:
        raise ValueError(f"get_ema_avg_fn: decay is {decay}, but must be between 0 and 1")
    return lambda average, latest, count: decay * average + (1 - decay) * latest


def get_swa_multi_avg_fn() -> AverageInPlace:
    """Return `get_swa_avg_fn` in the form of a `multi_avg_fn`."""
    return _in_place(_equal_average)


def get_ema_multi_avg_fn(decay: float = 0.999) -> AverageInPlace:
    """Return `get_ema_avg_fn` in the form of a `multi_avg_fn`."""
    return _in_place(get_ema_avg_fn(decay))


def _equal_average(average: Tensor, latest: Tensor, count: Tensor | int) -> Tensor:
    return average + (latest - average) / (count + 1)


def _in_place(combine: Average) -> AverageInPlace:
    def update(averages: Sequence[Tensor], latest: Sequence[Tensor], count: Tensor | int) -> None:
        with rl.no_grad():
            for average, value in zip(averages, latest):
                average.copy_(combine(average, value, count))

    return update


class AveragedModel(nn.Module):
    """A copy of `model`, as `module`, whose weights are an average of those given to `update_parameters`.

    Args:
        avg_fn: Returns one tensor's new average. By default all updates weigh the same.
        multi_avg_fn: Instead of `avg_fn`: updates a list of averages in place.
        use_buffers: Average the buffers too. Otherwise they are copied.
    """

    n_averaged: Tensor

    def __init__(
        self,
        model: nn.Module,
        device: Any = None,
        avg_fn: Average | None = None,
        multi_avg_fn: AverageInPlace | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        if avg_fn is not None and multi_avg_fn is not None:
            raise AssertionError("AveragedModel: give avg_fn or multi_avg_fn, not both")
        self.module = deepcopy(model) if device is None else deepcopy(model).to(device)
        self.register_buffer("n_averaged", rl.tensor(0, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    def update_parameters(self, model: nn.Module) -> None:
        """Take the current weights of `model` into the average."""
        averaged: list[tuple[Tensor, Tensor]] = list(zip(self.module.parameters(), model.parameters(), strict=True))
        copied: list[tuple[Tensor, Tensor]] = []
        (averaged if self.use_buffers else copied).extend(zip(self.module.buffers(), model.buffers(), strict=True))
        if self.n_averaged == 0:
            averaged, copied = [], averaged + copied
        with rl.no_grad():
            if averaged:
                update = self.multi_avg_fn or _in_place(self.avg_fn or _equal_average)
                latest = [theirs.detach().to(ours.device) for ours, theirs in averaged]
                update([ours.detach() for ours, _ in averaged], latest, self.n_averaged)
            for ours, theirs in copied:
                ours.copy_(theirs)
            self.n_averaged.add_(1)


def update_bn(loader: Iterable[Any], model: nn.Module, device: Any = None) -> None:
    """Recompute batch norms' running statistics in one pass over `loader`, which yields inputs or (input, ...)."""
    norms = [(module, module.momentum) for module in model.modules() if isinstance(module, _BatchNorm)]
    if not norms:
        return
    was_training = model.training
    for norm, _ in norms:
        norm.reset_running_stats()
        norm.momentum = None  # Every batch weighs the same.
    try:
        model.train()
        with rl.no_grad():
            for batch in loader:
                input = batch[0] if isinstance(batch, list | tuple) else batch
                model(input if device is None else input.to(device))
    finally:
        model.train(was_training)
        for norm, momentum in norms:
            norm.momentum = momentum


class SWALR(LRScheduler):
    """Takes the rate to `swa_lr` over `anneal_epochs` steps, by `anneal_strategy` "cos" or "linear", and holds it."""

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float | list[float],
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        self._attach(optimizer)
        self._require(anneal_strategy in ("cos", "linear"), "anneal_strategy", anneal_strategy, "'cos' or 'linear'")
        self._require(isinstance(anneal_epochs, int) and anneal_epochs >= 0, "anneal_epochs", anneal_epochs, "a count")
        self._anneal_strategy, self.anneal_epochs = anneal_strategy, anneal_epochs
        for group, target in zip(optimizer.param_groups, self._per_group("swa_lr", swa_lr)):
            group["swa_lr"] = target
        super().__init__(optimizer, last_epoch)

    def _gap_left(self, step: int) -> float:
        done = min(max(step / self.anneal_epochs, 0), 1) if self.anneal_epochs else 1
        return half_cosine(done) if self._anneal_strategy == "cos" else 1 - done

    def get_lr(self) -> list[Rate]:
        before, now = self._gap_left(self._step_count - 2), self._gap_left(self._step_count - 1)
        kept = now / before if before else 0
        return [group["swa_lr"] + (group["lr"] - group["swa_lr"]) * kept for group in self.optimizer.param_groups]
