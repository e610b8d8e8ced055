"""The translation of calls."""

from __future__ import annotations

import ast
import functools
from collections.abc import Hashable, Sequence
from types import FunctionType, MethodType
from typing import Any

from cpp_api import facts
from cpp_api.expressions import Expressions
from cpp_api.sources import COMPREHENSIONS, Definition, definition_of, passes_on
from cpp_api.terms import Code, Group, Keywords, Known, Spread, Term, Untranslatable, grouped, parts_of
from rushlight import Tensor, _native
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Size
from rushlight._dispatch.mutation import Update
from rushlight._dispatch.namespaces import exported
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.registry import primitive_named
from rushlight._dispatch.results import NamedResults

Arguments = Sequence[Term | Spread]


class Calls(Expressions):
    def _Call(self, node: ast.Call) -> Term:
        if isinstance(node.func, ast.Attribute):
            owner, name = self.term(node.func.value), node.func.attr
            if name in facts.ATTRIBUTES and not isinstance(owner, Known):
                return Known(facts.ATTRIBUTES[name])
            return self.method(owner, name, self.items(node.args), self._keywords(node))
        if isinstance(inner := node.func, ast.Call) and ast.unparse(inner.func) == "getattr":
            owner, named = map(self.term, inner.args[:2])
            if isinstance(named, Known):
                return self.method(owner, named.value, self.items(node.args), self._keywords(node))
        function = self.term(node.func)
        if isinstance(function, Known) and function.value is tuple and node.args:
            if isinstance(node.args[0], COMPREHENSIONS):
                return self.term(node.args[0])
        return self.call(function, self.items(node.args), self._keywords(node))

    def _keywords(self, node: ast.Call) -> dict[str, Term]:
        keywords: dict[str, Term] = {}
        for each in node.keywords:
            term = self.term(each.value)
            if each.arg:
                keywords[each.arg] = term
            elif isinstance(term, Keywords):
                keywords |= term.items
            elif isinstance(term, Known):
                keywords |= {name: Known(value) for name, value in term.value.items()}
            else:
                raise Untranslatable("the keywords are not known")
        return keywords

    def method(self, owner: Term, name: str, arguments: Arguments, keywords: dict[str, Term]) -> Term:
        is_ours = isinstance(owner, Known) and not isinstance(owner.value, str | tuple | dict)
        if is_ours or (isinstance(owner, Known) and all(isinstance(each, Known) for each in arguments)):
            return self.call(self.attribute(owner, name), arguments, keywords)
        if isinstance(owner, Keywords) and name in ("get", "pop") and isinstance(key := arguments[0], Known):
            found = owner.items.get(key.value, [*arguments, Known(None)][1])
            owner.items = {each: term for each, term in owner.items.items() if name == "get" or each != key.value}
            return found
        if isinstance(owner, Keywords) and name == "values":
            return grouped([*owner.items.values()])
        if name in facts.IDENTITIES:
            return owner
        if name == "_replace":
            ((field, term),) = keywords.items()
            return self.builtin("replaced", owner, Known(facts.FIELDS[field]), term)
        if f"on_{name}" in facts.BUILTINS:
            return self._built_in(f"on_{name}", [owner, *arguments], keywords)
        for cls in (Tensor, Kind, Update, *facts.RECORDS):
            if callable(member := getattr(cls, name, None)):
                return self.call(Known(member), [owner, *arguments], keywords)
        raise Untranslatable(f"there is no method {name}")

    def call(self, function: Term, arguments: Arguments, keywords: dict[str, Term]) -> Term:
        if not isinstance(function, Known):
            return self._dynamic(function, arguments, keywords)
        callee = function.value
        if isinstance(callee, Hashable) and callee in facts.STAND_INS:
            return self.call(Known(facts.STAND_INS[callee]), arguments, keywords)
        if isinstance(callee, _native.Function):
            form = callee.form
            writes = {"out": Known(IN_PLACE)} if form.in_place and form.run is form.definition else {}
            return self.call(Known(form.definition if form.is_operator else form.run), arguments, keywords | writes)
        if isinstance(callee, functools.partial):
            fixed = {name: Known(value) for name, value in callee.keywords.items()}
            return self.call(Known(callee.func), [*map(Known, callee.args), *arguments], fixed | keywords)
        if isinstance(owner := getattr(callee, "__self__", None), tuple | set | frozenset):
            return self.call(Known(getattr(type(owner), callee.__name__)), [Known(owner), *arguments], {})
        if isinstance(callee, MethodType):
            return self.call(Known(callee.__func__), [Known(callee.__self__), *arguments], keywords)
        if not isinstance(callee, type) and isinstance(own := type(callee).__call__, FunctionType):
            return self.call(Known(own), [function, *arguments], keywords)
        if isinstance(callee, Primitive):
            return self._dynamic(function, arguments, keywords)
        if hasattr(callee, "cache_info"):
            return self.call(Known(callee.__wrapped__), arguments, keywords)
        is_lookup = callee in (exported, primitive_named) and all(isinstance(each, Known) for each in arguments)
        if isinstance(callee, FunctionType) and not is_lookup:
            if (own := f"own_{callee.__name__.lstrip('_')}") in facts.BUILTINS:
                return self._built_in(own, arguments, keywords)
            if callee.__module__.startswith("rushlight._layouts"):
                raise Untranslatable("there are no sparse, quantized or nested tensors")
            definition = definition_of(callee.__code__, callee.__code__.co_filename)
            first, bound = self.bind(definition, _defaults_of(callee), arguments, keywords)
            term = self.program.invoke(self, callee, definition, bound)
            return Code(f"({first}{self.value(term)})") if first else term
        return self._foreign(callee, arguments, keywords)

    def _dynamic(self, function: Term, arguments: Arguments, keywords: dict[str, Term]) -> Term:
        """A call by position alone. The `out` of a pointwise primitive comes last."""
        if keywords.keys() - {"out"}:
            raise Untranslatable(f"a function that is not known gets {[*keywords]}")
        given = [*arguments, *keywords.values()]
        if any(isinstance(each, Spread) for each in given):
            return self.builtin("apply", function, self.sequence(given))
        return Code(f"py::call({self.text(function)}, {self.listed(given)})")

    def _foreign(self, callee: Any, arguments: Arguments, keywords: dict[str, Term]) -> Term:
        """A class, a built-in function or a native one."""
        first = arguments[0] if arguments else Known(())
        first = self.subscript(first.sequence, Known(0)) if isinstance(first, Spread) else first
        if isinstance(callee, type) and issubclass(callee, BaseException):
            return first
        if callee in facts.RECORDS:
            return self.sequence(arguments)
        if callee is Size or (isinstance(callee, type) and issubclass(callee, NamedResults)):
            return first
        if all(isinstance(each, Known) for each in (*arguments, *keywords.values())):
            try:
                made = callee(
                    *[each.value for each in arguments], **{key: each.value for key, each in keywords.items()}
                )
            except Exception as error:
                raise Untranslatable(f"a call raises {error!r}") from None
            return Known(tuple(made) if hasattr(made, "__next__") else made)
        if callee is isinstance and isinstance(arguments[1], Known):
            return self.is_instance(first, arguments[1].value)
        if callee is type:
            return Code(f"py::type_name({self.text(first)})", type_of=Code(self.text(first)))
        if callee is getattr and isinstance(arguments[1], Known) and len(arguments) == 2:
            return self.attribute(first, arguments[1].value)
        if callee is len and isinstance(first, Group | Keywords):
            return Known(len(first.items))
        if callee is zip and None not in (lists := [parts_of(each) for each in arguments]):
            return grouped([grouped([*row]) for row in zip(*lists)])
        if callee is dict and (pairs := [parts_of(each) for each in parts_of(first) or ()]):
            if all(pair and isinstance(pair[0], Known) and type(pair[0].value) is str for pair in pairs):
                return Keywords({key.value: value for key, value in pairs})
        name = {"list": "tuple", "iter": "tuple", "fabs": "abs"}.get(callee.__name__, callee.__name__)
        return self._built_in(name if name in facts.BUILTINS else f"{name}_", arguments, keywords)

    def _built_in(self, name: str, arguments: Arguments, keywords: dict[str, Term]) -> Term:
        name = "_with_".join([name, *keywords])
        given = [*arguments, *keywords.values()]
        if not any(isinstance(each, Spread) for each in given):
            return self.builtin(name, *given)
        if (count := facts.BUILTINS.get(name, 0)) is not None:
            first, whole = self.held(self.sequence(given))
            return Code(f"({first}{self.builtin(name, *[self.subscript(whole, Known(k)) for k in range(count)]).text})")
        return Code(f"py::{name}(py::each({self.text(self.sequence(given))}))")

    def bind(
        self, definition: Definition, defaults: dict[str, Any], arguments: Arguments, keywords: dict[str, Term]
    ) -> tuple[str, dict[str, Term]]:
        """What to run first, and a term for each parameter."""
        signature, keywords, first = definition.args, dict(keywords), ""
        places = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        count = next((place for place, each in enumerate(arguments) if isinstance(each, Spread)), len(arguments))
        bound: dict[str, Any] = dict(zip(places, arguments[:count]))
        rest = self.sequence(arguments[len(bound) :])
        if count < len(arguments) and len(bound) < len(places):
            first, rest = self.held(rest)
            open_places = [name for name in places[len(bound) :] if name not in keywords]
            for place, name in enumerate(open_places):
                default = [Known(defaults[name])] if name in defaults else []
                bound[name] = self.builtin("at_or" if default else "at", rest, Known(place), *default)
            rest = self.builtin("at", rest, Known(slice(len(open_places), None)))
        elif not signature.vararg and parts_of(rest):
            raise Untranslatable(f"{getattr(definition, 'name', 'a lambda')} gets too many arguments")
        for name in (*places, *[each.arg for each in signature.kwonlyargs]):
            if name not in bound and name not in keywords and name not in defaults:
                raise Untranslatable(f"the argument {name} is missing")
            if name not in bound:
                bound[name] = keywords.pop(name) if name in keywords else Known(defaults[name])
        if signature.vararg:
            parts, name = parts_of(rest), signature.vararg.arg
            stays_apart = parts is not None and (name in ("args", "rest") or passes_on(definition, name))
            bound[f"*{name}" if stays_apart else name] = Group(parts) if stays_apart else rest
        if signature.kwarg:
            bound[signature.kwarg.arg] = Keywords(keywords)
        elif keywords:
            raise Untranslatable(f"there is no parameter for {[*keywords]}")
        return first, bound


def _defaults_of(function: FunctionType) -> dict[str, Any]:
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    return dict(zip(names[::-1], (function.__defaults__ or ())[::-1])) | (function.__kwdefaults__ or {})
