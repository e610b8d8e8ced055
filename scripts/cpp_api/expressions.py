"""The translation of expressions."""

from __future__ import annotations

import ast
import builtins
import itertools
import operator
import re
import types
import typing
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from cpp_api import facts
from cpp_api.sources import COMPREHENSIONS, Definition, assigned_within, names_in
from cpp_api.terms import Code, Group, Keywords, Known, Spread, Term, Untranslatable, grouped, parts_of, truth_of
from rushlight import Tensor
from rushlight._base import formats

if TYPE_CHECKING:
    from cpp_api.program import Program

_BINARY: dict[type, tuple[Any, str]] = {
    ast.Add: (operator.add, "({} + {})"), ast.Sub: (operator.sub, "({} - {})"), ast.Mult: (operator.mul, "({} * {})"),
    ast.Div: (operator.truediv, "({} / {})"), ast.Mod: (operator.mod, "({} % {})"),
    ast.BitAnd: (operator.and_, "({} & {})"), ast.BitOr: (operator.or_, "({} | {})"),
    ast.BitXor: (operator.xor, "({} ^ {})"), ast.LShift: (operator.lshift, "({} << {})"),
    ast.FloorDiv: (operator.floordiv, "py::floordiv({}, {})"), ast.Pow: (operator.pow, "py::pow({}, {})"),
    ast.MatMult: (operator.matmul, "py::matmul({}, {})"),
    ast.Eq: (operator.eq, "({} == {})"), ast.NotEq: (operator.ne, "({} != {})"), ast.Lt: (operator.lt, "({} < {})"),
    ast.LtE: (operator.le, "({} <= {})"), ast.Gt: (operator.gt, "({} > {})"), ast.GtE: (operator.ge, "({} >= {})"),
}  # fmt: skip
_RESERVED = """alignas and asm auto bool break case catch char class const default delete do double else enum explicit
    export extern false float for friend goto if inline int long mutable namespace new not operator or private
    protected public py register return short signed sizeof small static struct switch template this throw true try
    typedef union unsigned using virtual void volatile while xor near far linux unix errno args"""


