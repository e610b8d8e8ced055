"""Running primitives on the meta device, where a primitive's shape rule serves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rushlight._backends.meta.arrays import empty
from rushlight._core.kinds import Kind
from rushlight._core.promotion import broadcast_shape
from rushlight._memory.layout import Array


def _write_nothing(*args: Any) -> None:
    """There are no elements."""


class Backend:
    empty = staticmethod(empty)
    fill = assign = mutate = staticmethod(_write_nothing)

    def __init__(self, index: None) -> None:
        pass

    def has_kernel(self, primitive: Any) -> bool:
        return False

    def run(self, primitive: Any, kind: Kind, args: Sequence[Any]) -> Any:
        described = primitive.shape(*args)
        if type(described) is list:
            return tuple([empty(shape, dtype.numpy, *strides) for shape, dtype, *strides in described])
        return empty(described[0], described[1].numpy, *described[2:])

    def pointwise_kernel(self, primitive: Any, kind: Kind, result_kind: Kind) -> Callable[..., Array]:
        def describe(*operands: Any) -> Array:
            shapes = [each.shape for each in operands[:-1] if type(each) is np.ndarray]
            return empty(broadcast_shape(primitive.name, *shapes), result_kind.numpy)

        return describe
