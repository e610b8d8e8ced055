"""Reading a TorchScript archive: a zip file of source code, and two pickles of state and constants."""

from __future__ import annotations

import contextlib
import io
import os
import pickle
from typing import IO, Any, ClassVar

from rushlight import Tensor, device, nn
from rushlight._memory.layout import Array
from rushlight.jit._building import Unsupported
from rushlight.jit._modules import LoadedModule
from rushlight.jit._objects import Error, ScriptClass, ScriptObject, class_of, write
from rushlight.jit._program import LONGEST_SOURCE, Program
from rushlight.serialization._foreign import SAMPLE_SIZE, _describe
from rushlight.serialization._limits import OBJECT_SIZE, LimitError
from rushlight.serialization._load import _Storages
from rushlight.serialization._overwrite import last_complete
from rushlight.serialization._restricted import Refusal, RestrictedUnpickler
from rushlight.serialization._zip import SIGNATURE, ZipContainer

_DEEPEST_MODULES = 200
_MOST_MODULES = 1_000_000


class _Archive(ZipContainer):
    folder = "data"

    def check_kind(self, names: list[str]) -> None:
        if not self._entries.keys() >= {"data.pkl", "constants.pkl"}:
            hint = "Read it with torch.load" if "data.pkl" in self._entries else "Write one with torch.jit.save"
            raise RuntimeError(f"jit.load: {self.name} is not a TorchScript archive: it has no constants.pkl. {hint}.")

    def block(self, key: str, size: int) -> Array:
        entry = self._entries.get(f"{self.folder}/{key}")
        if entry is None or entry.file_size != size:
            raise self.corrupt(f"storage {key!r} is missing, or does not have {size} bytes")
        return self._record(f"{self.folder}/{key}")

    def get(self, name: str) -> bytes | None:
        return self._record(name).tobytes() if name in self._entries else None

    def sources(self) -> dict[str, str]:
        names = [name for name in self._entries if name.startswith("code/") and name.endswith(".py")]
        if sum(self._entries[name].file_size for name in names) > LONGEST_SOURCE:
            raise Unsupported(f"it has more than {LONGEST_SOURCE:,} bytes of code, which is the limit")
        return {name[5:-3].replace("/", "."): self._record(name).tobytes().decode() for name in names}

    def version(self) -> int:
        return int(self.get(".data/version") or self.get("version") or b"3")


def _tagged(value: Any, tag: str = "") -> Any:
    return value


class _Unpickler(RestrictedUnpickler):
    """Builds instances of the archive's own classes too."""

    def __init__(self, archive: _Archive, folder: str, program: Program, map_location: Any) -> None:
        pickled = archive.get(f"{folder}.pkl") or b""
        archive.limits.spend(max(len(pickled) - archive._entries[f"{folder}.pkl"].compress_size, 0) * OBJECT_SIZE)
        super().__init__(io.BytesIO(pickled), archive.limits, encoding="utf-8")
        archive.folder, self._program, self._storages = folder, program, _Storages(archive, map_location)
        # By identity: how deep and how large the tree under each finished module is.
        self._trees: dict[int, tuple[int, int, Any]] = {}

    def persistent_load(self, identity: Any) -> Any:
        return self._storages.find(identity)

    def find_class(self, module: str, name: str) -> Any:
        if module == "torch.jit._pickle" and (name == "restore_type_tag" or name.startswith("build_")):
            return _tagged
        if not module.startswith("__torch__"):
            return super().find_class(module, name)
        if not isinstance(cls := self._program.find(f"{module}.{name}"), ScriptClass):
            raise Unsupported(f"it holds a {module}.{name}, a class of C++ or one that its code does not define")
        return cls

    def _call(self, function: Any, arguments: Any, keywords: Any = None, new: bool = False) -> Any:
        if not isinstance(function, ScriptClass):
            return super()._call(function, arguments, keywords, new)
        if function.base in ("Enum", "NamedTuple"):
            return function(arguments) if function.base == "Enum" else function(*arguments)
        return LoadedModule(function, self._program) if function.base == "Module" else ScriptObject(function)

    def _restore(self) -> None:
        target, cls = self.stack[-2], class_of(self.stack[-2])
        if cls is None or id(target) in self._trees:
            raise Unsupported("its pickle sets the state of something twice, or of what has none")
        state = self.stack.pop()
        if "__setstate__" in cls.methods:
            cls.methods["__setstate__"](target, state)
        elif type(state) is not dict or state.keys() != cls.types.keys():
            raise Unsupported(f"the attributes of a {cls.name} are not those that its class declares")
        else:
            for name in cls.types:
                write(target, name, state[name])
        depth, size = 1, 1
        if isinstance(target, LoadedModule):
            finish_module(target)
            for child in target._modules.values():
                if id(child) not in self._trees or not isinstance(child, LoadedModule):
                    raise Unsupported(f"a child of a {cls.name} is no module, or contains its parent")
                depth, size = max(depth, self._trees[id(child)][0] + 1), size + self._trees[id(child)][1]
        if depth > _DEEPEST_MODULES or size > _MOST_MODULES:
            raise Unsupported(f"it passes the limit of {_MOST_MODULES:,} modules, nested {_DEEPEST_MODULES} deep")
        self._trees[id(target)] = depth, size, target

    dispatch: ClassVar[Any] = RestrictedUnpickler.dispatch | {pickle.BUILD[0]: _restore}


