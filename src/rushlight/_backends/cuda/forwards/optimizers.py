"""Optimizer steps that update many parameters in one launch. `_ops/objects/optimizer_steps.py` has the arguments."""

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


def _sgd(
    lr: float, decay: float, kept: float, maximize: bool, momentum: float, damping: float, ahead: float
) -> Options:
    return (momentum, damping, decay, bool(ahead), maximize), lambda step: (lr, 1.0)


def _adam(lr: float, decay: float, kept: float, maximize: bool, eps: float, beta1: float, beta2: float) -> Options:
    return (beta1, beta2, eps, decay, kept, maximize), lambda step: (lr / (1 - beta1**step), (1 - beta2**step) ** -0.5)


def _rmsprop(
    lr: float, decay: float, kept: float, maximize: bool, eps: float, alpha: float, momentum: float
) -> Options:
    return (alpha, eps, decay, momentum, maximize), lambda step: (lr, 1.0)


_OPTIONS: dict[str, Callable[..., Options]] = {"sgd_step": _sgd, "adam_step": _adam, "rmsprop_step": _rmsprop}


def _in_one_order(param: Array, others: Sequence[Array]) -> bool:
    if param.flags.c_contiguous:
        return all([each.flags.c_contiguous and each.shape == param.shape for each in others])
    return is_dense(param) and all(x.shape == param.shape and has_strides(x, strides_of(param)) for x in others)


def step(name: str, given: Sequence[Sequence[Any]], settings: list[float]) -> bool:
    """False, with nothing changed, if a parameter's arrays differ in layout. The counts of steps are on the host."""
    rows: list[Any] = [(param, grad, *[*states, None, None][:3]) for grad, param, *states in given]
    counts = [row[5] for row in given if len(row) > 5]
    if not all([_in_one_order(row[0], [x for x in row[1:] if x is not None]) for row in rows]):
        return False
    lr, decay, decoupled, maximize, *others = settings
    if decoupled and name != "adam_step":
        return False
    arguments, rates = _OPTIONS[name](
        lr, *((0.0, 1 - lr * decay) if decoupled else (decay, 1.0)), bool(maximize), *others
    )
    for start in range(0, len(rows), _PER_LAUNCH):
        fields: list[Any] = []
        blocks = 0
        for place, row in enumerate(rows[start : start + _PER_LAUNCH], start):
            if counts:
                counts[place] += 1
            own = blocks_for(-(-row[0].size // 4))
            fields += (*row, row[0].size, blocks, own, *rates(counts[place].item() if counts else 0))
            blocks += own
        if blocks:
            KERNELS[name].launch(
                blocks, THREADS, rows[0][0].dtype, by_value(fields, _PER_LAUNCH * _WORDS_EACH), *arguments
            )
    return True
