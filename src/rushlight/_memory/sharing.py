"""Memory that other processes can be handed: where it is placed, and how its file travels."""

from __future__ import annotations

import mmap
import os
import weakref
from multiprocessing import resource_sharer
from multiprocessing.context import get_spawning_popen
from multiprocessing.reduction import DupFd, send_handle
from typing import Any

import numpy as np

from rushlight._memory.layout import Array
from rushlight._memory.mapping import Mapping, Slab, copy_in_own_file

strategy = "file_descriptor"

_SLAB_BYTES, _MOST_SLOTS, _SMALLEST_SLOT = 32 << 20, 4096, 64
# The slab being filled, by slot size. Sizes are kept apart so that a label that lives on holds no image's memory.
_slabs: dict[int, Slab] = {}
os.register_at_fork(after_in_child=_slabs.clear)

# So that a file which arrives twice is one mapping.
_mappings: weakref.WeakValueDictionary[tuple[int, ...], Mapping] = weakref.WeakValueDictionary()


def shared_copy(memory: Array) -> Array:
    """A copy of a vector of bytes that can be handed to other processes, placed as `strategy` says."""
    slot_size = 1 << (max(memory.size, _SMALLEST_SLOT) - 1).bit_length()
    if strategy == "file_descriptor" or slot_size >= _SLAB_BYTES:
        return copy_in_own_file(memory)
    while slot_size not in _slabs or (copy := _slabs[slot_size].copy_in(memory)) is None:
        _slabs[slot_size] = Slab(slot_size, min(_SLAB_BYTES // slot_size, _MOST_SLOTS))
    return copy


class _Offer(resource_sharer.DupFd):
    """Keeps a mapping alive until its receiver calls, where `DupFd` would open a descriptor for every message."""

    def __init__(self, mapping: Any) -> None:
        sharer = vars(resource_sharer)["_resource_sharer"]
        self._id = sharer.register(lambda end, pid: send_handle(end, mapping.descriptor, pid), lambda: None)


def send_mapping(mapping: Any) -> Any:
    handle = _Offer(mapping) if get_spawning_popen() is None else DupFd(mapping.descriptor)
    return _receive_mapping, (handle, np.asarray(mapping).size)


def _receive_mapping(handle: Any, size: int) -> Mapping:
    descriptor = handle.detach()
    try:
        file = os.fstat(descriptor)
        if (mapping := _mappings.get(key := (file.st_dev, file.st_ino, size))) is None:
            mapping = _mappings[key] = Mapping(descriptor, size, mmap.MAP_SHARED, keep_open=True)
        return mapping
    finally:
        os.close(descriptor)
