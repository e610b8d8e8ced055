"""The low-precision copies of weights, which last until the outermost `autocast` block ends.

Only values are kept. Each use gets a history of its own, so it does not matter whether the first was under `no_grad`
or has been through a backward pass, and the gradients of the uses add up in float32.
"""

from __future__ import annotations

import threading
import weakref
from typing import Any, NamedTuple

from rushlight._base import dtypes
from rushlight._base.dtypes import DType
from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor, own_counter
from rushlight._ops.base.conversion import cast, cast_again
from rushlight._tape.nodes import AccumulateGrad


class _Entry(NamedTuple):
    copy: Tensor
    stamp: tuple[Any, ...]
    # These keep the ids in the key and the stamp from being used again.
    weight: weakref.ref[Tensor]
    array: Any


def _stamp(weight: Tensor, copy: Tensor) -> tuple[Any, ...]:
    """Changes when either tensor is written, or the weight is given other memory."""
    counter = own_counter(weight)
    stand_in = getattr(counter, "stand_in", counter)
    return id(weight._array), counter, counter.version, stand_in, stand_in.version, copy._counter.version


class WeightCache(threading.local):
    def __init__(self) -> None:
        self.enabled = True
        self.open_blocks = 0
        self.entries: dict[tuple[int, DType, bool], _Entry] = {}

    def cast(self, tensor: Tensor, dtype: DType) -> Tensor:
        state, entries = current.state, self.entries
        is_weight = (
            type(tensor._node) is AccumulateGrad and tensor._view is None and tensor._kind.dtype is dtypes.float32
        )
        # A transform or a recording has to see every cast.
        if not (is_weight and self.enabled and self.open_blocks) or state.level is not None or dtype is dtypes.float32:
            return cast(tensor, dtype)
        entry = entries.get(key := (id(tensor), dtype, state.counter.inference))
        if entry is None or entry.stamp != _stamp(tensor, entry.copy):
            with switched(grad_enabled=False):
                copy = cast(tensor, dtype)
            alive = weakref.ref(tensor, lambda _: entries.pop(key, None))
            entry = entries[key] = _Entry(copy, _stamp(tensor, copy), alive, tensor._array)
        return cast_again(tensor, entry.copy)


weights = WeightCache()
