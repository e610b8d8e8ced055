"""Whether rushlight supports one use of `torch`. It asks the modules themselves, so there is no list to maintain."""

from __future__ import annotations

import ast
import inspect
import sys
import textwrap
import warnings
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import rushlight
from rushlight._base.absent import is_absent
from rushlight.cli.uses import Use
from rushlight.compat.finder import complete_files

# NumPy's spellings, which every op takes without naming them.
_SPELLINGS = {"axis", "keepdims", "x", "a", "x1", "x2", "out"}
# An unknown method may be any object's. These can only be a tensor's or a module's.
_LACKING_METHODS = {".ipu", ".mtia", ".reinforce", ".symeig", ".xpu"}


@cache
def _resolve(name: str) -> tuple[Any, str | None]:
    """What a dotted name means, as far as it can be followed; and the part that is missing or a placeholder."""
    complete_files()
    found: Any = rushlight
    parts = name.split(".")
    for depth, part in enumerate(parts[1:], 2):
        is_open = isinstance(found, ModuleType) or found is rushlight.Tensor
        try:
            with warnings.catch_warnings(action="ignore"):
                if not (hasattr(found, part) or is_open):
                    return None, None
                path = ".".join(["rushlight", *parts[1:depth]])
                found = getattr(found, part) if hasattr(found, part) else import_module(path)
        except ImportError:
            return None, ".".join(parts[:depth])
        if is_absent(found):
            return found, ".".join(parts[:depth])
    return found, None


def lacking(name: str, placeholders: bool = True) -> str | None:
    """The first part of a name in `torch` that is missing or, if they count, only a placeholder."""
    found, lack = _resolve(name) if name.partition(".")[0] == "torch" else (None, None)
    return lack if placeholders or found is None else None


def unsupported(use: Use) -> str | None:
    """What is lacking for a name, a tensor's method or the arguments of a call."""
    is_method = use.name.startswith(".")
    name = f"torch.Tensor{use.name}" if is_method else use.name
    if use.call and use.name in _LACKING_METHODS:
        return name
    if name.partition(".")[0] != "torch" or (is_method and not (use.call and hasattr(rushlight.Tensor, use.name[1:]))):
        return None
    function, lack = _resolve(name)
    if lack or not use.call or not callable(function):
        return lack
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    keywords = {each.arg: each.value for each in use.call.keywords if each.arg}
    # Other classes have methods of the same names, with other arguments.
    if not is_method and not any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values()):
        if unknown := sorted(keywords.keys() - signature.parameters.keys() - _SPELLINGS - _words(function)):
            return f"{name}({unknown[0]}=...)"
    given = dict(zip([*signature.parameters][is_method:], use.call.args)) | keywords
    return _refusal(name, function, signature, given)


@cache
def _definition(function: Any) -> ast.FunctionDef | None:
    try:
        source = inspect.getsource(function.__init__ if inspect.isclass(function) else function)
        return next(each for each in ast.parse(textwrap.dedent(source)).body if isinstance(each, ast.FunctionDef))
    except (OSError, TypeError, SyntaxError, StopIteration):
        return None


def _words(function: Any) -> set[str]:
    """The other names for arguments, which `@public` lists."""
    decorators = getattr(_definition(function), "decorator_list", ())
    nodes = [node for each in decorators for node in ast.walk(each)]
    return {word for node in nodes for word in str(getattr(node, "value", "")).replace("=", " ").split()}


def _refusal(name: str, function: Any, signature: inspect.Signature, given: dict[str, ast.expr]) -> str | None:
    """Try the function's own conditions for raising NotImplementedError on the arguments that are literals."""
    values = {key: each.default for key, each in signature.parameters.items() if each.default is not each.empty}
    for key, expression in given.items():
        try:
            values[key] = ast.literal_eval(expression)
        except (ValueError, TypeError):
            values.pop(key, None)
    module = sys.modules.get(getattr(inspect.unwrap(function), "__module__", ""), rushlight)
    for statement in getattr(_definition(function), "body", ()):
        if not (
            isinstance(statement, ast.If) and ast.unparse(statement.body[0]).startswith("raise NotImplementedError")
        ):
            continue
        read = sorted({node.id for node in ast.walk(statement.test) if isinstance(node, ast.Name)} & given.keys())
        try:
            if read and eval(ast.unparse(statement.test), {**vars(module), **values}):
                return f"{name}({', '.join(f'{key}={ast.unparse(given[key])}' for key in read)})"
        except Exception:  # It needs a value that only a run would give.
            continue
    return None
