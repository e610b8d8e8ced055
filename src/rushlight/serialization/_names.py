"""Files call our classes and functions by PyTorch's names, so that either library reads the other's."""

from __future__ import annotations

import pickletools
import sys
from collections.abc import Iterator
from functools import reduce
from importlib import import_module
from typing import Any

_STABLE_PRIVATE_MODULES = ("_utils", "_tensor")
_MERGED_IN_PYTORCH = {"rushlight.nn.modules.attention": "rushlight.nn.modules.activation"}
# Where PyTorch's compiled functions say they live.
_COMPILED_HOMES = {"_C._nn": "nn.functional", "_C._linalg": "linalg", "_C._fft": "fft", "_C._special": "special"}
_TEXT_OPCODES = ("SHORT_BINUNICODE", "BINUNICODE")
_MEMO_OPCODES = ("BINGET", "LONG_BINGET")


def is_within(package: str, module: str) -> bool:
    return module.partition(".")[0] == package


def file_module(module: str, name: str) -> str:
    """The module under which a file knows `name`. Our private modules may be rearranged, so files avoid them."""
    if not is_within("rushlight", module):
        return module
    parts = _MERGED_IN_PYTORCH.get(module, module).split(".")
    private = [place for place, part in enumerate(parts) if part[0] == "_" and part not in _STABLE_PRIVATE_MODULES]
    if private and _member(".".join(parts[: private[0]]), name) is _member(module, name):
        parts = parts[: private[0]]
    return ".".join(["torch", *parts[1:]])


def _member(module: str, name: str) -> Any:
    try:
        return reduce(getattr, name.split("."), sys.modules.get(module) or import_module(module))
    except (AttributeError, ModuleNotFoundError):
        return None


def find_ours(module: str, name: str) -> Any:
    """What stands here for `name` of `module` in `torch`. It may be in another file of the same package."""
    if name == "_VariableFunctionsClass":
        return import_module("rushlight")
    if name == "_get_thnn_function_backend":  # Early releases gave every module a `_backend`, which nothing reads.
        return type(None)
    path = module.partition(".")[2]
    parts = ["rushlight", *filter(None, _COMPILED_HOMES.get(path, path).split("."))]
    for end in range(len(parts), min(len(parts), 2) - 1, -1):
        if (found := _member(".".join(parts[:end]), name)) is not None:
            return found
    raise missing(module, name)


def missing(module: str, name: str) -> RuntimeError:
    return RuntimeError(
        f"load: the file needs {module}.{name}, which rushlight does not have. In PyTorch, convert what uses it "
        "to plain tensors, and save again."
    )


def with_file_names(pickled: bytes) -> bytes:
    """Rename our modules in a pickle. Doing so afterwards suits every pickler, and Python's quick one has no hook."""
    pieces, copied = [], 0
    for start, end, replacement in _edits(pickled):
        pieces += [pickled[copied:start], replacement]
        copied = end
    return b"".join([*pieces, pickled[copied:]])


def _edits(pickled: bytes) -> Iterator[tuple[int, int, bytes]]:
    # Before protocol 4 a name is spelled out where it is used, so the search can end early.
    last = len(pickled) if pickled[:1] == b"\x80" and pickled[1] >= 4 else pickled.rfind(b"rushlight")
    memo: list[Any] = []
    module = name = None  # The last two items on the stack, if they are text.
    opcodes: Any = pickletools.genops(pickled)
    for opcode, argument, start in opcodes:
        if start > last:
            return
        if opcode.name == "GLOBAL" and is_within("rushlight", argument.partition(" ")[0]):
            yield start, start + len(argument) + 2, _global(*argument.split(" "))
        elif opcode.name == "STACK_GLOBAL" and module and name and is_within("rushlight", module):
            yield start, start + 1, b"00" + _global(module, name)  # Pop both, then give the name outright.
        if opcode.name == "FRAME":  # Frames are optional, and their lengths would now be wrong.
            yield start, start + 9, b""
        elif opcode.name == "MEMOIZE":
            memo.append(name)
        elif opcode.name in _MEMO_OPCODES and argument < len(memo):
            module, name = name, memo[argument]
        else:
            module, name = name, argument if opcode.name in _TEXT_OPCODES else None


def _global(module: str, name: str) -> bytes:
    return f"c{file_module(module, name)}\n{name}\n".encode()
