"""Optimizer steps that update many parameters in one launch. The arguments are those of `_native.pyi`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._backends.cuda.launching import THREADS, Kernel, blocks_for, by_value
from rushlight._memory.layout import Array, has_strides, is_dense, strides_of

KERNELS = {name: Kernel("optimizers.cu", name) for name in ("sgd_step", "adam_step", "rmsprop_step")}
# The `TrainedList` of `optimizers.cu`.
_PER_LAUNCH, _WORDS_EACH = 44, 10

# The kernel's arguments, and a function from a parameter's count of steps to its `rate` and `unbias`.
Options = tuple[Sequence[Any], Callable[[float], tuple[float, float]]]


def _sgd(lr: float, momentum: float, dampening: float, decay: float, nesterov: bool, maximize: bool) -> Options:
    return (momentum, dampening, decay, nesterov, maximize), lambda step: (lr, 1.0)


def _adam(lr: float, beta1: float, beta2: float, eps: float, decay: float, decoupled: bool, maximize: bool) -> Options:
    decays = (0.0, 1 - lr * decay) if decoupled else (decay, 1.0)
    return (beta1, beta2, eps, *decays, maximize), lambda step: (lr / (1 - beta1**step), (1 - beta2**step) ** -0.5)


def _rmsprop(lr: float, alpha: float, eps: float, decay: float, momentum: float, maximize: bool) -> Options:
    return (alpha, eps, decay, momentum, maximize), lambda step: (lr, 1.0)


_OPTIONS: dict[str, Callable[..., Options]] = {"sgd_step": _sgd, "adam_step": _adam, "rmsprop_step": _rmsprop}


def _in_one_order(param: Array, others: Sequence[Array]) -> bool:
    if param.flags.c_contiguous:
        return all([each.flags.c_contiguous and each.shape == param.shape for each in others])
    return is_dense(param) and all(x.shape == param.shape and has_strides(x, strides_of(param)) for x in others)


def step(name: str, lists: list[list[Any]], settings: list[float], switches: Sequence[bool]) -> bool:
    """False, with nothing changed, if a parameter's arrays differ in layout. The counts of steps are on the host."""
    params, grads, states, counts = lists[0], lists[1], lists[2:5], lists[5] if len(lists) > 5 else []
    rows = list(zip(params, grads, *[each or [None] * len(params) for each in (*states, [], [])[:3]]))
    if not all([_in_one_order(row[0], [each for each in row[1:] if each is not None]) for row in rows]):
        return False
    arguments, rates = _OPTIONS[name](*settings, *switches)
    for start in range(0, len(rows), _PER_LAUNCH):
        fields: list[Any] = []
        blocks = 0
        for place, row in enumerate(rows[start : start + _PER_LAUNCH], start):
            if counts:
                counts[place] += 1
            own = blocks_for(-(-row[0].size // 4))
            fields += (*row, row[0].size, blocks, own, *rates(counts[place].item() if counts else 0))
            blocks += own
        KERNELS[name].launch(blocks, THREADS, params[0].dtype, by_value(fields, _PER_LAUNCH * _WORDS_EACH), *arguments)
    return True
