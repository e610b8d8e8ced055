"""Process-wide options of `save` and `load`."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from rushlight._base import system


class LoadEndianness(Enum):
    """The byte order to assume for a file that does not give its own."""

    NATIVE = 1
    LITTLE = 2
    BIG = 3


@dataclass(slots=True)
class _Loading:
    mmap: bool = False
    endianness: LoadEndianness | None = None
    mmap_flags: int = system.MAP_PRIVATE
    calculate_storage_offsets: bool = False


@dataclass(slots=True)
class _Saving:
    compute_crc32: bool = True
    storage_alignment: int = 64
    use_pinned_memory_for_d2h: bool = False


class _ThisThread(threading.local):
    skips_data = False


loading, saving, this_thread = _Loading(), _Saving(), _ThisThread()


@contextlib.contextmanager
def skip_data(materialize_fake_tensors: bool = False) -> Iterator[None]:
    """In this block and thread, `save` writes zeros for the elements of every storage, and `load` reads none.

    There are no fake tensors, so `materialize_fake_tensors` has nothing to act on.
    """
    outer, this_thread.skips_data = this_thread.skips_data, True
    try:
        yield
    finally:
        this_thread.skips_data = outer


def get_crc32_options() -> bool:
    """Return whether `save` writes checksums."""
    return saving.compute_crc32


def set_crc32_options(compute_crc32: bool) -> None:
    """Set whether `save` writes checksums. Without them damage goes unnoticed, and zip tools refuse the file."""
    saving.compute_crc32 = compute_crc32


def get_default_load_endianness() -> LoadEndianness | None:
    """Return the byte order assumed for a file that does not give its own. None means little-endian."""
    return loading.endianness


def set_default_load_endianness(endianness: LoadEndianness | None) -> None:
    """Set the byte order assumed for a file that does not give its own."""
    if not isinstance(endianness, LoadEndianness | None):
        raise TypeError(f"set_default_load_endianness: expected a LoadEndianness or None, but got {endianness!r}.")
    loading.endianness = endianness


def get_default_mmap_options() -> int:
    """Return the flags with which `load(mmap=True)` maps a file."""
    return loading.mmap_flags


class set_default_mmap_options:
    """With `mmap.MAP_SHARED`, writes to tensors from `load(mmap=True)` reach the file. Works in a `with` too."""

    def __init__(self, flags: int) -> None:
        if flags not in (system.MAP_PRIVATE, system.MAP_SHARED):
            raise ValueError(f"set_default_mmap_options: expected mmap.MAP_PRIVATE or MAP_SHARED, but got {flags!r}.")
        self._outer, loading.mmap_flags = loading.mmap_flags, flags

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        loading.mmap_flags = self._outer
