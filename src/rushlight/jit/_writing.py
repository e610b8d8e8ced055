"""Writing a TorchScript archive. PyTorch reads its pickles in C++, which knows few opcodes, so we write them."""

from __future__ import annotations

import ast
import pickle
import struct
from collections.abc import Mapping
from typing import Any

from rushlight import Tensor, device, strided
from rushlight._core.storages import TypedStorage
from rushlight.jit._modules import LoadedModule
from rushlight.jit._objects import EnumMember, as_number, class_of, read
from rushlight.serialization._save import _opened, _Storages
from rushlight.serialization._zip import write_records

VERSION = 10  # PyTorch applies an op's former meaning to files older than the change.
_LITERALS = {None: pickle.NONE, True: pickle.NEWTRUE, False: pickle.NEWFALSE}


def _global(path: str) -> bytes:
    return pickle.GLOBAL + "{0}\n{2}\n".format(*path.rpartition(".")).encode()


def _type_arguments(annotation: ast.expr | None, value: Any) -> tuple[ast.expr | None, list[Any]]:
    """The type of a container without `Optional` around it, and the types in its brackets."""
    if not isinstance(annotation, ast.Subscript):
        return None, []
    name = ast.unparse(annotation.value)
    parts = annotation.slice.elts if isinstance(annotation.slice, ast.Tuple) else [annotation.slice]
    if name in ("Optional", "Union"):
        return next((found for part in parts if (found := _type_arguments(part, value))[0]), (None, []))
    return (
        (annotation, parts)
        if isinstance(value, {"List": list, "Dict": dict, "Tuple": tuple}.get(name, ()))
        else (None, [])
    )


class _Pickler:
    def __init__(self) -> None:
        self.storages = _Storages(legacy=False)
        self.output = bytearray(pickle.PROTO + b"\x02")
        self._places: dict[int, tuple[int, Any]] = {}

    def dump(self, value: Any) -> bytes:
        self.value(value)
        return bytes(self.output + pickle.STOP)

    def value(self, value: Any, annotation: ast.expr | None = None) -> None:
        value = as_number(value)
        if value is None or isinstance(value, bool):
            self.output += _LITERALS[value]
        elif isinstance(value, int):
            self.output += pickle.LONG1 + b"\x08" + struct.pack("<q", value)
        elif isinstance(value, float):
            self.output += pickle.BINFLOAT + struct.pack(">d", value)
        elif isinstance(value, str):
            self.output += pickle.BINUNICODE + struct.pack("<I", len(text := value.encode())) + text
        elif isinstance(value, complex):
            self.call("builtins.complex", value.real, value.imag)
        elif isinstance(value, device):
            self.call("torch.device", str(value))
        elif isinstance(value, EnumMember):
            self.output += _global(value.owner.name)
            self.value(value.value)
            self.output += pickle.REDUCE
        elif isinstance(value, tuple):
            self.items(value, _type_arguments(annotation, value)[1], pickle.TUPLE)
        elif id(value) in self._places:
            self.output += pickle.LONG_BINGET + struct.pack("<I", self._places[id(value)][0])
        else:
            self.shared(value, annotation)
            self.output += pickle.LONG_BINPUT + struct.pack("<I", len(self._places))
            self._places[id(value)] = len(self._places), value

    def items(self, values: Any, annotations: list[Any], ending: bytes) -> None:
        self.output += pickle.MARK
        for place, value in enumerate(values):
            self.value(value, annotations[place % len(annotations)] if annotations else None)
        self.output += ending

    def call(self, function: str, *args: Any) -> None:
        self.output += _global(function)
        self.items(args, [], pickle.TUPLE + pickle.REDUCE)

    def shared(self, value: Any, annotation: ast.expr | None) -> None:
        if isinstance(value, Tensor):
            self.tensor(value)
        elif isinstance(value, list | dict):
            annotation, parts = _type_arguments(annotation, value)
            self.output += (_global("torch.jit._pickle.restore_type_tag") + pickle.MARK) * (annotation is not None)
            if isinstance(value, list):
                self.output += pickle.EMPTY_LIST
                self.items(value, parts, pickle.APPENDS)
            else:
                self.output += pickle.EMPTY_DICT
                self.items([part for pair in value.items() for part in pair], parts, pickle.SETITEMS)
            if annotation is not None:
                self.value(ast.unparse(annotation))
                self.output += pickle.TUPLE + pickle.REDUCE
        elif (cls := class_of(value)) is not None:
            self.output += _global(cls.name) + pickle.EMPTY_TUPLE + pickle.NEWOBJ
            if getter := cls.methods.get("__getstate__"):
                self.value(getter(value), getter.definition.returns)
            else:
                self.output += pickle.EMPTY_DICT
                state = [part for name in cls.types for part in (name, read(value, name))]
                self.items(state, [part for each in cls.types.values() for part in (None, each)], pickle.SETITEMS)
            self.output += pickle.BUILD
        else:
            raise RuntimeError(f"jit.save: an attribute holds a Python {type(value).__name__}. Script or remove it.")

    def tensor(self, tensor: Tensor) -> None:
        if tensor.layout is not strided or tensor.is_quantized:
            raise RuntimeError("jit.save: only dense tensors can be saved. Call to_dense() or dequantize() first.")
        plain = tensor.detach().resolve_conj().resolve_neg()
        kind, cls, *identity = (
            self.storages.identify(TypedStorage(wrap_storage=plain.untyped_storage(), dtype=plain.dtype)) or ()
        )
        self.output += _global("torch._utils._rebuild_tensor_v2") + pickle.MARK + pickle.MARK
        self.value(kind)
        self.output += _global(f"torch.{cls.__name__}")
        for part in identity:
            self.value(part)
        self.output += pickle.TUPLE + pickle.BINPERSID
        for part in (plain.storage_offset(), tuple(plain.shape), plain.stride(), tensor.requires_grad):
            self.value(part)
        self.output += _global("collections.OrderedDict") + pickle.EMPTY_TUPLE + pickle.REDUCE
        self.output += pickle.TUPLE + pickle.REDUCE


def write_archive(module: LoadedModule, f: Any, extra_files: Mapping[str, str | bytes]) -> None:
    program = module._program
    if any(each._program is not program for each in module.modules() if isinstance(each, LoadedModule)):
        raise RuntimeError("jit.save: a child was replaced by one from another archive. Trace the whole model.")
    records: dict[str, Any] = {}
    for folder, value in (("data", module), ("constants", program.constants)):
        pickler = _Pickler()
        records[f"{folder}.pkl"] = pickler.dump(value)
        records |= {f"{folder}/{key}": block for key, block in pickler.storages.blocks.items()}
    records |= {f"code/{path.replace('.', '/')}.py": source.encode() for path, source in program.sources.items()}
    records |= {f"extra/{name}": data.encode() if isinstance(data, str) else data for name, data in extra_files.items()}
    with _opened(f) as file:
        write_records(file, records | {"byteorder": b"little", "version": b"%d\n" % program.version})