def finish_module(module: LoadedModule) -> None:
    cls = module._script_class
    if not all(isinstance(each, Tensor | None) for each in (*module._parameters.values(), *module._buffers.values())):
        raise Unsupported(f"a parameter or buffer of a {cls.name} is no tensor")
    # A parent's code has the hooks of its children written into it, and does not come this way.
    for name in cls.constants.get("__forward_pre_hooks__", ()):
        module.register_forward_pre_hook(cls.methods[name])
    for name in cls.constants.get("__forward_hooks__", ()):
        module.register_forward_hook(cls.methods[name])


def _tie_parameters(root: LoadedModule) -> None:
    made: dict[int, Any] = {}
    for module in root.modules():
        for name, tensor in module._parameters.items():
            if tensor is not None:
                made.setdefault(id(tensor), (nn.Parameter(tensor, tensor.requires_grad), tensor))
                module._parameters[name] = made[id(tensor)][0]


def _read(file: IO[bytes], name: str, map_location: Any, extra_files: dict[str, Any]) -> LoadedModule:
    position, start = file.tell(), file.read(SAMPLE_SIZE)
    if not start.startswith(SIGNATURE):
        found = _describe(start) if start else "empty, or was read to its end already (then call seek(0) first)"
        raise RuntimeError(f"jit.load: {name} is not a TorchScript archive: it is {found}.")
    file.seek(position)
    archive = _Archive(file, name, limited=True, mapped=False, strict=True)
    program = Program(archive.sources(), (), archive.version())
    program.place_attributes()
    program.constants = tuple(_Unpickler(archive, "constants", program, map_location).load())
    program.build()
    unpickler = _Unpickler(archive, "data", program, map_location)
    root = unpickler.load()
    if not isinstance(root, LoadedModule) or id(root) not in unpickler._trees:
        raise Unsupported("it holds no module")
    _tie_parameters(root)
    extra_files.update({key: data for key in extra_files if (data := archive.get(f"extra/{key}")) is not None})
    archive.finish()
    program.finish_loading()
    return root


def load(f: Any, map_location: Any = None, _extra_files: dict[str, Any] | None = None) -> LoadedModule:
    """Read a TorchScript archive that PyTorch or `save` wrote. Its code can reach tensors and nothing else.

    Args:
        map_location: The device for all tensors.
        _extra_files: A dict whose keys name files stored beside the model. Their bytes become its values.
    """
    is_path = isinstance(f, str | os.PathLike)
    name = os.fsdecode(f) if is_path else "the file"
    if is_path and (not os.path.exists(f) or os.path.isdir(f)):
        raise ValueError(
            f"jit.load: The provided filename {name} {'is a directory' if os.path.isdir(f) else 'does not exist'}."
        )
    if not is_path and (not hasattr(f, "read") or isinstance(f, io.TextIOBase)):
        raise TypeError(f"jit.load: needs a path or a binary file, not a {type(f).__name__}. Wrap bytes in io.BytesIO.")
    if not isinstance(map_location, str | device | None):
        raise ValueError(f"jit.load: map_location must be a device or its name, but is {map_location!r}.")
    with open(f, "rb") if is_path else contextlib.nullcontext(f) as opened:
        is_seekable = getattr(opened, "seekable", lambda: False)()
        with last_complete(opened if is_seekable else io.BytesIO(opened.read())) as file:
            try:
                return _read(file, name, map_location, {} if _extra_files is None else _extra_files)
            except LimitError as error:
                raise RuntimeError(f"jit.{error.args[0].replace(' for weights_only=True', '')}.") from None
            except Refusal:
                raise RuntimeError(f"jit.load: {name} calls Python code that no TorchScript archive needs.") from None
            except (Unsupported, Error) as error:
                raise RuntimeError(f"jit.load: cannot run {name}: {error}.") from None
            except (RuntimeError, OSError):
                raise
            except Exception as error:
                raise RuntimeError(
                    f"jit.load: {name} is corrupt: {error!r:.200}. Copy or download it again."
                ) from error
