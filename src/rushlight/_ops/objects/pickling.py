"""Taking a tensor apart for `pickle`, `copy` and `save`, and putting it together again.

Files name the `_rebuild_*` functions, as members of `torch._utils` and `torch._tensor`. So those names and their
arguments are PyTorch's, and can never change.
"""

from __future__ import annotations

import copyreg
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.devices import META
from rushlight._base.dtypes import DType, as_dtype
from rushlight._base.lazy import known_as_in
from rushlight._core.kinds import kind_of
from rushlight._core.storages import STORAGE_TYPES, StorageBase, TypedStorage, UntypedStorage
from rushlight._core.tensor import Tensor, alias_of, new_tensor
from rushlight._dispatch.public import member, method
from rushlight._memory.layout import contiguous_strides, span
from rushlight._ops.objects.storage import storage, untyped_storage, window


@known_as_in("_utils")
def _rebuild_tensor(storage: TypedStorage, storage_offset: int, size: Sequence[int], stride: Sequence[int]) -> Tensor:
    return _rebuild_tensor_v2(storage, storage_offset, size, stride, False, None)


@known_as_in("_utils")
def _rebuild_tensor_v2(
    storage: TypedStorage,
    storage_offset: int,
    size: Sequence[int],
    stride: Sequence[int],
    requires_grad: bool,
    backward_hooks: Any,
    metadata: dict[str, bool] | None = None,
) -> Tensor:
    return _rebuild_tensor_v3(storage, storage_offset, size, stride, requires_grad, None, storage._dtype, metadata)


@known_as_in("_utils")
def _rebuild_tensor_v3(
    storage: StorageBase,
    storage_offset: int,
    size: Sequence[int],
    stride: Sequence[int],
    requires_grad: bool,
    backward_hooks: Any,
    dtype: DType,
    metadata: dict[str, bool] | None = None,
) -> Tensor:
    kind = kind_of(as_dtype("load", dtype), storage.device)
    tensor = window("load", storage.untyped(), kind.dtype, storage_offset, size, stride)
    # PyTorch saves these two operations as flags, without having done them.
    if metadata:
        tensor = tensor._flagged(bool(metadata.get("conj")) and tensor.is_complex(), bool(metadata.get("neg"))).detach()
    return tensor.requires_grad_() if requires_grad else tensor


@known_as_in("_utils")
def _rebuild_meta_tensor_no_storage(
    dtype: DType, size: Sequence[int], stride: Sequence[int], requires_grad: bool
) -> Tensor:
    memory = UntypedStorage(span(size, stride or contiguous_strides(size)) * dtype.itemsize, device=META)
    return _rebuild_tensor_v3(memory, 0, size, stride, requires_grad, None, dtype)


@known_as_in("_utils")
def _rebuild_wrapper_subclass(
    cls: type[Tensor],
    dtype: DType,
    size: Any,
    stride: Any,
    storage_offset: int,
    layout: Any,
    device: Any,
    requires_grad: bool,
) -> Tensor:
    return Tensor._make_wrapper_subclass(
        cls, size, stride, storage_offset, None, dtype, layout, device, False, requires_grad
    )


@known_as_in("_tensor")
def _rebuild_from_type_v2(func: Callable[..., Tensor], new_type: type[Tensor], args: Any, state: Any) -> Tensor:
    tensor = func(*args)
    if type(tensor) is not new_type:
        tensor = Tensor._make_subclass(new_type, tensor, tensor.requires_grad)
    if state is not None:
        tensor.__setstate__(state)
    return tensor


_rebuild_from_type = _rebuild_from_type_v2


def _added_slots(cls: type[Tensor]) -> list[str]:
    slots_of: Any = vars(copyreg)["_slotnames"]
    return [] if cls is Tensor else [name for name in slots_of(cls) if name not in Tensor.__slots__]


@member
def __getstate__(self: Tensor) -> Any:
    attributes = {name: value for name, value in vars(self).items() if name not in ("_idle_node", "_chosen_grad_dtype")}
    slots = {name: getattr(self, name) for name in _added_slots(type(self)) if hasattr(self, name)}
    return (attributes, slots) if slots else attributes or None


@member
def __setstate__(self: Tensor, state: Any) -> None:
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    vars(self).update(attributes or {})
    for name in _added_slots(type(self)):
        if name in slots:
            setattr(self, name, slots[name])


@member
def __reduce_ex__(self: Tensor, protocol: Any) -> Any:
    if self._wrap is not None and self._wrap.batched:
        raise RuntimeError(
            f"save: a tensor of shape {tuple(self._shape)} was made inside vmap, and has no values of its own. "
            "Return it from the mapped function instead of keeping it."
        )
    if self._kind.layout is not None:
        return self._kind.layout.reduced(self)
    dtype, layout = self._kind.dtype, (self._shape, self.stride(), self.requires_grad)
    flags = {"conj": self._elements.conjugated, "neg": self._elements.negated}
    rebuild: Any
    arguments: tuple[Any, ...]
    if self._kind.is_meta:
        rebuild, arguments = _rebuild_meta_tensor_no_storage, (dtype, *layout)
    elif dtype in STORAGE_TYPES:
        rebuild, arguments = _rebuild_tensor_v2, (storage(self), self.storage_offset(), *layout, OrderedDict())
    else:
        rebuild = _rebuild_tensor_v3
        arguments = (untyped_storage(self), self.storage_offset(), *layout, OrderedDict(), dtype)
    if self._is_lazy and not self._kind.is_meta:
        arguments += ({name: True for name, is_set in flags.items() if is_set},)
    state = self.__getstate__()
    if type(self) is Tensor and state is None:
        return rebuild, arguments
    return _rebuild_from_type_v2, (rebuild, type(self), arguments, state)


@member
def __deepcopy__(self: Tensor, memo: dict[int, Any]) -> Tensor:
    from copy import deepcopy

    if id(self) in memo:
        return memo[id(self)]
    if not self.is_leaf:
        raise RuntimeError(
            f"deepcopy: only graph leaves can be copied, and this tensor of shape {tuple(self._shape)} is the "
            "result of an op. Copy `tensor.detach()`."
        )
    own = self._elements
    if own.kind.layout is not None:
        twin = memo[id(self)] = own.kind.layout.deep_copied(self, memo)
    else:
        # Through the memo, tensors that share a storage share its copy.
        memory = deepcopy(untyped_storage(self), memo)
        plain = new_tensor(memory._block.array(own.kind, own.offset, own.shape, own.strides), own.kind)
        twin = memo[id(self)] = alias_of(plain._flagged(own.conjugated, own.negated), type(self))
    if self._chosen_grad_dtype is not None:
        twin._chosen_grad_dtype = self._chosen_grad_dtype
    if self.requires_grad:
        twin.requires_grad_()
    if self._grad is not None:
        twin._grad = deepcopy(self._grad, memo)
    if (state := self.__getstate__()) is not None:
        twin.__setstate__(deepcopy(state, memo))
    return twin


@method
def module_load(self: Tensor, other: Tensor, assign: bool = False) -> Tensor:
    """Return what this parameter or buffer becomes when `other` is loaded: itself overwritten or, if `assign`, that."""
    return (other if assign else self.copy_(other)).detach()
