"""Saving a nest of tensors from all ranks at once, and loading it on any number of ranks.

A save writes files under new names, and only when every rank's is on disk does it replace the index, in one step.
Until then the folder's earlier checkpoint is untouched.
"""

from __future__ import annotations

import contextlib
import copy
import io
import math
import os
import re
import secrets
import weakref
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

import rushlight as rl
from rushlight import Tensor, distributed
from rushlight._sharding import checkpoint_format as stored
from rushlight._sharding.checkpoint_format import INDEX, Metadata, MetadataIndex, TensorStorageMetadata
from rushlight._sharding.dtensor import DTensor, spec_of, spread_as
from rushlight._sharding.placements import within
from rushlight.distributed import ProcessGroup

Result = TypeVar("Result")
PathLike = str | os.PathLike[str]
_PIECES = re.compile(r"__\d+_[0-9a-f]+\.distcp")
# One thread, so that saves finish in the order in which they were asked for.
_background = ThreadPoolExecutor(1, "rushlight checkpoint")
_background_groups: weakref.WeakKeyDictionary[ProcessGroup, ProcessGroup] = weakref.WeakKeyDictionary()


@runtime_checkable
class Stateful(Protocol):
    """An object that `save` and `load` reach through its state dict."""

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state_dict: dict[str, Any]) -> None: ...


class CheckpointException(BaseException):
    """Raised on every rank if a save or a load has failed on any. `failures` has each such rank's error, as text."""

    def __init__(self, msg: str, failures: dict[int, str]) -> None:
        super().__init__(msg, failures)
        self.failures = failures

    def __str__(self) -> str:
        return "\n".join([self.args[0], *(f"  rank {rank}: {error}" for rank, error in self.failures.items())])


class FileSystemReader:
    """A checkpoint's folder."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)

    def read_metadata(self) -> Metadata:
        """Return the index."""
        return stored.read_index(self.path)


class FileSystemWriter:
    """A folder to save in. Only `overwrite` has an effect: each rank always writes one file, and syncs it."""

    def __init__(
        self,
        path: PathLike,
        single_file_per_rank: bool = True,
        sync_files: bool = True,
        thread_count: int = 1,
        per_thread_copy_ahead: int = 10_000_000,
        cache_staged_state_dict: bool = False,
        overwrite: bool = True,
    ) -> None:
        self.path, self.overwrite = Path(path), overwrite


class _Ranks:
    def __init__(self, op: str, group: ProcessGroup | None, no_dist: bool) -> None:
        is_alone = no_dist or not distributed.is_initialized()
        self.op, self.group = op, None if is_alone else group or distributed.group.WORLD
        self.rank = 0 if self.group is None else self.group.rank()

    def each(self, step: Callable[[], Result]) -> list[Result]:
        """Every rank's result of `step`. If it raises on one, this does on all."""
        cause, result = None, None
        try:
            result = step()
        except Exception as error:
            cause = error
        outcomes: list[Any] = [(result, cause and f"{type(cause).__name__}: {cause}")]
        if self.group is not None:
            distributed.all_gather_object(outcomes := outcomes * self.group.size(), outcomes[0], self.group)
        if failures := {rank: error for rank, (_, error) in enumerate(outcomes) if error}:
            raise CheckpointException(f"checkpoint.{self.op} has failed.", failures) from cause
        return [result for result, _ in outcomes]


def _storage(op: str, cls: Any, checkpoint_id: PathLike | None, given: Any, planner: Any) -> Any:
    if planner is not None or not isinstance(given, cls | None):
        raise NotImplementedError(
            f"checkpoint.{op}: planners, and storage other than {cls.__name__}, are not available."
        )
    if checkpoint_id is None and given is None:
        raise RuntimeError(f"checkpoint.{op}: needs a folder. Pass checkpoint_id.")
    storage = copy.copy(given) or cls(checkpoint_id)
    storage.path = Path(checkpoint_id or storage.path)
    return storage


def _is_branch(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(each, Tensor) or _is_branch(each) for each in value)
    return isinstance(value, Mapping)


