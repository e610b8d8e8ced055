"""How values, names and types are written in TorchScript's source."""

from __future__ import annotations

import collections.abc
import math
import types
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.fx._codegen import is_name
from rushlight.jit._objects import as_number

_TYPE_NAMES = {
    Tensor: "Tensor", nn.Parameter: "Tensor", int: "int", float: "float", bool: "bool", str: "str", complex: "complex",
    type(None): "NoneType", None: "NoneType", rl.device: "Device", rl.dtype: "int", rl.layout: "int",
    rl.memory_format: "int", rl.Size: "List[int]", Any: "Any",
}  # fmt: skip
_RESERVED = {"torch", "ops", "CONSTANTS", "annotate", "inf", "nan", "fork", "getattr", "float", "__torch__"}
_GENERIC_NAMES = {list: "List", collections.abc.Sequence: "List", tuple: "Tuple", dict: "Dict"}


class Untranslatable(Exception):
    """TorchScript cannot say this."""


class Code:
    """An expression whose value is known only when the saved model runs."""

    def __init__(self, text: str) -> None:
        self.text = text


class Member(NamedTuple):
    """A module of the model, and the expression that reaches it."""

    module: nn.Module
    text: str


def quoted(text: str) -> str:
    """A string literal in which nothing can end the string."""
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in text.encode()) + '"'


def is_plain_name(name: str) -> bool:
    return is_name(name) and name.isascii()


def variable_name(name: str) -> str:
    return name + "_" * (name in _RESERVED) if is_plain_name(name) else "_" + name.encode().hex()


def member_of(owner: str, name: str) -> str:
    return f"{owner}.{name}" if is_plain_name(name) else f"getattr({owner}, {quoted(name)})"


def is_named_tuple(cls: Any) -> bool:
    return isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields") and cls is not Member


def spell(value: Any, other: Callable[[Any], str]) -> str:
    """The source of a value. `other` writes what has no literal, such as a tensor or a named tuple's class."""
    value = as_number(value)
    if isinstance(value, Code | Member):
        return value.text
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, int | float):
        text = repr(int(value) if isinstance(value, int) else float(value))
        return f'float("{text}")' if not math.isfinite(value) else f"({text})" if text[0] == "-" else text
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, rl.device):
        return f"torch.device({quoted(str(value))})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spell(key, other)}: {spell(item, other)}" for key, item in value.items()) + "}"
    if not isinstance(value, tuple | list):
        return other(value)
    items = ", ".join(spell(item, other) for item in value)
    if is_named_tuple(type(value)):
        return f"{other(type(value))}({items})"
    return f"[{items}]" if isinstance(value, list | rl.Size) else f"({items}{',' * (len(value) == 1)})"


def type_name(annotation: Any, other: Callable[[Any], str]) -> str:
    """The source of a Python annotation."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Final:
        return type_name(parts[0], other)
    if origin in (typing.Union, types.UnionType):
        names = list(dict.fromkeys(type_name(part, other) for part in parts if part is not type(None)))
        inner = names[0] if len(names) == 1 else f"Union[{', '.join(names)}]"
        return f"Optional[{inner}]" if type(None) in parts else inner
    if origin in _GENERIC_NAMES and parts and ... not in parts:
        return f"{_GENERIC_NAMES[origin]}[{', '.join(type_name(part, other) for part in parts)}]"
    if is_named_tuple(annotation):
        return other(annotation)
    if annotation in _TYPE_NAMES:
        return _TYPE_NAMES[annotation]
    raise Untranslatable(f"TorchScript has no type {annotation}")


def type_of(value: Any) -> str:
    """The type that TorchScript gives a value. As there, an empty container is taken to be for tensors."""
    if isinstance(value, Tensor):
        return "Tensor"
    if type(value) in _TYPE_NAMES:
        return _TYPE_NAMES[type(value)]
    if isinstance(value, tuple):
        return f"Tuple[{', '.join(map(type_of, value)) or '()'}]"
    if isinstance(value, list):
        return f"List[{_common_type(value, 'Tensor')}]"
    if isinstance(value, dict):
        return f"Dict[{_common_type(value, 'str')}, {_common_type(value.values(), 'Tensor')}]"
    raise Untranslatable(f"TorchScript has no type for a {type(value).__name__}")


def _common_type(values: Any, default: str) -> str:
    names = {type_of(value) for value in values}
    if len(kinds := names - {"NoneType"}) > 1:
        raise Untranslatable(f"a container mixes {' and '.join(sorted(kinds))}")
    name = kinds.pop() if kinds else default
    return f"Optional[{name}]" if "NoneType" in names else name
