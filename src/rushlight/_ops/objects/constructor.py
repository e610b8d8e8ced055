"""`Tensor(...)` and `new(...)`, which take sizes, a sequence, a storage or a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from rushlight._base import dtypes
from rushlight._base.devices import Device
from rushlight._base.errors import out_of_memory
from rushlight._core.arguments import as_ints, check_sizes
from rushlight._core.kinds import Kind, kind_of
from rushlight._core.tensor import Size, Tensor
from rushlight._core.types import DeviceLike
from rushlight._dispatch.public import attach, method
from rushlight._ops.base.creation import filled
from rushlight._ops.base.from_data import as_tensor
from rushlight._ops.objects.subclasses import as_subclass


def construct(op: str, kind: Kind, args: tuple[Any, ...], device: DeviceLike, size: Any = None) -> Tensor:
    if device is not None and Device(device).type != kind.device.type:
        raise RuntimeError(f"{op}: this constructor makes tensors on {kind.device}, not {device}. Use `torch.tensor`.")
    if args and size is not None:
        raise TypeError(f"{op}: size={size} cannot be given beside other arguments. Leave one out.")
    first = args[0] if len(args) == 1 else None
    if isinstance(first, Tensor):
        if device is not None:
            raise RuntimeError(f"{op}: a tensor is not moved, so it takes no device={device!r}. Use `.to`.")
        if first._kind is not kind and op != "Tensor":
            raise TypeError(f"{op}: expected a tensor of {kind}, but got {first._kind}. Use `.to`.")
        return as_subclass(first, Tensor)
    if hasattr(first, "_untyped_storage") or hasattr(first, "untyped"):
        return filled(kind, (0,), None).set_(first)
    if first is None or isinstance(first, int | np.integer | Size):
        shape = as_ints(op, "size", first if first is not None else args or (0 if size is None else size))
        try:
            return filled(kind, check_sizes(op, shape), None)
        except MemoryError as error:  # A constructor has no guard.
            raise out_of_memory(op, error) from None
    if not hasattr(first, "__len__") or isinstance(first, str):
        raise TypeError(f"{op}: data must be a sequence, not {type(first).__name__}. Use `torch.tensor`.")
    return as_tensor(first, kind.dtype, kind.device)


def _new_of_class(cls: type[Tensor], *args: Any, device: DeviceLike = None, size: Any = None, data: Any = None) -> Any:
    made = construct("Tensor", kind_of(dtypes.default.dtype), args if data is None else (data,), device, size)
    return made if cls is Tensor else as_subclass(made, cls) if made.requires_grad else Tensor._make_subclass(cls, made)


attach("__new__", staticmethod(_new_of_class))


@method
def new(self: Tensor, *args: Any, device: DeviceLike = None, size: Any = None) -> Tensor:
    """Return a tensor of this one's dtype and device: unfilled if given sizes, or holding a sequence."""
    return construct("new", self._kind, args, device, size)
