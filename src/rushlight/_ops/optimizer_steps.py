"""Optimizer steps that update all parameters in one native call.

Their twins are the rules in `optim`, which run wherever a step here returns False, having changed nothing. Each list
has a tensor for every parameter, or is empty if that state is not in use. Step counts go up by one inside the call, and
any hyperparameter may be a tensor, so a traced step stays right when it is replayed.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from rushlight import _native
from rushlight._arrays.layout import Array
from rushlight._core.tensor import Tensor
from rushlight._primitives import Mutation, fusable_backward

Tensors: TypeAlias = list[Tensor]
Setting: TypeAlias = float | Tensor


class _Step(Mutation):
    """Takes `(lengths, switches, *settings, *grads, *params, *states)`. `lengths` are those of the lists."""

    def __init__(self, name: str, kernel: Callable[..., None]) -> None:
        def forward(xp: Any, lengths: tuple[int, ...], switches: tuple[bool, ...], *operands: Array) -> None:
            lists, end = [], len(operands) - sum(lengths)
            settings = [each if type(each) is float else float(xp.asarray(each).item()) for each in operands[:end]]
            for length in lengths:
                lists.append(list(operands[end : (end := end + length)]))
            kernel(lists[1], lists[0], *lists[2:], *settings, *switches)

        super().__init__(name, forward=forward, writes=lambda lengths, *rest: rest[lengths[0] - sum(lengths) :])

    def run(self, lists: tuple[Tensors, ...], settings: tuple[Setting, ...], switches: tuple[bool, ...]) -> bool:
        tensors = [tensor for each in lists for tensor in each]
        params = lists[1]
        # A parameter that is listed twice is stepped twice, which threads must not do at once.
        if not params or not fusable_backward(*tensors) or len(set(map(id, params))) < len(params):
            return False
        self.apply(tuple(map(len, lists)), tuple(map(bool, switches)), *settings, *tensors)
        return True


_sgd = _Step("sgd_step", _native.sgd_step)
_adam = _Step("adam_step", _native.adam_step)
_rmsprop = _Step("rmsprop_step", _native.rmsprop_step)


def sgd_step(
    params: Tensors,
    grads: Tensors,
    velocities: Tensors,
    lr: Setting,
    momentum: Setting,
    dampening: Setting,
    weight_decay: Setting,
    nesterov: bool,
    maximize: bool,
    first: bool,
) -> bool:
    """On the `first` step the velocities are only written."""
    return _sgd.run((grads, params, velocities), (lr, momentum, dampening, weight_decay), (nesterov, maximize, first))


def adam_step(
    params: Tensors,
    grads: Tensors,
    averages: Tensors,
    squares: Tensors,
    largest_squares: Tensors,
    counts: Tensors,
    lr: Setting,
    beta1: Setting,
    beta2: Setting,
    eps: Setting,
    weight_decay: Setting,
    decoupled: bool,
    maximize: bool,
) -> bool:
    """With `largest_squares` this is AMSGrad, and if `decoupled`, AdamW."""
    lists = (grads, params, averages, squares, largest_squares, counts)
    return _adam.run(lists, (lr, beta1, beta2, eps, weight_decay), (decoupled, maximize))


def rmsprop_step(
    params: Tensors,
    grads: Tensors,
    squares: Tensors,
    averages: Tensors,
    velocities: Tensors,
    counts: Tensors,
    lr: Setting,
    alpha: Setting,
    eps: Setting,
    weight_decay: Setting,
    momentum: Setting,
    maximize: bool,
) -> bool:
    """With `averages` this is centered."""
    lists = (grads, params, squares, averages, velocities, counts)
    return _rmsprop.run(lists, (lr, alpha, eps, weight_decay, momentum), (maximize,))
