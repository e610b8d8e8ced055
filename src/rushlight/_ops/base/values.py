"""Reading a tensor's values out: as Python's numbers and lists, as NumPy's arrays, and through DLPack."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from rushlight._backends.cpu import arrays as cpu
from rushlight._base.state import current
from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import note_read
from rushlight._dispatch.public import member, method, plain, public
from rushlight._memory.layout import Array
from rushlight._native import plain_item
from rushlight._ops.base.from_data import DLPACK_CUDA, from_numpy
from rushlight._ops.base.lazy_flags import check_resolved


def read_array(op: str, tensor: Tensor) -> Array:
    """The elements of `tensor`, for Python to look at. A GPU's are copied out."""
    array, kind = exposed(op, tensor), tensor._kind
    return kind.backend.on_host(array) if kind.is_accelerator else array


def exposed(op: str, tensor: Tensor) -> Array:
    """Every read of a value goes through here."""
    if tensor._kind.is_meta:
        raise NotImplementedError(f"{op}: cannot be called on meta tensors, which have no data.")
    if tensor._wrap is not None and tensor._wrap.batched:
        raise RuntimeError(
            f"{op}: vmap cannot read the value of a batched tensor in Python, as in `.item()` or an `if`. "
            "Use `torch.where`, or return the tensor."
        )
    note_read(op, tensor)
    return tensor._array


def _widened(op: str, tensor: Tensor) -> Array:
    array, kind = exposed(op, tensor), tensor._kind
    if kind.is_accelerator:
        array = kind.backend.on_host(array)
    return array if kind.wide is kind else cpu.cast(array, kind.wide.numpy)


def _only_element(op: str, tensor: Tensor, error: type[Exception] = ValueError) -> Any:
    if (value := plain_item(tensor)) is not None:
        return value
    if tensor._numel != 1:
        raise error(
            f"{op}: a tensor with {tensor._numel} elements is ambiguous as a single value; only one element "
            "tensors convert. Reduce it first, as with `.sum()`, `.any()` or `.all()`."
        )
    return _widened(op, tensor).item()


@method
def item(self: Tensor) -> Any:
    """Return the only element as a Python number."""
    return _only_element("item", self, RuntimeError)


@method
def tolist(self: Tensor) -> Any:
    """Return the elements as nested lists of Python numbers."""
    return _widened("tolist", self).tolist()


@public(method=True)
def is_nonzero(input: Tensor) -> bool:
    """Return whether the only element differs from zero."""
    return bool(_only_element("is_nonzero", input, RuntimeError))


@method(aliases=["__nonzero__"])
def __bool__(self: Tensor) -> bool:
    return bool(_only_element("bool", self, RuntimeError))


def _real_element(op: str, tensor: Tensor) -> Any:
    value = _only_element(op, tensor)
    if value.imag:
        raise RuntimeError(f"{op}: the value {value} cannot be converted without loss. Take `.real` first.")
    return value.real


@method
def __float__(self: Tensor) -> float:
    return float(_real_element("float", self))


@method
def __int__(self: Tensor) -> int:
    return int(_real_element("int", self))


@method
def __complex__(self: Tensor) -> complex:
    return complex(_only_element("complex", self))


@member
def __index__(self: Tensor) -> int:
    if self._kind.differentiable or self._numel != 1:
        raise TypeError(
            f"Only integer tensors of a single element can be converted to an index, not {self.dtype} of shape "
            f"{tuple(self.shape)}."
        )
    return int(_only_element("index", self))


@method
def numpy(self: Tensor, *, force: bool = False) -> Array:
    """Return a NumPy array that shares this tensor's memory. With `force`, even if it requires grad or takes a copy."""
    if self._kind.is_meta:
        raise TypeError("numpy: a meta tensor has no data to convert.")
    if self._kind.is_accelerator and not force:
        raise TypeError(
            f"numpy: can't convert {self.device} device type tensor to numpy. Use Tensor.cpu() to copy it to the host."
        )
    if not force and self.requires_grad and current.state.grad_enabled:
        raise RuntimeError("numpy: this tensor requires grad, and NumPy cannot record. Use `.detach().numpy()`.")
    if self._kind.wide is not self._kind and self._array.dtype != np.float16:
        raise TypeError(f"numpy: NumPy has no type for {self.dtype}. Convert the tensor first, as with `.float()`.")
    if self._is_lazy:
        if force:
            return read_array("numpy", self).copy("K")
        check_resolved("numpy", self)
    return read_array("numpy", self).view()


@member
def __array__(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Array:
    return np.array(numpy(self), dtype, copy=copy)


@member
def __array_wrap__(self: Tensor, array: Array, context: Any = None, return_scalar: bool = False) -> Tensor:
    return from_numpy(array.astype(np.uint8) if array.dtype == np.bool_ else array)


@member
def __dlpack__(
    self: Tensor, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
) -> Any:
    if self.requires_grad:
        raise BufferError("__dlpack__: a tensor that requires grad cannot be exported. Use `.detach()`.")
    check_resolved("__dlpack__", self, BufferError)
    array = exposed("__dlpack__", self)
    if self._kind.is_accelerator:
        backend = self._kind.backend
        options = {"stream": stream, "max_version": max_version, "dl_device": dl_device, "copy": copy}
        return backend.within(lambda: backend.export(array).__dlpack__(**options))
    from rushlight._backends.cpu.dlpack import export

    return export(
        array, stream=None if stream == -1 else stream, max_version=max_version, dl_device=dl_device, copy=copy
    )


@member
def __dlpack_device__(self: Tensor) -> tuple[int, int]:
    if self._kind.is_accelerator:
        return DLPACK_CUDA, self.get_device()
    return read_array("__dlpack_device__", self).__dlpack_device__()


@member
def __iter__(self: Tensor) -> Iterator[Tensor]:
    if not self._ndim:
        raise TypeError("Cannot iterate over a 0-d tensor. Use `.item()`.")
    return iter(self.unbind(0))


@method
def __reversed__(self: Tensor) -> Tensor:
    return self.flip(0) if self._ndim else self


@method
def __contains__(self: Tensor, element: Any) -> bool:
    if not isinstance(element, Tensor | int | float | complex | np.number):
        raise RuntimeError(f"`in` looks for a tensor or a number in a tensor, but got {type(element).__name__}.")
    return bool((self == element).any())


@plain
def is_tensor(obj: object, /) -> bool:
    """Return whether `obj` is a tensor."""
    return isinstance(obj, Tensor)


@public
def numel(input: Tensor) -> int:
    """Return the number of elements."""
    return input._numel


@public
def is_floating_point(input: Tensor) -> bool:
    """Return whether the dtype is a real floating point one."""
    return input._kind.dtype.is_floating_point


@public
def is_complex(input: Tensor) -> bool:
    """Return whether the dtype is complex."""
    return input._kind.dtype.is_complex


@public
def is_signed(input: Tensor) -> bool:
    """Return whether the dtype holds negative numbers."""
    return input._kind.dtype.is_signed


@public
def is_inference(input: Tensor) -> bool:
    """Return whether the tensor was made in inference mode."""
    return input._inference


@public
def get_device(input: Tensor) -> int:
    """Return the index of the tensor's GPU, or -1."""
    return input.get_device()


@public(method=True)
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Return whether two tensors have one shape."""
    return input._shape == other._shape
