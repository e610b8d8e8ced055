"""The code of an archive: its source files, parsed into classes and functions."""

from __future__ import annotations

import ast
import collections
import warnings
from collections.abc import Mapping
from typing import Any

from rushlight.jit._building import Builder, Unsupported, dotted
from rushlight.jit._objects import EnumMember, Function, ScriptClass

# docs/shipping.md states these limits.
LONGEST_SOURCE = 8 << 20
DEEPEST_SYNTAX = 120
MOST_STEPS_TO_LOAD = 1_000_000
_NAME_LISTS = ("__parameters__", "__buffers__", "__forward_hooks__", "__forward_pre_hooks__")


def _parse(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unsupported(f"its code cannot be parsed ({error})") from None
    level: list[ast.AST] = [tree]
    for _ in range(DEEPEST_SYNTAX):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise Unsupported(f"its code is nested more than {DEEPEST_SYNTAX} deep, which is the limit")
    return tree.body


def _function(definition: ast.FunctionDef) -> Function:
    arguments = definition.args
    if arguments.vararg or arguments.kwarg or arguments.posonlyargs:
        raise Unsupported(f"the function {definition.name} takes any number of arguments")
    return Function(definition, [each.arg for each in (*arguments.args, *arguments.kwonlyargs)])


class Program:
    """Everything that `sources` define, by qualified name. It raises `Unsupported` for what is no TorchScript.

    Args:
        sources: The text of each file, by its dotted path, such as `__torch__.torch.nn.functional`.
        constants: What the code calls `CONSTANTS.c0`, and so on. It may be set later, before `build`.
    """

    def __init__(self, sources: Mapping[str, str], constants: tuple[Any, ...], version: int) -> None:
        self.sources, self.constants, self.version = sources, constants, version
        self.scope: dict[str, Any] = {"__builtins__": {}, "loading": True, "spend": self._spend}
        self._steps = 0
        self._definitions: dict[str, Function | ScriptClass] = {}
        for path, source in sources.items():
            for node in _parse(source):
                if isinstance(node, ast.FunctionDef):
                    self._definitions[f"{path}.{node.name}"] = _function(node)
                elif isinstance(node, ast.ClassDef):
                    self._definitions[f"{path}.{node.name}"] = self._declare(f"{path}.{node.name}", node)
                elif not isinstance(node, ast.Assign | ast.Import):  # The oldest files begin with these.
                    raise Unsupported(f"line {node.lineno} of {path} is neither a class nor a function")

    def find(self, name: str) -> Function | ScriptClass | None:
        return self._definitions.get(name)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS_TO_LOAD:
            raise Unsupported(f"restoring its state takes more than {MOST_STEPS_TO_LOAD:,} steps, which is the limit")

    def _declare(self, name: str, definition: ast.ClassDef) -> ScriptClass:
        cls = ScriptClass(name, dotted(definition.bases[0]) if definition.bases else "", definition)
        for node in definition.body:
            match node:
                case ast.FunctionDef():
                    cls.methods[node.name] = _function(node)
                case ast.Assign([ast.Name(key)], value) if cls.base == "Enum":
                    cls.constants[key] = EnumMember(cls, key, ast.literal_eval(value))
                case ast.Assign([ast.Name(key)], value) if key in _NAME_LISTS:
                    cls.constants[key] = list(ast.literal_eval(value))
                case ast.AnnAssign(ast.Name(key), annotation, value) if value is None or cls.base == "NamedTuple":
                    cls.types[key] = annotation
                case ast.Assign([ast.Subscript(ast.Name("__annotations__"), ast.Constant(str(key)))], annotation):
                    cls.types[key] = annotation
                case ast.AnnAssign(ast.Name()) | ast.Assign([ast.Name("__annotations__")]) | ast.Pass():
                    pass
                case _:
                    raise Unsupported(f"line {node.lineno} of the class {definition.name} declares nothing")
        if cls.base == "NamedTuple":
            cls.tuple_type = collections.namedtuple(definition.name, list(cls.types), rename=True)  # type: ignore[misc]
        return cls

    def _store(self, cls: ScriptClass, name: str) -> str:
        if cls.base != "Module":
            return "_attributes"
        member = self.find(dotted(cls.types[name]))
        if isinstance(member, ScriptClass) and member.base in ("Module", "ModuleInterface"):
            return "_modules"
        listed = (store for store in ("_parameters", "_buffers") if name in cls.constants.get(f"_{store}__", ()))
        return next(listed, "" if name == "training" else "_attributes")

    def place_attributes(self) -> None:
        for cls in self._definitions.values():
            if isinstance(cls, ScriptClass):
                cls.stores = {name: self._store(cls, name) for name in cls.types}

    def build(self) -> None:
        """Make every function ready to run."""
        for each in self._definitions.values():
            if isinstance(each, Function):
                Builder(self, each.names).build(each)
                continue
            for method in each.methods.values():
                Builder(self, method.names, each).build(method)
            for node in each.definition.body if each.base == "Module" else ():
                if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name) and node.value is not None:
                    each.constants[node.target.id] = Builder(self).constant(node.value)

    def finish_loading(self) -> None:
        """From now on the code may run for as long as it likes."""
        self.scope["loading"] = False

    def __deepcopy__(self, memo: dict[int, Any]) -> Program:
        return self
