"""Storages: the block of memory behind a tensor and its views, as an object.

Tensors do not point to these. An `UntypedStorage` is made on request around the array that owns the memory, and stays
the only one for that array as long as someone holds it.
"""

from __future__ import annotations

import gc
import mmap
import operator
import os
import sys
import weakref
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from rushlight._base import dtypes
from rushlight._base.devices import CPU, META, Device
from rushlight._base.dtypes import DType, as_dtype
from rushlight._base.errors import out_of_memory
from rushlight._base.quiet import quietly
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._core.types import DeviceLike
from rushlight._memory.layout import Array, adopt, byte_offset, root_of, span, storage_bytes, strides_of
from rushlight._memory.mapping import Mapping, mapping_of

_BY_ROOT: weakref.WeakValueDictionary[int, UntypedStorage] = weakref.WeakValueDictionary()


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
        kind, memory = kind_of(dtype or self._dtype, self.device), self.untyped()._bytes()
        return new_tensor(type(memory)(memory.size // kind.numpy.itemsize, kind.numpy, memory), kind)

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
        mapping = mapping_of(self.untyped()._root)
        return None if mapping is None else mapping.filename

    def nbytes(self) -> int:
        """Return the size in bytes."""
        return self.untyped()._root.nbytes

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
        return id(self.untyped()._root)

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
        mapping = mapping_of(self.untyped()._root)
        return mapping is not None and mapping.shared

    def share_memory_(self) -> Self:
        """Move the memory, and every tensor over it, to where other processes can be given it. A GPU's stays."""
        if self.is_cuda:
            return self
        if self.device is not CPU:
            raise RuntimeError(f"share_memory_: only CPU memory can be shared, but this is on {self.device}.")
        if not self.is_shared():
            from rushlight._core.sharing import register_reducers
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
        root: Any = self.untyped()._root
        return not root.memory.shared if self.is_cuda else root.base is None or self.device is META

    def resize_(self, size: int) -> Self:
        """Change the number of elements, keeping the first ones. Every tensor over the storage must still fit."""
        untyped, nbytes = self.untyped(), operator.index(size) * self._dtype.itemsize
        if nbytes == self.nbytes():
            return self
        if not self.resizable():
            raise RuntimeError(f"resize_: this storage of {self.nbytes()} bytes is not resizable. Clone it first.")
        memory = _allocate(nbytes, self.device)
        if nbytes < self.nbytes() and (needed := max(map(_reach, _tensors_over(untyped._root)), default=0)) > nbytes:
            raise RuntimeError(
                f"resize_: a tensor needs {needed} bytes of this storage, so it cannot shrink to {nbytes}. "
                "Free that tensor with `tensor.set_()` or `del` first."
            )
        kind_of(dtypes.uint8, self.device).backend.assign(memory[: self.nbytes()], untyped._bytes()[:nbytes])
        untyped._move_to(memory)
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
        return storage_over(adopt(self._bytes()[index]), self.device)

    def __setitem__(self, index: int | slice, value: complex) -> None:
        self._elements()[index] = value

    def __repr__(self) -> str:
        lines = ["..."] if self.device is META else [f" {element}" for element in self]
        dtype = "" if self is self.untyped() else f"dtype={self._dtype}, "
        summary = f"[torch.storage.{type(self).__name__}({dtype}device={self.device}) of size {len(self)}]"
        return "\n".join([*lines, summary])


class UntypedStorage(StorageBase):
    """A block of bytes: unfilled if made from a size, or holding a sequence."""

    __module__ = "rushlight.storage"
    _dtype = dtypes.uint8
    _root: Array
    _device: Device
    # The tensor that asked for this storage. Most often it is the only one over it.
    _asker: weakref.ref[Tensor] | None = None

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
                mapping = Mapping(file.fileno(), nbytes, mmap.MAP_SHARED if shared else mmap.MAP_PRIVATE, shared)
        except OSError as error:
            raise RuntimeError(f"from_file: unable to open file {filename}: {error.strerror}.") from error
        if shared:
            from rushlight._core.sharing import register_reducers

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

    def _bytes(self) -> Array:
        return storage_bytes(self._root)

    def _copy_on(self, device: Device) -> UntypedStorage:
        if device is CPU and self._device is CPU:
            return storage_over(quietly(self._bytes().copy))
        return UntypedStorage(self.nbytes(), device=device).copy_(self)

    def _move_to(self, memory: Array) -> None:
        """Make `memory` this storage's, for every tensor over it too."""
        old = weakref.ref(self._root)
        del _BY_ROOT[id(self._root)]
        self._root = root_of(memory)
        _BY_ROOT[id(self._root)] = self
        asker = None if self._asker is None else self._asker()
        if asker is not None and root_of(asker._array) is old():
            asker._array = same_view(asker._array, memory)
        if (root := old()) is not None:
            for tensor in _tensors_over(root):
                tensor._array = same_view(tensor._array, memory)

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
        self._dtype = dtypes.default.dtype if dtype is None else as_dtype("TypedStorage", dtype)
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
    storage = storage_over(memory, kind_of(dtype, Device(device or CPU)).device)
    if not is_size:
        elements = storage._elements(dtype)
        elements.copy_(elements.new_tensor(list(contents)))
    return storage


def storage_over(array: Array, device: Device = CPU) -> UntypedStorage:
    """The storage that `array` looks into."""
    root = root_of(array)
    storage = _BY_ROOT.get(id(root))
    if storage is None:
        storage = _BY_ROOT[id(root)] = object.__new__(UntypedStorage)
        storage._root, storage._device = root, device
    return storage


def _rebuild_storage(contents: bytes | int, device: str) -> UntypedStorage:
    if isinstance(contents, int):
        return UntypedStorage(contents, device=device)
    return UntypedStorage.from_buffer(contents, dtype=dtypes.uint8).to(device=device)


_rebuild_storage.__module__ = "rushlight.storage"


def _tensors_over(root: Array) -> list[Tensor]:
    """Searches the whole heap, at some 10 ms for a million objects, so that making a view need keep no list."""
    classes = [Tensor]
    for each in classes:
        classes += each.__subclasses__()
    tensors = [found for found in gc.get_referrers(*classes) if issubclass(type(found), Tensor)]
    return [tensor for tensor in tensors if hasattr(tensor, "_array") and root_of(tensor._array) is root]


def _reach(tensor: Tensor) -> int:
    array = tensor._array
    return array.size and byte_offset(array) + span(array.shape, strides_of(array)) * array.itemsize


def same_view(array: Array, memory: Array) -> Array:
    """An array that lies in the bytes `memory` as `array` does in its own storage."""
    return type(memory)(array.shape, array.dtype, memory, min(byte_offset(array), memory.size), array.strides)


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
}
STORAGE_TYPES = {
    dtype: StorageType(f"{title}Storage", (), {"dtype": dtype, "__module__": "rushlight"})
    for dtype, title in _TITLES.items()
}
