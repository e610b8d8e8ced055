"""Writes a Python function as TorchScript's source, with its control flow."""

from __future__ import annotations

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable
from typing import Any

import rushlight as rl
from rushlight.jit import _marks
from rushlight.jit._building import SYMBOLS
from rushlight.jit._expressions import TWINS, Expressions, is_known, is_literal
from rushlight.jit._spelling import (
    Code,
    Member,
    Untranslatable,
    quoted,
    type_of,
    variable_name,
)


def _stored(nodes: Iterable[ast.AST]) -> set[str]:
    names = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if not isinstance(name.ctx, ast.Load)}


class Translator(Expressions):
    """Adds statements, and the definition around them."""

    def translate(self, name: str) -> list[str]:
        """The lines of a definition called `name`."""
        code = self.function.__code__
        try:
            try:
                source = textwrap.dedent(inspect.getsource(self.function))
                (definition,) = ast.parse(source, type_comments=True).body
            except (OSError, SyntaxError, ValueError):
                raise Untranslatable("its source cannot be found") from None
            if not isinstance(definition, ast.FunctionDef):
                raise Untranslatable("it is a lambda")
            header = f"def {name}({self.signature(definition)}:"
            if getattr(self.function, _marks.MARK, None) == "unused":
                self.fail(RuntimeError, quoted(f"{name} was marked as unused, and so was not saved."))
            elif self.decorator is None:
                self.block(definition.body)
            elif (
                self.decorator.__code__.co_filename == rl.no_grad()(len).__code__.co_filename and self.turns_grad_off()
            ):
                self.indented(f"with {self.assembly.name_of(rl.no_grad)}():", definition.body)
            else:
                raise Untranslatable("it has a decorator")
        except Untranslatable as error:
            raise RuntimeError(
                f"jit.save: {self.function.__qualname__} cannot be written as TorchScript, since {error} "
                f"({code.co_filename}, line {code.co_firstlineno + self.line - 1}). Rewrite that, or record the "
                "model with jit.trace or torch.export."
            ) from None
        return [header, *(self.lines or ["  pass"])]

    def turns_grad_off(self) -> bool:
        held = [cell.cell_contents for cell in self.decorator.__closure__ or ()]
        return any(isinstance(getattr(each, "__self__", each), rl.no_grad) for each in held)

    def signature(self, definition: ast.FunctionDef) -> str:
        parameters = list(inspect.signature(self.function).parameters.values())
        written = []
        if self.module is not None:
            self.known[parameters.pop(0).name] = Member(self.module, "self")
            written.append("self")
        hints = dict(self.function.__annotations__)
        if definition.type_comment:
            comment: Any = ast.parse(definition.type_comment, mode="func_type")
            hints |= {each.name: ast.unparse(hint) for each, hint in zip(parameters[::-1], comment.argtypes[::-1])}
            hints["return"] = ast.unparse(comment.returns)
        for each in parameters:
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                raise Untranslatable(f"it takes any number of arguments, as *{each.name}")
            has_default, hint = each.default is not each.empty, hints.get(each.name, "Any")
            if hint not in ("Any", "...") or (hint == "Any" and each.name in hints and not self.is_ours):
                kind = self.type_text(hint)
            else:
                kind = type_of(each.default) if has_default and each.default is not None else "Tensor"
            if has_default and each.default is None and not kind.startswith(("Optional", "Any")):
                kind = f"Optional[{kind}]"
            default = float(each.default) if kind == "float" and has_default else each.default
            written += ["*"] * (each.kind is each.KEYWORD_ONLY and "*" not in written)
            written.append(f"{variable_name(each.name)}: {kind}" + (f"={self.text(default)}" if has_default else ""))
            self.known[each.name] = Code(variable_name(each.name))
        is_stated = "return" in hints and (not self.is_ours or self.function.__module__ in TWINS)
        return ", ".join(written) + ")" + (f" -> {self.type_text(hints['return'])}" if is_stated else "")

    # Statements return whether nothing after them can run.

    def block(self, statements: list[ast.stmt]) -> bool:
        return any(map(self.statement, statements))

    def indented(self, header: str, body: list[ast.stmt]) -> None:
        self.emit(header)
        self.depth += 1
        count, before = len(self.lines), dict(self.known)
        self.block(body)
        if len(self.lines) == count:
            self.emit("pass")
        self.depth -= 1
        for name, value in list(self.known.items()):
            if not isinstance(value, Code) and value is not before.get(name):
                self.known[name] = Untranslatable(f"which module or function '{name}' is depends on a branch")

    def release(self, nodes: Iterable[ast.AST]) -> None:
        """Give real variables to the known values that `nodes` may change."""
        for name in sorted(_stored(nodes)):
            if name in self.known and not isinstance(self.known[name], Code):
                if is_literal(self.known[name]):
                    self.emit(f"{variable_name(name)} = {self.text(self.known[name])}")
                    self.known[name] = Code(variable_name(name))
                else:
                    self.known[name] = Untranslatable(f"which module or function '{name}' is depends on a branch")

    def statement(self, node: ast.stmt) -> bool:
        self.line = node.lineno
        match node:
            case ast.Expr(value):
                if not is_known(result := self.value(value)):
                    self.emit(self.text(result))
            case ast.Assign(targets, value):
                self.assign(targets[0], self.value(value))
                for target in targets[1:]:
                    self.assign(target, self.value(targets[0]))
            case ast.AnnAssign(target, annotation, value):
                if value is not None:
                    kind, text = self.type_text(ast.unparse(annotation)), self.code(value)
                    self.emit(f"{self.target(target)}{f' : {kind}' * isinstance(target, ast.Name)} = {text}")
            case ast.AugAssign(target, op, value):
                self.release([target])
                self.emit(f"{self.target(target)} {SYMBOLS[type(op)]}= {self.code(value)}")
            case ast.Return(value):
                self.emit(f"return {self.code(value) if value else None}")
                return True
            case ast.If(test, body, orelse):
                if not isinstance(holds := self.value(test), Code):
                    return self.block(body if holds else orelse)
                self.release([node])
                self.indented(f"if {holds.text}:", body)
                if orelse:
                    self.indented("else:", orelse)
            case ast.While(test, body, []):
                self.release([node])
                self.indented(f"while {self.code(test)}:", body)
            case ast.For(target, items, body, []):
                if (unrolled := self.unrolled(source := self.value(items))) is None:
                    text = self.text(source)
                    self.release([node])
                    self.indented(f"for {self.target(target)} in {text}:", body)
                    return False
                if any(isinstance(each, ast.Break | ast.Continue) for each in ast.walk(node)):
                    raise Untranslatable("a loop over modules has a break or a continue")
                for item in unrolled:
                    self.assign(target, item, is_fixed=True)
                    if self.block(body):
                        return True
            case ast.With([ast.withitem(ast.Call(manager, [], []), None)], body) if self.value(manager) is rl.no_grad:
                self.release([node])
                self.indented(f"with {self.assembly.name_of(rl.no_grad)}():", body)
            case ast.Raise(ast.expr() as error):
                cls, args = (error.func, error.args) if isinstance(error, ast.Call) else (error, [])
                self.fail(self.value(cls), self.message(args[0]) if args else quoted(""))
                return True
            case ast.Assert(test, message):
                self.check(self.value(test), self.message(message) if message else quoted(""))
            case ast.Delete([ast.Subscript() as target]):
                self.emit(f"del {self.code(target)}")
            case ast.Break() | ast.Continue():
                self.emit(type(node).__name__.lower())
                return True
            case ast.Pass() | ast.Delete([ast.Name()]):
                pass
            case _:
                raise Untranslatable(f"TorchScript has no such '{ast.unparse(node).split()[0].rstrip(':')}' statement")
        return False

    def message(self, node: ast.expr) -> str:
        try:
            return self.code(node)
        except Untranslatable:
            return quoted(ast.unparse(node))

    def assign(self, target: ast.expr, value: Any, is_fixed: bool = False) -> None:
        """Keep a value in mind where no branch can change it, and otherwise write the assignment."""
        parts = getattr(target, "elts", None)
        can_keep = is_known(value) and (
            not is_literal(value) or (self.depth == 1 and not isinstance(value, list | dict))
        )
        if parts and isinstance(value, tuple) and len(parts) == len(value) and (can_keep or is_fixed or self.is_ours):
            # All are read before any is assigned.
            if is_fixed or not any(
                _stored(parts[:at]) & set(re.findall(r"\w+", self.maybe_text(each))) for at, each in enumerate(value)
            ):
                for part, item in zip(parts, value):
                    self.assign(part, item, is_fixed)
                return
        if isinstance(target, ast.Name) and (
            can_keep or (is_fixed and is_known(value) and not isinstance(self.known.get(target.id), Code))
        ):
            self.known[target.id] = value
        else:
            text = self.text(value)
            self.emit(f"{self.target(target)} = {text}")

    def maybe_text(self, value: Any) -> str:
        return "" if is_known(value) else self.text(value)
