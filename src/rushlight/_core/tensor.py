"""The `Tensor` class, and the attributes that only read its fields. `_native.pyi` lists those."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

from rushlight import _native
from rushlight._base import formats
from rushlight._base.devices import CPU, META
from rushlight._base.dtypes import DType
from rushlight._base.state import switched
from rushlight._base.symbols import SymInt
from rushlight._core.kinds import Kind
from rushlight._core.methods import TensorMethods
from rushlight._memory.formats import format_strides
from rushlight._memory.layout import Shape
from rushlight._native import alias_of as alias_of
from rushlight._native import mark_written as mark_written
from rushlight._native import new_tensor as new_tensor


class Size(_native.SizeBase):
    """The shape of a tensor: a tuple of ints."""

    __slots__ = ()
    __module__ = "rushlight"

    def __new__(cls, sizes: Iterable[SupportsIndex] = ()) -> Size:
        return _new_tuple(cls, [size if type(size) is SymInt else operator.index(size) for size in sizes])

    def numel(self) -> int:
        """Return the number of elements in a tensor of this shape."""
        return math.prod(self)

    def __add__(self, other: Any) -> Size:
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        if not isinstance(other, tuple):
            return NotImplemented
        joined = (*other, *self)
        return _new_tuple(Size, joined) if all(type(size) in (int, SymInt) for size in other) else joined

    def __mul__(self, times: SupportsIndex) -> Size:
        return _new_tuple(Size, tuple(self) * times)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Size, (tuple(self),)


_new_tuple: Any = tuple.__new__


def disabled_torch_function(func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """As a subclass's `__torch_function__`, makes ops treat its instances as plain tensors."""
    with switched(subclasses_enabled=False):
        return func(*args, **(kwargs or {}))


class Tensor(TensorMethods, _native.TensorBase):
    """An array of numbers of one dtype on one device, which can record how it was computed.

    Make one with `tensor`, `zeros`, `randn` and the like.
    """

    __slots__ = ()
    __module__ = "rushlight"

    # Few tensors set `grad_dtype`, so it is no field.
    _chosen_grad_dtype: DType | None = None

    # NumPy's operators give way to ours.
    __array_priority__ = 1000

    __hash__ = object.__hash__

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Its handler decides the class of a result, which the inherited `__torch_function__` would change again.
        owner = next(each for each in cls.__mro__ if "__torch_function__" in vars(each))
        if "__torch_dispatch__" in vars(cls) and owner is TensorMethods:
            cls.__torch_function__ = disabled_torch_function

    @property
    def is_cpu(self) -> bool:
        """Whether the tensor is in main memory."""
        return self._kind.device is CPU

    @property
    def is_cuda(self) -> bool:
        """Whether the tensor is on an NVIDIA GPU."""
        return self._kind.device.type == "cuda"

    @property
    def is_meta(self) -> bool:
        """Whether the tensor has a shape and a dtype but no elements."""
        return self._kind.device is META

    @property
    def itemsize(self) -> int:
        """The bytes that one element takes."""
        return self._kind.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes that the elements take."""
        return self._numel * self._kind.dtype.itemsize

    @property
    def layout(self) -> formats.layout:
        """How the tensor is stored, such as `strided` or `sparse_coo`."""
        layout = self._kind.layout
        return formats.strided if layout is None else layout.shown

    @property
    def is_sparse(self) -> bool:
        """Whether the layout is `sparse_coo`."""
        layout = self._kind.layout
        return layout is not None and layout.shown is formats.sparse_coo

    @property
    def is_sparse_csr(self) -> bool:
        """Whether the layout is `sparse_csr`."""
        return self.layout is formats.sparse_csr

    @property
    def is_quantized(self) -> bool:
        """Whether the elements are integers that stand for real numbers."""
        layout = self._kind.layout
        return layout is not None and layout.is_quantized

    @property
    def is_nested(self) -> bool:
        """Whether the tensor is a batch of tensors whose sizes differ."""
        layout = self._kind.layout
        return layout is not None and layout.is_nested

    is_mkldnn = is_mps = is_xpu = is_xla = is_ipu = False

    ndimension, nelement = _native.TensorBase.dim, _native.TensorBase.numel

    def element_size(self) -> int:
        """Return the bytes that one element takes."""
        return self._kind.dtype.itemsize

    def storage_offset(self) -> int:
        """Return how many elements of the storage lie before the first one of this tensor."""
        return self._elements.offset // self._kind.dtype.itemsize

    def data_ptr(self) -> int:
        """Return the address of the first element, or 0 if there is none."""
        address = self._storage_block.address
        if not address and self.layout in formats.SPARSE:
            raise RuntimeError("Cannot access data pointer of Tensor that doesn't have storage. Ask its `.values()`.")
        return address + self._elements.offset if address and self._numel and self._storage_block.nbytes else 0

    const_data_ptr = data_ptr

    def get_device(self) -> int:
        """Return the index of the tensor's GPU, or -1."""
        index = self._kind.device.index
        return -1 if index is None else index

    def is_contiguous(self, memory_format: formats.memory_format = formats.contiguous_format) -> bool:
        """Return whether the elements lie without gaps, in the order that `memory_format` names."""
        if memory_format is formats.contiguous_format or memory_format is formats.preserve_format:
            return self._contiguous
        if formats.CHANNELS_LAST_RANK.get(memory_format, self._ndim) != self._ndim:
            return False
        wanted = format_strides("is_contiguous", self._shape, memory_format)
        return not self._numel or all(size == 1 or a == b for size, a, b in zip(self._shape, self.stride(), wanted))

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
        return self._inference

    def _is_view(self) -> bool:
        return self._base is not None


_native.bind_tensor_classes(Tensor, Size)
_native.hooks.disabled_torch_function = disabled_torch_function


def arrays_of(args: Iterable[Any]) -> list[Any]:
    """`args`, with arrays in place of the tensors."""
    return [arg._array if isinstance(arg, Tensor) else arg for arg in args]


def strided_tensor(storage: _native.Storage, kind: Kind, offset: int, shape: Shape, strides: Shape) -> Tensor:
    """A tensor over `storage`. The offset and the strides count elements."""
    size = kind.dtype.itemsize
    return new_tensor(storage.array(kind, offset * size, shape, [stride * size for stride in strides]), kind)


def is_batched(tensor: Tensor) -> bool:
    """Whether `tensor` stands for a whole batch inside `vmap`, so that its array holds no values to read."""
    return tensor._wrap is not None and tensor._wrap.batched
