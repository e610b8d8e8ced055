"""Writes a graph as Python source.

Only checked identifiers and the `repr` of plain literals go into the text. Any other name is quoted, and any other
value is passed by reference among the globals, so nothing that a user named can become code.
"""

from __future__ import annotations

import builtins
import functools
import keyword
import math
import operator
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import rushlight
from rushlight.fx.node import Node, _get_qualified_name

BINARY = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "matmul": "@",
    "lshift": "<<", "rshift": ">>", "and_": "&", "or_": "|", "xor": "^",
}  # fmt: skip
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
UNARY = {"neg": "-", "pos": "+", "invert": "~"}
_SYMBOLS = {
    (getattr(operator, name), count): symbol
    for count, table in ((2, BINARY | COMPARISONS), (1, UNARY))
    for name, symbol in table.items()
}
_RESERVED = frozenset({*keyword.kwlist, *vars(builtins), "self", "torch", "inf", "nan", "device", "NoneType"})


def is_name(text: Any) -> bool:
    """Whether Python reads `text` as that very identifier."""
    plain = type(text) is str and text.isidentifier() and not keyword.iskeyword(text)
    return plain and unicodedata.is_normalized("NFKC", text)


class Namespace:
    """Hands out identifiers, each once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def create_name(self, candidate: str, obj: object = None) -> str:
        name = re.sub(r"[^0-9a-zA-Z_]+", "_", candidate) or "_unnamed"
        name = f"_{name}" if name[0].isdigit() else name
        stem = re.sub(r"(?<=.)_\d+$", "", name)
        while name in self._taken or name in _RESERVED:
            self._counts[stem] = self._counts.get(stem, 0) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name


@dataclass
class PythonCode:
    """The source of `forward`, and the globals that it needs."""

    src: str
    globals: dict[str, Any]


class Writer:
    """Writes one graph."""

    def __init__(self, nodes: list[Node], root: str) -> None:
        self.nodes, self.root = nodes, root
        self.globals: dict[str, Any] = {"torch": rushlight}
        self.referred: dict[int, str] = {}
        parameters = (node.target.lstrip("*") for node in nodes if node.op == "placeholder")
        self.namespace = Namespace([root, *parameters])
        self.names: dict[Node, str] = {}

    def refer(self, value: Any, path: str = "") -> str:
        """An expression for an object: its `path` if that leads to it, or else a new global."""
        first, *rest = path.split(".")
        if first == "torch" and all(map(is_name, rest)):
            found: Any = rushlight
            for name in rest:
                found = getattr(found, name, None)
            if found is value:
                return path
        if id(value) not in self.referred:
            self.referred[id(value)] = self.namespace.create_name(path or type(value).__name__.lower())
            self.globals[self.referred[id(value)]] = value
        return self.referred[id(value)]

    def value(self, value: Any) -> str:
        kind = type(value)
        if isinstance(value, Node):
            return self.names.get(value) or self.undefined(value)
        if kind in (int, bool, str, bytes, type(None)) or (kind is float and math.isfinite(value)):
            return repr(value)
        if value is ...:
            return "..."
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return f"{self.refer(kind, kind.__name__)}({self.listed(value)})"
        if isinstance(value, tuple):
            return f"({self.listed(value)}{',' * (len(value) == 1)})"
        if isinstance(value, list):
            return f"[{self.listed(value)}]"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self.value(key)}: {self.value(item)}" for key, item in value.items()) + "}"
        if kind is slice:
            maker = self.builtin(slice)
            return f"{maker}({self.listed((value.start, value.stop, value.step))})"
        if kind is rushlight.device:
            return f"torch.device({str(value)!r})"
        is_named = kind in (float, rushlight.dtype, rushlight.layout, rushlight.memory_format)
        return self.refer(value, str(value) if is_named else "")

    def undefined(self, node: Node) -> str:
        raise RuntimeError(f"fx: node '{node}' is read before the graph defines it. Move it ahead of its users.")

    def builtin(self, function: Any) -> str:
        is_hidden = function.__name__ in self.namespace._taken
        return self.refer(function, function.__name__) if is_hidden else function.__name__

    def listed(self, values: Iterable[Any]) -> str:
        return ", ".join(map(self.value, values))

    def operand(self, value: Any) -> str:
        text = self.value(value)
        return f"({text})" if text[0] == "-" else text

    def attribute(self, owner: str, name: Any) -> str:
        return f"{owner}.{name}" if is_name(name) else f"{self.builtin(getattr)}({owner}, {self.value(name)})"

    def receiver(self, value: Any) -> str:
        return self.value(value) if isinstance(value, Node) else f"({self.value(value)})"

    def arguments(self, args: Iterable[Any], kwargs: dict[str, Any]) -> str:
        named = [
            f"{key} = {self.value(item)}" if is_name(key) else f"**{self.value({key: item})}"
            for key, item in kwargs.items()
        ]
        return ", ".join([*map(self.value, args), *named])

    def expression(self, node: Node) -> str:
        target, args, kwargs = node.target, node.args, node.kwargs
        if node.op == "call_method":
            return f"{self.attribute(self.receiver(args[0]), target)}({self.arguments(args[1:], kwargs)})"
        if node.op != "call_function":
            member = functools.reduce(self.attribute, target.split("."), self.root)
            return member if node.op == "get_attr" else f"{member}({self.arguments(args, kwargs)})"
        if symbol := _SYMBOLS.get((target, len(args))):
            return f" {symbol} ".join(map(self.operand, args)) if args[1:] else symbol + self.operand(args[0])
        if target is operator.getitem:
            return f"{self.receiver(args[0])}[{self.value(args[1])}]"
        if target is getattr and len(args) == 2:
            return self.attribute(self.receiver(args[0]), args[1])
        return f"{self.refer(target, _get_qualified_name(target))}({self.arguments(args, kwargs)})"

    def signature(self) -> str:
        parameters, used, has_default = ["self"], {"self", "torch"}, False
        for node in self.nodes:
            if node.op != "placeholder":
                continue
            name = node.target.lstrip("*")
            stars = node.target[: -len(name)][:2]
            if not is_name(name) or name in used:
                name = self.namespace.create_name(name)
            used.add(name)
            self.names[node] = name
            is_required = not node.args and not stars
            if (node.meta.get("keyword_only") or (is_required and has_default)) and not any(
                each[0] == "*" for each in parameters
            ):
                parameters.append("*")
            has_default |= bool(node.args)
            parameters.append(stars + name + (f" = {self.value(node.args[0])}" if node.args else ""))
        return ", ".join(parameters)

    def write(self) -> PythonCode:
        lines = [f"def forward({self.signature()}):"]
        last_reader = {read: node for node in self.nodes for read in node._input_nodes}
        for node in self.nodes:
            if node.op == "output":
                lines.append(f"    return {self.value(node.args[0])}")
            elif node.op != "placeholder":
                expression = self.expression(node)
                self.names[node] = self.namespace.create_name(node.name)
                # Dropping each value after its last use keeps the peak of memory that of the original.
                dead = [read for read in node._input_nodes if last_reader[read] is node] + [node] * (not node.users)
                freed = "".join(f"{self.names[each]} = " for each in dead)
                lines.append(f"    {self.names[node]} = {expression}" + (f";  {freed}None" if freed else ""))
        return PythonCode("\n".join(lines if lines[1:] else [*lines, "    pass"]) + "\n", self.globals)
