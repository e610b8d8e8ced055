"""The `Tensor` class: its fields, and the attributes that only read them."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, overload

from rushlight._base import formats
from rushlight._base.devices import CPU, Device
from rushlight._base.dtypes import DType
from rushlight._base.state import watch
from rushlight._base.writes import UNSHARED, UNSHARED_INFERENCE, WriteCounter, tick
from rushlight._core.kinds import Kind
from rushlight._core.methods import TensorMethods
from rushlight._memory.formats import format_strides
from rushlight._memory.layout import Array, Shape, address_of, byte_offset, has_strides, strides_of


class Size(tuple[int, ...]):
    """The shape of a tensor: a tuple of ints."""

    __slots__ = ()
    __module__ = "rushlight"

    def __new__(cls, sizes: Iterable[SupportsIndex] = ()) -> Size:
        return _new_tuple(cls, map(operator.index, sizes))

    def numel(self) -> int:
        """Return the number of elements in a tensor of this shape."""
        return math.prod(self)

    @overload
    def __getitem__(self, index: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> Size: ...
    def __getitem__(self, index: Any) -> Any:
        item = _tuple_item(self, index)
        return _new_tuple(Size, item) if type(index) is slice else item

    def __add__(self, other: Any) -> Size:
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        if not isinstance(other, tuple):
            return NotImplemented
        joined = (*other, *self)
        return _new_tuple(Size, joined) if all(type(size) is int for size in other) else joined

    def __mul__(self, times: SupportsIndex) -> Size:
        return _new_tuple(Size, tuple(self) * times)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Size, (tuple(self),)


_new_tuple: Any = tuple.__new__
_tuple_item: Any = tuple.__getitem__


def disabled_torch_function(func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """As a subclass's `__torch_function__`, makes ops treat its instances as plain tensors."""
    return NotImplemented


