"""All the functions, constants and primitives that the translated operators need."""

from __future__ import annotations

import ast
import json
import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from cpp_api import facts
from cpp_api.expressions import Expressions, has_own_scope, is_simple
from cpp_api.forwards import FORWARDS
from cpp_api.sources import Definition, names_in, statements_of
from cpp_api.statements import Statements
from cpp_api.terms import Code, Group, Keywords, Known, Spread, Term, Untranslatable, grouped
from rushlight._base import formats
from rushlight._base.devices import Device
from rushlight._base.dtypes import DType
from rushlight._core.kinds import Kind
from rushlight._core.vocabulary import Vocabulary
from rushlight._dispatch.mutation import Update, _UpdateInPlace
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.results import NamedResults
from rushlight._dispatch.rules import parameter_names

_LONGEST_INLINED = 90
_FAMILIES = "kGeneral", "kPointwise", "kView", "kMutation", "kWrite"
_FLAGS = "auxiliary", "holomorphic", "exact", "to_float", "numbers"


def _is_fixed(name: str, term: Term, definition: Definition) -> bool:
    """Whether a function is translated for this very argument."""
    if not isinstance(term, Known):
        return False
    if isinstance(term.value, Vocabulary | ModuleType | type(facts.STATE)) or callable(term.value):
        return True
    return name in facts.FIXED or (type(term.value) is str and "getattr" in names_in(definition))


def _identity(value: Any) -> Hashable:
    if isinstance(value, type) and issubclass(value, BaseException):
        return BaseException
    if isinstance(value, FunctionType) and value.__closure__:
        return value.__code__, *[_identity(cell.cell_contents) for cell in value.__closure__]
    return (type(value), value) if isinstance(value, Hashable) else id(value)


