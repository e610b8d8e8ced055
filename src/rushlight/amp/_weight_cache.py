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
from rushlight._core.tensor import Tensor
from rushlight._ops.base.conversion import cast, cast_again
from rushlight._tape.nodes import AccumulateGrad


class _Entry(NamedTuple):
    copy: Tensor
    stamp: tuple[Any, ...]
    # Drops the entry before the id in its key can be used again.
    weight: weakref.ref[Tensor]


def _stamp(weight: Tensor, copy: Tensor) -> tuple[Any, ...]:
    """Changes when either tensor is written, or the weight is given other memory."""
    return weight._elements, weight._storage_block.written_at, copy._version


class WeightCache(threading.local):
    def __init__(self) -> None:
        self.enabled = True
        self.open_blocks = 0
        self.entries: dict[tuple[int, DType, bool], _Entry] = {}

    def cast(self, tensor: Tensor, dtype: DType) -> Tensor:
        state, entries = current.state, self.entries
        is_weight = (
            type(tensor._node) is AccumulateGrad and tensor._base is None and tensor._kind.dtype is dtypes.float32
        )
        # A transform or a recording has to see every cast.
        if not (is_weight and self.enabled and self.open_blocks) or state.level is not None or dtype is dtypes.float32:
            return cast(tensor, dtype)
        entry = entries.get(key := (id(tensor), dtype, state.inference))
        if entry is None or entry.stamp != _stamp(tensor, entry.copy):
            with switched(grad_enabled=False):
                copy = cast(tensor, dtype)
            alive = weakref.ref(tensor, lambda _: entries.pop(key, None))
            entry = entries[key] = _Entry(copy, _stamp(tensor, copy), alive)
        return cast_again(tensor, entry.copy)


weights = WeightCache()