class Tensor(TensorMethods):
    """An array of numbers of one dtype on one device, which can record how it was computed.

    Make one with `tensor`, `zeros`, `randn` and the like.
    """

    __slots__ = ("__dict__", "__weakref__", "_array", "_counter", "_grad", "_kind", "_node", "_view", "_wrap")
    __module__ = "rushlight"

    _array: Array
    _kind: Kind
    _counter: WriteCounter
    # Where this tensor's gradient goes; None if it needs none. A view's may be out of date: read it with `node_of`.
    _node: Any
    # For a view, its base and the way back from it.
    _view: Any
    # Inside `vmap`, `grad` or `jvp`, the transform's level and the tensor that this one stands for.
    _wrap: Any
    _grad: Tensor | None
    # Few tensors set `grad_dtype`, so it has no slot.
    _chosen_grad_dtype: DType | None = None

    # NumPy's operators give way to ours.
    __array_priority__ = 1000

    def __init_subclass__(cls, watched: bool = True, **kwargs: Any) -> None:
        # Looking for overrides slows every op. A subclass that is not `watched` starts that itself, when it is used.
        super().__init_subclass__(**kwargs)
        if watched and cls.__torch_function__ is not disabled_torch_function:
            watch.overrides = True

    __hash__ = object.__hash__

    @property
    def shape(self) -> Size:
        """The length of each dimension."""
        return _new_tuple(Size, self._array.shape)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self._array.ndim

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._kind.dtype

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        return self._kind.device

    @property
    def is_cpu(self) -> bool:
        """Whether the tensor is in main memory."""
        return self._kind.device is CPU

    @property
    def is_cuda(self) -> bool:
        """Whether the tensor is on an NVIDIA GPU."""
        return self._kind.is_cuda

    @property
    def is_meta(self) -> bool:
        """Whether the tensor has a shape and a dtype but no elements."""
        return self._kind.is_meta

    @property
    def itemsize(self) -> int:
        """The bytes that one element takes."""
        return self._array.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes that the elements take."""
        return self._array.nbytes

    @property
    def _version(self) -> int:
        return self._counter.version

    @property
    def _base(self) -> Tensor | None:
        return None if self._view is None else self._view.base

    layout = formats.strided
    is_sparse = is_sparse_csr = is_quantized = is_nested = is_mkldnn = is_mps = is_xpu = is_xla = is_ipu = False

    @overload
    def size(self, dim: None = None) -> Size: ...
    @overload
    def size(self, dim: int) -> int: ...
    def size(self, dim: int | None = None) -> Size | int:
        """Return the shape, or the length of dimension `dim`."""
        shape = self._array.shape
        return _new_tuple(Size, shape) if dim is None else _entry("size", shape, dim)

    @overload
    def stride(self, dim: None = None) -> Shape: ...
    @overload
    def stride(self, dim: int) -> int: ...
    def stride(self, dim: int | None = None) -> Shape | int:
        """Return how many elements of storage one step takes along each dimension, or along `dim`."""
        strides = strides_of(self._array)
        return strides if dim is None else _entry("stride", strides, dim)

    def dim(self) -> int:
        """Return the number of dimensions."""
        return self._array.ndim

    def numel(self) -> int:
        """Return the number of elements."""
        return self._array.size

    ndimension, nelement = dim, numel

    def element_size(self) -> int:
        """Return the bytes that one element takes."""
        return self._array.itemsize

    def storage_offset(self) -> int:
        """Return how many elements of the storage lie before the first one of this tensor."""
        return byte_offset(self._array) // self._array.itemsize

    def data_ptr(self) -> int:
        """Return the address of the first element, or 0 if there is none."""
        array: Any = self._array
        if self._kind.is_meta or not array.size:
            return 0
        return array.pointer if self._kind.is_cuda else address_of(array)

    const_data_ptr = data_ptr

    def get_device(self) -> int:
        """Return the index of the tensor's GPU, or -1."""
        index = self._kind.device.index
        return -1 if index is None else index

    def is_contiguous(self, memory_format: formats.memory_format = formats.contiguous_format) -> bool:
        """Return whether the elements lie without gaps, in the order that `memory_format` names."""
        array = self._array
        if memory_format is formats.contiguous_format or memory_format is formats.preserve_format:
            return array.flags.c_contiguous
        if formats.CHANNELS_LAST_RANK.get(memory_format, array.ndim) != array.ndim:
            return False
        return has_strides(array, format_strides("is_contiguous", array.shape, memory_format))

    def is_floating_point(self) -> bool:
        """Return whether the dtype is a real floating point one."""
        return self._kind.dtype.is_floating_point

    def is_complex(self) -> bool:
        """Return whether the dtype is complex."""
        return self._kind.dtype.is_complex

    def is_signed(self) -> bool:
        """Return whether the dtype holds negative numbers."""
        return self._kind.dtype.is_signed

    def is_inference(self) -> bool:
        """Return whether the tensor was made in inference mode."""
        return self._counter.inference

    def _is_view(self) -> bool:
        return self._view is not None

    def __len__(self) -> int:
        shape = self._array.shape
        if not shape:
            raise TypeError("len: a 0-d tensor has no length. Use `.numel()` or `.item()`.")
        return shape[0]


def _entry(op: str, entries: Shape, dim: int) -> int:
    try:
        return entries[dim]
    except IndexError:
        raise IndexError(
            f"{op}: dimension {dim} is out of range for a tensor with {len(entries)} dimensions."
        ) from None


_new_object = object.__new__


def new_tensor(array: Array, kind: Kind, counter: WriteCounter = UNSHARED, cls: type[Tensor] = Tensor) -> Tensor:
    tensor = _new_object(cls)
    tensor._array = array
    tensor._kind = kind
    tensor._counter = counter
    tensor._node = tensor._view = tensor._wrap = tensor._grad = None
    return tensor


def arrays_of(args: Iterable[Any]) -> list[Any]:
    """`args`, with arrays in place of the tensors."""
    return [arg._array if isinstance(arg, Tensor) else arg for arg in args]


def own_counter(tensor: Tensor) -> WriteCounter:
    """The counter to share with a new alias of `tensor`, or to count a write in."""
    counter = tensor._counter
    if counter is UNSHARED or counter is UNSHARED_INFERENCE:
        counter = tensor._counter = WriteCounter(counter.inference)
    return counter


def alias_of(tensor: Tensor, cls: type[Tensor] = Tensor) -> Tensor:
    """A tensor with the same memory and write counter, and no history."""
    alias = new_tensor(tensor._array, tensor._kind, own_counter(tensor), cls)
    alias._wrap = tensor._wrap
    return alias


def is_batched(tensor: Tensor) -> bool:
    """Whether `tensor` stands for a whole batch inside `vmap`, so that its array holds no values to read."""
    return tensor._wrap is not None and tensor._wrap.batched


def mark_written(tensor: Tensor) -> None:
    counter = own_counter(tensor)
    counter.version += 1
    counter.written_at = tick()
