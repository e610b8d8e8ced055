"""Tensors cross between processes as shared memory, through any queue, pipe or `Process` of `multiprocessing`.

Importing `multiprocessing` takes as long as a first training step, so this module loads only when memory is first
shared, or with `rushlight.multiprocessing`.
"""

from __future__ import annotations

import mmap
import os
import weakref
from multiprocessing.reduction import DupFd, ForkingPickler
from typing import Any

import numpy as np

from rushlight._arrays.layout import address_of, adopt
from rushlight._arrays.mapping import Mapping, mapping_of
from rushlight._core.devices import CPU
from rushlight._core.storages import UntypedStorage, storage_over
from rushlight._core.tensor import Tensor

# By file and size, so that memory which arrives twice is one storage.
_received: weakref.WeakValueDictionary[tuple[int, ...], np.ndarray[Any, Any]] = weakref.WeakValueDictionary()


def register_reducers() -> None:
    ForkingPickler.register(UntypedStorage, _send_storage)
    ForkingPickler.register(Tensor, _send_tensor)


def _send_tensor(tensor: Tensor) -> Any:
    if tensor.grad_fn is not None:
        raise RuntimeError("multiprocessing: a non-leaf tensor's history cannot go to another process. Detach it.")
    return tensor.__reduce_ex__(2)


def _send_storage(storage: UntypedStorage) -> Any:
    if storage.is_cuda:
        raise RuntimeError("multiprocessing: a CUDA tensor cannot be shared with another process. Send `.cpu()` of it.")
    if storage.device is not CPU or not storage.nbytes():
        return storage.__reduce__()
    mapping: Any = mapping_of(storage.share_memory_()._root)
    start = address_of(storage._root) - address_of(np.asarray(mapping))
    return _receive_storage, (DupFd(mapping.descriptor), start, storage.nbytes())


def _receive_storage(handle: Any, start: int, nbytes: int) -> UntypedStorage:
    register_reducers()
    descriptor = handle.detach()
    try:
        file = os.fstat(descriptor)
        memory = _received.get(key := (file.st_dev, file.st_ino, start, nbytes))
        if memory is None:
            memory = np.asarray(Mapping(descriptor, start + nbytes, mmap.MAP_SHARED, keep_open=True))
            memory = adopt(memory[start:]) if start else memory
        storage = storage_over(memory)
        _received[key] = storage._root
        return storage
    finally:
        os.close(descriptor)