def _entries(node: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any, Any]]:
    """Each leaf's path, with its container and its key there."""
    for key in node if isinstance(node, Mapping) else range(len(node)):
        inner = (*path, str(key) if isinstance(node, Mapping) else key)
        yield from _entries(node[key], inner) if _is_branch(node[key]) else [(inner, node, key)]


def _flattened(state: Mapping[str, Any]) -> dict[str, tuple[tuple[Any, ...], Any, Any]]:
    found: dict[str, Any] = {}
    for entry in _entries(state):
        if found.setdefault(name := ".".join(map(str, entry[0])), entry) is not entry:
            raise ValueError(f"Two entries of the state dict are both named {name!r}. Rename one.")
    return found


def _opened(state_dict: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value.state_dict() if isinstance(value, Stateful) else value for key, value in state_dict.items()}


def _own_piece(tensor: Tensor) -> tuple[Tensor, list[int]]:
    if isinstance(tensor, DTensor):
        return tensor._local_tensor, spec_of(tensor).box()[0]
    return tensor.detach(), [0] * tensor.ndim


class _Save:
    """What this rank has to save. With `snapshot` it keeps a copy, so that training can go on."""

    def __init__(self, state: dict[str, Any], writer: FileSystemWriter, snapshot: bool) -> None:
        self.folder, self.index, self.pieces = writer.path, Metadata({}, {}, {}), dict[MetadataIndex, Any]()
        if not writer.overwrite and (self.folder / INDEX).exists():
            raise RuntimeError(f"{self.folder} has a checkpoint already. Pass overwrite=True, or another folder.")
        for name, (path, node, key) in _flattened(state).items():
            self.index.planner_data[name], value = path, node[key]
            if not isinstance(value, Tensor):
                self.index.state_dict_metadata[name] = stored.BytesStorageMetadata()
                self.pieces[MetadataIndex(name)] = copy.deepcopy(value) if snapshot else value
                continue
            if value.is_meta:
                raise ValueError(f"{name} is a meta tensor, and has no values to save.")
            if isinstance(value, DTensor):
                value = spread_as(value.detach(), spec_of(value).reduced())
            piece, starts = _own_piece(value)
            chunks = (
                [stored.ChunkStorageMetadata(rl.Size(starts), piece.shape)]
                if piece.numel() or not value.numel()
                else []
            )
            entry = TensorStorageMetadata(stored.TensorProperties(value.dtype), value.shape, chunks)
            self.index.state_dict_metadata[name] = entry
            if chunks:
                self.pieces[MetadataIndex(name, rl.Size(starts))] = piece.to("cpu", copy=True) if snapshot else piece

    def finish(self, ranks: _Ranks) -> Metadata:
        offers = ranks.each(lambda: (self.index, list(self.pieces), secrets.token_hex(8)))
        # Of the ranks that hold the same piece, the first writes it.
        writers = {piece: rank for rank, (_, pieces, _) in reversed(list(enumerate(offers))) for piece in pieces}
        file = self.folder / f"__{ranks.rank}_{offers[0][2]}.distcp"
        try:
            index = ranks.each(lambda: self._merge([offer[0] for offer in offers], ranks.rank == 0))[0]
            for places in ranks.each(
                lambda: self._write(file, [it for it in self.pieces if writers[it] == ranks.rank])
            ):
                index.storage_data.update(places)
        except BaseException:
            with contextlib.suppress(OSError):
                file.unlink()
            raise
        index.storage_meta = stored.StorageMeta(str(self.folder), offers[0][2])
        ranks.each(lambda: self._commit(index) if ranks.rank == 0 else None)
        return index

    def _merge(self, indices: list[Metadata], is_first: bool) -> Any:
        merged = Metadata({}, {}, {}, version=stored.VERSION)
        for index in indices if is_first else ():
            merged.planner_data.update(index.planner_data)
            for name, entry in index.state_dict_metadata.items():
                known: Any = merged.state_dict_metadata.setdefault(name, entry)
                if getattr(known, "size", None) != getattr(entry, "size", None):
                    raise ValueError(f"The ranks have different shapes for {name}. Give each rank a key of its own.")
                if isinstance(entry, TensorStorageMetadata):
                    known.chunks += [chunk for chunk in entry.chunks if chunk not in known.chunks]
        for name, entry in merged.state_dict_metadata.items():
            if isinstance(entry, TensorStorageMetadata):
                if sum(chunk.sizes.numel() for chunk in entry.chunks) != entry.size.numel():
                    raise ValueError(f"The ranks that are saving do not hold all of {name}. Save on its whole mesh.")
        return merged

    def _write(self, path: Path, chosen: list[MetadataIndex]) -> dict[MetadataIndex, Any]:
        self.folder.mkdir(parents=True, exist_ok=True)
        places = {}
        with open(path, "xb") as file:
            for key in chosen:
                value = self.pieces[key]
                # A copy, since `save` writes all the memory that a view lies in.
                rl.save(value.to("cpu", copy=True) if isinstance(value, Tensor) else value, buffer := io.BytesIO())
                places[key] = stored._StorageInfo(path.name, file.tell(), buffer.tell())
                file.write(buffer.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        return places

    def _commit(self, index: Metadata) -> None:
        # Files that are newer than the old index may be those of a save that is still going on.
        since = (self.folder / INDEX).stat().st_mtime if (self.folder / INDEX).exists() else -math.inf
        stored.write_index(self.folder, index)
        for path in self.folder.iterdir():
            with contextlib.suppress(OSError):
                is_old = _PIECES.fullmatch(path.name) and not path.stem.endswith(index.storage_meta.save_id)  # type: ignore[union-attr, arg-type]
                if is_old and path.stat().st_mtime <= since:
                    path.unlink()


def _prepare(op: str, state_dict: Mapping[str, Any], writer: FileSystemWriter, ranks: _Ranks) -> _Save:
    made: list[_Save] = []
    ranks.each(lambda: made.append(_Save(_opened(state_dict), writer, op == "async_save")))
    return made[0]


def save(
    state_dict: Mapping[str, Any],
    *,
    checkpoint_id: PathLike | None = None,
    storage_writer: FileSystemWriter | None = None,
    planner: None = None,
    process_group: ProcessGroup | None = None,
    no_dist: bool = False,
) -> Metadata:
    """Save `state_dict` in the folder `checkpoint_id`, and return the index. All ranks call it, unless `no_dist`.

    What is no DTensor is taken to be the same on all ranks that have its key, and is saved from the first of them.
    """
    writer = _storage("save", FileSystemWriter, checkpoint_id, storage_writer, planner)
    with contextlib.suppress(RuntimeError):  # At exit the thread has finished its work already.
        _background.submit(int).result()
    ranks = _Ranks("save", process_group, no_dist)
    return _prepare("save", state_dict, writer, ranks).finish(ranks)


def async_save(
    state_dict: Mapping[str, Any],
    *,
    checkpoint_id: PathLike | None = None,
    storage_writer: FileSystemWriter | None = None,
    planner: None = None,
    process_group: ProcessGroup | None = None,
    no_dist: bool = False,
) -> Future[Metadata]:
    """Like `save`, but copy the state and write it in the background. Take the `result()` before the group ends."""
    writer = _storage("async_save", FileSystemWriter, checkpoint_id, storage_writer, planner)
    ranks = _Ranks("async_save", process_group, no_dist)
    prepared = _prepare("async_save", state_dict, writer, ranks)
    if (group := ranks.group) is not None:
        # A group of its own, since training goes on in the other.
        if group not in _background_groups:
            members = distributed.get_process_group_ranks(group)
            _background_groups[group] = distributed.new_group(members, use_local_synchronization=True, sort_ranks=False)
        ranks.group = _background_groups[group]
    return _background.submit(prepared.finish, ranks)


def _fill(folder: Path, index: Metadata, name: str, tensor: Tensor) -> None:
    piece, starts = _own_piece(tensor)
    filled = 0
    for chunk in index.state_dict_metadata[name].chunks:  # type: ignore[union-attr]
        first = [max(pair) for pair in zip(starts, chunk.offsets)]
        ends = [min(a + m, b + n) for a, m, b, n in zip(starts, piece.shape, chunk.offsets, chunk.sizes)]
        if count := math.prod(sizes := [max(end - start, 0) for start, end in zip(first, ends)]):
            source = stored.read_piece(folder, index.storage_data[MetadataIndex(name, chunk.offsets)])
            ours, theirs = ([at - start for at, start in zip(first, each)] for each in (starts, chunk.offsets))
            within(piece, ours, sizes).copy_(within(source, theirs, sizes))
            filled += count
    if filled != piece.numel():
        raise ValueError(f"The checkpoint has {filled} of the {piece.numel()} elements of {name} that this rank needs.")


def load(
    state_dict: dict[str, Any],
    *,
    checkpoint_id: PathLike | None = None,
    storage_reader: FileSystemReader | None = None,
    planner: None = None,
    process_group: ProcessGroup | None = None,
    no_dist: bool = False,
) -> None:
    """Fill `state_dict` in place from the folder `checkpoint_id`. Its tensors may be spread in any way.

    Nothing is changed unless the checkpoint has every key, with the right shape.
    """
    reader, ranks = (
        _storage("load", FileSystemReader, checkpoint_id, storage_reader, planner),
        _Ranks("load", process_group, no_dist),
    )
    state, indices = _opened(state_dict), list[Metadata]()

    def check() -> None:
        indices.append(reader.read_metadata())
        for name, (_, node, key) in _flattened(state).items():
            if (entry := indices[0].state_dict_metadata.get(name)) is None:
                raise RuntimeError(f"Missing key in the checkpoint: {name}. Take it out of the state dict.")
            value, size = node[key], getattr(entry, "size", None)
            if isinstance(value, Tensor) and value.shape != size:
                raise ValueError(f"Size mismatch for {name}: the checkpoint has {size}, and this rank {value.shape}.")
            if isinstance(value, Tensor) and (
                value.is_meta or any(it.is_partial() for it in getattr(value, "placements", ()))
            ):
                raise ValueError(f"{name} is a meta tensor or is Partial, and cannot be filled. Call `to_empty` first.")

    def fill() -> None:
        for name, (_, node, key) in _flattened(state).items():
            entry = indices[0].state_dict_metadata[name]
            if not isinstance(entry, TensorStorageMetadata):
                node[key] = stored.read_piece(reader.path, indices[0].storage_data[MetadataIndex(name)])
                continue
            if not isinstance(node[key], Tensor):
                node[key] = rl.empty(entry.size, dtype=entry.properties.dtype, device="cpu")
            _fill(reader.path, indices[0], name, node[key])

    ranks.each(check)
    ranks.each(fill)
    for key, value in state.items():
        if isinstance(state_dict[key], Stateful):
            state_dict[key].load_state_dict(value)
        else:
            state_dict[key] = value


def dcp_to_torch_save(dcp_checkpoint_dir: PathLike, torch_save_path: PathLike) -> None:
    """Join a checkpoint into one file that `torch.load` reads. One process does this alone."""
    index = stored.read_index(Path(dcp_checkpoint_dir))
    load(values := dict.fromkeys(index.state_dict_metadata), checkpoint_id=dcp_checkpoint_dir, no_dist=True)
    rl.save(_nested([((index.planner_data or {}).get(name, [name]), values[name]) for name in values]), torch_save_path)


def _nested(entries: list[tuple[Any, Any]]) -> Any:
    """The inverse of `_entries`."""
    if entries and not entries[0][0]:
        return entries[0][1]
    below: dict[Any, list[Any]] = {}
    for (key, *rest), value in entries:
        below.setdefault(key, []).append((rest, value))
    if isinstance(next(iter(below), None), int):
        return [_nested(below.get(place, [])) for place in range(max(below) + 1)]
    return {key: _nested(each) for key, each in below.items()}
