"""Process-wide options of `save` and `load`."""

from __future__ import annotations

import mmap
from enum import Enum


class LoadEndianness(Enum):
    """The byte order to assume for a file that does not give its own."""

    NATIVE = 1
    LITTLE = 2
    BIG = 3


class _Settings:
    checksums = True
    endianness: LoadEndianness | None = None
    mmap_flags = mmap.MAP_PRIVATE


def get_crc32_options() -> bool:
    """Return whether `save` writes checksums."""
    return _Settings.checksums


def set_crc32_options(compute_crc32: bool) -> None:
    """Set whether `save` writes checksums. Without them damage goes unnoticed, and zip tools refuse the file."""
    _Settings.checksums = compute_crc32


def get_default_load_endianness() -> LoadEndianness | None:
    """Return the byte order assumed for a file that does not give its own. None means little-endian."""
    return _Settings.endianness


def set_default_load_endianness(endianness: LoadEndianness | None) -> None:
    """Set the byte order assumed for a file that does not give its own."""
    if not isinstance(endianness, LoadEndianness | None):
        raise TypeError(f"set_default_load_endianness: expected a LoadEndianness or None, but got {endianness!r}.")
    _Settings.endianness = endianness


def get_default_mmap_options() -> int:
    """Return the flags with which `load(mmap=True)` maps a file."""
    return _Settings.mmap_flags


class set_default_mmap_options:
    """With `mmap.MAP_SHARED`, writes to tensors from `load(mmap=True)` reach the file. Works in a `with` too."""

    def __init__(self, flags: int) -> None:
        if flags not in (mmap.MAP_PRIVATE, mmap.MAP_SHARED):
            raise ValueError(f"set_default_mmap_options: expected mmap.MAP_PRIVATE or MAP_SHARED, but got {flags!r}.")
        self._outer, _Settings.mmap_flags = _Settings.mmap_flags, flags

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        _Settings.mmap_flags = self._outer
