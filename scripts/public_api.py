"""Finding rushlight's public names and their signatures, in a way that gives the same under every Python."""

from __future__ import annotations

import ast
import inspect
from functools import cache
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import rushlight
from rushlight.compat.absent import MODULES
from rushlight.compat.finder import PACKAGES

# The command line has its --help, and the writer for TensorBoard is another package's.
_NOT_LIBRARY = ("rushlight.cli", "rushlight.compat.", "rushlight.utils.tensorboard")
_SHARDING = ("checkpoint", "checkpoint.state_dict", "fsdp", "tensor", "tensor.parallel")
_CONSTRUCTORS = ("__init__", "__new__")
# Python defines these for a class, and which of them varies with its version.
_AUTOMATIC = (
    "__annotate_func__", "__class_getitem__", "__getnewargs__", "__init_subclass__", "__replace__", "__subclasshook__",
)  # fmt: skip


def module_names() -> list[str]:
    """Every module with no private part in its name, the shallow ones first."""
    folder = Path(rushlight.__file__).parent
    written = (".".join(path.relative_to(folder).with_suffix("").parts) for path in folder.rglob("*.py"))
    # The distributions and `distributed` are described where users find them, not under each path that libraries use.
    made = [path for path in (*MODULES, *PACKAGES) if not path.startswith(("distributions.", "distributed."))]
    made += [f"distributed.{path}" for path in _SHARDING]
    names = {f"rushlight.{path}".removesuffix(".__init__") for path in (*written, *made)}
    public = [name for name in names if "._" not in name and not name.startswith(_NOT_LIBRARY)]
    return sorted(public, key=lambda name: (name.count("."), name))


def is_ours(value: Any) -> bool:
    # A native method knows only its class.
    return str(getattr(getattr(value, "__objclass__", value), "__module__", "")).partition(".")[0] == "rushlight"


def module_members(module: ModuleType) -> dict[str, Any]:
    """What `__all__` lists or, without one, what the module defines. A package also offers what it gathers."""
    if hasattr(module, "__all__"):
        found = {name: getattr(module, name) for name in module.__all__}
    else:
        homes = (module.__name__, f"{module.__name__}.")
        found = {
            name: value
            for name, value in vars(module).items()
            if (home := str(getattr(value, "__module__", ""))) == homes[0] or home.startswith(homes[1])
        }
    return {name: found[name] for name in sorted(found) if name[0] != "_" and not inspect.ismodule(found[name])}


@cache
def modules() -> dict[str, dict[str, Any]]:
    """The members of each public module."""
    return {name: module_members(import_module(name)) for name in module_names()}


@cache
def class_names() -> dict[type, str]:
    """The shortest path to each of our public classes."""
    names: dict[type, str] = {}
    for module, members in modules().items():
        for name, value in members.items():
            if inspect.isclass(value) and is_ours(value):
                names.setdefault(value, f"{module}.{name}")
    return names


def public_bases(cls: type) -> list[type]:
    """The nearest of our own public classes that `cls` derives from."""
    ancestors = [base for base in cls.__mro__[1:] if base in class_names()]
    return [base for base in ancestors if not any(base in other.__mro__[1:] for other in ancestors)]


def class_members(cls: type) -> dict[str, Any]:
    """The methods and attributes that our code gives `cls`, other than through a public base."""
    inherited = {each for base in public_bases(cls) for each in base.__mro__}
    owners = [base for base in cls.__mro__ if is_ours(base) and base not in inherited]
    members = {}
    for name in sorted({name for owner in owners for name in vars(owner)}):
        special = name.startswith("__") and name not in (*_CONSTRUCTORS, *_AUTOMATIC)
        if name[0] != "_" or special:
            getattr(cls, name, None)  # A member of `Tensor` is imported on its first use.
            value = inspect.getattr_static(cls, name)
            if not special or (inspect.isroutine(value) and is_ours(value) and _is_written(value)):
                members[name] = value
    return members


def _is_written(function: FunctionType) -> bool:
    """Not made by `dataclass` or `NamedTuple`."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is None or "rushlight" in Path(code.co_filename).parts


def signature_of(value: Any) -> str:
    """Return `(input, dim=None)` for a function or class of ours, without types, and "" for anything else."""
    if isinstance(value, staticmethod | classmethod):
        value = value.__func__
    skipped = 0
    if inspect.isclass(value):
        found = (vars(base)[name] for base in value.__mro__ for name in _CONSTRUCTORS if name in vars(base))
        value, skipped = getattr(first := next(found), "__func__", first), 1
    if not (inspect.isroutine(value) and callable(value)) or not (is_ours(value) or skipped):
        return ""
    if skipped and not is_ours(value) and not str(getattr(value, "__module__", "")).startswith("namedtuple"):
        return ""
    parameters = [_plain(each) for each in inspect.signature(value).parameters.values()]
    if skipped and parameters and parameters[0].kind is not inspect.Parameter.VAR_POSITIONAL:
        del parameters[0]
    if getattr(getattr(value, "form", None), "adds_out", False):
        place = sum(each.kind is not each.VAR_KEYWORD for each in parameters)
        parameters.insert(place, inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None))
    return str(inspect.Signature(parameters))


class _Text(str):
    __repr__ = str.__str__


def _plain(parameter: inspect.Parameter) -> inspect.Parameter:
    """Without its type, and with `...` for a default that has no lasting spelling."""
    default = parameter.default
    if default is not parameter.empty:
        text = repr(default)
        if not isinstance(default, rushlight.dtype | rushlight.layout | rushlight.memory_format | float):
            try:
                ast.literal_eval(text)
            except (SyntaxError, ValueError):
                text = "..."
        default = _Text(text)
    return parameter.replace(annotation=parameter.empty, default=default)
