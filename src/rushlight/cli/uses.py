"""What a piece of code does with `torch` and other modules, read from its syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple


class Use(NamedTuple):
    """A full dotted name; or, for an attribute of something unknown, a dot and that attribute."""

    line: int
    name: str
    is_import: bool
    is_guarded: bool  # By a `try` or an `if`.
    call: ast.Call | None = None


def uses(tree: ast.AST, aliases: dict[str, str], package: str = "", at_import: bool = False) -> Iterator[Use]:
    """`aliases` gains the names that imports bind. `package` is where relative imports start.

    With `at_import`, what importing the module does not run is left out.
    """
    nodes = list(_walk(tree, at_import))
    for node, is_guarded in nodes:
        if isinstance(node, ast.Import):
            for each in node.names:
                top = each.name.partition(".")[0]
                aliases[each.asname or top] = each.name if each.asname else top
                yield Use(node.lineno, each.name, True, is_guarded)
        elif isinstance(node, ast.ImportFrom):
            start = package.rsplit(".", node.level - 1)[:1] if node.level else []
            for each in node.names:
                name = ".".join(filter(None, [*start, node.module, each.name]))
                aliases[each.asname or each.name] = name if package or not node.level else ""
                if package or not node.level:
                    yield Use(node.lineno, name.removesuffix(".*"), True, is_guarded)
    calls = {node.func: node for node, _ in nodes if isinstance(node, ast.Call)}
    for node, _ in nodes:
        for decorator in getattr(node, "decorator_list", ()):
            calls.setdefault(decorator, ast.Call(decorator, [], []))
    for node, is_guarded in nodes:
        if isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Load):
            root, parts = node, list[str]()
            while isinstance(root, ast.Attribute):
                root, parts = root.value, [root.attr, *parts]  # type: ignore[assignment]
            known = isinstance(root, ast.Name) and aliases.get(root.id)
            if known or parts:
                name = ".".join([known, *parts] if known else ["", parts[-1]])
                yield Use(node.lineno, name, False, is_guarded, calls.get(node))


def _walk(tree: ast.AST, at_import: bool) -> Iterator[tuple[ast.AST, bool]]:
    postponed = any(getattr(node, "module", "") == "__future__" for node in getattr(tree, "body", ()))
    pending = [(tree, False)]
    while pending:
        yield (current := pending.pop())
        node, is_guarded = current
        is_unrun = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) or (
            isinstance(node, ast.If) and any(word in ast.dump(node.test) for word in ("TYPE_CHECKING", "__main__"))
        )
        for field, value in ast.iter_fields(node):
            if at_import and ((field == "body" and is_unrun) or (postponed and field in ("annotation", "returns"))):
                continue
            guarded = is_guarded or (isinstance(node, ast.Try | ast.If | ast.IfExp) and field != "test")
            children = value if isinstance(value, list) else [value]
            pending += [(child, guarded) for child in children if isinstance(child, ast.AST)]
