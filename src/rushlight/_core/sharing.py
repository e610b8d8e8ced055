"""Tensors cross between processes as shared memory, through any queue, pipe or `Process` of `multiprocessing`.

Importing `multiprocessing` takes as long as a first training step, so this module loads only when memory is first
shared, or with `rushlight.multiprocessing`.
"""

from __future__ import annotations

import weakref
from multiprocessing.reduction import ForkingPickler
from typing import Any

import numpy as np

from rushlight._base.devices import CPU
from rushlight._core.storages import UntypedStorage, storage_over
from rushlight._core.tensor import Tensor
from rushlight._memory.layout import Array, address_of, adopt
from rushlight._memory.mapping import Mapping, mapping_of
from rushlight._memory.sharing import send_mapping

# So that a part of a file which arrives twice is one storage.
_parts: weakref.WeakValueDictionary[tuple[int, ...], Array] = weakref.WeakValueDictionary()


def register_reducers() -> None:
    ForkingPickler.register(Mapping, send_mapping)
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
    return _receive_storage, (mapping, start, storage.nbytes())


def _receive_storage(mapping: Mapping, start: int, nbytes: int) -> UntypedStorage:
    register_reducers()
    memory = _parts.get(key := (id(mapping), start, nbytes))
    storage = storage_over(adopt(np.asarray(mapping)[start : start + nbytes]) if memory is None else memory)
    _parts[key] = storage._root
    return storage
