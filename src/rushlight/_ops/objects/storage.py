"""Reaching a tensor's storage, sharing it between processes, and pointing a tensor at another."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from rushlight._base import formats
from rushlight._base.devices import CPU
from rushlight._base.dtypes import DType
from rushlight._base.formats import SPARSE
from rushlight._base.state import current
from rushlight._core.arguments import as_int, as_ints, check_sizes
from rushlight._core.kinds import kind_of
from rushlight._core.storages import STORAGE_TYPES, StorageBase, TypedStorage, UntypedStorage, storage_of
from rushlight._core.tensor import Tensor, strided_tensor
from rushlight._core.types import DeviceLike
from rushlight._dispatch.levels import note_read
from rushlight._dispatch.public import EXPORTS, TORCH, member, method, plain, public
from rushlight._memory.layout import contiguous_strides, span
from rushlight._ops.base.creation import requested_kind
from rushlight._ops.base.restriding import replace_elements

EXPORTS[TORCH].update(
    {legacy.__name__: legacy for legacy in STORAGE_TYPES.values()},
    StorageBase=StorageBase,
    TypedStorage=TypedStorage,
    UntypedStorage=UntypedStorage,
)
EXPORTS[TORCH]["Storage"] = EXPORTS[TORCH]["FloatStorage"]


@member
def untyped_storage(self: Tensor) -> UntypedStorage:
    """Return the whole block of memory that this tensor and its views look into."""
    if self._wrap is not None:
        raise NotImplementedError("untyped_storage: a tensor inside vmap, grad or jvp has none. Return it first.")
    if self.is_quantized:
        return untyped_storage(self._codes)
    if self.layout in SPARSE:
        self._kind.layout.refuse("untyped_storage")
    note_read("untyped_storage", self)
    return storage_of(self._storage_block, self._kind.device)


@member
def storage(self: Tensor) -> TypedStorage:
    """Return `untyped_storage()` read as elements of this tensor's dtype."""
    return TypedStorage(wrap_storage=untyped_storage(self), dtype=self._kind.dtype)


@member
def storage_type(self: Tensor) -> Any:
    """Return `FloatStorage` or the relative of it for this tensor's dtype, if there is one."""
    return STORAGE_TYPES.get(self._kind.dtype)


@member
def share_memory_(self: Tensor) -> Tensor:
    """Move the storage to memory that other processes can be given, so that all see one another's writes."""
    untyped_storage(self).share_memory_()
    return self


@member
def is_shared(self: Tensor) -> bool:
    """Return whether other processes can see writes to this tensor."""
    return untyped_storage(self).is_shared()


@plain
def is_storage(obj: object, /) -> bool:
    """Return whether `obj` is a storage."""
    return isinstance(obj, StorageBase)


@public
def from_file(
    filename: str | os.PathLike[str],
    shared: bool | None = None,
    size: int | None = 0,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    pin_memory: bool = False,
) -> Tensor:
    """Return a vector over the first `size` elements of a file. If `shared`, writes reach the file."""
    kind = requested_kind("from_file", dtype, device or CPU, layout)
    if kind.device is not CPU:
        raise RuntimeError(f"from_file: a file can be mapped only on the CPU, not on {kind.device}.")
    return UntypedStorage.from_file(filename, bool(shared), (size or 0) * kind.dtype.itemsize)._elements(kind.dtype)


def window(
    op: str, memory: UntypedStorage, dtype: DType, offset: Any, size: Any, stride: Any, grow: bool = False
) -> Tensor:
    """A tensor over `memory`. The offset, sizes and strides count elements, and may have come from anywhere."""
    offset, shape = as_int(op, "storage_offset", offset), check_sizes(op, as_ints(op, "size", size))
    strides = as_ints(op, "stride", stride) if stride else contiguous_strides(shape)
    if len(strides) != len(shape) or min(offset, *strides, 0) < 0:
        raise RuntimeError(
            f"{op}: strides {strides} and offset {offset} do not suit sizes {shape}. "
            "Give one stride for each size, and nothing negative."
        )
    needed = 0 if 0 in shape else (offset + span(shape, strides)) * dtype.itemsize
    if needed > memory.nbytes():
        if not (grow and memory.resizable()):
            raise RuntimeError(
                f"{op}: sizes {shape} with strides {strides} from element {offset} need {needed} bytes, "
                f"which is out of bounds for a storage of {memory.nbytes()}."
            )
        memory.resize_(needed)
    try:
        return strided_tensor(memory._block, kind_of(dtype, memory.device), offset, shape, strides)
    except (RuntimeError, OverflowError) as error:
        raise RuntimeError(f"{op}: sizes {shape} with strides {strides} are too large: {error}") from None


@method
def set_(
    self: Tensor,
    source: Any = None,
    storage_offset: int = 0,
    size: Sequence[int] | None = None,
    stride: Sequence[int] | None = None,
) -> Tensor:
    """Point this tensor at the memory of a tensor or a storage, or with no `source` at none.

    Without `size` it takes the layout of a tensor, or covers all of a storage.
    """
    if size is None and (storage_offset or stride is not None):
        raise TypeError("set_: storage_offset and stride need a size too.")
    if source is None:
        source = UntypedStorage(device=self.device)
    if not isinstance(source, Tensor | StorageBase):
        raise TypeError(f"set_: source must be a Tensor or a storage, not {type(source).__name__}.")
    if current.state.grad_enabled and (self.requires_grad or getattr(source, "requires_grad", False)):
        raise RuntimeError(
            "set_: this in-place operation has no derivative, but a tensor requires grad. Use `torch.no_grad()`."
        )
    dtype = getattr(source, "dtype", self.dtype)
    if dtype is not self.dtype or source.device is not self.device:
        raise RuntimeError(f"set_: a tensor of {self._kind} cannot take memory of {dtype} on {source.device}.")
    if isinstance(source, Tensor):
        if size is None:
            size, stride = source.shape, source.stride()
        source, storage_offset = untyped_storage(source), source.storage_offset() + storage_offset
    elif size is None:
        size = (source.nbytes() // dtype.itemsize,)
    return replace_elements(
        "set_", self, window("set_", source.untyped(), dtype, storage_offset, size, stride, grow=True)
    )
