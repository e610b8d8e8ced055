"""Memory that other processes can be handed: where it is placed, and how its file travels."""

from __future__ import annotations

import os
import weakref
from typing import Any

import numpy as np

from rushlight._base import system
from rushlight._memory.layout import Array
from rushlight._memory.mapping import Mapping, Slab, copy_in_own_file

strategy = "file_descriptor"

_SLAB_BYTES, _MOST_SLOTS, _SMALLEST_SLOT = 32 << 20, 4096, 64
# The slab being filled, by slot size. Sizes are kept apart so that a label that lives on holds no image's memory.
_slabs: dict[int, Slab] = {}
system.register_at_fork(after_in_child=_slabs.clear)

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


def send_mapping(mapping: Any) -> Any:
    return _receive_mapping, (system.offer_file(lambda: mapping.descriptor), np.asarray(mapping).size)


def _receive_mapping(offer: Any, size: int) -> Mapping:
    descriptor = system.take_offer(offer)
    try:
        file = os.fstat(descriptor)
        if (mapping := _mappings.get(key := (file.st_dev, file.st_ino, size))) is None:
            mapping = _mappings[key] = Mapping(descriptor, size, shared=True, keep_open=True)
        return mapping
    finally:
        os.close(descriptor)
