"""GPU memory from CuPy's pool, and the way between descriptors and CuPy's arrays.

Here and in the modules above, new memory and new work go to the current GPU, which `backend.py` sets.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

import cupy
import numpy as np

from rushlight import _native
from rushlight._backends.cuda import libraries
from rushlight._backends.cuda.descriptors import Descriptor, described
from rushlight._backends.cuda.driver import Using
from rushlight._base import system
from rushlight._base.errors import OutOfMemoryError
from rushlight._core.generators import default_generator
from rushlight._memory.layout import span, strided_view

# A `Descriptor`. NumPy's stubs would take its views for plain arrays.
OnGpu: TypeAlias = Any

_BYTE = np.dtype(np.uint8)
_in_use: deque[tuple[Any, Any]] = deque()


def keep_until_done(held: Any, stream: Any) -> None:
    """Keep `held` alive until `stream` has finished the work that it has now."""
    release_finished()
    _in_use.append((stream.record(), held))


def release_finished() -> None:
    while _in_use:
        try:
            entry = _in_use.popleft()
        except IndexError:  # Another thread took the last.
            return
        if not entry[0].done:
            _in_use.appendleft(entry)
            return


def _keep_for_streams(allocation: Any, streams: frozenset[tuple[int, Any]]) -> None:
    for device, stream in streams:
        with Using(device):
            keep_until_done(allocation, stream)


def out_of_memory(error: Exception) -> OutOfMemoryError:
    return OutOfMemoryError(f"CUDA out of memory. {error} Use a smaller batch or model, or free tensors with `del`.")


def _allocate_or_refuse(nbytes: int) -> Any:
    try:
        return cupy.cuda.alloc(nbytes)
    except MemoryError as error:
        raise out_of_memory(error) from None


def empty(shape: Sequence[int], dtype: np.dtype[Any], strides: Sequence[int] | None = None) -> OnGpu:
    if strides is not None:
        return strided_view(empty((span(shape, strides) * dtype.itemsize,), _BYTE), dtype, shape, strides, 0)
    try:
        block = _native.gpu_allocate(math.prod(shape) * dtype.itemsize, cupy.cuda.runtime.getDevice())
    except OverflowError as error:
        raise out_of_memory(error) from None
    return described(block, block.address, tuple(shape), dtype)


def scratch(nbytes: int) -> OnGpu:
    return empty((nbytes,), _BYTE) if nbytes else None


def as_cupy(array: OnGpu) -> Any:
    """CuPy's array over the same memory."""
    _native.cannot_replay()
    if not array.size:
        return cupy.empty(array.shape, array.dtype)
    allocation = array.memory.allocation
    start = allocation + (array.pointer - allocation.ptr)
    return cupy.ndarray(array.shape, array.dtype, start, None if array.flags.c_contiguous else array.strides)


def shared_with(array: Any, owner: Any = None) -> OnGpu:
    """A descriptor of someone else's CuPy array, whose strides are not negative."""
    strides = [stride // array.itemsize for stride in array.strides]
    block = _native.GpuBlock(array.data, 0, array.device.id)
    block.shared, block.owner = True, owner
    memory = described(block, array.data.ptr, (span(array.shape, strides) * array.itemsize,), _BYTE)
    return strided_view(memory, array.dtype, array.shape, strides, 0)


def through_cupy(function: Callable[..., Any], *args: Any) -> Any:
    """Call a function of CuPy's arrays with descriptors. Each result is contiguous, and has its memory to itself."""
    _native.cannot_replay()
    taken = [each.memory.allocation.mem for each in args if type(each) is Descriptor]

    def own(made: Any) -> OnGpu:
        if not made.flags.c_contiguous or any(made.data.mem is memory for memory in taken):
            made = made.copy()
        taken.append(made.data.mem)
        block = _native.GpuBlock(made.data, made.size * made.itemsize, cupy.cuda.runtime.getDevice())
        return described(block, made.data.ptr, made.shape, made.dtype)

    made = function(*[as_cupy(each) if type(each) is Descriptor else each for each in args])
    return tuple(map(own, made)) if isinstance(made, tuple | list) else own(made)


_native.drive_gpus(
    SimpleNamespace(
        address_of=lambda name: getattr(libraries.cuda, name.removeprefix("cu")),
        allocate=cupy.cuda.alloc,
        allocate_or_refuse=_allocate_or_refuse,
        current_stream=cupy.cuda.get_current_stream,
        default_generator=default_generator,
        descriptor=Descriptor,
        keep_for_streams=_keep_for_streams,
        refuse=libraries.refuse,
        root_over=lambda block, nbytes: described(block, block.address, (nbytes,), _BYTE),
    )
)
system.register_at_fork(after_in_child=lambda: _native.drive_gpus(None))
