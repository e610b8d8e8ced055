"""The files that `load(mmap=True)` has mapped, whose tensors a save into the same file must leave as they are."""

from __future__ import annotations

import contextlib
import os
import weakref
from typing import IO

import numpy as np

from rushlight._base import system
from rushlight._core.storages import register_reducers
from rushlight._memory.layout import Array
from rushlight._memory.mapping import Mapping

_files: weakref.WeakKeyDictionary[Mapping, os.stat_result] = weakref.WeakKeyDictionary()


def map_file(file: IO[bytes], size: int, shared: bool) -> Array:
    """Return the bytes of `file`. If `shared`, writes reach it, and other processes can be handed the memory."""
    # The lock tells other processes of the mapping, and lasts as long as that does.
    with contextlib.suppress(OSError):
        system.lock(file.fileno(), shared=True, wait=False)
    mapping = Mapping(file.fileno(), size, shared, keep_open=shared)
    if shared:
        register_reducers()
        mapping.filename = file.name
    _files[mapping] = os.fstat(file.fileno())
    return np.asarray(mapping)


def descriptors() -> set[int]:
    """Return the descriptors that the mappings hold."""
    return {mapping.descriptor for mapping in _mappings() if mapping.descriptor is not None}


def detach_from(file: os.stat_result) -> None:
    """Move this process's mappings of `file` to copies of it."""
    for mapping in _mappings():
        if mapping in _files and os.path.samestat(_files[mapping], file):
            mapping.detach()
            _files.pop(mapping, None)


def is_mapped_elsewhere(path: str) -> bool:
    with open(path, "rb") as file:
        # A lock that keeps out readers too is the program's own, taken around its save.
        return _is_blocked(file, shared=False) and not _is_blocked(file, shared=True)


def _is_blocked(file: IO[bytes], shared: bool) -> bool:
    try:
        system.lock(file.fileno(), shared=shared, wait=False)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _mappings() -> list[Mapping]:
    """A list that other threads cannot change on the way."""
    return [mapping for reference in _files.keyrefs() if (mapping := reference()) is not None]
