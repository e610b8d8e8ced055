"""Tensors from Python's data, NumPy's arrays, buffers and DLPack."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, reduce
from itertools import chain
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._backends.cpu import arrays as cpu
from rushlight._base import dtypes, formats
from rushlight._base.callers import warn
from rushlight._base.devices import CPU, Device
from rushlight._base.dtypes import DType, as_dtype
from rushlight._base.quiet import quietly
from rushlight._base.state import current
from rushlight._core.arguments import fitted_number
from rushlight._core.kinds import CPU_KINDS, Kind, kind_of
from rushlight._core.promotion import dtype_of_number, promote_types
from rushlight._core.storages import BORROWED, StorageBase, UntypedStorage
from rushlight._core.tensor import Size, Tensor, new_tensor
from rushlight._core.types import DeviceLike
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.public import method, public
from rushlight._memory.layout import Array, Shape, adopt
from rushlight._ops.base.creation import deliver, requested_kind

_NUMBERS: tuple[Any, ...] = (bool, int, float, complex)
_NESTING = {list, tuple, range, Size}
_MAX_DEPTH = 64
# DLPack's number for a GPU's memory.
DLPACK_CUDA = 2


def _flatten(op: str, data: Any) -> tuple[Shape, list[Any], set[type]]:
    """The shape of nested sequences, their innermost items, and those items' types."""
    shape: list[int] = []
    items, types = [data], {type(data)}
    while types and (types <= _NESTING or _nests(types)):
        lengths = set(map(len, items)) if all(hasattr(each, "__len__") for each in types) else {-1, -2}
        if len(lengths) > 1 or len(shape) == _MAX_DEPTH:
            raise ValueError(f"{op}: the sequences at dimension {len(shape)} differ in length, or nest without end.")
        shape.append(lengths.pop())
        items = list(items[0]) if len(items) == 1 else list(chain.from_iterable(items))
        types = set(map(type, items))
    return tuple(shape), items, types


def _nests(types: set[type]) -> bool:
    for each in types:
        if each not in _NUMBERS and not issubclass(each, np.ndarray | np.generic | Tensor | str | dict):
            if hasattr(each, "__len__") and hasattr(each, "__getitem__"):
                return True
    return False


def _from_numbers(op: str, numbers: list[Any], types: set[type], dtype: DType | None) -> Array:
    widest = next((each for each in reversed(_NUMBERS) if each in types), float)
    dtype = dtype or dtype_of_number(widest())
    if widest is complex and not dtype.is_complex and dtype is not dtypes.bool_:
        raise TypeError(f"{op}: complex numbers cannot be stored as {dtype}. Take their real parts first.")
    if dtypes.computed_in(dtype) is not dtype:
        return cpu.cast(np.array(numbers, complex if dtype.is_complex else float), dtype.numpy)
    try:
        return np.array(numbers, dtype.numpy)
    except (OverflowError, ValueError):
        return np.array([fitted_number(op, number, dtype) for number in numbers], dtype.numpy)


def _from_mixture(op: str, items: list[Any], dtype: DType | None) -> Array:
    arrays, found = [], set()
    for item in items:
        if isinstance(item, Tensor):
            if item.numel() != 1:
                raise ValueError(f"{op}: only one element tensors can stand for numbers in a list. Use `torch.stack`.")
            arrays.append(item.item())
            found.add(item.dtype)
        elif isinstance(item, np.ndarray | np.generic):
            arrays.append(item)
            found.add(CPU_KINDS[item.dtype].dtype)
        else:
            number = next((each(item) for each in _NUMBERS if isinstance(item, each)), None)
            if number is None:
                error = (TypeError if len(items) == 1 else ValueError) if isinstance(item, str) else RuntimeError
                raise error(f"{op}: could not infer a dtype for {type(item).__name__}. Pass numbers or arrays.")
            arrays.append(number)
            found.add(dtype_of_number(number))
    try:
        array = np.array(arrays)
    except ValueError:
        raise ValueError(f"{op}: the arrays in the data differ in shape. Pad them to one.") from None
    wanted = (dtype or reduce(promote_types, found)).numpy
    return array if array.dtype == wanted else cpu.cast(array, wanted)


