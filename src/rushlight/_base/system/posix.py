"""Linux and macOS."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import mmap
import os
import struct
import sys
from collections.abc import Callable
from functools import cache
from mmap import MAP_PRIVATE, MAP_SHARED
from os import register_at_fork
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from socket import socket

__all__ = [
    "MAP_PRIVATE", "MAP_SHARED", "Pages", "address_space", "create_file", "host_name", "is_open_for_writing", "lock",
    "lock_for_writing", "map_whole", "memory_file", "offer_file", "open_plainly", "page_out", "parent_id",
    "receive_with_file", "register_at_fork", "send_with_file", "take_offer",
]  # fmt: skip

_FAILED = ctypes.c_void_p(-1).value
_MAP_FIXED = 0x10  # on Linux and macOS alike
_MADV_PAGEOUT = 21  # on Linux
_DARWIN_LOCK = struct.Struct("qqihh")  # start, length, owner, type, whence


@cache
def _libc() -> Any:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64
    libc.mmap.restype = ctypes.c_void_p
    libc.munmap.argtypes = ctypes.c_void_p, ctypes.c_size_t
    libc.madvise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    return libc


class Pages:
    """The first `size` bytes of a file, writable at `address` while this lives. If `shared`, writes reach the file.

    Python's `mmap` keeps a descriptor open for every mapping, and a process may have as few as 256. So this calls libc.
    """

    address: int | None = None

    def __init__(self, descriptor: int, size: int, shared: bool) -> None:
        self._unmap = _libc().munmap  # `__del__` may run at exit, when this module's names are gone.
        self._length, self._flags = max(size, 1), MAP_SHARED if shared else MAP_PRIVATE
        self.address = self._map(descriptor, self._flags)

    def move_to(self, descriptor: int) -> None:
        """Put another file behind the same addresses. Windows cannot."""
        self._map(descriptor, self._flags | _MAP_FIXED)

    def _map(self, descriptor: int, flags: int) -> int:
        address = _libc().mmap(self.address, self._length, mmap.PROT_READ | mmap.PROT_WRITE, flags, descriptor, 0)
        if address == _FAILED:
            raise OSError(code := ctypes.get_errno(), f"cannot map {self._length} bytes: {os.strerror(code)}")
        return address

    def __del__(self) -> None:
        if self.address is not None:
            self._unmap(self.address, self._length)


def map_whole(descriptor: int, size: int) -> mmap.mmap:
    """A shared mapping, all of which is about to be read."""
    return mmap.mmap(descriptor, size, MAP_SHARED | getattr(mmap, "MAP_POPULATE", 0))


def page_out(address: int, size: int) -> None:
    """Advise the system to take back the memory of a part of a mapped file. Reading it brings its values back."""
    if sys.platform == "linux":
        _libc().madvise(address - address % mmap.PAGESIZE, size + address % mmap.PAGESIZE, _MADV_PAGEOUT)


def address_space(size: int) -> Any:
    """A read-only buffer of zeros that takes no memory."""
    return mmap.mmap(-1, size, flags=MAP_PRIVATE, prot=mmap.PROT_READ)


def memory_file() -> IO[bytes]:
    """A file with no name, which the system frees however the processes that hold it end."""
    if hasattr(os, "memfd_create"):  # Unlike /dev/shm, which containers keep small, this has no limit of its own.
        return open(os.memfd_create("rushlight"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


def create_file(path: str, mode: int) -> int:
    """Open a new file, which can be renamed while it is open."""
    return os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, mode)


def open_plainly(path: str) -> int:
    """Open a file to read, without following a link or waiting for a pipe. It can be removed while it is open."""
    return os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)


def is_open_for_writing(file: os.stat_result, ignored: set[int]) -> bool:
    """Whether a descriptor of this process that is not `ignored` would lose sight of the file if it were replaced."""
    with contextlib.suppress(OSError):
        for descriptor in {*map(int, os.listdir("/dev/fd"))} - ignored:
            with contextlib.suppress(OSError):
                can_write = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
                if can_write and os.path.samestat(os.fstat(descriptor), file):
                    return True
    return False


def lock(descriptor: int, *, shared: bool = False, wait: bool = True) -> None:
    """Take an advisory lock, or raise `BlockingIOError`. It lasts while the file is open or, but on macOS, mapped."""
    fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))


def lock_for_writing(descriptor: int) -> None:
    """Wait for a lock that keeps out other processes which ask for it, and has nothing to do with `lock`."""
    if sys.platform == "darwin":
        # Here the two kinds do meet, and the program may hold a `flock` around its save. Such a lock has no owner.
        question = _DARWIN_LOCK.pack(0, 0, 0, fcntl.F_WRLCK, os.SEEK_SET)
        if _DARWIN_LOCK.unpack(fcntl.fcntl(descriptor, fcntl.F_GETLK, question))[2] == -1:
            return
    fcntl.lockf(descriptor, fcntl.LOCK_EX)


def parent_id() -> int:
    """It changes when the parent ends."""
    return os.getppid()


def host_name() -> str:
    return os.uname().nodename


def offer_file(descriptor_of: Callable[[], int]) -> Any:
    """Something to pickle, from which one other process can `take_offer` while this one lives."""
    from multiprocessing import context, reduction, resource_sharer

    if context.get_spawning_popen() is not None:
        return reduction.DupFd(descriptor_of())
    # `DupFd` would open a descriptor for every message. This keeps the caller's alive until the receiver calls.
    offer: Any = object.__new__(resource_sharer.DupFd)
    sharer = vars(resource_sharer)["_resource_sharer"]
    offer._id = sharer.register(lambda end, pid: reduction.send_handle(end, descriptor_of(), pid), lambda: None)
    return offer


def take_offer(offer: Any) -> int:
    """A descriptor of the offered file, for the caller to close."""
    return offer.detach()


def send_with_file(end: socket, data: bytes, descriptor: int | None, rest: bytes = b"") -> None:
    """Send a few bytes of `data`, maybe a file with them, and then the `rest`."""
    import socket

    if descriptor is None:
        end.sendall(data + rest)
    else:
        socket.send_fds(end, [data + rest], [descriptor])


def receive_with_file(end: socket, size: int, read: Callable[[int], bytearray]) -> tuple[bytes, int | None]:
    """The `size` bytes of such data, and its file if one arrived. `read` waits for a number of bytes."""
    import socket

    data, descriptors, _, _ = socket.recv_fds(end, size, 1)
    return data + read(size - len(data)), descriptors[0] if descriptors else None
