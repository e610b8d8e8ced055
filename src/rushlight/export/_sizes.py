"""Tensors that show symbolic sizes: those that a tracer follows, and the descriptions in a node's `meta["val"]`."""

from __future__ import annotations

import math
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rushlight as rl
from rushlight import Size, Tensor, _native
from rushlight._base.callers import PACKAGE_FOLDER, warn
from rushlight._base.errors import TracerWarning
from rushlight._base.state import current
from rushlight._base.symbols import SymInt, hint_of
from rushlight._core.tensor import alias_of, disabled_torch_function

_PLAIN: Any = _native.TensorBase
plain_sizes = _PLAIN._shape.__get__


def _sizes(tensor: Tensor) -> tuple[Any, ...]:
    recorder = current.state.recorder
    return plain_sizes(tensor) if recorder is None else recorder.sizes_of(tensor)


def _size(tensor: Tensor, dim: int | None = None) -> Any:
    if dim is None:
        return tensor.shape
    _PLAIN.size(tensor, dim)  # For its errors.
    return tensor.shape[dim]


def _stride(tensor: Tensor, dim: int | None = None) -> Any:
    strides, sizes = _PLAIN.stride(tensor), _sizes(tensor)
    dense = tuple(math.prod(sizes[place + 1 :]) for place in range(len(sizes)))
    if tuple(map(hint_of, dense)) != strides:
        dense = strides
        tuple(map(int, sizes))
    _PLAIN.stride(tensor, dim)
    return dense if dim is None else dense[dim]


def _length(tensor: Tensor) -> int:
    length, recorder = _PLAIN.__len__(tensor), current.state.recorder
    if recorder is not None and recorder.lenient and isinstance(tensor.shape[0], SymInt):
        warn("`len` of a tensor is a constant in the trace. Use `.shape[0]` if the size may vary.", TracerWarning)
        return length
    return int(tensor.shape[0])


def _count(tensor: Tensor) -> Any:
    return math.prod(tensor.shape)


_SYMBOLIC = {
    "shape": property(lambda tensor: tuple.__new__(Size, _sizes(tensor))),
    "_shape": property(_sizes),
    "_numel": property(_count),
    **dict.fromkeys(("numel", "nelement"), _count),
    "size": _size,
    "stride": _stride,
    "__len__": _length,
}
_ORIGINAL = {name: vars(Tensor)[name] for name in _SYMBOLIC if name in vars(Tensor)}
_lock, _tracing_threads = threading.Lock(), set[int]()


@contextmanager
def symbolic_sizes() -> Iterator[None]:
    """Sizes are read natively, and only pay for asking the thread's tracer while some thread has one."""
    with _lock:
        _tracing_threads.add(threading.get_ident())
        for name, member in _SYMBOLIC.items():
            setattr(Tensor, name, member)
    try:
        yield
    finally:
        with _lock:
            _tracing_threads.remove(threading.get_ident())
            for name in () if _tracing_threads else _SYMBOLIC:
                setattr(Tensor, name, _ORIGINAL[name]) if name in _ORIGINAL else delattr(Tensor, name)


class Description(Tensor):
    """A tensor without values, which has the sizes, dtype and device of a node's result."""

    __torch_function__ = disabled_torch_function
    _described: tuple[Size, rl.device]
    shape = property(lambda self: self._described[0])
    device = property(lambda self: self._described[1])
    size, numel = _size, _count

    def __repr__(self) -> str:  # type: ignore[override]
        return f"FakeTensor(..., size={tuple(self.shape)}, dtype={self.dtype})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return described, (tuple(self.shape), self.dtype, self.device)

    def __deepcopy__(self, memo: Any) -> Description:
        return self


def described(sizes: Sequence[Any], dtype: rl.dtype, device: rl.device) -> Description:
    made = alias_of(rl.empty([hint_of(size) for size in sizes], dtype=dtype, device="meta"), Description)
    made._described = tuple.__new__(Size, sizes), device
    return made


def _callers() -> Iterator[str]:
    frame: Any = sys._getframe(1)
    while frame := frame.f_back:
        yield frame.f_code.co_filename


def is_asked_by_user() -> bool:
    """Whether the model's own code has asked about a size, rather than a layer that checks its input."""
    machinery = (f"{PACKAGE_FOLDER}export", f"{PACKAGE_FOLDER}_base")
    return not next(file for file in _callers() if not file.startswith(machinery)).startswith(PACKAGE_FOLDER)


def is_in_custom_function() -> bool:
    """Its `forward` runs without gradients, but its results have them."""
    return any(file.startswith(f"{PACKAGE_FOLDER}autograd") for file in _callers())