def _read(op: str, data: Any, dtype: DType | None) -> Array:
    if isinstance(data, np.ndarray):
        stored = CPU_KINDS[data.dtype].numpy
        return cpu.cast(np.asarray(data), stored if dtype is None else dtype.numpy)
    shape, items, types = _flatten(op, data)
    array = _from_numbers(op, items, types, dtype) if types.issubset(_NUMBERS) else _from_mixture(op, items, dtype)
    return array.reshape(shape + array.shape[1:])


def _over_storage(op: str, storage: StorageBase, dtype: DType | None) -> Tensor:
    """A vector over `storage`. Untyped bytes are read as `dtype`, or else as int64, since its items are ints."""
    if isinstance(storage, UntypedStorage):
        return storage._elements(dtypes.int64 if dtype is None else as_dtype(op, dtype))
    if dtype is not None and as_dtype(op, dtype) is not storage._dtype:
        raise RuntimeError(
            f"{op}: a storage of {storage._dtype} cannot be read as {dtype}. Leave out dtype and convert the tensor, "
            "or pass `storage.untyped()` to reinterpret its bytes."
        )
    return storage._elements()


@cache
def _kinds_for_numbers(asked: DType | None, default: DType) -> list[Kind]:
    return [kind_of(asked or usual) for usual in (dtypes.bool_, dtypes.int64, default)]


def copy_of_data(op: str, data: Any, dtype: DType | None, device: DeviceLike) -> Tensor:
    """A new leaf that holds `data`."""
    if isinstance(data, StorageBase):
        data = _over_storage(op, data, dtype)
    if isinstance(data, Tensor):
        return data.detach().to(device, dtype, copy=True)
    state, dtype = current.state, None if dtype is None else as_dtype(op, dtype)
    result = _native.from_numbers(data, *_kinds_for_numbers(dtype, dtypes.default.dtype))
    if result is None:
        array = quietly(_read, op, data, dtype)
        result = new_tensor(array, CPU_KINDS[array.dtype])
    device = state.default_device if device is None else device
    if (device is not None and device is not CPU) or intercepted():
        # A running transform has to see the tensor made, or it would take it for one from outside.
        return result.to(device, copy=intercepted())
    return result


