"""`load`: tell what a file is, then unpickle it, reading each storage as the pickle asks for it."""

from __future__ import annotations

import contextlib
import io
import math
import os
import pickle
import sys
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

import rushlight
from rushlight._base.callers import warn
from rushlight._base.devices import META, Device
from rushlight._base.dtypes import DType, uint8
from rushlight._base.errors import out_of_memory
from rushlight._core.storages import StorageType, TypedStorage, UntypedStorage, storage_over
from rushlight._ops.objects.pickling import _rebuild_tensor_v3
from rushlight.serialization._advice import FORCING, is_switched_on, why_unobtainable
from rushlight.serialization._allowed import find_allowed, modern_name
from rushlight.serialization._container import Container
from rushlight.serialization._foreign import SAMPLE_SIZE, not_a_checkpoint
from rushlight.serialization._legacy import LegacyContainer, is_legacy
from rushlight.serialization._limits import LimitError
from rushlight.serialization._locations import restore
from rushlight.serialization._names import find_ours, is_within
from rushlight.serialization._overwrite import last_complete
from rushlight.serialization._restricted import Refusal, RestrictedUnpickler
from rushlight.serialization._safetensors import SafetensorsContainer, is_safetensors
from rushlight.serialization._settings import loading, this_thread
from rushlight.serialization._survey import Survey
from rushlight.serialization._zip import SIGNATURE, ScriptArchiveError, ZipContainer

Source = str | os.PathLike[str] | IO[bytes]


def load(
    f: Source,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    salvage: bool = False,
    **pickle_load_args: Any,
) -> Any:
    """Read what `save` wrote, here or in PyTorch, and check it against its checksums. Or read a .safetensors file.

    Args:
        map_location: Where tensors go: a device, a dict from saved devices to others, or `function(storage, tag)`.
        weights_only: Allow only tensors, plain containers and what `serialization.add_safe_globals` was given. This is
            the default unless `pickle_module` is given. With False, the file can run any code.
        mmap: Leave the tensors' elements in the file until they are used. Writes to them do not reach it.
        salvage: Where a checksum does not match, warn and take the values as they are. PyTorch lacks this argument.
        pickle_load_args: For the unpickler, such as `encoding="latin1"` for a file from Python 2.
    """
    if not (callable(map_location) or isinstance(map_location, str | Device | dict | None)):
        raise TypeError(f"load: map_location must be a device, a dict or a function, but is {map_location!r}.")
    restricted = _is_restricted(weights_only, pickle_module)
    file: Any = f
    start = file.tell() if hasattr(file, "seekable") and file.seekable() else None
    try:
        return _load(f, map_location, pickle_module, restricted, mmap, salvage, pickle_load_args)
    except ScriptArchiveError:
        if restricted or (start is None and not isinstance(f, str | os.PathLike)):
            raise
    warn("load: this is a TorchScript archive, so `torch.jit.load` reads it. Call that instead.")
    if start is not None:
        file.seek(start)
    return rushlight.jit.load(f, map_location)


def _load(
    f: Source,
    map_location: Any,
    pickle_module: Any,
    restricted: bool,
    mmap: bool | None,
    salvage: bool,
    pickle_load_args: dict[str, Any],
) -> Any:
    with _opened(f, restricted, mmap, salvage) as container:
        storages = _Storages(container, map_location)
        if isinstance(container, SafetensorsContainer):
            return {key: storages.tensor(key, *layout) for key, layout in container.layouts.items()}
        base = RestrictedUnpickler if restricted else _renaming((pickle_module or pickle).Unpickler)
        unpickler_type = type("Unpickler", (base,), {"persistent_load": storages.find})
        options = {"encoding": "utf-8", **pickle_load_args, **({"limits": container.limits} if restricted else {})}
        unpickler = unpickler_type(io.BytesIO(container.pickle()), **options)
        try:
            return unpickler.load()
        except MemoryError as error:
            raise out_of_memory("load", error) from None
        except Refusal as error:
            raise pickle.UnpicklingError(_deeper_obstacle(container) or str(error)) from None
        except Exception as error:
            if not restricted or isinstance(error, RuntimeError | OSError | UnicodeError | pickle.UnpicklingError):
                raise
            message = f"load: the pickle in {container.name} is not valid: {error!r:.200}"
            raise pickle.UnpicklingError(message) from error
        finally:
            # A class lives until the next collection, and must not keep the memory or the file that long.
            delattr(unpickler_type, "persistent_load")


