"""Copies, casts and fills: on a GPU, between GPUs, and to and from the host."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import cupy
import numpy as np

from rushlight import _native
from rushlight._backends.cuda import faults
from rushlight._backends.cuda.descriptors import Descriptor
from rushlight._backends.cuda.elementwise import Elementwise, as_bits, identity
from rushlight._backends.cuda.launching import broadcast_strides
from rushlight._backends.cuda.memory import OnGpu, empty, keep_until_done, release_finished
from rushlight._base.dtypes import COMPLEX_HALF
from rushlight._base.quiet import quietly
from rushlight._memory import copying as host
from rushlight._memory.layout import Array, dense_strides_like, is_dense, memory_order, restrided
from rushlight._memory.mapping import PinnedBlock

_runtime = cupy.cuda.runtime
_either_nonzero = Elementwise(lambda real, imag: (real != 0) | (imag != 0))


class _Uploads(threading.local):
    wait = True


_uploads = _Uploads()


@contextmanager
def without_waiting() -> Iterator[None]:
    """Let copies from the host return before they have finished."""
    previous, _uploads.wait = _uploads.wait, False
    try:
        yield
    finally:
        _uploads.wait = previous


def _parts(array: OnGpu) -> Sequence[OnGpu]:
    """The real part and, for complex numbers, the imaginary one."""
    if array.dtype == COMPLEX_HALF:
        return array["real"], array["imag"]
    return (array.real, array.imag) if array.dtype.kind == "c" else (array,)


def assign(destination: OnGpu, source: OnGpu) -> None:
    """Copy within the current GPU, broadcasting and casting. The arrays may overlap."""
    if destination.dtype == source.dtype:
        if source.itemsize == 16:
            destination, source = (each[..., None].view(np.float64) for each in (destination, source))
        identity(as_bits(source)[0], out=as_bits(destination)[0])
        return
    targets, values = _parts(destination), _parts(source)
    if len(values) == 2 and destination.dtype.kind == "b":
        _either_nonzero(*values, out=destination)
        return
    if len(targets) == len(values) == 2 and np.may_share_memory(destination, source):
        values = _parts(copy(source))
    for target, value in zip(targets, values):
        identity(value, out=target)
    if len(targets) > len(values):
        fill(targets[1], 0)


def fill(array: OnGpu, value: Any) -> None:
    """`value` is a number, or a NumPy array of one element. It travels as an argument of the launch."""
    element = np.empty(1, array.dtype)
    quietly(host.assign, element, np.asarray(value).reshape(1))
    for target, bits in zip(as_bits(array), as_bits(element)):
        identity(int(bits.astype(np.int64)[0]), out=target)


def full(shape: Sequence[int], dtype: Any, value: Any) -> OnGpu:
    array = empty(shape, np.dtype(dtype))
    fill(array, value)
    return array


def empty_like(array: Array, dtype: np.dtype[Any]) -> OnGpu:
    """With the same memory order."""
    return empty(array.shape, dtype, None if array.flags.c_contiguous else dense_strides_like(array))


def copy(array: OnGpu, dtype: Any = None) -> OnGpu:
    """A contiguous copy."""
    result = empty(array.shape, array.dtype if dtype is None else np.dtype(dtype))
    assign(result, array)
    return result


def contiguous(array: OnGpu, dtype: Any = None) -> OnGpu:
    """`array` itself if it will do. None stays None."""
    if array is None or (array.flags.c_contiguous and (dtype is None or array.dtype == dtype)):
        return array
    return copy(array, dtype)


def cast(array: OnGpu, dtype: np.dtype[Any]) -> OnGpu:
    """A copy with the same memory order."""
    result = empty_like(array, dtype)
    assign(result, array)
    return result


def reshaped(array: OnGpu, *shape: int) -> OnGpu:
    """NumPy's own `reshape` would try to copy on the host."""
    try:
        return array.reshape(shape, copy=False)
    except ValueError:
        return copy(array).reshape(shape, copy=False)


def broadcast(array: OnGpu, shape: tuple[int, ...]) -> OnGpu:
    return array if array.shape == shape else restrided(array, shape, broadcast_strides(array, shape))


def _transfer(destination: int, source: int, nbytes: int) -> Any:
    _native.cannot_replay()
    stream = cupy.cuda.get_current_stream()
    if nbytes:
        _runtime.memcpyAsync(destination, source, nbytes, _runtime.memcpyDefault, stream.ptr)
    return stream


def _same_layout(first: Array, second: Array) -> bool:
    alike = first.dtype == second.dtype and first.shape == second.shape
    return alike and (first.strides == second.strides or first.flags.c_contiguous & second.flags.c_contiguous)


def copy_from_host(destination: OnGpu, source: Array) -> None:
    if source.size == 1:
        return fill(destination, source)
    if not is_dense(source):
        source = np.ascontiguousarray(source)
    landing = destination if _same_layout(destination, source) else empty_like(source, source.dtype)
    stream = _transfer(landing.pointer, source.ctypes.data, source.nbytes)
    if _uploads.wait:
        stream.synchronize()
    else:
        keep_until_done(source, stream)
    return None if landing is destination else assign(destination, landing)


def uploaded(source: Array, lasting: bool = False) -> OnGpu:
    """A contiguous copy of an array that nobody will change. A `lasting` one serves any stream and any replay."""
    source = np.asarray(source, order="C")
    result = empty(source.shape, source.dtype)
    stream = _transfer(result.pointer, source.ctypes.data, source.nbytes)
    stream.synchronize() if lasting else keep_until_done(source, stream)
    result.memory.is_constant = lasting
    return result


def copy_to_host(destination: Array, source: OnGpu) -> None:
    """Waits for the current stream."""
    source = source if is_dense(source) else copy(source)
    landing = destination
    if not _same_layout(destination, source):
        order = memory_order(source)
        landing = np.empty(source.transpose(order).shape, source.dtype).transpose(np.argsort(order))
    _transfer(landing.ctypes.data, source.pointer, source.nbytes).synchronize()
    release_finished()
    faults.raise_any()
    if landing is not destination:
        quietly(host.assign, destination, landing)


def downloaded(source: OnGpu) -> Array:
    result = np.empty(source.shape, source.dtype)
    copy_to_host(result, source)
    return result


def copy_from_peer(destination: OnGpu, source: Descriptor) -> None:
    """The other GPU's stream makes the copy, after the work that both have now and before any that follows."""
    landing, receiver = empty(source.shape, source.dtype), cupy.cuda.get_current_stream()
    ready = receiver.record()
    with cupy.cuda.Device(source.memory.device):
        packed = contiguous(source)
        cupy.cuda.get_current_stream().wait_event(ready)
        sent = _transfer(landing.pointer, packed.pointer, packed.nbytes).record()
    receiver.wait_event(sent)
    assign(destination, landing)


def pinned_bytes(nbytes: int) -> Array:
    return np.asarray(PinnedBlock(cupy.cuda.alloc_pinned_memory(max(nbytes, 1)), nbytes))
