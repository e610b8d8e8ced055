"""Devices, streams and memory. "GPU memory" is the host's, between guard bytes, and starts out as NaN or -1.

A copy from page-locked memory is put off until something has to wait for it, as a real one may be.
"""

import ctypes
import threading
import time
import weakref
from collections import Counter
from types import SimpleNamespace

import numpy as np

EXPORTS = "Device Event Stream alloc alloc_pinned_memory get_current_stream get_elapsed_time"
DEVICES, CAPACITY, GUARD = 2, 1 << 32, 64

stray_writes, pending = [], []
# The size of each copy to the host, for tests to look at.
downloads = []
# How many "launches" (kernels, products and CuPy's functions) and "waits" there have been. The GPUs with a context.
counts, contexts = Counter(), set()
# While `idle`, kernels and products are only counted and memory is never touched, so real sizes cost nothing.
options = SimpleNamespace(idle=False)
on_devices, pinned = weakref.WeakValueDictionary(), weakref.WeakValueDictionary()
used, held, limits = Counter(), Counter(), {}


class _Current(threading.local):
    def __init__(self):
        self.device, self.streams, self.context = 0, {}, 0


current = _Current()


def catch_up():
    while pending:
        ctypes.memmove(*pending.pop(0))


def wait():
    counts["waits"] += 1
    catch_up()


def use_context():
    """As CUDA does, at the first call that needs one."""
    contexts.add(current.device)
    current.context = 1 + current.device


class OutOfMemoryError(MemoryError):
    pass


class Memory:
    def __init__(self, size):
        self.size, self.device_id, self.rounded = size, current.device, -(-size // 512) * 512
        self.bytes = np.empty(size + 2 * GUARD, np.uint8)
        self.bytes[: GUARD if options.idle else None] = self.bytes[-GUARD:] = 255
        self.ptr = self.bytes.ctypes.data + GUARD if size else 0
        on_devices[self.ptr] = self
        used[self.device_id] += self.rounded
        held[self.device_id] = max(held[self.device_id], used[self.device_id])

    def __del__(self, used=used, stray_writes=stray_writes, intact=b"\xff" * GUARD, catch_up=catch_up):
        catch_up()
        used[self.device_id] -= self.rounded
        if self.bytes[: len(intact)].tobytes() != intact or self.bytes[-len(intact) :].tobytes() != intact:
            stray_writes.append(self.size)


class MemoryPointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr, self.device_id = mem, mem.ptr + offset, mem.device_id

    def __add__(self, offset):
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)


def alloc(size):
    use_context()
    if used[current.device] + size > limits.get(current.device, CAPACITY):
        raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes.")
    return MemoryPointer(Memory(size), 0)


class PinnedMemoryPointer:
    def __init__(self, size):
        self._bytes = np.empty(size, np.uint8)
        self.ptr = self._bytes.ctypes.data
        pinned[self.ptr] = self

    def __del__(self):
        # What a copy that is still under way would find.
        self._bytes[:] = 255


def alloc_pinned_memory(size):
    use_context()
    return PinnedMemoryPointer(size)


class MemoryPool:
    def total_bytes(self):
        return held[current.device]

    def free_all_blocks(self, stream=None):
        held[current.device] = used[current.device]

    def set_limit(self, size=None, fraction=None):
        limits[current.device] = size or CAPACITY


def get_default_memory_pool():
    return MemoryPool()


class Device:
    def __init__(self, device=None):
        self.id, self._outer = current.device if device is None else device, []

    def __enter__(self):
        self._outer.append(current.device)
        setDevice(self.id)
        return self

    def __exit__(self, *exception):
        setDevice(self._outer.pop())

    def synchronize(self):
        wait()


class Event:
    def __init__(self, block=False, disable_timing=False, interprocess=False):
        self._device, self._timed, self._after = current.device, not disable_timing, None

    def record(self, stream=None):
        (stream or get_current_stream())._check()
        if self._device != current.device:
            raise RuntimeError("cudaErrorInvalidResourceHandle: the event is of another device")
        self._time, self._after = time.perf_counter(), pending[-1] if pending else None

    @property
    def done(self):
        return not any(copy is self._after for copy in pending)

    def synchronize(self):
        wait()


def get_elapsed_time(start_event, end_event):
    assert start_event._timed and end_event._timed
    return 1000 * (end_event._time - start_event._time)


class Stream:
    def __init__(self, null=False, non_blocking=False, ptds=False, priority=None):
        self.ptr, self.device_id, self.priority = (0, -1, 0) if null else (id(self), current.device, priority or 0)

    def _check(self):
        if self.device_id not in (-1, current.device):
            raise RuntimeError(f"This stream was not created on device {current.device}")

    def use(self):
        self._check()
        current.streams[current.device] = self

    def record(self, event=None):
        event = event or Event(False, True)
        event.record(self)
        return event

    def wait_event(self, event):
        assert isinstance(event, Event)

    def synchronize(self):
        wait()

    def is_capturing(self):
        return False

    @property
    def done(self):
        return not pending


Stream.null = Stream(null=True)


def get_current_stream(device_id=-1):
    return current.streams.get(current.device if device_id == -1 else device_id, Stream.null)


def setDevice(device):
    if not 0 <= device < DEVICES:
        raise RuntimeError("cudaErrorInvalidDevice: invalid device ordinal")
    current.device = device
    use_context()


def _holder(address, table, size_of):
    found = table.get(address)
    return found or next((each for each in list(table.values()) if 0 <= address - each.ptr < size_of(each)), None)


def memcpyAsync(dst, src, size, kind, stream):
    assert kind == 4 and stream == get_current_stream().ptr and all(type(each) is int for each in (dst, src, size))
    if _holder(src, pinned, lambda each: each._bytes.size):
        pending.append((dst, src, size))
        return
    catch_up()
    ctypes.memmove(dst, src, size)
    if not _holder(dst, on_devices, lambda each: each.size):
        downloads.append(size)


def getDeviceProperties(device):
    return {"name": b"Stand-in", "major": 9, "minor": 0, "totalGlobalMem": CAPACITY, "multiProcessorCount": 1}


CALLS = {
    "driverGetVersion": lambda: 13000,
    "getDevice": lambda: current.device,
    "getDeviceCount": lambda: DEVICES,
    "getDeviceProperties": getDeviceProperties,
    "memGetInfo": lambda: (CAPACITY - held[current.device], CAPACITY),
    "memcpyAsync": memcpyAsync,
    "memcpyDefault": 4,
    "runtimeGetVersion": lambda: 13000,
    "setDevice": setDevice,
}
DRIVER_CALLS = {"ctxGetCurrent": lambda: current.context}
