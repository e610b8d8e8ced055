"""`save`: pickle an object, with the memory of its tensors beside the pickle."""

from __future__ import annotations

import contextlib
import io
import os
import pickle
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from rushlight._base.devices import META
from rushlight._base.dtypes import DType, uint8
from rushlight._core.storages import STORAGE_TYPES, StorageBase, TypedStorage, UntypedStorage
from rushlight._memory.layout import Array
from rushlight.serialization._legacy import write_legacy
from rushlight.serialization._locations import location_tag
from rushlight.serialization._names import with_file_names
from rushlight.serialization._replace import replacing
from rushlight.serialization._settings import this_thread
from rushlight.serialization._zip import write_zip

DEFAULT_PROTOCOL = 2


def save(
    obj: object,
    f: str | os.PathLike[str] | IO[bytes],
    pickle_module: Any = pickle,
    pickle_protocol: int = DEFAULT_PROTOCOL,
    _use_new_zipfile_serialization: bool = True,
    _disable_byteorder_record: bool = False,
) -> None:
    """Write `obj` to a path or a binary file, in a form that PyTorch reads too. A view takes its whole storage along.

    A path keeps its previous contents until the new ones are complete and on disk.
    """
    if not isinstance(f, str | os.PathLike) and not hasattr(f, "write"):
        raise AttributeError(
            f"save: expected a path or a file with a `write` method, but got {type(f).__name__}. "
            "The object comes first: save(obj, path)."
        )
    if pickle_protocol == 0:
        raise ValueError("save: pickle_protocol=0 cannot refer to storages, so nothing could be loaded. Use 2.")
    if this_thread.skips_data and not _use_new_zipfile_serialization:
        raise RuntimeError("save: skip_data needs the zip format. Leave out _use_new_zipfile_serialization=False.")
    storages, stream = _Storages(legacy=not _use_new_zipfile_serialization), io.BytesIO()
    pickler = type("Pickler", (pickle_module.Pickler,), {"persistent_id": storages.identify})
    pickler(stream, protocol=pickle_protocol).dump(obj)
    pickled = with_file_names(stream.getvalue())
    try:
        with _opened(f) as file:
            if _use_new_zipfile_serialization:
                write_zip(file, pickled, storages.blocks, with_byteorder=not _disable_byteorder_record)
            else:
                write_legacy(file, pickled, storages.blocks, storages.counts)
    finally:
        storages.clear()  # A class lives until the next collection, and must not keep the tensors' memory that long.


@contextlib.contextmanager
def _opened(f: Any) -> Iterator[IO[bytes]]:
    if not isinstance(f, str | os.PathLike):
        yield f
        return
    try:
        with replacing(os.fsdecode(f)) as file:
            yield file
    except OSError as error:
        raise RuntimeError(f"save: cannot write {f}: {error.strerror}. A file already there is unchanged.") from error


class _Storages:
    """Gives each storage that a pickler meets a key, and keeps its bytes."""

    def __init__(self, legacy: bool) -> None:
        self._ending = (None,) if legacy else ()
        self._known: dict[tuple[UntypedStorage, DType | None], tuple[str, DType]] = {}
        self.blocks: dict[str, Array] = {}
        self.counts: dict[str, int] = {}

    def identify(self, value: object) -> tuple[Any, ...] | None:
        if not isinstance(value, StorageBase):
            return None
        untyped = value.untyped()
        if untyped.device is META:
            raise RuntimeError("save: a meta storage has no bytes to write. Save the tensor instead.")
        if isinstance(value, TypedStorage) and value.dtype not in STORAGE_TYPES:
            raise RuntimeError(f"save: the format has no storage of {value.dtype}. Save the tensor, or `.untyped()`.")
        dtype = value.dtype if isinstance(value, TypedStorage) else uint8
        # Without bytes there is nothing to share, so each dtype gets a storage of its own.
        identity = untyped, None if untyped.nbytes() else dtype
        key, first_dtype = self._known.setdefault(identity, (str(len(self._known)), dtype))
        if dtype is not first_dtype:  # PyTorch would read both as the first.
            raise RuntimeError(
                f"save: two tensors view the same data as different types, {first_dtype} and {dtype}. Clone one."
            )
        count = self.counts[key] = value.size()
        size = count * dtype.itemsize
        self.blocks[key] = (
            np.broadcast_to(np.uint8(0), size) if this_thread.skips_data else untyped.cpu()._bytes()[:size]
        )
        cls = STORAGE_TYPES[dtype] if isinstance(value, TypedStorage) else UntypedStorage
        return "storage", cls, key, location_tag(untyped), count, *self._ending

    def clear(self) -> None:
        self._known.clear()
        self.blocks.clear()
