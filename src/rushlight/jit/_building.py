"""Rewrites the syntax tree of a TorchScript function as Python of our own, once.

No text of an archive reaches that Python, which is made of numbered names, operators and control flow. Each string,
number and function is a global that we set; there are no builtins. A name is looked up among the function's variables,
the archive's definitions or the tables of `_operators`, and an attribute among those that its class declares.
"""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from rushlight import Tensor, device
from rushlight.jit._objects import EnumMember, Error, Function, ScriptClass, ScriptObject, class_of, read, write
from rushlight.jit._operators import BUILTINS, PLAIN, PROPERTIES, operator_named

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.USub: "-", ast.UAdd: "", ast.Invert: "~", ast.Not: "not ", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<",
    ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
    ast.And: "and", ast.Or: "or",
}  # fmt: skip
_UNLIKE_PYTHONS: dict[type, str] = {ast.Add: "add", ast.Pow: "pow", ast.Eq: "eq", ast.NotEq: "ne"}
_NUMBERS = {"inf": math.inf, "nan": math.nan, "infj": complex(0, math.inf), "nanj": complex(0, math.nan)}
_TYPES: dict[str, Any] = {
    "Tensor": Tensor, "int": int, "float": float, "bool": bool, "str": str, "complex": complex, "Device": device,
    "NoneType": type(None), "List": list, "list": list, "Tuple": tuple, "tuple": tuple, "Dict": dict, "dict": dict,
    "number": (int, float),
}  # fmt: skip


class Program(Protocol):
    """What a function needs of its archive."""

    constants: tuple[Any, ...]
    version: int
    scope: dict[str, Any]  # The globals. While `loading` there is true, loops and calls report to `spend`.

    def find(self, name: str) -> Function | ScriptClass | None: ...


class Unsupported(Exception):
    """The source has something that is no TorchScript."""


def dotted(node: ast.AST) -> str:
    """`a.b.c` as text, or "" for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *parts[::-1]]) if isinstance(node, ast.Name) else ""


def _text(value: str) -> str:
    """TorchScript escapes each byte of UTF-8 by itself."""
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value


def _attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, Tensor | device):
        if name in PROPERTIES:
            return PROPERTIES[name](owner)
    elif isinstance(owner, EnumMember):
        return {"name": owner.name, "value": owner.value}[name]
    elif isinstance(owner, tuple):
        fields = getattr(owner, "_fields", ("values", "indices"))
        if name in fields:
            return owner[fields.index(name)]
    elif class_of(owner) is not None:
        return read(owner, name)
    raise RuntimeError(f"jit: the archive's code reads '{name}' of a {type(owner).__name__}, which has none.")


def _is_instance(value: Any, wanted: ast.expr) -> bool:
    if isinstance(wanted, ast.Tuple):
        return any(_is_instance(value, each) for each in wanted.elts)
    if not isinstance(wanted, ast.Subscript):
        name, cls = dotted(wanted), class_of(value)
        if name in _TYPES:
            return isinstance(value, _TYPES[name]) and not (name == "int" and isinstance(value, bool))
        return name == "Any" or (cls is not None and cls.name == name)
    name, inner = dotted(wanted.value), wanted.slice
    parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
    if name in ("Optional", "Union"):
        return (name == "Optional" and value is None) or _is_instance(value, inner)
    if not isinstance(value, _TYPES.get(name, ())):
        return False
    if isinstance(value, tuple):
        return len(value) == len(parts) and all(map(_is_instance, value, parts))
    return all(_is_instance(item, parts[-1]) for item in (value.values() if isinstance(value, dict) else value))


def _callee(function: Any, by_position: bool = True) -> Callable[..., Any]:
    if isinstance(function, Function):
        return function.run if by_position else function
    return function if isinstance(function, ScriptClass) else functools.partial(_method("forward", False, 0), function)


def _method(name: str, by_position: bool, version: int) -> Callable[..., Any]:
    builtin = operator_named(name, version, is_method=True)

    def call(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(owner, (Tensor, list, dict, str, tuple)):
            return builtin(owner, *args, **kwargs)
        cls = class_of(owner)
        if cls is not None and name in cls.methods:
            return cls.methods[name].run(owner, *args) if by_position else cls.methods[name](owner, *args, **kwargs)
        if cls is None and name == "forward" and hasattr(owner, "_modules"):  # Python code put another module here.
            return owner(*args, **kwargs)
        raise RuntimeError(f"jit: the archive's code calls '{name}' of a {type(owner).__name__}, which has none.")

    return call


class _Managed:
    def __init__(self, manager: Any) -> None:
        self.manager = manager

    def __enter__(self) -> Any:
        return _method("__enter__", True, 0)(self.manager)

    def __exit__(self, *error: object) -> None:
        _method("__exit__", True, 0)(self.manager, None, None, None)


class _Attributes:
    """Lets `owner.name = value` be written as an assignment to an item."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def __getitem__(self, name: str) -> Any:
        return _attribute(self.owner, name)

    def __setitem__(self, name: str, value: Any) -> None:
        write(self.owner, name, value)


