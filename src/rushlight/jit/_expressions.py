"""Writes Python's expressions as TorchScript's.

What is known while saving is worked out: globals, child modules, constants, and loops over modules. The rest stays as
it was written, for PyTorch's compiler or for `_building`. An expression is a `Code` unless its value is known.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import math
import operator
import typing
import warnings
from collections import ChainMap
from collections.abc import Callable, Iterable
from types import FunctionType, MethodType
from typing import Any, NamedTuple, Protocol

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.jit import _function_twins, _layer_twins, _marks
from rushlight.jit._building import SYMBOLS
from rushlight.jit._modules import LoadedModule, ScriptFunction
from rushlight.jit._operators import BUILTINS, PLAIN, is_operator
from rushlight.jit._spelling import (
    Code,
    Member,
    Untranslatable,
    is_named_tuple,
    is_plain_name,
    member_of,
    quoted,
    spell,
    type_name,
    variable_name,
)

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow, ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.BitAnd: operator.and_, ast.BitOr: operator.or_,
    ast.BitXor: operator.xor, ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Not: operator.not_, ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Is: operator.is_, ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items, ast.NotIn: lambda item, items: item not in items,
}  # fmt: skip
_FOLDED = (len, int, float, bool, str, abs, min, max, tuple, list, rl.device, rl.Size, rl.finfo, rl.iinfo)
_OVER_MODULES: tuple[Any, ...] = (enumerate, zip, reversed)
_NAMESPACES = {"rushlight": "", "rushlight.linalg": "linalg_", "rushlight.fft": "fft_", "rushlight.special": "special_"}
TWINS = (_function_twins.__name__, _layer_twins.__name__)
# In TorchScript these methods are ATen's operators, which mean something else than Python's.
_AS_FUNCTIONS = ("norm", "stft", "unique_consecutive")
_CONTAINERS = (nn.Sequential, nn.ModuleList, nn.ModuleDict, nn.ParameterList, nn.ParameterDict)


class Assembly(Protocol):
    """What a function needs of the archive that it goes into."""

    def name_of(self, value: Any) -> str: ...
    def method_name(self, module: nn.Module, function: Any) -> str: ...
    def is_fixed(self, module: nn.Module, name: str) -> bool: ...
    def use_attribute(self, module: nn.Module, name: str) -> None: ...


class _Method(NamedTuple):
    owner: Member
    function: Any


class _Known(Code):
    """A tensor of the model, which is therefore not None."""


class _Loaded(Code):
    """A method of a module that has TorchScript code already."""


class _Super:
    pass


def is_known(value: Any) -> bool:
    if isinstance(value, tuple | list) and not isinstance(value, Member | _Method):
        return all(map(is_known, value))
    return not isinstance(value, Code | Tensor)


def is_literal(value: Any) -> bool:
    if isinstance(value, tuple | list) and not isinstance(value, Member | _Method):
        return all(map(is_literal, value))
    return isinstance(value, Code | Tensor | int | float | str | dict | rl.dtype | rl.device | None)


class Expressions:
    """Translates the expressions of one function, or of one method of `module`."""

    def __init__(self, assembly: Assembly, function: Any, module: nn.Module | None) -> None:
        self.assembly, self.function, self.module = assembly, inspect.unwrap(function), module
        self.is_ours = function.__module__.startswith(("rushlight.nn", "rushlight.jit"))
        cells = zip(self.function.__code__.co_freevars, self.function.__closure__ or ())
        free = {name: cell.cell_contents for name, cell in cells}
        self.globals: Any = ChainMap(free, self.function.__globals__, vars(builtins))
        self.known: dict[str, Any] = {}  # For each variable, its value or the `Code` of its name.
        self.lines: list[str] = []
        self.depth, self.line = 1, 1
        self.decorator: Any = None if function is self.function else function

    def type_text(self, hint: Any) -> str:
        def holder() -> None: ...

        holder.__annotations__ = {"hint": hint}
        try:
            hint = typing.get_type_hints(holder, {**vars(typing), "Tensor": Tensor, **self.globals})["hint"]
        except (NameError, AttributeError, TypeError, SyntaxError) as error:
            raise Untranslatable(f"the annotation {hint} cannot be read: {error}") from None
        return type_name(hint, self.assembly.name_of)

    def text(self, value: Any) -> str:
        return spell(value, self.assembly.name_of)

    def code(self, node: ast.expr) -> str:
        return self.text(self.value(node))

    def emit(self, line: str) -> None:
        self.lines.append("  " * self.depth + line)

    def check(self, holds: Any, message: str) -> None:
        if isinstance(holds, Code) or not holds:
            self.emit(f"assert {self.text(holds)}, {message}")

    def fail(self, cls: Any, message: str) -> None:
        self.emit(f"ops.prim.RaiseException(str({message}), {quoted(f'{cls.__module__}.{cls.__name__}')})")
        self.emit("assert False")  # Only from this does PyTorch's compiler see that the block ends.

    def target(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                self.known[name] = Code(variable_name(name))
                return variable_name(name)
            case ast.Tuple(parts) | ast.List(parts):
                return "(" + "".join(f"{self.target(part)}, " for part in parts) + ")"
        if not isinstance(value := self.value(node), Code):
            raise Untranslatable(f"it assigns to {ast.unparse(node)}, which is a constant")
        return value.text

    def unrolled(self, items: Any) -> list[Any] | None:
        """The items of a loop that must be written out, since they differ in type or are needed now."""
        if isinstance(items, Member):
            if isinstance(items.module, nn.ModuleDict | nn.ParameterDict):
                return list(items.module.keys())
            return [self.item(items, at) for at in range(len(items.module))]
        return list(items) if isinstance(items, tuple | list) and (self.is_ours or not is_literal(items)) else None

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                if name not in self.known and name not in self.globals:
                    raise Untranslatable(f"'{name}' is not defined")
                found = self.known[name] if name in self.known else self.globals[name]
                if isinstance(found, Untranslatable):
                    raise found
                return Code(self.text(found)) if isinstance(found, Tensor) else found
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner), name)
            case ast.Call(function, args, keywords):
                if any(each.arg is None for each in keywords):
                    raise Untranslatable("it passes **keywords")
                callee = self.value(function)
                if callee is _marks.annotate:
                    return Code(f"annotate({self.type_text(ast.unparse(args[0]))}, {self.code(args[1])})")
                return self.call(
                    callee, self.values(args), {str(each.arg): self.value(each.value) for each in keywords}
                )
            case ast.UnaryOp(op, operand):
                value = self.value(operand)
                return (
                    Code(f"({SYMBOLS[type(op)]}{value.text})")
                    if isinstance(value, Code)
                    else _OPERATORS[type(op)](value)
                )
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self.binary(self.value(left), type(op), self.value(right))
            case ast.Compare(left, ops, rights):
                pairs: list[Any] = [ast.Compare(a, [op], [b]) for a, op, b in zip([left, *rights], ops, rights)]
                return self.value(ast.BoolOp(ast.And(), pairs))
            case ast.BoolOp(op, operands):
                return self.logical(isinstance(op, ast.And), operands)
            case ast.IfExp(test, body, orelse):
                if not isinstance(holds := self.value(test), Code):
                    return self.value(body if holds else orelse)
                return Code(f"({self.code(body)} if {holds.text} else {self.code(orelse)})")
            case ast.Subscript(owner, index):
                return self.item(self.value(owner), self.position(index))
            case ast.Slice():
                return self.position(node)
            case ast.Tuple(items):
                return tuple(self.values(items))
            case ast.List(items):
                return self.values(items)
            case ast.Dict(keys, values) if None not in keys:
                pairs = [(self.value(key), self.value(item)) for key, item in zip(keys, values) if key]
                if self.is_ours and is_known(pairs):
                    return dict(pairs)
                return Code("{" + ", ".join(f"{self.text(key)}: {self.text(item)}" for key, item in pairs) + "}")
            case ast.JoinedStr(parts):
                template = "".join(str(each.value) if isinstance(each, ast.Constant) else "{}" for each in parts)
                fields = [each for each in parts if isinstance(each, ast.FormattedValue)]
                if any(each.format_spec or each.conversion != -1 for each in fields):
                    raise Untranslatable("TorchScript has no format specifications")
                return self.written(f"{quoted(template)}.format", [self.value(each.value) for each in fields], {})
            case ast.ListComp(_, [ast.comprehension(_, _, [])]) | ast.DictComp(_, _, [ast.comprehension(_, _, [])]):
                return self.comprehension(node)
        raise Untranslatable(f"TorchScript has no expression like `{ast.unparse(node)[:80]}`")

    def position(self, node: ast.expr) -> Any:
        """The value of a subscript. There a power of two ints must be an int, which in TorchScript it is not."""
        match node:
            case ast.Slice(lower, upper, step):
                return slice(*(part and self.position(part) for part in (lower, upper, step)))
            case ast.Tuple(parts) if not any(isinstance(part, ast.Starred) for part in parts):
                return tuple(map(self.position, parts))
            case ast.UnaryOp(ast.USub(), operand):
                value = self.position(operand)
                return Code(f"(-{value.text})") if isinstance(value, Code) else -value
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.FloorDiv() | ast.Mod() as op, right):
                return self.binary(self.position(left), type(op), self.position(right))
            case ast.BinOp(left, ast.Pow(), right):
                base, exponent = self.position(left), self.position(right)
                if isinstance(power := self.binary(base, ast.Pow, exponent), Code):
                    are_ints = " and ".join(f"isinstance({self.text(each)}, int)" for each in (base, exponent))
                    return Code(f"(int({power.text}) if {are_ints} else {power.text})")
                return power
        return self.value(node)

    def values(self, nodes: list[ast.expr]) -> list[Any]:
        found: list[Any] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                found.append(self.value(node))
            elif isinstance(items := self.value(node.value), tuple | list):
                found += items
            else:
                raise Untranslatable(f"the length of {ast.unparse(node)} is not known")
        return found

    def comprehension(self, node: Any) -> Any:
        (loop,), outer = node.generators, dict(self.known)
        source = self.value(loop.iter)
        try:
            if isinstance(node, ast.ListComp) and (unrolled := self.unrolled(source)) is not None:
                return [self.value_with(loop.target, item, node.elt) for item in unrolled]
            ending = f"for {self.target(loop.target)} in {self.text(source)}"
            if isinstance(node, ast.ListComp):
                return Code(f"[{self.code(node.elt)} {ending}]")
            return Code(f"{{{self.code(node.key)}: {self.code(node.value)} {ending}}}")
        finally:
            self.known = outer

    def value_with(self, target: ast.expr, item: Any, node: ast.expr) -> Any:
        self.bind(target, item)
        return self.value(node)

    def bind(self, target: Any, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.known[target.id] = value
        else:
            for part, item in zip(target.elts, value, strict=True):
                self.bind(part, item)

    def binary(self, left: Any, op: type, right: Any) -> Any:
        if op in (ast.Is, ast.IsNot) and right is None and (isinstance(left, _Known) or not isinstance(left, Code)):
            return (left is None) == (op is ast.Is)
        if op in (ast.In, ast.NotIn) and isinstance(right, Member):
            right = self.unrolled(right)
        if is_known(left) and is_known(right):
            return _OPERATORS[op](left, right)
        if op in (ast.In, ast.NotIn) and isinstance(right, tuple):
            right = list(right)
        return Code(f"({self.text(left)} {SYMBOLS[op]} {self.text(right)})")

    def logical(self, is_and: bool, operands: list[ast.expr]) -> Any:
        texts = []
        for operand in operands:
            if isinstance(value := self.value(operand), Code):
                texts.append(value.text)
            elif bool(value) != is_and or operand is operands[-1]:
                texts += [self.text(value if isinstance(value, int | float | str) else bool(value))] if texts else []
                break
        return Code(f"({(' and ' if is_and else ' or ').join(texts)})") if texts else value

    def item(self, owner: Any, index: Any) -> Any:
        parts = (index.start, index.stop, index.step) if isinstance(index, slice) else index
        if isinstance(owner, Member):
            if not is_known(parts):
                raise Untranslatable("a module is chosen by a value that is known only when it runs")
            container: Any = owner.module
            if isinstance(index, str):
                return self.attribute(owner, index)
            if isinstance(container, nn.Sequential | nn.ModuleList | nn.ParameterList):
                names = list(container._modules or map(str, range(len(container))))[index]
                return (
                    [self.attribute(owner, each) for each in names]
                    if isinstance(index, slice)
                    else self.attribute(owner, names)
                )
        elif not isinstance(owner, Code) and is_known(parts):
            return owner[index]
        return Code(f"{self.text(owner)}[{self.index(index)}]")

    def index(self, index: Any) -> str:
        if isinstance(index, tuple) and index:
            return ", ".join(self.text(list(each)) if isinstance(each, tuple) else self.index(each) for each in index)
        if isinstance(index, slice):
            parts = (index.start, index.stop, index.step)[: 2 + (index.step is not None)]
            return ":".join("" if part is None else self.text(part) for part in parts)
        return "..." if index is ... else self.text(index)

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, _Super):
            classes = type(self.module).__mro__
            later = classes[classes.index(self.globals["__class__"]) + 1 :]
            return _Method(Member(self.module, "self"), next(vars(cls)[name] for cls in later if name in vars(cls)))  # type: ignore[arg-type]
        if not isinstance(owner, Member):
            if isinstance(owner, Code) or not is_known(owner):
                return Code(member_of(self.text(owner), name))
            if not hasattr(owner, name):
                raise Untranslatable(f"{owner!r:.80} has no attribute '{name}'")
            return getattr(owner, name)
        module, text = owner.module, member_of(owner.text, name)
        if isinstance(module, LoadedModule):
            if name in module._script_class.methods:
                return _Loaded(f"({owner.text}).{name}")
            return Member(module._modules[name], text) if name in module._modules else Code(text)
        declared = inspect.getattr_static(type(module), name, None)
        if name in (module._modules.get("parametrizations") or ()):
            return self.parametrized(self.attribute(self.attribute(owner, "parametrizations"), name))
        if name == "_pool" and self.is_ours:
            return getattr(nn.functional, module._function)
        if isinstance(declared, property) and not declared.fget.__module__.startswith("rushlight."):
            return self.call(_Method(owner, declared.fget), [], {})
        if not hasattr(module, name):
            raise Untranslatable(f"the {type(module).__name__} has no attribute '{name}'")
        value = getattr(module, name)
        if isinstance(value, nn.Module):
            return Member(value, text)
        if isinstance(value, MethodType) and value.__self__ is module:
            return _Method(owner, value.__func__)
        if self.assembly.is_fixed(module, name):
            return value
        self.assembly.use_attribute(module, name)
        return _Known(text) if isinstance(value, Tensor) and self.is_ours else Code(text)

    def parametrized(self, steps: Member) -> Any:
        """A tensor that is computed each time it is read, so that the saved model trains what it is computed from."""
        values = [self.attribute(steps, name) for name in steps.module._names()]
        for step in self.unrolled(steps) or ():
            values = [self.call(step, values, {})]
        return _Known(self.text(values[0])) if self.is_ours else values[0]

    def written(self, function: str, args: Iterable[Any], kwargs: dict[str, Any]) -> Code:
        if not all(map(is_plain_name, kwargs)):
            raise Untranslatable(f"it passes the keywords {list(kwargs)}")
        parts = [*map(self.text, args), *(f"{name}={self.text(value)}" for name, value in kwargs.items())]
        return Code(f"{function}({', '.join(parts)})")

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if isinstance(function, Member):
            if function.module._forward_hooks or function.module._forward_pre_hooks:
                raise Untranslatable(f"the {type(function.module).__name__} that it calls has hooks")
            function = self.attribute(function, "forward")
        if isinstance(function, ScriptFunction):
            function = function._function
        if isinstance(function, Code):
            owner, _, name = function.text.rpartition(".")
            if name == "type" and args and not isinstance(function, _Loaded):
                return self.written(f"{owner}.to", args, kwargs)
            if name in _AS_FUNCTIONS and not isinstance(function, _Loaded):
                return self.call(getattr(rl, name), [Code(owner), *args], kwargs)
            if name == "view" and len(args) == 1 and not isinstance(function, _Loaded):
                # A dtype is saved as a number, which the method would take for a size.
                if isinstance(args[0], rl.dtype) or self.text(args[0]).endswith(".dtype"):
                    return self.written("torch.view", [Code(owner), *args], kwargs)
            if name == "polygamma" and not isinstance(function, _Loaded):
                return self.written("torch.polygamma", [*args, *kwargs.values(), Code(owner)], {})
            if not is_operator(name) and not isinstance(function, _Loaded):
                raise Untranslatable(f"TorchScript has no method '{name[:80]}'")
            return self.written(function.text, args, kwargs)
        if isinstance(function, _Method):
            return self.call_method(*function, args, kwargs)
        if isinstance(function, _function_twins.Op):
            return self.written(f"torch.{function}", args, kwargs)
        if (special := self.special(function, args, kwargs)) is not NotImplemented:
            return special
        home, name = getattr(function, "__module__", None) or "", getattr(function, "__name__", repr(function))
        if getattr(function, "__qualname__", "") == f"Tensor.{name}" and args:
            return self.call(self.attribute(args[0], name), args[1:], kwargs)
        if (path := f"{home}.{name}".removeprefix("rushlight.")) in _function_twins.FUNCTIONS:
            return self.expanded(function, _function_twins.FUNCTIONS[path], args, kwargs)
        if type(function).__name__ in ("OpOverload", "OpOverloadPacket") and str(function).startswith("aten."):
            return self.written(f"torch.{str(function).split('.')[1]}", args, kwargs)
        if home in _NAMESPACES and is_operator(_NAMESPACES[home] + name):
            if name in ("zeros", "ones", "empty", "rand", "randn") and args[1:]:
                args = [args]
            return self.written(f"torch.{_NAMESPACES[home]}{name}", args, kwargs)
        if (home == "math" and name in PLAIN) or function is rl.device:
            return self.written(f"torch.{name.lower()}", args, kwargs)
        if home == "builtins" and name in BUILTINS:
            return self.written("list" if function is tuple else name, args, kwargs)  # A tuple's length is in its type.
        is_translatable = not home.startswith("rushlight") or home in TWINS
        if is_named_tuple(function) or (isinstance(function, FunctionType) and is_translatable):
            return self.written(self.assembly.name_of(function), args, {variable_name(k): v for k, v in kwargs.items()})
        raise Untranslatable(f"it calls {home.replace('rushlight', 'torch')}.{name}, which has no translation")

    def call_method(self, owner: Member, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        name, module = function.__name__, owner.module
        if isinstance(module, _CONTAINERS) and name in ("keys", "values", "items"):
            pairs = [(key, self.attribute(owner, key)) for key in module.keys()]  # noqa: SIM118
            return pairs if name == "items" else [pair[name == "values"] for pair in pairs]
        if name in ("children", "named_children"):
            pairs = [(key, self.attribute(owner, key)) for key, _ in module.named_children()]
            return [pair[1] for pair in pairs] if name == "children" else pairs
        if name == "flatten_parameters":
            return None
        _layer_twins.check_twin_suits(module, function)
        name = self.assembly.method_name(module, _layer_twins.twin_of(module, function))
        return self.written(
            f"({owner.text}).{name}", args, {variable_name(key): value for key, value in kwargs.items()}
        )

    def special(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Calls that are worked out now, or are written in a way of their own."""
        first = args[0] if args else None
        answers = {
            _marks.is_scripting: True,
            _marks.is_tracing: False,
            rl.compiler.is_compiling: False,
            super: _Super(),
        }
        if type(function).__hash__ is None:
            return NotImplemented
        if function in answers:
            return answers[function]
        if function is _function_twins.required:
            if first is None:
                raise Untranslatable("one of its options has no counterpart there, or must be given")
            return first
        if function is _function_twins.is_written_out:
            return isinstance(first, tuple | list) and is_known(first)
        if function is _function_twins.as_list:
            return list(args[0][0] if len(args[0]) == 1 and isinstance(args[0][0], tuple | list) else args[0])
        if function is getattr and is_known(args[1]):
            return args[2] if args[2:] and not self.special(hasattr, args[:2], {}) else self.attribute(first, args[1])
        if function is hasattr and is_known(args):
            return hasattr(first.module if isinstance(first, Member) else first, args[1])
        if function is isinstance:
            if not isinstance(first, Code):
                return isinstance(first.module if isinstance(first, Member) else first, args[1])
            kinds = args[1] if isinstance(args[1], tuple) else (args[1],)
            names = [each.__name__ if each in (list, tuple) else self.type_text(each) for each in kinds]
            return Code(f"isinstance({first.text}, {names[0] if len(names) == 1 else '(' + ', '.join(names) + ')'})")
        if function is rl.is_tensor:
            return self.special(isinstance, [first, Tensor], {})
        if function is slice:
            return slice(*args)
        if function is len and isinstance(first, Member):
            return len(first.module)
        if function in _OVER_MODULES and (self.is_ours or not is_literal(args)):
            items: list[Any] = [each if isinstance(each, int) else self.unrolled(each) or each for each in args]
            if not any(isinstance(each, Code) for each in items):
                return list(function(*(() if isinstance(each, Member) else each for each in items), **kwargs))
        if function is rl._assert:
            return self.check(first, self.text(args[1]))
        if function is warnings.warn:
            return self.written("torch.warn", args[:1], {})
        if function is _marks.fork:
            return self.call(first, args[1:], kwargs)
        if function is _marks.wait:
            return first
        is_pure = function in _FOLDED or getattr(function, "__module__", None) == math.__name__
        is_pure = is_pure or isinstance(getattr(function, "__self__", None), str)
        if is_pure and is_literal(args) and is_known([*args, *kwargs.values()]):
            return function(*args, **kwargs)
        if isinstance(getattr(function, "__self__", None), str) and is_operator(function.__name__):
            return self.written(f"{quoted(function.__self__)}.{function.__name__}", args, kwargs)
        return NotImplemented

    def expanded(
        self, function: Callable[..., Any], template: str | None, args: list[Any], kwargs: dict[str, Any]
    ) -> Any:
        try:
            bound = inspect.signature(function).bind(*args, **kwargs)
        except TypeError as error:
            raise Untranslatable(f"{function.__name__} does not take these arguments: {error}") from None
        bound.apply_defaults()
        inplace = bound.arguments.pop("inplace", False)
        template = template or f"aten.{function.__name__}({', '.join(bound.arguments)})"
        if inplace is not False:
            writing = template.replace("(", "_(", 1) if template.startswith("aten") else "required(None)"
            template = f"{writing} if inplace else {template}"
        outer = self.known, self.globals, self.is_ours
        self.known, self.globals, self.is_ours = (
            {**bound.arguments, "inplace": inplace},
            vars(_function_twins) | vars(builtins),
            True,
        )
        try:
            return self.value(ast.parse(f"({template})", mode="eval").body)
        finally:
            self.known, self.globals, self.is_ours = outer
