"""GPU memory from CuPy's pool, and the way between descriptors and CuPy's arrays.

Here and in the modules above, new memory and new work go to the current GPU, which `backend.py` sets.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import cupy
import numpy as np

from rushlight._backends.cuda.descriptors import Descriptor, described
from rushlight._backends.cuda.driver import Using
from rushlight._base.errors import OutOfMemoryError
from rushlight._memory.layout import Shape, span, strided_view

# A `Descriptor`. NumPy's stubs would take its views for plain arrays.
OnGpu: TypeAlias = Any

_BYTE = np.dtype(np.uint8)
_NO_STREAMS: frozenset[tuple[int, Any]] = frozenset()


@dataclass(slots=True)
class Usage:
    """The bytes that one GPU's tensors take, and the most that they and the pool have taken."""

    allocated: int = 0
    most_allocated: int = 0
    most_reserved: int = 0


usage: defaultdict[int, Usage] = defaultdict(Usage)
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


class Block:
    """One allocation. The pool reuses freed memory on the stream that allocated it, so only other `streams` matter."""

    __slots__ = ("allocation", "counted", "device", "owner", "shared", "streams", "usage")

    owner: Any

    def __init__(self, allocation: Any, counted: int, device: int) -> None:
        self.allocation, self.counted, self.device, self.shared = allocation, counted, device, False
        self.streams = _NO_STREAMS
        use = self.usage = usage[device]
        use.allocated += counted
        if use.allocated > use.most_allocated:
            use.most_allocated = use.allocated

    def __del__(self) -> None:
        self.usage.allocated -= self.counted
        for device, stream in self.streams:
            with Using(device):
                keep_until_done(self.allocation, stream)


def out_of_memory(error: Exception) -> OutOfMemoryError:
    return OutOfMemoryError(f"CUDA out of memory. {error} Use a smaller batch or model, or free tensors with `del`.")


def _root_over(allocation: Any, shape: Shape, dtype: np.dtype[Any]) -> OnGpu:
    # The pool hands out multiples of 512 bytes.
    counted = (math.prod(shape) * dtype.itemsize + 511) & -512
    return described(Block(allocation, counted, cupy.cuda.runtime.getDevice()), allocation.ptr, shape, dtype)


def empty(shape: Sequence[int], dtype: np.dtype[Any], strides: Sequence[int] | None = None) -> OnGpu:
    if strides is not None:
        return strided_view(empty((span(shape, strides) * dtype.itemsize,), _BYTE), dtype, shape, strides, 0)
    try:
        allocation = cupy.cuda.alloc(math.prod(shape) * dtype.itemsize)
    except (MemoryError, OverflowError) as error:
        raise out_of_memory(error) from None
    return _root_over(allocation, tuple(shape), dtype)


def as_cupy(array: OnGpu) -> Any:
    """CuPy's array over the same memory."""
    if not array.size:
        return cupy.empty(array.shape, array.dtype)
    allocation = array.memory.allocation
    start = allocation + (array.pointer - allocation.ptr)
    return cupy.ndarray(array.shape, array.dtype, start, None if array.flags.c_contiguous else array.strides)


def shared_with(array: Any, owner: Any = None) -> OnGpu:
    """A descriptor of someone else's CuPy array, whose strides are not negative."""
    strides = [stride // array.itemsize for stride in array.strides]
    block = Block(array.data, 0, array.device.id)
    block.shared, block.owner = True, owner
    memory = described(block, array.data.ptr, (span(array.shape, strides) * array.itemsize,), _BYTE)
    return strided_view(memory, array.dtype, array.shape, strides, 0)


def through_cupy(function: Callable[..., Any], *args: Any) -> Any:
    """Call a function of CuPy's arrays with descriptors. Each result is contiguous, and has its memory to itself."""
    taken = [each.memory.allocation.mem for each in args if type(each) is Descriptor]

    def own(made: Any) -> OnGpu:
        if not made.flags.c_contiguous or any(made.data.mem is memory for memory in taken):
            made = made.copy()
        taken.append(made.data.mem)
        return _root_over(made.data, made.shape, made.dtype)

    made = function(*[as_cupy(each) if type(each) is Descriptor else each for each in args])
    return tuple(map(own, made)) if isinstance(made, tuple | list) else own(made)
