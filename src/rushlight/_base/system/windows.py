"""Windows. `posix` describes each name."""

from __future__ import annotations

import sys

if sys.platform != "win32":
    raise ImportError("This module is for Windows.")

import _winapi
import ctypes
import errno
import mmap
import msvcrt
import os
import struct
from collections.abc import Callable
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from socket import socket

__all__ = [
    "MAP_PRIVATE", "MAP_SHARED", "Pages", "address_space", "create_file", "host_name", "is_open_for_writing", "lock",
    "lock_for_writing", "map_whole", "memory_file", "offer_file", "open_plainly", "page_out", "parent_id",
    "receive_with_file", "register_at_fork", "send_with_file", "take_offer",
]  # fmt: skip

MAP_SHARED, MAP_PRIVATE = 1, 2

_PAGE_READONLY, _PAGE_READWRITE, _PAGE_WRITECOPY = 2, 4, 8
_FILE_MAP_COPY, _FILE_MAP_WRITE = 1, 2
_MEM_COMMIT, _MEM_RESERVE = 0x1000, 0x2000
_CREATE_NEW, _SHARE_EVERYTHING = 1, 7
_ATTRIBUTE_TEMPORARY, _OPEN_REPARSE_POINT, _DELETE_ON_CLOSE = 0x100, 0x200000, 0x4000000
_LOCK_AT_ONCE, _LOCK_EXCLUSIVE, _ERROR_LOCK_VIOLATION = 1, 2, 33
_READ_WRITE = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE

# A lock keeps others from the bytes that it covers. So these cover one that no file reaches.
_ADVISORY_BYTE, _WRITERS_BYTE = 1 << 62, (1 << 62) + 1
_OVERLAPPED = struct.Struct("16xQ8x")  # Only the offset is used.
_OFFER = struct.Struct("=QQ")  # a process, and a handle of its own that the receiver takes away; or zeros
# Pages that can be read count against the system's memory even if they never are.
_MOST_READABLE = 64 << 20

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)


def _checked(result: Any, function: Any, arguments: Any) -> Any:
    if not result or result == HANDLE(-1).value:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    function = _kernel32[name]
    function.restype, function.argtypes, function.errcheck = result, arguments, _checked
    return function


_create_file = _declare("CreateFileW", HANDLE, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE)
_create_section = _declare("CreateFileMappingW", HANDLE, HANDLE, LPVOID, DWORD, DWORD, DWORD, LPCWSTR)
_map_view = _declare("MapViewOfFile", LPVOID, HANDLE, DWORD, DWORD, DWORD, ctypes.c_size_t)
_unmap_view = _declare("UnmapViewOfFile", BOOL, LPVOID)
_allocate = _declare("VirtualAlloc", LPVOID, LPVOID, ctypes.c_size_t, DWORD, DWORD)
_lock_file = _declare("LockFileEx", BOOL, HANDLE, DWORD, DWORD, DWORD, DWORD, LPVOID)


class Pages:
    """Python's `mmap` would move the file's position, under the feet of whoever is reading it."""

    address: int | None = None

    def __init__(self, descriptor: int, size: int, shared: bool) -> None:
        # `__del__` may run at exit, when this module's names are gone.
        self._unmap, self._close = _unmap_view, _winapi.CloseHandle
        self._file = _duplicate(descriptor)  # It holds the file's locks.
        protection, access = (_PAGE_READWRITE, _FILE_MAP_WRITE) if shared else (_PAGE_WRITECOPY, _FILE_MAP_COPY)
        # An empty file cannot be mapped, so a page of no file stands in.
        section = _create_section(self._file if size else -1, None, protection, *divmod(size or 1, 1 << 32), None)
        try:
            self.address = _map_view(section, access, 0, 0, size)
        finally:
            _winapi.CloseHandle(section)

    def move_to(self, descriptor: int) -> None:
        raise OSError(errno.ENOTSUP, "Windows cannot put another file behind a mapping")

    def __del__(self) -> None:
        if self.address is not None:
            self._unmap(self.address)
        if hasattr(self, "_file"):
            self._close(self._file)


def map_whole(descriptor: int, size: int) -> mmap.mmap:
    return mmap.mmap(descriptor, size)


def page_out(address: int, size: int) -> None:
    """Windows needs no advice: it trims the pages of mapped files first."""


