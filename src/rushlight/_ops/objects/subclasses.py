"""Giving a tensor another class."""

from __future__ import annotations

from typing import Any

from rushlight._core.tensor import Tensor, alias_of
from rushlight._dispatch.public import attach, member
from rushlight._ops.base.conversion import aliased, detach


@member
def as_subclass(self: Tensor, cls: type[Tensor]) -> Any:
    """Return a view of this tensor that is an instance of `cls`."""
    view = aliased(self)
    result = alias_of(view, _tensor_class("as_subclass", cls))
    result._node, result._base = view._node, view._base
    result._restriction, result._node_version = view._restriction, view._node_version
    return result


def _make_subclass(cls: type[Tensor], data: Tensor, require_grad: bool = False) -> Any:
    """Return a leaf of class `cls` that shares the memory of `data`."""
    if not isinstance(data, Tensor):
        raise TypeError(f"_make_subclass: data must be a Tensor, not {type(data).__name__}.")
    return alias_of(detach(data), _tensor_class("_make_subclass", cls)).requires_grad_(require_grad)


def _tensor_class(op: str, cls: Any) -> type[Tensor]:
    if not isinstance(cls, type) or not issubclass(cls, Tensor):
        raise TypeError(f"{op}: cls must be a subclass of Tensor, but got {cls!r}.")
    return cls


attach("_make_subclass", staticmethod(_make_subclass))
