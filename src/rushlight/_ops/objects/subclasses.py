"""Giving a tensor another class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._base import formats
from rushlight._base.dtypes import DType
from rushlight._base.lazy import load
from rushlight._core.arguments import as_ints, check_sizes
from rushlight._core.tensor import Tensor, alias_of
from rushlight._core.types import DeviceLike
from rushlight._dispatch.public import attach, member
from rushlight._memory.formats import format_strides
from rushlight._memory.layout import contiguous_strides
from rushlight._ops.base.conversion import aliased, detach
from rushlight._ops.base.creation import requested_kind


@member
def as_subclass(self: Tensor, cls: type[Tensor]) -> Any:
    """Return a view of this tensor that is an instance of `cls`."""
    view = aliased(self)
    result = _as_class("as_subclass", cls, view)
    result._node, result._base = view._node, view._base
    result._restriction, result._node_version = view._restriction, view._node_version
    return result


def _make_subclass(cls: type[Tensor], data: Tensor, require_grad: bool = False) -> Any:
    """Return a leaf of class `cls` that shares the memory of `data`."""
    if not isinstance(data, Tensor):
        raise TypeError(f"_make_subclass: data must be a Tensor, not {type(data).__name__}.")
    return _as_class("_make_subclass", cls, detach(data)).requires_grad_(require_grad)


def _as_class(op: str, cls: Any, tensor: Tensor) -> Tensor:
    if _tensor_class(op, cls).__torch_dispatch__ is __torch_dispatch__:
        return alias_of(tensor, cls)
    return load("rushlight._aten.wrappers").wrapping(cls, tensor)


def _make_wrapper_subclass(
    cls: type[Tensor],
    size: Sequence[int],
    strides: Sequence[int] | None = None,
    storage_offset: int | None = None,
    memory_format: formats.memory_format | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    dispatch_sizes_strides_policy: str | None = None,
    dispatch_device: bool = False,
    dispatch_layout: bool = False,
) -> Any:
    """Return a tensor of class `cls` with this description and no elements. Its ops go to `__torch_dispatch__`."""
    op = "_make_wrapper_subclass"
    if _tensor_class(op, cls).__torch_dispatch__ is __torch_dispatch__:
        raise TypeError(f"{op}: {cls.__name__} must define __torch_dispatch__.")
    if dispatch_sizes_strides_policy or dispatch_device or dispatch_layout or pin_memory:
        raise NotImplementedError(
            f"{op}: a wrapper is not pinned, and its sizes, device and layout are those given here."
        )
    shape = check_sizes(op, as_ints(op, "size", size))
    steps = format_strides(op, shape, memory_format or formats.contiguous_format) if strides is None else strides
    place = shape, as_ints(op, "strides", steps or contiguous_strides(shape)), storage_offset or 0
    kind = requested_kind(op, dtype, device, None)
    wrapper = load("rushlight._aten.wrappers").new_wrapper(
        cls, kind.dtype, kind.device, layout or formats.strided, place
    )
    return wrapper.requires_grad_(requires_grad)


def __torch_dispatch__(func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
    """Run the operator on the subclass's own elements."""
    return load("rushlight._aten.wrappers").on_own_elements(func, types, args, kwargs)


def _tensor_class(op: str, cls: Any) -> type[Tensor]:
    if not isinstance(cls, type) or not issubclass(cls, Tensor):
        raise TypeError(f"{op}: cls must be a subclass of Tensor, but got {cls!r}.")
    return cls


attach("_make_subclass", staticmethod(_make_subclass))
attach("_make_wrapper_subclass", staticmethod(_make_wrapper_subclass))
attach("__torch_dispatch__", staticmethod(__torch_dispatch__))
