"""NumPy arrays that describe GPU memory."""

from __future__ import annotations

import ctypes
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from rushlight._memory.layout import Shape, address_of, root_of

# A descriptor's address is its GPU pointer plus this. No system maps anything up there, so code that took a descriptor
# for an ordinary array would stop at once, and could never carry on with wrong values.
_UNMAPPED = 1 << 55
_NOWHERE: Any = (ctypes.c_char * _UNMAPPED).from_address(_UNMAPPED)


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise TypeError("The elements of a CUDA tensor cannot be used on the host. Copy it there with `.cpu()` first.")


class Descriptor(np.ndarray[Any, Any]):
    """The shape, strides and place of elements on a GPU. It can be viewed in every way, but not read or written."""

    # Only a root has this: the `GpuBlock` that keeps the memory allocated.
    block: Any

    @cached_property
    def pointer(self) -> int:
        """The address of the first element, on its GPU."""
        return address_of(self) - _UNMAPPED

    @property
    def memory(self) -> Any:
        root: Any = root_of(self)
        return root.block

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is not np.may_share_memory:
            _refuse()
        return super().__array_function__(function, types, args, kwargs)

    def __repr__(self) -> str:
        return f"Descriptor(shape={self.shape}, dtype={self.dtype}, strides={self.strides})"

    __str__ = __repr__


_READS_OR_WRITES = """__array_ufunc__ __bool__ __complex__ __copy__ __deepcopy__ __dlpack__ __float__ __index__ __int__
    __reduce_ex__ __setitem__ argmax argmin argsort astype byteswap copy fill flatten item nonzero repeat take tobytes
    tolist"""
for _name in _READS_OR_WRITES.split():
    setattr(Descriptor, _name, _refuse)


def described(block: Any, pointer: int, shape: Shape, dtype: np.dtype[Any]) -> Descriptor:
    """A contiguous root over memory that `block` keeps."""
    root = Descriptor(shape, dtype, _NOWHERE, pointer)
    root.block, root.pointer = block, pointer
    return root


def outline(shape: Shape, dtype: np.dtype[Any], strides: Shape | None) -> Descriptor:
    """The layout that new memory will have."""
    return Descriptor(shape, dtype, _NOWHERE, 0, strides and [step * dtype.itemsize for step in strides])
