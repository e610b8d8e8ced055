"""What an archive's code can hold besides tensors and plain data: its own classes, objects and functions."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any

import rushlight as rl
from rushlight._aten.schemas import ENUMS

# TorchScript has no type for dtypes, layouts and memory formats, only their numbers.
_NUMBERS = {each: number for table in ENUMS.values() for number, each in enumerate(table) if each is not None}


def as_number(value: Any) -> Any:
    """The number of a dtype, layout or memory format. Anything else comes back as it is."""
    if not isinstance(value, rl.dtype | rl.layout | rl.memory_format):
        return value
    if value not in _NUMBERS:
        raise RuntimeError(f"jit: {value} cannot be named in TorchScript. Use torch.export.")
    return _NUMBERS[value]


class Error(Exception):
    """An exception that TorchScript code raised itself."""

    __module__ = "rushlight.jit"


@dataclass(eq=False, repr=False)
class Function:
    """A function of the archive, ready to run."""

    definition: ast.FunctionDef
    names: list[str]
    defaults: dict[str, Any] = field(default_factory=dict)
    run: Any = None  # Takes its arguments by position.

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.run(*self.bind(args, kwargs))

    def __deepcopy__(self, memo: dict[int, Any]) -> Function:
        return self

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """A value for each parameter."""
        name, later = self.definition.name, self.names[len(args) :]
        if len(args) > len(self.names):
            raise RuntimeError(f"{name}() takes at most the arguments {self.names}, but got {len(args)}.")
        if unknown := kwargs.keys() - later:
            raise RuntimeError(f"{name}() got '{min(unknown)}' twice, or does not take it. It takes {self.names}.")
        if missing := [each for each in later if each not in kwargs and each not in self.defaults]:
            raise RuntimeError(f"{name}() is missing value for argument '{missing[0]}'. It takes {self.names}.")
        return *args, *(kwargs[each] if each in kwargs else self.defaults[each] for each in later)


@dataclass(eq=False, repr=False)
class ScriptClass:
    """A class of the archive: a module, a plain class, an enum or a named tuple, as `base` says."""

    name: str
    base: str
    definition: ast.ClassDef
    types: dict[str, ast.expr] = field(default_factory=dict)  # Of the attributes, in order.
    stores: dict[str, str] = field(default_factory=dict)  # The dict of an instance in which each attribute is kept.
    constants: dict[str, Any] = field(default_factory=dict)
    methods: dict[str, Function] = field(default_factory=dict)
    tuple_type: Any = None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self.tuple_type is not None:
            return self.tuple_type(*args, **kwargs)
        if self.base == "Enum":
            return {member.value: member for member in self.constants.values()}[args[0]]
        made = ScriptObject(self)
        self.methods["__init__"](made, *args, **kwargs)
        return made

    def __deepcopy__(self, memo: dict[int, Any]) -> ScriptClass:
        return self


@dataclass(eq=False, repr=False)
class EnumMember:
    owner: ScriptClass
    name: str
    value: Any

    def __deepcopy__(self, memo: dict[int, Any]) -> EnumMember:
        return self


class ScriptObject:
    """An instance of a plain class. Its attributes are apart from Python's, so that a file cannot replace those."""

    def __init__(self, cls: ScriptClass) -> None:
        self._script_class = cls
        self._attributes: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("_script_class", "_attributes"):
            raise AttributeError(name)
        method = self._script_class.methods.get(name)
        return read(self, name) if method is None else lambda *args, **kwargs: method(self, *args, **kwargs)


def class_of(value: Any) -> ScriptClass | None:
    return getattr(value, "_script_class", None)


def read(owner: Any, name: str) -> Any:
    """An attribute that the class of `owner` declares."""
    state = owner.__dict__
    cls = state["_script_class"]
    try:
        store = cls.stores[name]
        return state[store][name] if store else state[name]
    except KeyError:
        if name in cls.constants:
            return cls.constants[name]
        raise AttributeError(f"'{cls.name.rpartition('.')[2]}' has no attribute '{name}'") from None


def write(owner: Any, name: str, value: Any) -> None:
    cls = class_of(owner)
    if cls is None or name not in cls.stores:
        raise RuntimeError(f"jit: the archive's code sets '{name}', which its class does not declare.")
    state = owner.__dict__
    (state[cls.stores[name]] if cls.stores[name] else state)[name] = value
