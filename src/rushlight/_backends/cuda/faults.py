"""Errors that a kernel finds, such as an index out of range, raised without making the op wait for the GPU.

The kernel goes on with a harmless value, and notes the fault in page-locked memory, which every GPU can write. The host
looks there whenever it has waited anyway. So no value that follows from a fault is read before the error is raised.
"""

from __future__ import annotations

import itertools
import os
from functools import cache

import cupy
import numpy as np

from rushlight import _native
from rushlight._backends.cuda.driver import Using
from rushlight._memory.layout import Array
from rushlight._memory.mapping import PinnedBlock

# CUDA's own switch for finding the op that went wrong.
at_once = os.environ.get("CUDA_LAUNCH_BLOCKING") == "1"
_LATE = "A GPU found this in an earlier op. To have that op raise it, set CUDA_LAUNCH_BLOCKING=1."

_complaints: dict[int, tuple[type[Exception], str]] = {}
_records: list[Array] = []
_numbers = itertools.count(1)


@cache
def complaint(error: type, message: str) -> tuple[int, int]:
    """The `record` and `complaint` of `checks.cu`. The message may name `{value}`, `{size}` and `{last}`."""
    if not _records:
        record = np.asarray(PinnedBlock(cupy.cuda.alloc_pinned_memory(24), 24)).view(np.int64)
        record[:] = 0
        _records.append(record)
    _complaints[number := next(_numbers)] = error, message
    return _records[0].ctypes.data, number


def raise_any() -> None:
    """Raise the first fault that kernels have noted. To be called after a wait."""
    if not _records or not _records[0][0]:
        return
    # Kernels that are still running could note the same fault again.
    for index in _native.used_gpus():
        with Using(index) as gpu:
            gpu.synchronize()
    number, value, size = _records[0].tolist()
    _records[0][0] = 0
    if number:  # Or another thread has raised it.
        error, message = _complaints[number]
        raised = error(message.format(value=value, size=size, last=size - 1))
        if not at_once:
            raised.add_note(_LATE)
        raise raised


def after_check() -> None:
    if at_once:
        _native.cannot_replay()
        cupy.cuda.get_current_stream().synchronize()
        raise_any()
