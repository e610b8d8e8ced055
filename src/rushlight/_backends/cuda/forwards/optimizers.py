"""Optimizer steps that update many parameters in one launch. `_ops/objects/optimizer_steps.py` has the arguments."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from rushlight._backends.cuda.launching import THREADS, Kernel, blocks_for, by_value
from rushlight._memory.layout import Array, has_strides, is_dense, strides_of

KERNELS = {name: Kernel("optimizers.cu", name) for name in ("sgd_step", "adam_step", "rmsprop_step")}
# The `TrainedList` of `optimizers.cu`.
_PER_LAUNCH, _WORDS_EACH = 48, 7


class Settings(NamedTuple):
    """What changes from step to step, as the `Settings` of `optimizers.cu` has it."""

    shared: bytes
    rates: list[bytes]


def settings_for(name: str, numbers: Sequence[float], steps: Sequence[float]) -> Settings | None:
    """`steps` has each parameter's count before this step. None if there is no kernel for these settings."""
    lr, decay, decoupled, maximize, *own = numbers
    if decoupled and name != "adam_step":
        return None
    shared = struct.pack("6d", *((0, 1 - lr * decay) if decoupled else (decay, 1)), maximize, *own)
    rates = {}
    for taken in set(steps):
        first, second = [1 - beta ** (taken + 1) for beta in own[1:]] if name == "adam_step" else (1, 1)
        rates[taken] = struct.pack("2d", lr / first, second**-0.5)
    return Settings(shared, [*map(rates.__getitem__, steps)])


def _packed(start: int, settings: Settings) -> bytes:
    return settings.shared + b"".join(settings.rates[start : start + _PER_LAUNCH]).ljust(16 * _PER_LAUNCH, b"\0")


def _in_one_order(param: Array, others: Sequence[Array]) -> bool:
    if param.flags.c_contiguous:
        return all([each.flags.c_contiguous and each.shape == param.shape for each in others])
    return is_dense(param) and all(x.shape == param.shape and has_strides(x, strides_of(param)) for x in others)


def step(name: str, width: int, *arrays: Any) -> bool:
    """For rows of `width` arrays. False, with nothing changed, if a parameter's arrays differ in layout."""
    given = [arrays[start : start + width] for start in range(0, len(arrays), width)]
    rows: list[Any] = [(param, grad, *[*states, None, None][:3]) for grad, param, *states in given]
    if not all([_in_one_order(row[0], [x for x in row[1:] if x is not None]) for row in rows]):
        return False
    for start in range(0, len(rows), _PER_LAUNCH):
        fields: list[Any] = []
        blocks = 0
        for row in rows[start : start + _PER_LAUNCH]:
            blocks += blocks_for(-(-row[0].size // 8))
            fields += (*row, row[0].size, blocks)
        listed = by_value(fields, _PER_LAUNCH * _WORDS_EACH)
        KERNELS[name].launch(blocks, THREADS, rows[0][0].dtype, listed, partial(_packed, start))
    return True