class Program:
    def __init__(self) -> None:
        self.prototypes: list[str] = []
        self.functions: dict[str, str] = {}
        self.primitives: dict[str, Primitive] = {}
        self.declarations: list[str] = []
        self.refusals: Counter[str] = Counter()
        self._names: Counter[str] = Counter()
        # For each translation: the function's name, or its result if that is known.
        self._translations: dict[Hashable, str | Term] = {}
        self._constants: dict[str, str] = {}

    def unique(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_v{self._names[name]}"

    def define(self, name: str, parameters: Sequence[str], lines: Sequence[str], linkage: str = "static ") -> None:
        head = f"{linkage}Value {name}({', '.join(parameters)})"
        self.prototypes.append(f"{head};")
        body = f" {lines[0]} " if len(lines) == 1 else "".join(f"\n  {line}" for line in lines) + "\n"
        self.functions[name] = f"{head} {{{body}}}"

    def refusal(self, reason: str, module: str) -> Code:
        where = module.rpartition(".")[2]
        self.refusals[f"{where}: {reason}"] += 1
        return Code(f"py::absent({json.dumps(where)})")

    def constant(self, value: Any) -> str:
        if value is None or value is ... or value is IN_PLACE:
            return "py::None" if value is None else "py::Ellipsis" if value is ... else "py::InPlace"
        if isinstance(value, bool | str):
            return json.dumps(value)
        if isinstance(value, int) and abs(value) < 2**63:
            return str(value) if abs(value) < 2**31 else f"int64_t({value})"
        if isinstance(value, int | float):
            return (
                repr(float(value)) if math.isfinite(value) else str(value).replace("inf", "kInf").replace("nan", "kNan")
            )
        if isinstance(value, DType | Kind):
            return f"dtype_{getattr(value, 'dtype', value).name}"
        if isinstance(value, formats.memory_format):
            return str(facts.MEMORY_FORMATS.index(value))
        if isinstance(value, Device | formats.layout):
            return json.dumps(str(value))
        if isinstance(value, slice):
            return f"py::slice({{{', '.join(map(self.constant, (value.start, value.stop, value.step)))}}})"
        if isinstance(value, tuple | list | range | set | frozenset | dict):
            return self._collection(value)
        if isinstance(value, Primitive):
            return self.primitive(value)
        if isinstance(value, type) and value not in (type, slice) and not issubclass(value, NamedResults):
            return "py::None" if issubclass(value, BaseException) else json.dumps(value.__name__)
        if callable(value):
            if (key := ("value", _identity(value))) not in self._translations:
                name = self._translations[key] = self.unique(f"{getattr(value, '__name__', 'call').strip('<>_')}_entry")
                self.entry(name, lambda frame: frame.call(Known(value), [Spread(Code("py::pack(a)"))], {}))
            return f"py::function({self._translations[key]}, {{}})"
        raise Untranslatable(f"a {type(value).__name__} is used as a value")

    def _collection(self, value: Any) -> str:
        items = value.items() if isinstance(value, dict) else value
        texts = [self._collection([*each]) if isinstance(value, dict) else self.constant(each) for each in items]
        text = f"py::pack({{{', '.join(sorted(texts) if isinstance(value, set | frozenset) else texts)}}})"
        text = f"py::dict({text})" if isinstance(value, dict) else text
        if len(value) < 3 or isinstance(value, list):
            return text
        if text not in self._constants:
            self._constants[text] = name = self.unique("constant_table")
            self.define(name, [], [f"static const Value table = py::lasting({text});", "return table;"])
        return f"{self._constants[text]}()"

    def entry(self, name: str, make: Callable[[Statements], Term], checks: Sequence[str] = ()) -> str:
        """Define a function that takes its arguments as one list, `a`."""
        frame = Statements(self, {"__name__": name})
        frame.taken.add("a")
        try:
            result = frame.text(make(frame))
        except Untranslatable as error:
            result = self.refusal(str(error), name).text
        declared = [f"Value {', '.join(frame.declared)};"] if frame.declared else []
        self.define(name, ["List a"], [*declared, *checks, f"return {result};"])
        return name

    def invoke(
        self, caller: Expressions, function: FunctionType, definition: Definition, bound: dict[str, Term]
    ) -> Term:
        cells = {
            name: cell.cell_contents for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ())
        }
        outer, statements = function.__globals__ | cells, statements_of(definition)
        if len(statements) == 1 and isinstance(statements[0], ast.Return) and not has_own_scope(statements[0]):
            if (inlined := self._inlined(caller, function, outer, statements[0].value, bound)) is not None:
                return inlined
        name = f"{Path(function.__code__.co_filename).stem.strip('_')}_{function.__name__.strip('<>_')}"
        return self._called(caller, name, _identity(function), outer, definition, bound)

    def _inlined(
        self, caller: Expressions, function: Any, outer: dict[str, Any], node: Any, bound: dict[str, Term]
    ) -> Term | None:
        uses = Counter([each.id for each in ast.walk(node) if isinstance(each, ast.Name)])
        is_stand_in = function in facts.STAND_INS.values()
        if not is_stand_in and not all(is_simple(term) for term in bound.values()):
            return None
        if not is_stand_in and function.__name__ != "<lambda>" and len(ast.unparse(node)) > _LONGEST_INLINED:
            return None
        if any(uses[name] > 1 and not is_simple(term) for name, term in bound.items()):
            return None
        frame = Statements(self, outer)
        frame.taken, frame.declared = caller.taken, caller.declared
        frame.variables = {name.lstrip("*"): term for name, term in bound.items()}
        return frame.term(node)

    def _called(
        self,
        caller: Expressions,
        name: str,
        identity: Hashable,
        outer: dict[str, Any],
        definition: Definition,
        bound: dict[str, Term],
    ) -> Term:
        frame, passed, parameters, shapes = Statements(self, outer), list[Term](), list[str](), list[Hashable]()

        def parameter(name: str, term: Term) -> Term:
            if isinstance(term, Keywords):
                shapes.append(tuple(term.items))
                return Keywords({key: parameter(key, each) for key, each in term.items.items()})
            if isinstance(term, Group) and name.startswith("*"):
                shapes.append(len(term.items))
                return grouped([parameter(name[1:], each) for each in term.items])
            if _is_fixed(name, term, definition) or (isinstance(term, Known) and name.startswith("^")):
                shapes.append((name, _identity(term.value)))
                return term
            passed.append(term)
            shapes.append(name)
            parameters.append(f"Value {(variable := frame.fresh(name.lstrip('^'), declares=False)).text}")
            return variable

        frame.variables = {name.lstrip("*^"): parameter(name, bound[name]) for name in _in_order(definition, bound)}
        if (key := (identity, *shapes)) not in self._translations:
            self._translations[key] = name = self.unique(name)
            lines, result = frame.body(statements_of(definition))
            self.define(name, parameters, lines)
            self._translations[key] = result or name
        found = self._translations[key]
        return Code(f"{found}({', '.join(map(caller.text, passed))})") if isinstance(found, str) else found

    def closure(self, owner: Expressions, definition: Definition, captured: dict[str, Term]) -> Term:
        """A function value. It keeps what its variables hold now, and gets those before its arguments."""
        if definition.args.defaults:
            raise Untranslatable("an inner function has defaults")
        own = {each.arg for each in ast.walk(definition.args) if isinstance(each, ast.arg)}
        kept = {name: term for name, term in captured.items() if name not in own}
        dynamic = [name for name, term in kept.items() if not isinstance(term, Known)]
        module = owner.outer["__name__"].rpartition(".")[2].strip("_")
        name = f"{module}_{getattr(definition, 'name', 'lambda')}"

        def call(frame: Statements) -> Term:
            first, bound = frame.bind(definition, {}, [Spread(Code(f"py::pack(a.subspan({len(dynamic)}))"))], {})
            places = {each: Code(f"a[{place}]") for place, each in enumerate(dynamic)}
            bound |= {f"^{each}": places.get(each, term) for each, term in kept.items()}
            return Code(
                f"({first}{frame.value(self._called(frame, name, definition, owner.outer, definition, bound))})"
            )

        entry = self.entry(self.unique(f"{name}_entry"), call)
        return Code(f"py::function({entry}, {owner.listed([kept[each] for each in dynamic])})")

    def primitive(self, primitive: Primitive) -> str:
        if primitive.name.startswith("linalg_svd"):
            raise Untranslatable("there is no SVD without LAPACK")
        if self.primitives.setdefault(primitive.name, primitive) is not primitive:
            raise Untranslatable(f"there are two primitives called {primitive.name}")
        return f"p_{primitive.name}"

    def declare_primitives(self) -> None:
        """Describe each primitive that has been used. Its rules may use more."""
        while len(self.declarations) < len(self.primitives):
            self.declarations.append(self._declaration([*self.primitives.values()][len(self.declarations)]))

    def _declaration(self, primitive: Primitive) -> str:
        name, parameters = primitive.name, primitive.parameters
        flags = [f"k{each.title().replace('_', '')}" for each in _FLAGS if getattr(primitive, each, False)]
        flags += ["kVariadic"] * primitive.variadic
        node = f"{primitive.shown_as.title().replace('_', '')}Backward0"
        fields = [
            json.dumps(name),
            json.dumps(node),
            f"Primitive::{_FAMILIES[primitive.family]}",
            " | ".join(flags) or "0",
        ]
        fields += [hex(primitive.dtype_bits), str(len(parameters))]
        rules = {parameters.index(key[2:]): rule for key, rule in primitive.rules.items()}
        described = [
            self._rule(primitive, *each) for each in ({-1: primitive.backward} if primitive.backward else rules).items()
        ]
        fields.append(f"{{{', '.join(described)}}}")
        forward, every = FORWARDS.get(name), [Spread(Code("py::pack(a)"))]
        fields.append(
            self.entry(f"forward_{name}", lambda frame: frame.call(Known(forward), every, {})) if forward else "nullptr"
        )
        if isinstance(primitive, _UpdateInPlace):
            self.primitive(primitive.update)
        if isinstance(primitive, Update):
            self.primitive(primitive._in_place)
        if isinstance(primitive, Pointwise):
            fields.append(hex(primitive.promoted_bits))
            for role, count in (("returns", 1), ("check", primitive.arity)):
                function = getattr(primitive, role)
                fields.append(self._by_position(f"{name}_{role}", function, count) if function else "nullptr")
        return f"p_{name} = declare({{{', '.join(fields)}}});"

    def _rule(self, primitive: Primitive, operand: int, rule: Any) -> str:
        names, asked = primitive.parameters, parameter_names(rule)[0]

        def source(name: str) -> str:
            if name in names:
                return str(names.index(name))
            return f"k{name.title()}" if name in ("result", "extras") else f"kShapeOf + {names.index(name[:-6])}"

        label = f"{primitive.name}_{'backward' if operand < 0 else f'd_{names[operand]}'}"
        takes = ", ".join(map(source, asked[2 if operand < 0 else 1 :]))
        return f"{{{operand}, {self._by_position(label, rule, len(asked))}, {{{takes}}}}}"

    def _by_position(self, name: str, function: Any, count: int) -> str:
        arguments = [Code(f"a[{place}]") for place in range(count)]
        return self.entry(self.unique(f"rule_{name}"), lambda frame: frame.call(Known(function), arguments, {}))


def _in_order(definition: Definition, bound: dict[str, Term]) -> list[str]:
    order = [each.arg for each in ast.walk(definition.args) if isinstance(each, ast.arg)]
    return sorted(bound, key=lambda name: order.index(name.lstrip("*")) if name.lstrip("*") in order else len(order))
