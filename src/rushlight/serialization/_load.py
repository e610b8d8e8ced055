"""`load`: tell what a file is, then unpickle it, reading each storage as the pickle asks for it."""

from __future__ import annotations

import contextlib
import io
import os
import pickle
import sys
from collections.abc import Iterator
from typing import IO, Any

from rushlight._core.devices import META, Device
from rushlight._core.dtypes import DType, uint8
from rushlight._core.errors import out_of_memory
from rushlight._core.storages import StorageType, TypedStorage, UntypedStorage, storage_over
from rushlight.serialization._allowed import find_allowed, modern_name
from rushlight.serialization._container import Container
from rushlight.serialization._foreign import SAMPLE_SIZE, not_a_checkpoint
from rushlight.serialization._legacy import LegacyContainer, is_legacy
from rushlight.serialization._locations import restore
from rushlight.serialization._names import find_ours, is_within
from rushlight.serialization._restricted import RestrictedUnpickler
from rushlight.serialization._survey import Survey
from rushlight.serialization._zip import SIGNATURE, ZipContainer

Source = str | os.PathLike[str] | IO[bytes]


def load(
    f: Source,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    **pickle_load_args: Any,
) -> Any:
    """Read what `save` wrote, here or in PyTorch, and check it against its checksums.

    Args:
        map_location: Where tensors go: a device, a dict from saved devices to others, or `function(storage, tag)`.
        weights_only: Allow only tensors, plain containers and what `serialization.add_safe_globals` was given. This is
            the default unless `pickle_module` is given. With False, the file can run any code.
        mmap: Leave the tensors' elements in the file until they are used. Writes to them do not reach it.
        pickle_load_args: For the unpickler, such as `encoding="latin1"` for a file from Python 2.
    """
    if not (callable(map_location) or isinstance(map_location, str | Device | dict | None)):
        raise TypeError(f"load: map_location must be a device, a dict or a function, but is {map_location!r}.")
    restricted = _is_restricted(weights_only, pickle_module)
    with _opened(f, restricted, bool(mmap)) as container:
        storages = _Storages(container, map_location)
        base = RestrictedUnpickler if restricted else _renaming((pickle_module or pickle).Unpickler)
        unpickler_type = type("Unpickler", (base,), {"persistent_load": storages.find})
        options = {"encoding": "utf-8", **pickle_load_args, **({"limits": container.limits} if restricted else {})}
        unpickler = unpickler_type(io.BytesIO(container.pickle()), **options)
        try:
            return unpickler.load()
        except MemoryError as error:
            raise out_of_memory("load", error) from None
        except Exception as error:
            if not restricted or isinstance(error, RuntimeError | OSError | UnicodeError | pickle.UnpicklingError):
                raise
            message = f"load: the pickle in {container.name} is not valid: {error!r:.200}"
            raise pickle.UnpicklingError(message) from error
        finally:
            storages.clear()  # A class lives until the next collection, and must not keep the memory that long.


def get_unsafe_globals_in_checkpoint(f: Source) -> list[str]:
    """Return the classes and functions in a file that `load(weights_only=True)` would refuse. None of them runs."""
    with _opened(f, limited=True, mapped=False) as container:
        names = [modern_name(*name) for name in Survey(container, io.BytesIO(container.pickle())).globals]
    return sorted(".".join(name) for name in names if find_allowed(*name) is None)


def _is_restricted(weights_only: bool | None, pickle_module: Any) -> bool:
    always, never = (
        os.environ.get(f"TORCH_FORCE_{name}_LOAD", "").lower() in ("1", "y", "yes", "true")
        for name in ("WEIGHTS_ONLY", "NO_WEIGHTS_ONLY")
    )
    restricted = always or (pickle_module is None and not never if weights_only is None else weights_only)
    if restricted and pickle_module is not None:
        raise RuntimeError("load: weights_only=True cannot be kept by another pickle_module. Leave one out.")
    return restricted


def _renaming(base: Any) -> type:
    class Unpickler(base):
        def find_class(self, module: str, name: str) -> Any:
            return find_ours(module, name) if is_within("torch", module) else super().find_class(module, name)

    return Unpickler


@contextlib.contextmanager
def _opened(f: Any, limited: bool, mapped: bool) -> Iterator[Container]:
    is_path = isinstance(f, str | os.PathLike)
    if mapped and not is_path:
        raise ValueError(f"load: mmap=True needs a path, but got {type(f).__name__}.")
    if not is_path and not hasattr(f, "read"):
        raise AttributeError(
            f"load: expected a path or a binary file, but got {type(f).__name__}. Wrap bytes in io.BytesIO."
        )
    with open(f, "rb") if is_path else contextlib.nullcontext(f) as opened:
        name = os.fsdecode(f) if is_path else "the file"
        if isinstance(opened, io.TextIOBase):
            raise TypeError("load: the file is open as text. Open it with mode 'rb'.")
        file: Any = opened if getattr(opened, "seekable", lambda: True)() else io.BytesIO(opened.read())
        position = file.tell()
        start = file.read(SAMPLE_SIZE)
        file.seek(position)
        container: Container
        if start.startswith(SIGNATURE):
            container = ZipContainer(file, name, limited, mapped)
        elif not is_legacy(start):
            raise not_a_checkpoint(name, start)
        elif mapped:
            raise RuntimeError(f"load: mmap=True needs the zip format, but {name} is older. Load and save it once.")
        else:
            container = LegacyContainer(file, name, limited)
        yield container
        file.seek(container.end)


class _Storages:
    """Turns the identities in a pickle into storages, one for each key."""

    def __init__(self, container: Container, map_location: Any) -> None:
        self._container, self._map_location = container, map_location
        self._loaded: dict[str, UntypedStorage] = {}

    def find(self, identity: Any) -> Any:
        match identity:
            case ("module", cls, *_):  # An old file keeps the source code of each model class beside the class.
                return cls
            case ("storage", cls, str(key), str(tag), int(count), *rest) if (
                count >= 0 and len(rest) <= 1 and (isinstance(cls, StorageType) or cls is UntypedStorage)
            ):
                dtype = getattr(cls, "dtype", uint8)
                if key not in self._loaded:
                    self._loaded[key] = self._read(key, tag, count, dtype)
                untyped = self._loaded[key]
                if rest and rest[0] is not None:
                    untyped = self._part_of(untyped, rest[0], dtype)
                return untyped if cls is UntypedStorage else TypedStorage(wrap_storage=untyped, dtype=dtype)
        raise self._container.corrupt("it does not give a storage's class, key, device and size")

    def _part_of(self, whole: UntypedStorage, part: Any, dtype: DType) -> UntypedStorage:
        """Before PyTorch 0.4 a storage could be a part of another."""
        match part:
            case (_, int(first), int(length)) if 0 <= first <= first + length <= whole.nbytes() // dtype.itemsize:
                return whole[first * dtype.itemsize : (first + length) * dtype.itemsize]
        raise self._container.corrupt("a part of a storage does not lie within it")

    def _read(self, key: str, tag: str, count: int, dtype: DType) -> UntypedStorage:
        if self._map_location in (META, "meta"):
            return UntypedStorage(count * dtype.itemsize, device=META)
        storage = storage_over(self._container.block(key, count * dtype.itemsize))
        if self._container.byteorder != sys.byteorder:
            storage.byteswap(dtype)
        return restore(storage, tag, self._map_location).untyped()

    def clear(self) -> None:
        self._loaded.clear()
