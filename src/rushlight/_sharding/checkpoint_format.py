"""PyTorch's format for a checkpoint of several ranks.

A folder has files of pieces, each piece as `save` writes it, and an index, `.metadata`, which is a pickle of the
classes here. Reading one builds those classes and nothing else.
"""

from __future__ import annotations

import enum
import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import rushlight as rl
from rushlight.serialization._names import with_file_names
from rushlight.serialization._replace import replacing

INDEX, VERSION = ".metadata", "1.0.0"
Class = TypeVar("Class", bound=type)
_KNOWN: dict[tuple[str, str], Any] = {
    ("torch", "Size"): rl.Size,
    ("torch", "strided"): rl.strided,
    ("torch.serialization", "_get_layout"): lambda name: rl.strided,
    **{
        (module, name): PurePosixPath
        for module in ("pathlib", "pathlib._local")
        for name in ("PosixPath", "WindowsPath")
    },
}


def _stored_in(module: str) -> Callable[[Class], Class]:
    def enter(cls: Class) -> Class:
        cls.__module__ = f"rushlight.distributed.checkpoint.{module}"
        return _KNOWN.setdefault((f"torch.distributed.checkpoint.{module}", cls.__name__), cls)

    return enter


@_stored_in("metadata")
class _MEM_FORMAT_ENCODING(enum.Enum):
    CONTIGUOUS, CHANNELS_LAST, PRESERVED = range(3)


@_stored_in("metadata")
@dataclass
class TensorProperties:
    """What a stored tensor's elements are."""

    dtype: rl.dtype

    def __getstate__(self) -> tuple[Any, ...]:
        return self.dtype, rl.strided, False, _MEM_FORMAT_ENCODING.CONTIGUOUS, False

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = state[0]


@_stored_in("metadata")
@dataclass
class ChunkStorageMetadata:
    """Where a piece begins, and its shape."""

    offsets: rl.Size
    sizes: rl.Size


@_stored_in("metadata")
@dataclass
class TensorStorageMetadata:
    """A stored tensor."""

    properties: TensorProperties
    size: rl.Size
    chunks: list[ChunkStorageMetadata]


@_stored_in("metadata")
@dataclass
class BytesStorageMetadata:
    """A stored value that is no tensor."""


@_stored_in("metadata")
@dataclass(frozen=True)
class MetadataIndex:
    """The key of an entry, and where one piece of it begins."""

    fqn: str
    offset: rl.Size | None = None
    index: int | None = field(default=None, compare=False)


@_stored_in("metadata")
@dataclass
class StorageMeta:
    """Which save made a checkpoint."""

    checkpoint_id: Any = None
    save_id: str | None = None
    load_id: str | None = None
    modules: list[str] = field(default_factory=list)


@_stored_in("filesystem")
@dataclass
class _StorageInfo:
    relative_path: str
    offset: int
    length: int
    transform_descriptors: Any = None


@_stored_in("metadata")
@dataclass
class Metadata:
    """The index. `planner_data` has each key's path in the nested dict, and `storage_data` each piece's place."""

    state_dict_metadata: dict[str, TensorStorageMetadata | BytesStorageMetadata]
    planner_data: Any = None
    storage_data: Any = None
    storage_meta: StorageMeta | None = None
    version: str | None = None


class _IndexReader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module == "torch" and isinstance(dtype := getattr(rl, name, None), rl.dtype):
            return dtype
        if (module, name) not in _KNOWN:
            raise pickle.UnpicklingError(f"The checkpoint's index names {module}.{name}, which is not read.")
        return _KNOWN[module, name]


def read_index(folder: Path) -> Metadata:
    if not (folder / INDEX).exists():
        raise FileNotFoundError(f"{folder} has no {INDEX}, so no save into it has finished. Name another checkpoint.")
    index = _IndexReader(io.BytesIO((folder / INDEX).read_bytes())).load()
    if not isinstance(index, Metadata):
        raise ValueError(f"{folder / INDEX} is not the index of a checkpoint.")
    if (index.version or VERSION).partition(".")[0] != VERSION.partition(".")[0]:
        raise ValueError(f"{folder} has format version {index.version!r}. Upgrade rushlight to read it.")
    return index


def write_index(folder: Path, index: Metadata) -> None:
    with replacing(str(folder / INDEX)) as file:
        file.write(with_file_names(pickle.dumps(index, 4)))


def read_piece(folder: Path, place: _StorageInfo) -> Any:
    if place.transform_descriptors or Path(place.relative_path).name != place.relative_path:
        raise ValueError(f"{place.relative_path} is compressed, or is outside {folder}. Save without extensions.")
    with open(folder / place.relative_path, "rb") as file:
        file.seek(place.offset)
        stored = file.read(place.length)
    if len(stored) != place.length:
        raise ValueError(f"{folder / place.relative_path} is cut short. Copy the checkpoint again.")
    return rl.load(io.BytesIO(stored), map_location="cpu")
