"""The translation of statements."""

from __future__ import annotations

import ast
from collections import Counter
from typing import Any

from cpp_api.calls import Calls
from cpp_api.expressions import is_simple
from cpp_api.sources import changes_in
from cpp_api.terms import Code, Group, Keywords, Known, Term, Untranslatable, parts_of, truth_of


class Statements(Calls):
    """A variable that is assigned once is its term. Any other is its term until its first assignment, then C++'s."""

    changes: Counter[str]

    def body(self, statements: list[ast.stmt]) -> tuple[list[str], Term | None]:
        """The lines, and the result if that is all there is to them."""
        self.changes = changes_in(statements) + Counter(self.variables.keys())
        self.opening: list[str] = []
        self.returned: list[Term] = []
        self.owned: dict[str, Term] = {}
        lines = self.block(statements)
        only = (
            self.returned[0] if len(lines) == len(self.returned) == 1 and isinstance(self.returned[0], Known) else None
        )
        ending = [] if lines and _ends(lines[-1]) else ["return py::None;"]
        declared = [f"Value {', '.join(self.declared)};"] if self.declared else []
        return [*declared, *self.opening, *lines, *ending], Known(None) if not lines else only

    def block(self, statements: list[ast.stmt]) -> list[str]:
        lines: list[str] = []
        for statement in statements:
            try:
                lines += getattr(self, f"_do_{type(statement).__name__}", self._other)(statement)
            except Untranslatable as error:
                lines.append(f"return {self.program.refusal(str(error), self.outer['__name__']).text};")
            if lines and _ends(lines[-1]):
                break
        return lines

    def variable(self, name: str) -> Term:
        """C++'s variable for `name`, which starts with the value that `name` has had so far."""
        if name not in self.owned:
            self.owned[name] = self.fresh(name)
            if name in self.variables:
                self.opening.append(f"{self.owned[name].text} = {self.text(self.variables[name])};")
            self.variables[name] = self.owned[name]
        return self.owned[name]

    def assign(self, target: ast.expr, term: Term) -> list[str]:
        match target:
            case ast.Name(name) if self.variables.get(name) in self.inner:
                return [f"{self.variables[name].text} = {self.text(term)}"]
            case ast.Name(name) if self.changes[name] == 1 and not isinstance(term, Code):
                steps: list[str] = []
                self.variables[name] = self._kept(name, term, steps)
                return steps
            case ast.Name(name):
                text = self.text(term)
                return [f"{self.variable(name).text} = {text}"]
            case ast.Subscript(whole, key):
                return [self.builtin("put", self.term(whole), self.term(key), term).text]
            case ast.Attribute(owner, name):
                return [self.builtin(f"set_{name.lstrip('_')}", self.term(owner), term).text]
        return self._unpack(target.elts, term)

    def _kept(self, name: str, term: Term, steps: list[str]) -> Term:
        """`term` with its present value, whatever is assigned later."""
        if isinstance(term, Group):
            return Group([self._kept(name, each, steps) for each in term.items])
        if isinstance(term, Keywords):
            return Keywords({key: self._kept(key, each, steps) for key, each in term.items.items()})
        if isinstance(term, Known):
            return term
        steps.append(f"{(variable := self.fresh(name)).text} = {term.text}")
        return variable

    def _unpack(self, targets: list[ast.expr], term: Term) -> list[str]:
        star = next((place for place, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
        keys: list[Any] = [*range(len(targets))]
        if star is not None:
            after = len(targets) - star - 1
            keys[star:] = [slice(star, -after or None), *range(-after, 0)]
        steps: list[str] = []
        if (parts := parts_of(term)) is None:
            count = Known(len(targets) if star is None else None)
            term = self._kept("whole", self.builtin("unpacked", term, count), steps)
        elif star is None and len(parts) != len(targets):
            raise Untranslatable(f"{len(parts)} values are unpacked into {len(targets)}")
        elif any(self.changes[name] > 1 for name in changes_in([ast.Expr(ast.Tuple(targets))])):
            term = self._kept("next", term, steps)
        for target, key in zip(targets, keys):
            steps += self.assign(
                getattr(target, "value", target) if type(key) is slice else target, self.subscript(term, Known(key))
            )
        return steps

    def _indented(self, header: str, lines: list[str]) -> list[str]:
        return [f"{header} {{", *[f"  {line}" for line in lines], "}"]

    def _loosen(self, loop: ast.stmt) -> None:
        """What a loop assigns must be C++'s variable before it begins."""
        for name in changes_in([loop]):
            if self.changes[name] > 1:
                self.variable(name)

    def _do_Pass(self, node: ast.Pass) -> list[str]:
        return []

    def _do_Break(self, node: ast.Break) -> list[str]:
        return ["break;"]

    def _do_Continue(self, node: ast.Continue) -> list[str]:
        return ["continue;"]

    def _do_Expr(self, node: ast.Expr) -> list[str]:
        term = self.term(node.value)
        return [] if is_simple(term) else [f"{self.text(term)};"]

    def _do_Return(self, node: ast.Return) -> list[str]:
        self.returned.append(term := self.term(node.value) if node.value else Known(None))
        return [f"return {self.text(term)};"]

    def _do_Raise(self, node: ast.Raise) -> list[str]:
        """Every error is a `c10::Error`, so only its message is of use."""
        if not isinstance(node.exc, ast.Call):
            raise Untranslatable("an exception is raised again")
        is_class = not isinstance(node.exc.func, ast.Name) or "error" in node.exc.func.id.lower()
        return [f"py::raise({self.text(self.term(node.exc.args[0] if is_class else node.exc))});"]

    def _do_Assign(self, node: ast.Assign) -> list[str]:
        term, steps = self.term(node.value), list[str]()
        term = self._kept("shared", term, steps) if node.targets[1:] else term
        return [f"{step};" for step in (*steps, *[step for each in node.targets for step in self.assign(each, term)])]

    def _do_AnnAssign(self, node: ast.AnnAssign) -> list[str]:
        return self._do_Assign(ast.Assign([node.target], node.value)) if node.value else []

    def _do_AugAssign(self, node: ast.AugAssign) -> list[str]:
        term = self.binary(node.op, self.term(node.target), self.term(node.value))
        return [f"{step};" for step in self.assign(node.target, term)]

    def _do_FunctionDef(self, node: ast.FunctionDef) -> list[str]:
        return [f"{step};" for step in self.assign(ast.Name(node.name), self.closure(node))]

    def _do_If(self, node: ast.If) -> list[str]:
        if (truth := truth_of(test := self.condition(node.test))) is not None:
            return self.block(node.body if truth else node.orelse)
        yes, no = self.block(node.body), self.block(node.orelse)
        if not no:
            return self._indented(f"if ({self.test(test)})", yes) if yes else []
        return [*self._indented(f"if ({self.test(test)})", yes)[:-1], *self._indented("} else", no)]

    def _do_For(self, node: ast.For) -> list[str]:
        if node.orelse:
            raise Untranslatable("a loop has an else")
        if parts_of(source := self.term(node.iter)) == []:
            return []
        self._loosen(node)
        each = self.fresh("each", declares=False)
        lines = [*[f"{step};" for step in self.assign(node.target, each)], *self.block(node.body)]
        return self._indented(f"for (Value {each.text} : py::each({self.text(source)}))", lines)

    def _do_While(self, node: ast.While) -> list[str]:
        self._loosen(node)
        return self._indented(f"while ({self.test(self.condition(node.test))})", self.block(node.body))

    def _do_Try(self, node: ast.Try) -> list[str]:
        if len(node.handlers) != 1 or node.orelse or node.finalbody:
            raise Untranslatable("a try is not plain")
        (handler,), tried = node.handlers, self.block(node.body)
        if "MemoryError" in ast.unparse(handler.type):
            return tried
        if handler.name:
            self.variables[handler.name] = Code("py::text(caught.what())")
        caught = self._indented("} catch (const std::exception& caught)", self.block(handler.body))
        return [*self._indented("try", tried)[:-1], *caught]

    def _do_With(self, node: ast.With) -> list[str]:
        match [each.context_expr for each in node.items]:
            case [ast.Call(ast.Name("switched"), [], [ast.keyword("grad_enabled", value)])]:
                guard = f"const Switched guard(thread_state().grad_enabled, bool({self.text(self.term(value))}));"
                return self._indented("", [guard, *self.block(node.body)])
        raise Untranslatable("there is no such context manager")


def _ends(line: str) -> bool:
    return line.startswith(("return ", "py::raise(", "break;", "continue;"))
