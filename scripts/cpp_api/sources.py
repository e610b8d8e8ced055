"""From a function to its syntax."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType

Definition = ast.FunctionDef | ast.Lambda
COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp
_MUTATORS = {"append", "extend", "insert", "pop", "reverse", "sort"}


@cache
def _definitions(path: str) -> list[Definition]:
    return [node for node in ast.walk(ast.parse(Path(path).read_text())) if isinstance(node, Definition)]


@cache
def definition_of(code: CodeType, path: str) -> Definition:
    def first_line(node: Definition) -> int:
        return min([node.lineno, *[each.lineno for each in getattr(node, "decorator_list", ())]])

    def covers(node: ast.expr) -> bool:
        start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
        spans = [each for each in code.co_positions() if each[3]]
        return all(start <= (line, column) and (last, stop) <= end for line, last, column, stop in spans)

    found = [
        node
        for node in _definitions(path)
        if first_line(node) == code.co_firstlineno and getattr(node, "name", "<lambda>") == code.co_name
    ]
    # Several lambdas may begin on one line.
    return found[0] if len(found) == 1 else [node for node in found if covers(node.body)][-1]


def statements_of(definition: Definition) -> list[ast.stmt]:
    if isinstance(definition, ast.Lambda):
        return [ast.copy_location(ast.Return(definition.body), definition)]
    return definition.body[ast.get_docstring(definition) is not None :]


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, Definition):
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.comprehension) and child is node.target):
                yield from _own_nodes(child)


def changes_in(statements: list[ast.stmt]) -> Counter[str]:
    """How often each variable is assigned. One whose contents are changed counts as assigned twice."""
    counts: Counter[str] = Counter()
    for node in [node for each in statements for node in _own_nodes(each)]:
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name):
                counts[name] += 1
            case ast.Subscript(ast.Name(name), _, ast.Store()):
                counts[name] += 2
            case ast.Attribute(ast.Name(name), method) if method in _MUTATORS and name != "keywords":
                counts[name] += 2
    return counts


def names_in(node: ast.AST) -> list[str]:
    return list(dict.fromkeys([each.id for each in ast.walk(node) if isinstance(each, ast.Name)]))


def assigned_within(node: ast.AST) -> set[str]:
    return {each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr)}


def passes_on(definition: Definition, name: str) -> bool:
    """Whether it gives its starred arguments to another function as such."""
    return any(isinstance(node, ast.Starred) and name in names_in(node) for node in ast.walk(definition))