@public
def tensor(
    data: Any,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return a copy of a number, nested sequences, an array or a tensor, without any history.

    >>> rl.tensor([[1, 2.5]])
    tensor([[1.0000, 2.5000]])
    """
    if isinstance(data, Tensor):
        warn("tensor: to copy a tensor, `source.detach().clone()` is clearer.")
    return deliver("tensor", copy_of_data("tensor", data, dtype, device), requires_grad, None, pin_memory)


@method(name="new_tensor")
def tensor_like(
    self: Tensor,
    data: Any,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    layout: formats.layout | None = None,
    pin_memory: bool = False,
) -> Tensor:
    """Return a copy of `data` with this tensor's dtype and device."""
    kind = requested_kind("new_tensor", dtype, device, layout, self)
    result = copy_of_data("new_tensor", data, kind.dtype, kind.device)
    return deliver("new_tensor", result, requires_grad, None, pin_memory)


@public
def from_numpy(ndarray: Array, /) -> Tensor:
    """Return a tensor that shares the memory of a NumPy array."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"from_numpy: expected np.ndarray, but got {type(ndarray).__name__}. Use `torch.as_tensor`.")
    array, kind = np.asarray(ndarray), CPU_KINDS[ndarray.dtype]
    if not array.flags.c_contiguous and any(stride < 0 or stride % array.itemsize for stride in array.strides):
        raise ValueError(
            f"from_numpy: the strides {array.strides} are negative or no multiples of the element size. "
            "Pass `array.copy()`."
        )
    return _borrowing(new_tensor(adopt(array), kind))


def _borrowing(tensor: Tensor) -> Tensor:
    BORROWED.add(tensor._storage_block)
    return tensor


@public
def as_tensor(data: Any, dtype: DType | None = None, device: DeviceLike = None) -> Tensor:
    """Return `data` as a tensor, sharing its memory and history where the dtype and device allow."""
    if isinstance(data, np.ndarray):
        data = from_numpy(data)
    elif isinstance(data, StorageBase):
        data = _over_storage("as_tensor", data, dtype)
    elif not isinstance(data, Tensor) and hasattr(data, "__cuda_array_interface__"):
        data = _over_gpu_memory("as_tensor", None, lambda cupy: cupy.asarray(data))
    if not isinstance(data, Tensor):
        return copy_of_data("as_tensor", data, dtype, device)
    device = current.state.default_device if device is None else device
    return data if dtype is None and device is None else data.to(device, dtype)


@public
def frombuffer(buffer: Any, *, dtype: DType, count: int = -1, offset: int = 0, requires_grad: bool = False) -> Tensor:
    """Return a vector of `count` elements (or all) that shares the memory of `buffer`, from byte `offset` on."""
    kind = kind_of(as_dtype("frombuffer", dtype))
    memory = np.frombuffer(buffer, np.uint8)
    available, size = memory.size - offset, kind.dtype.itemsize
    if offset < 0 or available <= 0 or count == 0 or (available % size if count < 0 else count * size > available):
        raise ValueError(
            f"frombuffer: {memory.size} bytes do not hold {'a whole number of' if count < 0 else count} elements of "
            f"{dtype} after offset {offset}."
        )
    array = adopt(memory[offset : None if count < 0 else offset + count * size]).view(kind.numpy)
    return _borrowing(new_tensor(array, kind)).requires_grad_(requires_grad)


def _over_gpu_memory(op: str, index: int | None, share: Callable[[Any], Any]) -> Tensor:
    """A tensor over the array that `share(cupy)` gives."""
    backend = kind_of(dtypes.uint8, Device("cuda", index)).backend
    array = backend.within(share, sys.modules["cupy"])
    if any(stride < 0 or stride % array.itemsize for stride in array.strides):
        raise ValueError(
            f"{op}: the strides {array.strides} are negative or no multiples of the element size. Copy it."
        )
    kind = kind_of(CPU_KINDS[array.dtype].dtype, Device("cuda", array.device.id))
    return new_tensor(kind.backend.adopt(array), kind)


@public
def from_dlpack(ext_tensor: Any, *, device: DeviceLike = None, copy: bool | None = None) -> Tensor:
    """Return a tensor that shares the memory of another library's array, or of a DLPack capsule."""
    from rushlight._backends.cpu.dlpack import Capsule, capsule_from

    source = ext_tensor if hasattr(ext_tensor, "__dlpack__") else Capsule(ext_tensor)
    if isinstance(ext_tensor, Tensor) and not (ext_tensor.requires_grad or ext_tensor._is_lazy):
        shared = ext_tensor.data
    elif hasattr(source, "__dlpack_device__") and (place := source.__dlpack_device__())[0] == DLPACK_CUDA:
        shared = _over_gpu_memory("from_dlpack", place[1], lambda cupy: cupy.from_dlpack(source))
    else:
        array, dtype = capsule_from(source).consume()
        shared = from_numpy(array)
        if dtype != array.dtype:
            shared = new_tensor(shared._array.view(dtype), CPU_KINDS[dtype])
    return asarray(shared, device=device, copy=copy)


@public
def asarray(
    obj: Any,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """Return `obj` as a tensor. `copy` forces a copy if True, and forbids one if False."""
    if isinstance(obj, np.ndarray):
        obj = from_numpy(obj)
    elif isinstance(obj, StorageBase):
        obj = _over_storage("asarray", obj, dtype)
    elif isinstance(obj, bytes | bytearray | memoryview):
        obj = frombuffer(obj, dtype=dtype or dtypes.default.dtype)
    elif type(obj).__name__ == "PyCapsule":
        obj = from_dlpack(obj)
    if isinstance(obj, Tensor):
        result = obj.to(device, dtype, copy=bool(copy))
    else:
        result = copy_of_data("asarray", obj, dtype, device)
    if copy is False and result is not obj:
        raise ValueError(f"asarray: {result.dtype} on {Device(device or CPU)} takes a copy here, but copy=False.")
    if requires_grad is None or requires_grad == result.requires_grad:
        return result
    return result.requires_grad_() if requires_grad else result.detach()
