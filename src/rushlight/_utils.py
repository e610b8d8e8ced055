"""Names that saved files and other libraries look for in `torch._utils`."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import rushlight as rl
from rushlight import Tensor
from rushlight._base.lazy import load
from rushlight._ops.objects.pickling import (
    _rebuild_meta_tensor_no_storage,
    _rebuild_tensor,
    _rebuild_tensor_v2,
    _rebuild_tensor_v3,
    _rebuild_wrapper_subclass,
)
from rushlight.nn.parameter import _rebuild_parameter, _rebuild_parameter_with_state

__all__ = [
    "_element_size", "_flatten_dense_tensors", "_rebuild_meta_tensor_no_storage", "_rebuild_parameter",
    "_rebuild_parameter_with_state", "_rebuild_tensor", "_rebuild_tensor_v2", "_rebuild_tensor_v3",
    "_rebuild_wrapper_subclass", "_unflatten_dense_tensors",
]  # fmt: skip

# A program without such tensors should not pay for importing their layouts.
_OF_LAYOUTS = {
    "_rebuild_sparse_tensor": "_layouts.sparse.files",
    "_rebuild_nested_tensor": "_ops.objects.nested",
    "_rebuild_qtensor": "_ops.objects.quantized",
}


def __getattr__(name: str) -> Any:
    if name not in _OF_LAYOUTS:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(load(f"rushlight.{_OF_LAYOUTS[name]}"), name)


class ExceptionWrapper:
    """The exception being handled, as its class and text, which can be sent to another process."""

    def __init__(self, exc_info: Any = None, where: str = "in background") -> None:
        import traceback

        self.exc_type: Any
        self.exc_type, error, _ = exc_info or sys.exc_info()
        self.exc_msg, self.where = "".join(traceback.format_exception(error)), where

    def reraise(self) -> NoReturn:
        report = f"Caught {self.exc_type.__name__} {self.where}.\nOriginal {self.exc_msg}"
        try:
            error = self.exc_type(report)
        except Exception:  # The class takes other arguments.
            error = RuntimeError(report)
        raise error


def _element_size(dtype: rl.dtype) -> int:
    return dtype.itemsize


def _flatten_dense_tensors(tensors: Sequence[Tensor]) -> Tensor:
    """Return all the elements in one vector."""
    return rl.cat([tensor.reshape(-1) for tensor in tensors])


def _unflatten_dense_tensors(flat: Tensor, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Return views of `flat` with the shapes of `tensors`."""
    pieces = flat.split([tensor.numel() for tensor in tensors])
    return tuple(piece.view(tensor.shape) for piece, tensor in zip(pieces, tensors))


def _take_tensors(tensors: Sequence[Tensor], size_limit: int) -> Iterator[list[Tensor]]:
    """Groups of one type, each of up to `size_limit` bytes unless it holds a single tensor."""
    groups: dict[str, list[Tensor]] = {}
    for tensor in tensors:
        group = groups.setdefault(tensor.type(), [])
        if group and sum(each.nbytes for each in (*group, tensor)) > size_limit:
            yield group.copy()
            group.clear()
        group.append(tensor)
    yield from groups.values()


def _get_available_device_type() -> str | None:
    return "cuda" if rl.cuda.is_available() else None


def _get_device_module(device_type: str) -> Any:
    return rl.get_device_module(device_type)


def _set_obj_state(obj: Tensor, state: Any) -> Tensor:
    """For a subclass's own `__setstate__` to build on."""
    Tensor.__setstate__(obj, state)
    return obj
