"""The array of a tensor that has a layout: a shape and a dtype around the parts that really hold it.

The parts hang on the storage, not on the tensor, because the tape makes aliases that share only the array.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from rushlight import _native
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor, mark_written
from rushlight._memory.layout import span


class Husk(np.ndarray[Any, Any]):
    """Address space without elements. It refuses to be read, where the meta device's would give zeros."""

    pointer = 0
    parts: Any

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("This op needs a strided tensor. Convert the one given, as with `.to_dense()`.")

    __array_ufunc__ = __array_function__ = __getitem__ = __setitem__ = __iter__ = _refuse
    item = tolist = tobytes = copy = astype = view = _refuse

    def __repr__(self) -> str:
        return f"<husk of shape {self.shape}>"


def new_husk(
    kind: Kind, parts: Any, shape: Sequence[int], strides: Sequence[int] | None = None, offset: int = 0
) -> _native.Array:
    """The strides and the offset are only shown, and count elements. Without strides, all are 0."""
    size, strides = kind.dtype.itemsize, [0] * len(shape) if strides is None else strides
    length = offset + max(span(shape, strides), 1)
    root = Husk((length,), kind.numpy, _native.hooks.meta_memory(length * size))
    root.parts = parts
    return _native.adopt(root, kind).storage.array(kind, offset * size, shape, [each * size for each in strides])


def parts_of(tensor: Tensor) -> Any:
    """What `Layout.pack` was given. These tensors have no history."""
    return tensor._storage_block.root.parts  # type: ignore[attr-defined]


def replace_parts(tensor: Tensor, parts: Any) -> None:
    """Write in place: `tensor` and its detached aliases now hold `parts`. The shape and the dtype stay."""
    if tensor._base is not None and tensor._base._storage_block is not tensor._storage_block:
        raise NotImplementedError("A write into this view would not reach the tensor that it shows. Clone it first.")
    tensor._storage_block.root.parts = parts  # type: ignore[attr-defined]
    mark_written(tensor)