def get_unsafe_globals_in_checkpoint(f: Source) -> list[str]:
    """Return the classes and functions in a file that `load(weights_only=True)` would refuse. None of them runs."""
    try:
        with _opened(f, limited=True, mapped=False) as container:
            names = [] if isinstance(container, SafetensorsContainer) else _globals_in(container)
    except LimitError as error:  # Its advice is for `load`.
        raise RuntimeError(f"{error.args[0]}.") from None
    return sorted(".".join(name) for name in names if find_allowed(*name) is None)


def _globals_in(container: Container) -> list[tuple[str, str]]:
    return [modern_name(*name) for name in Survey(container, io.BytesIO(container.pickle())).globals]


def _deeper_obstacle(container: Container) -> str | None:
    """Say what would stop a refused file from loading even without `weights_only`."""
    try:
        names = _globals_in(container)
    except LimitError:
        return None
    except RuntimeError as error:
        return str(error)
    for module, name in names:
        if find_allowed(module, name) is None and (reason := why_unobtainable(module, name)):
            return f"load: Weights only load failed, and the file needs {module}.{name}, which {reason}."
    return None


def _is_restricted(weights_only: bool | None, pickle_module: Any) -> bool:
    always, never = is_switched_on(FORCING), is_switched_on("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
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
def _opened(f: Any, limited: bool, mapped: bool | None, salvage: bool = False) -> Iterator[Container]:
    is_path = isinstance(f, str | os.PathLike)
    if mapped and not is_path:
        raise ValueError(f"load: mmap=True needs a path, but got {type(f).__name__}.")
    if not is_path and not hasattr(f, "read"):
        raise AttributeError(
            f"load: expected a path or a binary file, but got {type(f).__name__}. Wrap bytes in io.BytesIO."
        )
    with open(f, "rb") if is_path else contextlib.nullcontext(f) as opened:
        if isinstance(opened, io.TextIOBase):
            raise TypeError("load: the file is open as text. Open it with mode 'rb'.")
        is_seekable = getattr(opened, "seekable", lambda: True)()
        if mapped and not is_seekable:
            raise RuntimeError(f"load: mmap=True needs a regular file, but {f} is a stream.")
        if mapped is None and not (is_path and is_seekable):
            mapped = False
        with last_complete(opened if is_seekable else io.BytesIO(opened.read())) as file:
            container = _container_for(file, os.fsdecode(f) if is_path else "the file", limited, mapped, salvage)
            yield container
            container.finish()


def _container_for(file: IO[bytes], name: str, limited: bool, mapped: bool | None, salvage: bool) -> Container:
    position = file.tell()
    start = file.read(SAMPLE_SIZE)
    file.seek(position)
    prefers_mapping = loading.mmap if mapped is None else mapped
    if is_safetensors(name, start):
        return SafetensorsContainer(file, name, limited, prefers_mapping)
    if start.startswith(SIGNATURE):
        return ZipContainer(file, name, limited, prefers_mapping, strict=not salvage)
    if not is_legacy(start):
        raise not_a_checkpoint(name, start)
    if mapped:
        raise RuntimeError(f"load: mmap=True needs the zip format, but {name} is older. Load and save it once.")
    return LegacyContainer(file, name, limited)


class _Storages:
    """Turns the identities in a pickle into storages, one for each key."""

    def __init__(self, container: Container, map_location: Any) -> None:
        self._container, self._map_location = container, map_location
        self._loaded: dict[str, UntypedStorage] = {}

    def find(self, identity: Any) -> Any:
        if isinstance(identity, tuple):  # Python 2's text is bytes under encoding="bytes".
            identity = tuple([each.decode("latin1") if isinstance(each, bytes) else each for each in identity])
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

    def tensor(self, key: str, dtype: DType, shape: list[int]) -> Any:
        """Return the whole of a block as a tensor."""
        return _rebuild_tensor_v3(self._read(key, "cpu", math.prod(shape), dtype), 0, shape, (), False, None, dtype)

    def _part_of(self, whole: UntypedStorage, part: Any, dtype: DType) -> UntypedStorage:
        """Before PyTorch 0.4 a storage could be a part of another."""
        match part:
            case (_, int(first), int(length)) if 0 <= first <= first + length <= whole.nbytes() // dtype.itemsize:
                return whole[first * dtype.itemsize : (first + length) * dtype.itemsize]
        raise self._container.corrupt("a part of a storage does not lie within it")

    def _read(self, key: str, tag: str, count: int, dtype: DType) -> UntypedStorage:
        if self._map_location in (META, "meta"):
            return UntypedStorage(count * dtype.itemsize, device=META)
        size = count * dtype.itemsize
        if this_thread.skips_data:
            self._container.limits.spend(size)
        storage = storage_over(np.zeros(size, np.uint8) if this_thread.skips_data else self._container.block(key, size))
        if self._container.byteorder != sys.byteorder:
            storage.byteswap(dtype)
        return restore(storage, tag, self._map_location).untyped()
