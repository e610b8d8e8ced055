"""`rushlight check`: the torch names that some code uses and rushlight lacks, found without running it."""

from __future__ import annotations

import ast
import json
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

import rushlight
from rushlight._base.absent import is_absent

# A magic or a shell command, perhaps assigned to a name; or a request for help.
_NOTEBOOK_SYNTAX = re.compile(r"^([ \t]*)(?:(?:[\w, ]+=[ \t]*)?[%!]|\?|[\w.]+\?\??[ \t]*$).*", re.MULTILINE)
_CELL_MAGICS_OVER_PYTHON = ("%%time", "%%capture", "%%prun", "%%writefile")


@cache
def lacking(name: str) -> str | None:
    """The first part of a dotted name that is missing or only a placeholder."""
    found: object = rushlight
    parts = name.split(".")
    for depth, part in enumerate(parts[1:], 2):
        if not isinstance(found, ModuleType) and found is not rushlight.Tensor:
            return None
        try:
            found = (
                getattr(found, part)
                if hasattr(found, part)
                else import_module(".".join(["rushlight", *parts[1:depth]]))
            )
        except ImportError:
            return ".".join(parts[:depth])
        if is_absent(found):
            return ".".join(parts[:depth])
    return None


def _uses(tree: ast.AST, aliases: dict[str, str]) -> Iterator[tuple[int, str]]:
    """The line and the full name of each use of torch. `aliases` gains the names that the imports bind."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for each in node.names:
                if each.name.partition(".")[0] == "torch":
                    aliases[each.asname or "torch"] = each.name if each.asname else "torch"
                    yield node.lineno, each.name
        elif isinstance(node, ast.ImportFrom) and not node.level and (node.module or "").partition(".")[0] == "torch":
            for each in node.names:
                aliases[each.asname or each.name] = f"{node.module}.{each.name}"
                yield node.lineno, f"{node.module}.{each.name}".removesuffix(".*")
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            line, parts = node.lineno, []
            while isinstance(node, ast.Attribute):
                parts.append(node.attr)
                node = node.value
            if isinstance(node, ast.Name) and node.id in aliases:
                yield line, ".".join([aliases[node.id], *reversed(parts)])


def _sources(path: Path) -> Iterator[tuple[str, str | bytes]]:
    """Each piece of code in a file, with its label. Bytes leave the encoding to Python's own rules."""
    if path.suffix != ".ipynb":
        yield str(path), path.read_bytes()
        return
    for number, cell in enumerate(json.loads(path.read_bytes())["cells"], 1):
        text = "".join(cell["source"])
        foreign = text.lstrip().startswith("%%") and not text.lstrip().startswith(_CELL_MAGICS_OVER_PYTHON)
        if cell["cell_type"] == "code" and not foreign:
            yield f"{path}:cell {number}", text


def _parse(source: str | bytes) -> ast.AST:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except SyntaxError:
            text = source if isinstance(source, str) else source.decode("latin-1")
            return ast.parse(_NOTEBOOK_SYNTAX.sub(r"\1pass", text))


def _files(target: str) -> list[Path] | None:
    roots = [Path(target)]
    if not roots[0].exists():
        # Importing a package to find it would run it.
        top, *inner = target.split(".")
        spec = PathFinder.find_spec(top) if top.isidentifier() else None
        places = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
        candidates = [Path(place, *inner) for place in places]
        roots = [path for each in candidates for path in (each, each.with_suffix(".py")) if path.exists()]
    if not roots:
        return None
    found = [
        file
        for root in roots
        for file in (root.rglob("*") if root.is_dir() else ())
        if file.suffix in (".py", ".ipynb")
    ]
    return sorted({*filter(Path.is_file, found), *filter(Path.is_file, roots)})


def _problems(path: Path) -> Iterator[str]:
    aliases: dict[str, str] = {}
    try:
        sources = list(_sources(path))
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        print(f"{path}: skipped, as it cannot be read: {error!r}", file=sys.stderr)
        return
    for label, source in sources:
        try:
            tree = _parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            print(f"{label}: skipped, as it does not parse: {error}", file=sys.stderr)
            continue
        missing = {(line, lack) for line, name in _uses(tree, aliases) if (lack := lacking(name))}
        yield from (f"{label}:{line}: {name}" for line, name in sorted(missing))


def check(targets: Sequence[str]) -> int:
    """Print each name that is lacking. The status is 1 if there is one, and 2 if a target does not exist."""
    status = 0
    for target in targets:
        files = _files(target)
        if files is None:
            print(f"rushlight: {target!r} is no file, folder or installed package", file=sys.stderr)
            status = 2
        for problem in (problem for path in files or () for problem in _problems(path)):
            print(problem.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
            status = status or 1
    return status