def address_space(size: int) -> Any:
    """Only its start can be read."""
    if size >> 63:
        raise OverflowError(size)
    address = _allocate(None, size, _MEM_RESERVE, _PAGE_READONLY)
    _allocate(address, min(size, _MOST_READABLE), _MEM_COMMIT, _PAGE_READONLY)
    return memoryview((ctypes.c_char * size).from_address(address)).toreadonly()


def _open(path: str, access: int, disposition: int, flags: int) -> int:
    """Unlike `os.open`, this lets the file be renamed or removed meanwhile."""
    handle = _create_file(path, access, _SHARE_EVERYTHING, None, disposition, flags, None)
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def memory_file() -> IO[bytes]:
    """A temporary file stays in memory for as long as there is room."""
    import tempfile

    path = os.path.join(tempfile.gettempdir(), f"rushlight-{os.urandom(12).hex()}")
    return open(_open(path, _READ_WRITE, _CREATE_NEW, _ATTRIBUTE_TEMPORARY | _DELETE_ON_CLOSE), "w+b")


def create_file(path: str, mode: int) -> int:
    """Who may read it is the folder's choice, not the `mode`'s."""
    return _open(path, _READ_WRITE, _CREATE_NEW, 0)


def open_plainly(path: str) -> int:
    return _open(path, _winapi.GENERIC_READ, _winapi.OPEN_EXISTING, _OPEN_REPARSE_POINT)


def is_open_for_writing(file: os.stat_result, ignored: set[int]) -> bool:
    """Windows itself refuses to replace a file that is open."""
    return False


def _lock_byte(descriptor: int, offset: int, flags: int) -> None:
    place = ctypes.create_string_buffer(_OVERLAPPED.pack(offset))
    try:
        _lock_file(msvcrt.get_osfhandle(descriptor), flags, 0, 1, 0, place)
    except OSError as error:
        if error.winerror == _ERROR_LOCK_VIOLATION:
            raise BlockingIOError(errno.EAGAIN, error.strerror) from None
        raise


def lock(descriptor: int, *, shared: bool = False, wait: bool = True) -> None:
    _lock_byte(descriptor, _ADVISORY_BYTE, (0 if shared else _LOCK_EXCLUSIVE) | (0 if wait else _LOCK_AT_ONCE))


def lock_for_writing(descriptor: int) -> None:
    _lock_byte(descriptor, _WRITERS_BYTE, _LOCK_EXCLUSIVE)


def parent_id() -> int:
    """The real one takes a snapshot of the process to find, and stays when the parent ends."""
    return 0


def host_name() -> str:
    return os.environ.get("COMPUTERNAME", "")


def register_at_fork(**handlers: Callable[[], object]) -> None:
    """There are no forks."""


def _duplicate(descriptor: int) -> int:
    here = _winapi.GetCurrentProcess()
    return _winapi.DuplicateHandle(
        here, msvcrt.get_osfhandle(descriptor), here, 0, False, _winapi.DUPLICATE_SAME_ACCESS
    )


def offer_file(descriptor_of: Callable[[], int]) -> Any:
    return os.getpid(), _duplicate(descriptor_of())


def take_offer(offer: Any) -> int:
    pid, handle = offer
    options = _winapi.DUPLICATE_SAME_ACCESS | _winapi.DUPLICATE_CLOSE_SOURCE
    try:
        sender = _winapi.OpenProcess(_winapi.PROCESS_DUP_HANDLE, False, pid)
        try:
            taken = _winapi.DuplicateHandle(sender, handle, _winapi.GetCurrentProcess(), 0, False, options)
        finally:
            _winapi.CloseHandle(sender)
    except OSError as error:
        raise ConnectionError(f"process {pid} has ended, and with it the shared memory that it sent") from error
    return msvcrt.open_osfhandle(taken, os.O_NOINHERIT)


def send_with_file(end: socket, data: bytes, descriptor: int | None, rest: bytes = b"") -> None:
    import socket

    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # A pair of sockets is a TCP connection here.
    offer = (0, 0) if descriptor is None else offer_file(lambda: descriptor)
    end.sendall(_OFFER.pack(*offer) + data + rest)


def receive_with_file(end: socket, size: int, read: Callable[[int], bytearray]) -> tuple[bytes, int | None]:
    received = read(_OFFER.size + size)
    offer = _OFFER.unpack_from(received)
    return bytes(received[_OFFER.size :]), take_offer(offer) if any(offer) else None