class Builder:
    """Writes one function, or one method of `cls`."""

    def __init__(self, program: Program, names: Iterable[str] = (), cls: ScriptClass | None = None) -> None:
        self.program, self.cls = program, cls
        self.variables = {name: f"v{place}" for place, name in enumerate(names)}
        self.lines: list[str] = []

    def build(self, function: Function) -> None:
        body, last_use, stores = function.definition.body, dict[str, ast.stmt](), set[str]()
        for statement in body:
            for node in ast.walk(statement):
                if isinstance(node, ast.Name):
                    last_use[node.id] = statement
                if isinstance(node, ast.FunctionDef) or (
                    isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
                ):
                    name = node.id if isinstance(node, ast.Name) else node.name
                    self.variables.setdefault(name, f"v{len(self.variables)}")
                    stores.add(name)
        if not function.names or function.names[0] in stores:
            self.cls = None
        # A traced model is one long function, which would otherwise hold every activation until it returns.
        dead: dict[ast.stmt, list[str]] = {statement: [] for statement in body}
        for name in stores & last_use.keys():
            dead[last_use[name]].append(f"{self.variables[name]} = ")
        self.lines = [f"def run({', '.join(self.variables[name] for name in function.names)}):"]
        self.lines.append(f" if loading: spend({len(body)})")
        for statement in body:
            self.statement(statement, " ")
            if dead[statement] and not isinstance(statement, ast.Return):
                self.lines.append(f" {''.join(dead[statement])}None")
        exec(self.compiled("\n".join(self.lines), "exec"), self.program.scope, made := dict[str, Any]())
        arguments = function.definition.args
        given = [
            *zip(arguments.args[::-1], arguments.defaults[::-1]),
            *zip(arguments.kwonlyargs, arguments.kw_defaults),
        ]
        function.defaults = {each.arg: Builder(self.program).constant(default) for each, default in given if default}
        function.run = made["run"]
        function.run.__defaults__ = tuple(
            function.defaults[name] for name in function.names if name in function.defaults
        )

    def compiled(self, source: str, mode: str) -> Any:
        try:
            return compile(source, "<TorchScript>", mode, dont_inherit=True)
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise Unsupported(f"its code is not valid, or is nested too deeply ({error})") from None

    def constant(self, node: ast.expr) -> Any:
        """The value of a default or of a class's constant."""
        for each in ast.walk(node):
            is_call = isinstance(each, ast.Call) and dotted(each.func) not in ("torch.device", "annotate", "float")
            if is_call or isinstance(each, ast.BinOp | ast.comprehension):
                raise Unsupported(f"the constant in line {node.lineno} must be computed")
        return eval(self.compiled(self.value(node), "eval"), self.program.scope)

    def refer(self, value: Any) -> str:
        if value is None or isinstance(value, bool):
            return repr(value)
        self.program.scope[name := f"g{len(self.program.scope)}"] = value
        return name

    def is_global(self, name: str) -> bool:
        return bool(name) and name.partition(".")[0] not in self.variables

    def block(self, header: str, body: list[ast.stmt], indent: str, repeats: bool = False) -> None:
        self.lines.append(indent + header)
        if repeats:
            self.lines.append(f"{indent} if loading: spend({len(body)})")
        for statement in body or [ast.Pass()]:
            self.statement(statement, indent + " ")

    def statement(self, node: ast.stmt, indent: str) -> None:
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                line = f"{self.target(target)} = {self.value(value)}"
            case ast.AugAssign(target, op, value):
                line = f"{self.target(target)} {SYMBOLS[type(op)]}= {self.value(value)}"
            case ast.Expr(value):
                line = self.value(value)
            case ast.Return(value):
                line = f"return {self.value(value) if value else None}"
            case ast.Pass() | ast.Break() | ast.Continue():
                line = type(node).__name__.lower()
            case ast.Assert(test, message):
                line = f"if not {self.value(test)}: {self.applied(_fail, [message or ast.Constant('')])}"
            case ast.Delete([ast.Subscript() as target]):
                line = f"del {self.target(target)}"
            case ast.If(test, body, orelse):
                self.block(f"if {self.value(test)}:", body, indent)
                return self.block("else:", orelse, indent)
            case ast.For(target, items, body, []):
                return self.block(f"for {self.target(target)} in {self.value(items)}:", body, indent, repeats=True)
            case ast.While(test, body, []):
                return self.block(f"while {self.value(test)}:", body, indent, repeats=True)
            case ast.With([ast.withitem(manager, target)], body):
                name = self.target(target) if target else "unused"
                return self.block(f"with {self.applied(_Managed, [manager])} as {name}:", body, indent)
            case ast.FunctionDef(name, ast.arguments([], [], None, [], [], None), body):  # What `fork` runs.
                self.block("def forked():", body, indent)
                line = f"{self.variables[name]} = forked()"
            case _:
                raise Unsupported(f"line {node.lineno} has a statement of the kind {type(node).__name__}")
        return self.lines.append(indent + line)

    def target(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self.variables[name]
            case ast.Attribute(owner, name):
                return f"{self.applied(_Attributes, [owner])}[{self.refer(name)}]"
            case ast.Subscript():
                return self.value(node)
            case ast.Tuple(parts) | ast.List(parts):
                return f"[{', '.join(map(self.target, parts))}]"
        raise Unsupported(f"line {node.lineno} assigns to a {type(node).__name__}")

    def value(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value):
                return self.refer(_text(value) if isinstance(value, str) else value)
            case ast.Name(name) if name in self.variables:
                return self.variables[name]
            case ast.Name() | ast.Attribute() if self.is_global(dotted(node)):
                return self.refer(self.named(dotted(node)))
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner), name)
            case ast.Call():
                return self.call(node)
            case ast.UnaryOp(op, operand):
                return f"({SYMBOLS[type(op)]}{self.value(operand)})"
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                if type(op) in _UNLIKE_PYTHONS:
                    return self.applied(PLAIN[_UNLIKE_PYTHONS[type(op)]], [left, right])
                return f"({self.value(left)} {SYMBOLS[type(op)]} {self.value(right)})"
            case ast.BoolOp(op, values):
                return f"({f' {SYMBOLS[type(op)]} '.join(map(self.value, values))})"
            case ast.IfExp(test, body, orelse):
                return f"({self.value(body)} if {self.value(test)} else {self.value(orelse)})"
            case ast.Subscript(owner, index):
                return f"{self.value(owner)}[{self.value(index)}]"
            case ast.Slice(lower, upper, step):
                return self.applied(slice, [part or ast.Constant(None) for part in (lower, upper, step)])
            case ast.Tuple(items):
                return f"({''.join(f'{self.value(item)}, ' for item in items)})"
            case ast.List(items):
                return f"[{', '.join(map(self.value, items))}]"
            case ast.Dict(keys, values) if None not in keys:
                return "{" + ", ".join(f"{self.value(k)}: {self.value(v)}" for k, v in zip(keys, values) if k) + "}"
            case ast.ListComp(element, [ast.comprehension(_, _, []) as loop]):
                return f"[{self.value(element)} {self.loop(loop)}]"
            case ast.DictComp(key, value, [ast.comprehension(_, _, []) as loop]):
                return f"{{{self.value(key)}: {self.value(value)} {self.loop(loop)}}}"
        raise Unsupported(f"line {node.lineno} has an expression of the kind {type(node).__name__}")

    def loop(self, loop: ast.comprehension) -> str:
        return f"for {self.target(loop.target)} in {self.value(loop.iter)} if not loading or not spend(1)"

    def attribute(self, owner: str, name: str) -> str:
        cls = self.cls if owner == "v0" else None
        if cls is None or name not in cls.stores:
            return f"{self.refer(_attribute)}({owner}, {self.refer(name)})"
        store = f"[{self.refer(cls.stores[name])}]" if cls.stores[name] else ""
        return f"{owner}.__dict__{store}[{self.refer(name)}]"

    def named(self, name: str) -> Any:
        head, _, last = name.rpartition(".")
        if name in _NUMBERS:
            return _NUMBERS[name]
        if head == "CONSTANTS" and last[1:].isdecimal() and int(last[1:]) < len(self.program.constants):
            return self.program.constants[int(last[1:])]
        if (found := self.program.find(name)) is not None:
            return found
        if isinstance(owner := self.program.find(head), ScriptClass) and last in owner.constants:
            return owner.constants[last]
        raise Unsupported(f"it names {name[:200]}, which it does not define")

    def arguments(self, args: Iterable[ast.expr], keywords: Iterable[ast.keyword]) -> str:
        named = ", ".join(f"{self.refer(str(each.arg))}: {self.value(each.value)}" for each in keywords)
        return f"({', '.join([*map(self.value, args), *[f'**{{{named}}}'] * bool(named)])})"

    def applied(self, function: Any, args: list[ast.expr], keywords: Iterable[ast.keyword] = ()) -> str:
        return self.refer(function) + self.arguments(args, keywords)

    def operator(self, name: str, namespace: str = "aten") -> str:
        """A global for this one call. Once the operator knows the function that serves it, that takes its place."""
        scope, place = self.program.scope, self.refer(...)
        scope[place] = operator_named(
            name, self.program.version, namespace, settle=functools.partial(scope.__setitem__, place)
        )
        return place

    def call(self, node: ast.Call) -> str:
        name, args, keywords = dotted(node.func), node.args, node.keywords
        if isinstance(node.func, ast.Attribute) and (not self.is_global(name) or name.startswith("CONSTANTS.")):
            method = _method(node.func.attr, not keywords, self.program.version)
            return self.applied(method, [node.func.value, *args], keywords)
        match name.split(".") if self.is_global(name) else (), args:
            case ["annotate"], [ast.Name("number" | "int" | "float" as kind), value]:
                return self.applied(PLAIN["ScalarImplicit"] if kind == "number" else BUILTINS[kind], [value])
            case (["annotate" | "unchecked_cast"], [_, value]) | (["fork"], [value]):
                return self.value(value)
            case ["uninitialized"], [_]:
                return "None"
            case ["isinstance"], [value, wanted]:
                return self.applied(lambda found: _is_instance(found, wanted), [value])
            case ["getattr"], [owner, ast.Constant(str(attribute))]:
                return self.attribute(self.value(owner), _text(attribute))
            case ["range"], _:
                return self.applied(functools.partial(_range, self.program.scope), args)
            case [builtin], _ if builtin in BUILTINS:
                return self.applied(BUILTINS[builtin], args, keywords)
            case ["ops", "prim", op], _ if op in PROPERTIES:
                return self.applied(PROPERTIES[op], args)
            case ["torch", op] | ["ops", "aten" | "prim", op], _:
                return self.operator(op) + self.arguments(args, keywords)
            case ["ops", namespace, op], _:
                return self.operator(op, namespace) + self.arguments(args, keywords)
            case [*path, "__new__"], [_] if isinstance(cls := self.named(".".join(path)), ScriptClass):
                return f"{self.refer(ScriptObject)}({self.refer(cls)})"
        return f"{self.refer(_callee)}({self.value(node.func)}, {not keywords}){self.arguments(args, keywords)}"


def _range(scope: dict[str, Any], *bounds: int) -> range:
    """A builtin such as `sum` would go through it without a step being counted."""
    numbers = range(*bounds)
    if scope["loading"]:
        scope["spend"](len(numbers))
    return numbers


def _fail(message: str) -> None:
    raise Error(f"RuntimeError: AssertionError: {message}")
