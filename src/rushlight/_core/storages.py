"""Storages: the block of memory behind a tensor and its views, as an object.

An `UntypedStorage` is made on request around the core's storage, and stays the only one for it while someone holds it.
"""

from __future__ import annotations

import operator
import os
import sys
import weakref
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.devices import CPU, META, Device
from rushlight._base.dtypes import DType, as_dtype
from rushlight._base.errors import out_of_memory
from rushlight._base.quiet import quietly
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import Tensor, strided_tensor
from rushlight._core.types import DeviceLike
from rushlight._memory.layout import Array, address_of, adopt, storage_bytes
from rushlight._memory.mapping import MappedPart, Mapping, mapping_of

_BY_BLOCK: weakref.WeakValueDictionary[int, UntypedStorage] = weakref.WeakValueDictionary()
# Memory that the program also reaches through an array or a buffer, which would not follow if it moved.
BORROWED: weakref.WeakSet[_native.Storage] = weakref.WeakSet()
# So that a part of a file which arrives twice is one storage.
_RECEIVED: weakref.WeakValueDictionary[tuple[int, ...], _native.Storage] = weakref.WeakValueDictionary()


class StorageBase:
    """What a storage of bytes and a storage of elements have in common."""

    is_sparse = False
    _dtype: DType

    def untyped(self) -> UntypedStorage:
        """Return the same memory as bytes."""
        raise NotImplementedError

    def _like(self, untyped: UntypedStorage) -> Any:
        raise NotImplementedError

    def _elements(self, dtype: DType | None = None) -> Tensor:
        """A vector over the whole storage."""
        kind = kind_of((dtype or self._dtype).stored_as, self.device)
        return strided_tensor(self.untyped()._block, kind, 0, (self.nbytes() // kind.dtype.itemsize,), (1,))

    @property
    def device(self) -> Device:
        """The device that holds the memory."""
        return self.untyped()._device

    @property
    def is_cuda(self) -> bool:
        """Whether the memory is an NVIDIA GPU's."""
        return self.device.type == "cuda"

    @property
    def filename(self) -> str | None:
        """The file that writes reach, if there is one."""
        mapping = self._mapping()
        return None if mapping is None else mapping.filename

    def _mapping(self) -> Mapping | None:
        return mapping_of(self.untyped()._root) if self.device is CPU else None

    def nbytes(self) -> int:
        """Return the size in bytes."""
        return self.untyped()._block.nbytes

    def element_size(self) -> int:
        """Return the bytes that one element takes."""
        return self._dtype.itemsize

    def size(self) -> int:
        """Return the number of elements."""
        return self.nbytes() // self._dtype.itemsize

    __len__ = size

    def data_ptr(self) -> int:
        """Return the address of the first byte, or 0 if there is none."""
        return self._elements(dtypes.uint8).data_ptr()

    @property
    def _cdata(self) -> int:
        return id(self.untyped()._block)

    def get_device(self) -> int:
        """Return the index of the GPU that holds the memory, or -1."""
        return self._elements().get_device()

    def is_pinned(self, device: DeviceLike = None) -> bool:
        """Return whether the memory is page-locked, for quick copies to a GPU."""
        return self._elements().is_pinned()

    def pin_memory(self, device: DeviceLike = None) -> Self:
        """Return this storage in page-locked memory."""
        return self._like(self._elements(dtypes.uint8).pin_memory().untyped_storage())

    def is_shared(self) -> bool:
        """Return whether other processes can see writes to this memory."""
        mapping = self._mapping()
        return mapping is not None and mapping.shared

    def share_memory_(self) -> Self:
        """Move the memory, and every tensor over it, to where other processes can be given it. A GPU's stays."""
        if self.is_cuda:
            return self
        if self.device is not CPU:
            raise RuntimeError(f"share_memory_: only CPU memory can be shared, but this is on {self.device}.")
        if not self.is_shared():
            from rushlight._memory.sharing import shared_copy

            register_reducers()
            try:
                memory = shared_copy(self.untyped()._bytes())
            except OSError as error:
                raise RuntimeError(
                    f"share_memory_: cannot share {self.nbytes()} bytes: {error.strerror}. "
                    "Each shared storage takes one open file. Raise `ulimit -n`, or set the 'file_system' strategy."
                ) from error
            self.untyped()._move_to(memory)
        return self

    def resizable(self) -> bool:
        """Return whether the memory is our own, and neither a file's nor another library's."""
        root: Any = None if self.device is META else self.untyped()._root
        if self.untyped()._block in BORROWED:
            return False
        return root is None or (not root.memory.shared if self.is_cuda else root.base is None)

    def resize_(self, size: int) -> Self:
        """Change the number of elements, keeping the first ones. A tensor that no longer fits raises if it is used."""
        untyped, nbytes = self.untyped(), operator.index(size) * self._dtype.itemsize
        if nbytes == self.nbytes():
            return self
        if not self.resizable():
            raise RuntimeError(f"resize_: this storage of {self.nbytes()} bytes is not resizable. Clone it first.")
        untyped._reallocate(nbytes)
        return self

    def fill_(self, value: complex) -> Self:
        """Set every element to `value`."""
        self._elements().fill_(value)
        return self

    def copy_(self, source: StorageBase, non_blocking: bool | None = None) -> Self:
        """Copy the bytes of another storage of the same size."""
        if source.nbytes() != self.nbytes():
            raise RuntimeError(f"copy_: size does not match: {source.nbytes()} bytes do not fill {self.nbytes()}.")
        self._elements(dtypes.uint8).copy_(source._elements(dtypes.uint8))
        return self

    def clone(self) -> Self:
        """Return a copy in memory of its own."""
        return self._like(self.untyped()._copy_on(self.device))

    __copy__ = clone

    def to(self, *, device: DeviceLike, non_blocking: bool = False) -> Self:
        """Return this storage on `device`."""
        target = kind_of(dtypes.uint8, Device(device or self.device)).device
        return self if target is self.device else self._like(self.untyped()._copy_on(target))

    def cpu(self) -> Self:
        """Return this storage in main memory."""
        return self.to(device=CPU)

    def cuda(self, device: DeviceLike = None, non_blocking: bool = False) -> Self:
        """Return this storage on an NVIDIA GPU."""
        return self.to(device="cuda" if device is None else device)

    def tolist(self) -> list[Any]:
        """Return the elements as Python's numbers."""
        return self._elements().tolist()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self._elements()[operator.index(index)].item()
        if index.step not in (None, 1) or not isinstance(self, UntypedStorage):
            raise RuntimeError(f"storage[{index}]: only an UntypedStorage can be sliced, and only with a step of 1.")
        if self.is_cuda:
            return storage_over(kind_of(dtypes.uint8, self.device).backend.adopt(self._bytes()[index]), self.device)
        part = storage_over(adopt(self._bytes()[index]), self.device)
        if isinstance(lent := part._root.base, MappedPart):
            lent.storage = weakref.ref(part._block)
        return part

    def __setitem__(self, index: int | slice, value: complex) -> None:
        self._elements()[index] = value

    def __repr__(self) -> str:
        lines = ["..."] if self.device is META else [f" {element}" for element in self]
        dtype = "" if self is self.untyped() else f"dtype={self._dtype}, "
        summary = f"[torch.storage.{type(self).__name__}({dtype}device={self.device}) of size {len(self)}]"
        return "\n".join([*lines, summary])


def _add_cast(name: str, dtype: DType) -> None:
    def cast(self: StorageBase) -> TypedStorage:
        return TypedStorage(wrap_storage=self._elements().to(dtype, copy=True).untyped_storage(), dtype=dtype)

    cast.__name__, cast.__doc__ = name, f"Return a copy with each element converted to `{dtype}`."
    setattr(StorageBase, name, cast)


class UntypedStorage(StorageBase):
    """A block of bytes: unfilled if made from a size, or holding a sequence."""

    __module__ = "rushlight.storage"
    _dtype = dtypes.uint8
    _block: _native.Storage
    _device: Device

    def __new__(cls, contents: Any = 0, *, device: DeviceLike = None) -> UntypedStorage:
        return _new_storage(contents, dtypes.uint8, device)

    @staticmethod
    def from_file(filename: str | os.PathLike[str], shared: bool = False, nbytes: int = 0) -> UntypedStorage:
        """Map the first `nbytes` of a file. If `shared`, writes reach the file, which is made or extended to fit."""
        if nbytes < 0:
            raise RuntimeError(f"from_file: the size must not be negative, but is {nbytes}.")
        try:
            with open(filename, "a+b" if shared else "rb") as file:
                if (size := os.fstat(file.fileno()).st_size) < nbytes:
                    if not shared:
                        raise RuntimeError(f"from_file: {filename} has {size} bytes, too few to map {nbytes}.")
                    file.truncate(nbytes)
                mapping = Mapping(file.fileno(), nbytes, bool(shared), keep_open=shared)
        except OSError as error:
            raise RuntimeError(f"from_file: unable to open file {filename}: {error.strerror}.") from error
        if shared:
            register_reducers()
            mapping.filename = os.fspath(filename)
        return storage_over(np.asarray(mapping))

    @staticmethod
    def from_buffer(
        buffer: Any, byte_order: str | None = None, count: int = -1, offset: int = 0, *, dtype: DType
    ) -> UntypedStorage:
        """Copy `count` elements (or all) from byte `offset` of `buffer`, which is "little", "big" or "native"."""
        if byte_order not in ("little", "big", "native") and (byte_order is not None or dtype.itemsize > 1):
            raise RuntimeError(f"from_buffer: byte_order must be 'little', 'big' or 'native', but is {byte_order!r}.")
        memory = np.frombuffer(buffer, f"V{dtype.itemsize}", count, offset).view(np.uint8)
        storage = storage_over(quietly(memory.copy))
        if byte_order not in (None, "native", sys.byteorder):
            storage.byteswap(dtype)
        return storage

    def untyped(self) -> UntypedStorage:
        return self

    def type(self) -> str:
        """Return the name of this class."""
        return "torch.storage.UntypedStorage"

    def new(self) -> UntypedStorage:
        """Return an empty storage on the same device."""
        return UntypedStorage(device=self._device)

    def byteswap(self, dtype: DType) -> None:
        """Reverse the bytes of every number, reading the storage as elements of `dtype`."""
        if self.is_cuda:
            swapped = self.cpu()
            swapped.byteswap(dtype)
            self.copy_(swapped)
        elif self._device is not META:
            self._bytes().view(f"u{dtype.to_real().itemsize}").byteswap(inplace=True)

    def _like(self, untyped: UntypedStorage) -> UntypedStorage:
        return untyped

    @property
    def _root(self) -> Array:
        return self._block.root

    def _bytes(self) -> Array:
        return storage_bytes(self._root)

    def _copy_on(self, device: Device) -> UntypedStorage:
        if device is CPU and self._device is CPU:
            return storage_over(quietly(self._bytes().copy))
        return UntypedStorage(self.nbytes(), device=device).copy_(self)

    def _move_to(self, memory: Array) -> None:
        """Make `memory` this storage's, for every tensor over it too."""
        self._block.move_to(memory, kind_of(dtypes.uint8, self._device))

    def _reallocate(self, nbytes: int) -> None:
        memory = _allocate(nbytes, self._device)
        kind_of(dtypes.uint8, self._device).backend.assign(memory[: self.nbytes()], self._bytes()[:nbytes])
        self._move_to(memory)

    def __deepcopy__(self, memo: dict[int, Any]) -> UntypedStorage:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        if self._device is META:
            return _rebuild_storage, (self.nbytes(), "meta")
        return _rebuild_storage, (self.cpu()._bytes().tobytes(), str(self._device))


class TypedStorage(StorageBase):
    """An `UntypedStorage` read as elements of one dtype."""

    __module__ = "rushlight.storage"

    def __init__(
        self,
        contents: Any = 0,
        *,
        dtype: DType | None = None,
        device: DeviceLike = None,
        wrap_storage: UntypedStorage | None = None,
        _internal: bool = False,
    ) -> None:
        self._dtype = dtype if isinstance(dtype, DType) else as_dtype("TypedStorage", dtype or dtypes.default.dtype)
        if wrap_storage is None:
            wrap_storage = _new_storage(contents, self._dtype, device)
        elif not isinstance(wrap_storage, UntypedStorage) or dtype is None or device is not None or contents != 0:
            raise RuntimeError("TypedStorage: wrap_storage must be an UntypedStorage, and takes a dtype and no more.")
        self._untyped_storage = wrap_storage

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._dtype

    def untyped(self) -> UntypedStorage:
        return self._untyped_storage

    def type(self) -> str:
        """Return a name such as 'torch.FloatStorage'."""
        legacy = STORAGE_TYPES.get(self._dtype)
        return "torch.storage.TypedStorage" if legacy is None else f"torch.{legacy.__name__}"

    def _like(self, untyped: UntypedStorage) -> TypedStorage:
        return TypedStorage(wrap_storage=untyped, dtype=self._dtype)


def _allocate(nbytes: int, device: DeviceLike) -> Array:
    if nbytes < 0:
        raise RuntimeError(f"storage: the size must not be negative, but is {nbytes} bytes.")
    kind = kind_of(dtypes.uint8, Device(device or CPU))
    try:
        return quietly(kind.backend.empty, (nbytes,), kind.numpy)
    except (MemoryError, ValueError):
        raise out_of_memory("storage", f"{nbytes} bytes were asked for") from None


def _new_storage(contents: Any, dtype: DType, device: DeviceLike) -> UntypedStorage:
    is_size = isinstance(contents, int | np.integer)
    memory = _allocate(int(contents if is_size else len(contents)) * dtype.itemsize, device)
    storage = storage_over(memory, kind_of(dtype.stored_as, Device(device or CPU)).device)
    if not is_size:
        elements = storage._elements(dtype)
        elements.copy_(elements.new_tensor(list(contents)))
    return storage


def storage_of(block: _native.Storage, device: Device) -> UntypedStorage:
    storage = _BY_BLOCK.get(id(block))
    if storage is None:
        storage = _BY_BLOCK[id(block)] = object.__new__(UntypedStorage)
        storage._block, storage._device = block, device
    return storage


def storage_over(array: Array, device: Device = CPU) -> UntypedStorage:
    """A new storage of the memory that `array` looks into."""
    return storage_of(_native.adopt(array, kind_of(dtypes.uint8, device)).storage, device)


def _rebuild_storage(contents: bytes | int, device: str) -> UntypedStorage:
    if isinstance(contents, int):
        return UntypedStorage(contents, device=device)
    return UntypedStorage.from_buffer(contents, dtype=dtypes.uint8).to(device=device)


_rebuild_storage.__module__ = "rushlight.storage"


def register_reducers() -> None:
    """Have `multiprocessing` send tensors as shared memory. It takes as long to import as a first training step."""
    from multiprocessing.reduction import ForkingPickler

    from rushlight._memory.sharing import send_mapping

    ForkingPickler.register(Mapping, send_mapping)
    ForkingPickler.register(UntypedStorage, _send_storage)
    ForkingPickler.register(Tensor, _send_tensor)


def _send_tensor(tensor: Tensor) -> Any:
    if tensor.grad_fn is not None:
        raise RuntimeError("multiprocessing: a non-leaf tensor's history cannot go to another process. Detach it.")
    return tensor.__reduce_ex__(2)


def _send_storage(storage: UntypedStorage) -> Any:
    if storage.is_cuda:
        raise RuntimeError("multiprocessing: a CUDA tensor cannot be shared with another process. Send `.cpu()` of it.")
    if storage.device is not CPU or not storage.nbytes():
        return storage.__reduce__()
    mapping: Any = mapping_of(storage.share_memory_()._root)
    start = address_of(storage._root) - address_of(np.asarray(mapping))
    return _receive_storage, (mapping, start, storage.nbytes())


def _receive_storage(mapping: Mapping, start: int, nbytes: int) -> UntypedStorage:
    register_reducers()
    block = _RECEIVED.get(key := (id(mapping), start, nbytes))
    if block is None:
        block = _RECEIVED[key] = storage_over(adopt(np.asarray(mapping)[start : start + nbytes]))._block
    return storage_of(block, CPU)


class StorageType(type):
    """The class of `FloatStorage` and its relatives, which make a `TypedStorage` and recognise one in `isinstance`."""

    dtype: DType

    def __call__(cls, contents: Any = 0, *, wrap_storage: UntypedStorage | None = None) -> TypedStorage:
        return TypedStorage(contents, dtype=cls.dtype, wrap_storage=wrap_storage)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, TypedStorage) and instance.dtype is cls.dtype and instance.device is CPU

    def from_buffer(cls, *args: Any, **kwargs: Any) -> TypedStorage:
        """Like `UntypedStorage.from_buffer`."""
        return cls(wrap_storage=UntypedStorage.from_buffer(*args, **kwargs, dtype=cls.dtype))

    def from_file(cls, filename: str | os.PathLike[str], shared: bool = False, size: int = 0) -> TypedStorage:
        """Like `UntypedStorage.from_file`, with the size in elements."""
        return cls(wrap_storage=UntypedStorage.from_file(filename, shared, size * cls.dtype.itemsize))


_TITLES = {
    dtypes.bool_: "Bool",
    dtypes.uint8: "Byte",
    dtypes.int8: "Char",
    dtypes.int16: "Short",
    dtypes.int32: "Int",
    dtypes.int64: "Long",
    dtypes.float16: "Half",
    dtypes.bfloat16: "BFloat16",
    dtypes.float32: "Float",
    dtypes.float64: "Double",
    dtypes.complex64: "ComplexFloat",
    dtypes.complex128: "ComplexDouble",
    dtypes.quint8: "QUInt8",
    dtypes.qint8: "QInt8",
    dtypes.qint32: "QInt32",
    dtypes.quint4x2: "QUInt4x2",
    dtypes.quint2x4: "QUInt2x4",
}
for _dtype, _title in _TITLES.items():
    if not _title.startswith("Q"):
        _add_cast(_title.lower().replace("complex", "complex_"), _dtype)
STORAGE_TYPES = {
    dtype: StorageType(
        f"{title}Storage",
        (),
        {"dtype": dtype, "__module__": "rushlight", "__doc__": f"Makes a `TypedStorage` of {dtype.name}."},
    )
    for dtype, title in _TITLES.items()
}
