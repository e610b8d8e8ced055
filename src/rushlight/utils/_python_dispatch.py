"""Dispatch modes, and helpers for subclasses that define `__torch_dispatch__`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._aten.modes import TorchDispatchMode as TorchDispatchMode
from rushlight._aten.modes import without_modes
from rushlight._aten.operators import OpOverload, Tag, local, tensors_in
from rushlight._aten.wrappers import reshape_like
from rushlight._core.tensor import Tensor

_disable_current_modes = without_modes


def _get_current_dispatch_mode_stack() -> list[TorchDispatchMode]:
    return list(local.modes)


def _get_current_dispatch_mode() -> TorchDispatchMode | None:
    return local.modes[-1] if local.modes else None


def is_in_torch_dispatch_mode(include_infra_modes: bool = True) -> bool:
    """Return whether a mode is on. All are the user's, so `include_infra_modes` changes nothing."""
    return bool(local.modes)


def is_traceable_wrapper_subclass_type(t: type) -> bool:
    """Return whether this subclass of `Tensor` can take its instances apart and put them together again."""
    return issubclass(t, Tensor) and hasattr(t, "__tensor_flatten__") and hasattr(t, "__tensor_unflatten__")


def is_traceable_wrapper_subclass(t: object) -> bool:
    return is_traceable_wrapper_subclass_type(type(t))


def transform_subclass(
    t: Any, callback: Callable[[str, Tensor], Tensor], outer_size: Any = None, outer_stride: Any = None
) -> Any:
    """Return a wrapper like `t` around `callback(name, tensor)` of each tensor that it holds."""
    names, context = t.__tensor_flatten__()
    inner = {name: callback(name, getattr(t, name)) for name in names}
    size, stride = t.size() if outer_size is None else outer_size, t.stride() if outer_stride is None else outer_stride
    return type(t).__tensor_unflatten__(inner, context, size, stride)


def return_and_correct_aliasing(func: OpOverload, args: Sequence[Any], kwargs: dict[str, Any], out: Any) -> Any:
    """Return what a handler should: for an operator that writes, the argument written, and otherwise `out`."""
    schema = func._schema
    written = [value for each, value in zip(schema.arguments, schema.bind(args, kwargs or {}) or ()) if each.is_write]
    if not written or not all(each.is_write for each in schema.returns) or len(written) != len(schema.returns):
        return out
    if Tag.inplace_view in func.tags:
        reshape_like(written[0], next(tensors_in([out])))
    return written[0] if len(written) == 1 else tuple(written)