class Expressions:
    """Translates those of one function, whose variables it keeps."""

    def __init__(self, program: Program, outer: dict[str, Any]) -> None:
        self.program, self.outer = program, outer
        self.variables: dict[str, Term] = {}
        self.inner: list[Term] = []  # The variables of comprehensions.
        # C++'s names that are in use, and those among them to declare at the top.
        self.taken, self.declared = set(_RESERVED.split()), list[str]()

    def fresh(self, wish: str, declares: bool = True) -> Code:
        wish = wish.strip("_") or "unused"
        name = next(each for each in (wish, *[f"{wish}_{n}" for n in range(1, 999)]) if each not in self.taken)
        self.taken.add(name)
        self.declared += [name] * declares
        return Code(name)

    def text(self, term: Term) -> str:
        """C++ for an argument of type `Value`."""
        if isinstance(term, Known):
            return self.program.constant(term.value)
        if isinstance(term, Keywords):
            return f"py::dict({self.text(Group([Group([Known(key), each]) for key, each in term.items.items()]))})"
        return f"py::pack({self.listed(term.items)})" if isinstance(term, Group) else term.text

    def value(self, term: Term) -> str:
        """C++ of type `Value`."""
        text = self.text(term)
        is_literal = isinstance(term, Known) and not text.startswith(("py::", "constant_"))
        return f"Value({text})" if is_literal or (isinstance(term, Code) and term.is_bare) else text

    def test(self, term: Term) -> str:
        truth = truth_of(term)
        return term.text if isinstance(term, Code) else "true" if truth else "false"

    def listed(self, terms: Sequence[Term]) -> str:
        return "{" + ", ".join(map(self.text, terms)) + "}"

    def builtin(self, name: str, *terms: Term) -> Code:
        if name not in facts.BUILTINS:
            raise Untranslatable(f"the host has no {name}")
        return Code(
            f"py::{name}({self.listed(terms) if facts.BUILTINS[name] is None else ', '.join(map(self.text, terms))})"
        )

    def held(self, term: Term) -> tuple[str, Term]:
        """What to run first, and a term that can then be used twice."""
        if isinstance(term, Known) or (isinstance(term, Code) and is_simple(term)):
            return "", term
        name = self.fresh("held")
        return f"{name.text} = {self.text(term)}, ", name

    def term(self, node: ast.expr) -> Term:
        try:
            if isinstance(node, ast.Call | ast.Subscript | ast.Tuple | ast.List):
                for one, other in itertools.combinations(ast.iter_child_nodes(node), 2):
                    if assigned_within(one) & {*names_in(other)}:
                        raise Untranslatable("an argument reads a name that another assigns")
            return getattr(self, f"_{type(node).__name__}", self._other)(node)
        except Untranslatable as error:
            return self.program.refusal(str(error), self.outer["__name__"])

    def condition(self, node: ast.expr) -> Term:
        """A term of which only the truth matters."""
        if not isinstance(node, ast.BoolOp):
            return self.term(node)
        decisive, tests = isinstance(node.op, ast.Or), []
        for each in node.values:
            if (truth := truth_of(term := self.condition(each))) is decisive:
                return Known(decisive)
            tests += [self.test(term)] * (truth is None)
        joined = (" || " if decisive else " && ").join(tests)
        return Code(f"({joined})" if tests[1:] else f"bool({joined})", True) if tests else Known(not decisive)

    def items(self, nodes: Sequence[ast.expr]) -> list[Term | Spread]:
        found: list[Term | Spread] = []
        for node in nodes:
            term = self.term(node.value if isinstance(node, ast.Starred) else node)
            parts = parts_of(term) if isinstance(node, ast.Starred) else [term]
            found += [Spread(Code(self.value(term)))] if parts is None else parts
        return found

    def sequence(self, items: Sequence[Term | Spread]) -> Term:
        if not any(isinstance(each, Spread) for each in items):
            return grouped([each for each in items if not isinstance(each, Spread)])
        runs: list[Term] = []
        for each in items:
            if isinstance(each, Spread):
                runs.append(each.sequence)
            elif runs and isinstance(runs[-1], Group):
                runs[-1].items.append(each)
            else:
                runs.append(Group([each]))
        return self.builtin("chain", *runs)

    def binary(self, op: ast.AST, left: Term, right: Term) -> Term:
        if type(op) not in _BINARY:
            raise Untranslatable(f"there is no operator {type(op).__name__}")
        compute, template = _BINARY[type(op)]
        if isinstance(left, Known) and isinstance(right, Known):
            return Known(compute(left.value, right.value))
        return Code(template.format(self.value(left), self.text(right)))

    def is_instance(self, term: Term, classes: Any, exactly: bool = False) -> Term:
        if not isinstance(term, Code):
            own = type(term.value) if isinstance(term, Known) else tuple if isinstance(term, Group) else dict
            return Known(issubclass(own, classes))
        listed = _classes_in(classes)
        names = {
            facts.TYPES[each] for each in (*listed, *[bool] * (int in listed and not exactly)) if each in facts.TYPES
        }
        return Code(f"py::is_a({term.text}, {' | '.join(sorted(names))})", True) if names else Known(False)

    def attribute(self, owner: Term, name: str, of_kind: bool = False) -> Term:
        if isinstance(owner, Known):
            key = id(owner.value), name
            if key in facts.VARIABLES:
                return Code(facts.VARIABLES[key])
            if not hasattr(owner.value, name):
                raise Untranslatable(f"a {type(owner.value).__name__} has no {name}")
            return Known(facts.REPLACED.get(key) or getattr(owner.value, name))
        if name in facts.ATTRIBUTES:
            return Known(facts.ATTRIBUTES[name])
        if name == "layout":
            return Known(None if of_kind else formats.strided)
        if name in facts.IDENTITIES or (name == "dtype" and of_kind):
            return owner
        if name in facts.FIELDS:
            return self.subscript(owner, Known(facts.FIELDS[name]))
        if name == "__name__" and isinstance(owner, Code) and owner.type_of:
            return self.builtin("type_name", owner.type_of)
        getter = f"get_{name.strip('_')}"
        if getter not in facts.BUILTINS and isinstance(member := getattr(Tensor, name, None), property):
            return self.call(Known(member.fget), [owner], {})
        return self.builtin(getter, owner)

    def subscript(self, whole: Term, key: Term) -> Term:
        if isinstance(key, Known) and isinstance(whole, Known | Group):
            try:
                found = (whole.value if isinstance(whole, Known) else whole.items)[key.value]
            except (LookupError, TypeError) as error:
                raise Untranslatable(repr(error)) from None
            return Known(found) if isinstance(whole, Known) else grouped(found) if type(found) is list else found
        return self.builtin("at", whole, key)

    def call(self, function: Term, arguments: Sequence[Term | Spread], keywords: dict[str, Term]) -> Term:
        raise NotImplementedError

    def assign(self, target: ast.expr, term: Term) -> list[str]:
        raise NotImplementedError

    def closure(self, definition: Definition) -> Term:
        captured = {name: self.variables[name] for name in names_in(definition) if name in self.variables}
        return self.program.closure(self, definition, captured)

    _Lambda = closure

    def _other(self, node: ast.expr) -> Term:
        raise Untranslatable(f"there is no {type(node).__name__}")

    def _Constant(self, node: ast.Constant) -> Term:
        return Known(node.value)

    def _Name(self, node: ast.Name) -> Term:
        if node.id in self.variables:
            return self.variables[node.id]
        if node.id not in self.outer and not hasattr(builtins, node.id):
            raise Untranslatable(f"{node.id} has no value")
        return Known(self.outer[node.id] if node.id in self.outer else getattr(builtins, node.id))

    def _Tuple(self, node: ast.Tuple) -> Term:
        return self.sequence(self.items(node.elts))

    def _List(self, node: ast.List) -> Term:
        """It is never a constant, since it may be changed."""
        term = self.sequence(self.items(node.elts))
        return term if (parts := parts_of(term)) is None else Group(parts)

    def _Set(self, node: ast.Set) -> Term:
        return self.call(Known(set), [self.sequence(self.items(node.elts))], {})

    def _Dict(self, node: ast.Dict) -> Term:
        if None in node.keys:
            raise Untranslatable("a dict is spread")
        pairs = grouped([grouped([self.term(key), self.term(value)]) for key, value in zip(node.keys, node.values)])
        return self.call(Known(dict), [pairs], {})

    def _Attribute(self, node: ast.Attribute) -> Term:
        return self.attribute(self.term(node.value), node.attr, ast.unparse(node.value).endswith("kind"))

    def _Slice(self, node: ast.Slice) -> Term:
        bounds = [Known(None) if each is None else self.term(each) for each in (node.lower, node.upper, node.step)]
        return self.call(Known(slice), bounds, {})

    def _Subscript(self, node: ast.Subscript) -> Term:
        if isinstance(node.slice, ast.List):
            raise Untranslatable("a list as an index would be taken for a tuple")
        return self.subscript(self.term(node.value), self.term(node.slice))

    def _BinOp(self, node: ast.BinOp) -> Term:
        first, left = self._first_operand(node.left)
        made = self.binary(node.op, left, self.term(node.right))
        return Code(f"({first}{self.value(made)})") if first else made

    def _first_operand(self, node: ast.expr) -> tuple[str, Term]:
        """C++ works out operands in any order, so one that assigns a name is run ahead."""
        return self.held(self.term(node)) if assigned_within(node) else ("", self.term(node))

    def _UnaryOp(self, node: ast.UnaryOp) -> Term:
        if isinstance(node.op, ast.Not):
            return self._negated(self.condition(node.operand))
        term = self.term(node.operand)
        if isinstance(node.op, ast.UAdd):
            return term
        compute, sign = (operator.neg, "-") if isinstance(node.op, ast.USub) else (operator.invert, "~")
        return Known(compute(term.value)) if isinstance(term, Known) else Code(f"({sign}{self.value(term)})")

    def _negated(self, term: Term) -> Term:
        return Code(f"!{term.text}", True) if isinstance(term, Code) else Known(not truth_of(term))

    def _BoolOp(self, node: ast.BoolOp, start: int = 0) -> Term:
        left, is_or = self.term(node.values[start]), isinstance(node.op, ast.Or)
        if start == len(node.values) - 1 or truth_of(left) is is_or:
            return left
        right = self._BoolOp(node, start + 1)
        if not isinstance(left, Code):
            return right
        if isinstance(right, Known) and right.value is is_or and left.is_bare:
            return right
        first, left = self.held(left)
        choices = (self.value(left), self.value(right))[:: 1 if is_or else -1]
        return Code(f"({first}{self.test(left)} ? {choices[0]} : {choices[1]})")

    def _IfExp(self, node: ast.IfExp) -> Term:
        if (truth := truth_of(test := self.condition(node.test))) is not None:
            return self.term(node.body if truth else node.orelse)
        yes, no = self.term(node.body), self.term(node.orelse)
        if isinstance(yes, Known) and isinstance(no, Known) and yes.value is no.value:
            return yes
        return Code(f"({self.test(test)} ? {self.value(yes)} : {self.value(no)})")

    def _Compare(self, node: ast.Compare) -> Term:
        (first, left), tests = self._first_operand(node.left), []
        for op, comparator in zip(node.ops, node.comparators):
            right = self.term(comparator)
            if comparator is not node.comparators[-1]:
                setup, right = self.held(right)
                first += setup
            tests.append(self._compared(op, left, right))
            left = right
        if len(tests) == 1:
            return Code(f"({first}{self.value(tests[0])})") if first else tests[0]
        return Code(f"({first}{' && '.join(map(self.test, tests))})", True)

    def _compared(self, op: ast.cmpop, left: Term, right: Term) -> Term:
        if isinstance(op, ast.IsNot | ast.NotIn):
            return self._negated(self._compared(ast.Is() if isinstance(op, ast.IsNot) else ast.In(), left, right))
        if not isinstance(op, ast.Is | ast.In):
            return self.binary(op, left, right)
        if isinstance(left, Code) and left.type_of and isinstance(right, Known):
            return self.is_instance(left.type_of, right.value, exactly=True)
        if isinstance(left, Known) and isinstance(right, Known):
            return Known(left.value is right.value if isinstance(op, ast.Is) else left.value in right.value)
        if isinstance(op, ast.In):
            if isinstance(left, Known) and isinstance(right, Keywords):
                return Known(left.value in right.items)
            return Code(f"py::contains({self.text(right)}, {self.text(left)})", True)
        if not all(isinstance(each, Code | Known) for each in (left, right)):
            return Known(False)
        return Code(f"py::is({self.text(left)}, {self.text(right)})", True)

    def _NamedExpr(self, node: ast.NamedExpr) -> Term:
        steps = self.assign(node.target, self.term(node.value))
        term = self.variables[node.target.id]
        return Code(f"({', '.join(steps)}, {self.text(term)})") if steps else term

    def _JoinedStr(self, node: ast.JoinedStr) -> Term:
        template, values = "", []
        for part in node.values:
            term = self.term(part.value if isinstance(part, ast.FormattedValue) else part)
            quotes = isinstance(part, ast.FormattedValue) and part.conversion == ord("r")
            if isinstance(term, Known):
                template += repr(term.value) if quotes else str(term.value)
            else:
                template += "{!r}" if quotes else "{}"
                values.append(term)
        return self.builtin("on_format", Known(template), *values) if values else Known(template)

    def _comprehension(self, node: Any, element: Callable[[], Term]) -> Code:
        own = [name for clause in node.generators for name in names_in(clause.target)]
        outer, result = (
            {name: self.variables[name] for name in own if name in self.variables},
            self.fresh("result", declares=False).text,
        )
        opening = closing = ""
        for clause in node.generators:
            source, each = self.text(self.term(clause.iter)), self.fresh("each", declares=False)
            is_named = isinstance(clause.target, ast.Name)
            self.variables |= {name: each if is_named else self.fresh(name) for name in names_in(clause.target)}
            self.inner += [self.variables[name] for name in names_in(clause.target)]
            steps = [] if is_named else self.assign(clause.target, each)
            opening += f"for (Value {each.text} : py::each({source})) {{ " + "".join(f"{step}; " for step in steps)
            opening += "".join(f"if ({self.test(self.condition(test))}) " for test in clause.ifs)
            closing += " }"
        body = f"{opening}py::on_append({result}, {self.text(element())});{closing}"
        self.variables = {name: term for name, term in self.variables.items() if name not in own} | outer
        return Code(f"[&] {{ Value {result} = py::pack({{}}); {body} return {result}; }}()")

    def _ListComp(self, node: ast.ListComp) -> Term:
        return self._comprehension(node, lambda: self.term(node.elt))

    _GeneratorExp = _ListComp

    def _SetComp(self, node: ast.SetComp) -> Term:
        return self.builtin("set", self._comprehension(node, lambda: self.term(node.elt)))

    def _DictComp(self, node: ast.DictComp) -> Term:
        return self.builtin(
            "dict", self._comprehension(node, lambda: Group([self.term(node.key), self.term(node.value)]))
        )


def is_simple(term: Term | Spread) -> bool:
    """Whether using it twice, or not at all, makes no difference."""
    if isinstance(term, Group | Keywords):
        return all(map(is_simple, term.items.values() if isinstance(term, Keywords) else term.items))
    return isinstance(term, Known) or (isinstance(term, Code) and bool(re.fullmatch(r"\w+(\[\d+\])?", term.text)))


def has_own_scope(node: ast.AST) -> bool:
    return any(isinstance(each, (*COMPREHENSIONS, ast.Lambda, ast.NamedExpr)) for each in ast.walk(node))


def _classes_in(classes: Any) -> list[Any]:
    parts = typing.get_args(classes) if isinstance(classes, types.UnionType) else classes
    if isinstance(parts, tuple | dict | set | frozenset):
        return [cls for each in parts for cls in _classes_in(each)]
    return [tuple if classes is Sequence else classes]
