"""`save` and `load`: the records of the zip file, and the tensors among them."""

from __future__ import annotations

import contextlib
import io
import json
import os
import pickle
import zipfile
import zlib
from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.export._pt2.reading import Reader, Unreadable, device_of
from rushlight.export._pt2.vocabulary import ENUMS
from rushlight.export._pt2.writing import Writer, tensor_meta
from rushlight.export.exported_program import ExportedProgram
from rushlight.serialization._save import _opened

_MODEL, _EXAMPLE = "models/model.json", "data/sample_inputs/model.pt"
_MARKS = {"archive_format": "pt2", "archive_version": "0", ".data/version": "6\n", "byteorder": "little"}
_FOLDERS = {"weights": "weight", "constants": "tensor"}
_LARGEST_GRAPH, _MOST_COMPRESSION = 256 << 20, 100
_DAMAGE = (
    ArithmeticError, AssertionError, AttributeError, EOFError, LookupError, OSError, RuntimeError, StopIteration,
    SyntaxError, TypeError, ValueError, MemoryError, pickle.UnpicklingError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def _pickled(value: Any, protocol: int) -> bytes:
    rl.save(value, buffer := io.BytesIO(), pickle_protocol=protocol)
    return buffer.getvalue()


def save(
    ep: ExportedProgram,
    f: Any,
    *,
    extra_files: dict[str, Any] | None = None,
    opset_version: dict[str, int] | None = None,
    pickle_protocol: int = 2,
) -> None:
    """Write a program in the format that PyTorch reads too.

    Args:
        f: A path, which keeps its previous contents until the new ones are complete, or a binary file.
        extra_files: Texts to store with it, by name.
    """
    if not isinstance(ep, ExportedProgram):
        raise TypeError(f"export.save: expected an ExportedProgram, but got {type(ep).__name__}. Call `export` first.")
    model = Writer().program(ep)
    model["opset_version"] |= opset_version or {}
    example = b""
    # The example is only a convenience, so one of a class that cannot be pickled is left out.
    with contextlib.suppress(pickle.PicklingError, AttributeError):
        example = _pickled(ep.example_inputs, pickle_protocol) if ep.example_inputs else b""
    records: dict[str, Any] = {_MODEL: json.dumps(model), _EXAMPLE: example, **_MARKS}
    records |= {f"extra/{name}": text for name, text in (extra_files or {}).items()}
    for (folder, stem), tensors in zip(_FOLDERS.items(), (ep.state_dict, ep.constants)):
        config, paths = {}, dict[int, str]()
        for name, tensor in tensors.items():
            path = paths.setdefault(id(tensor), f"{stem}_{len(paths)}")
            is_plain = type(tensor) in (Tensor, nn.Parameter) and tensor._kind.layout is None
            is_parameter = isinstance(tensor, nn.Parameter)
            config[name] = {
                "path_name": path,
                "is_param": is_parameter,
                "use_pickle": not is_plain,
                "tensor_meta": tensor_meta(tensor),
            }
            flat = is_plain and tensor.detach().cpu().resolve_conj().resolve_neg().contiguous().view(-1)
            records[f"data/{folder}/{path}"] = (
                flat.view(rl.uint8).numpy().data if flat is not False else _pickled(tensor, pickle_protocol)
            )
        records[f"data/{folder}/model_{folder}_config.json"] = json.dumps({"config": config})
    with _opened(f) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in records.items():
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), content)


class _Records:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.entries = archive, {each.filename.partition("/")[2]: each for each in archive.infolist()}
        size = archive.fp.seek(0, os.SEEK_END) if archive.fp else 0
        if sum(each.file_size for each in self.entries.values()) > _MOST_COMPRESSION * size:
            raise Unreadable(f"it would unpack to more than {_MOST_COMPRESSION} times its size")
        version = self.read("archive_version").strip()[:20].decode() if "archive_version" in self.entries else None
        if version not in (None, _MARKS["archive_version"]):
            raise Unreadable(f"it has archive version {version!r}. Upgrade rushlight to read it")
        if _MODEL not in self.entries:
            raise Unreadable(
                "it has no exported program. Use `torch.load` for a checkpoint, and `torch.jit.load` for TorchScript"
            )

    def read(self, name: str) -> bytes:
        return self.archive.read(self.entries[name])

    def json(self, name: str) -> Any:
        if self.entries[name].file_size > _LARGEST_GRAPH:
            raise Unreadable(f"{name} is larger than {_LARGEST_GRAPH >> 20} MB")
        return json.loads(self.read(name))

    def unpickled(self, name: str) -> Any:
        return rl.load(io.BytesIO(self.read(name)), weights_only=True)

    def tensors(self, folder: str) -> dict[str, Tensor]:
        blocks, made, tensors = dict[str, Tensor](), dict[str, Tensor](), {}
        for name, entry in self.json(f"data/{folder}/model_{folder}_config.json")["config"].items():
            path, meta, key = f"data/{folder}/{entry['path_name']}", entry["tensor_meta"], json.dumps(entry)
            if key not in made and entry["use_pickle"]:
                made[key] = self.unpickled(path).detach()
            elif key not in made:
                if path not in blocks:
                    content = bytearray(self.read(path))
                    block = rl.frombuffer(content, dtype=rl.uint8) if content else rl.empty(0, dtype=rl.uint8)
                    blocks[path] = block.to(device_of(meta["device"]), copy=True)
                sizes, strides = ([each["as_int"] for each in meta[part]] for part in ("sizes", "strides"))
                made[key] = (
                    blocks[path]
                    .view(ENUMS["as_scalar_type"][meta["dtype"]])
                    .as_strided(sizes, strides, meta["storage_offset"]["as_int"])
                    .detach()
                )
            if entry["is_param"] and not isinstance(made[key], nn.Parameter):
                made[key] = nn.Parameter(made[key], requires_grad=bool(meta["requires_grad"]))
            tensors[name] = made[key]
        return tensors

    def example(self) -> Any:
        """It is only a convenience, so one that would take more than `weights_only` allows is done without."""
        try:
            return self.unpickled(_EXAMPLE) if self.entries[_EXAMPLE].file_size else None
        except pickle.UnpicklingError:
            return None


def load(
    f: Any, *, extra_files: dict[str, Any] | None = None, expected_opset_version: dict[str, int] | None = None
) -> ExportedProgram:
    """Read a program that `save` or PyTorch has written. No Python from the file is run.

    Args:
        extra_files: Is filled with the texts that were stored with it.
    """
    if isinstance(f, str | os.PathLike):
        with open(f, "rb") as file:
            return load(file, extra_files=extra_files, expected_opset_version=expected_opset_version)
    try:
        with zipfile.ZipFile(f) as archive:
            records = _Records(archive)
            model = records.json(_MODEL)
            if not (expected_opset_version or {}).items() <= model["opset_version"].items():
                raise Unreadable(f"its opsets are {model['opset_version']}, and not {expected_opset_version}")
            if extra_files is not None:
                extra_files |= {
                    name[6:]: records.read(name).decode() for name in records.entries if name.startswith("extra/")
                }
            return Reader(model).program(records.tensors("weights"), records.tensors("constants"), records.example())
    except Unreadable as error:
        raise RuntimeError(f"export.load: cannot read {getattr(f, 'name', 'the file')}: {error}.") from None
    except _DAMAGE as error:
        raise RuntimeError(
            f"export.load: {getattr(f, 'name', 'the file')} is damaged, or is no archive of `export.save` "
            f"({type(error).__name__}: {str(error)[:200]}). Copy or export it again."
        ) from error
