"""Running primitives on the meta device, where a primitive's shape rule serves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight import _native
from rushlight._backends.meta.arrays import empty
from rushlight._base.dtypes import DType
from rushlight._core.kinds import Kind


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
            return tuple([_described(kind, *each) for each in described])
        return _described(kind, *described)

    def pointwise_kernel(self, primitive: Any, kind: Kind, result_kind: Kind) -> None:
        """The core describes these results itself."""


def _described(like: Kind, shape: Sequence[int], dtype: DType, strides: Sequence[int] | None = None) -> _native.Array:
    return _native.described(like.with_dtype(dtype), tuple(map(int, shape)), strides)
