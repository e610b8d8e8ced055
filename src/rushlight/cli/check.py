"""`rushlight check`: what some code needs of torch and rushlight lacks, found without running it."""

from __future__ import annotations

import ast
import json
import mmap
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from pathlib import Path

from rushlight.cli.support import lacking, unsupported
from rushlight.cli.uses import uses
from rushlight.compat.companions import is_known

# A magic or a shell command, perhaps assigned to a name; or a request for help.
_NOTEBOOK_SYNTAX = re.compile(r"^([ \t]*)(?:(?:[\w, ]+=[ \t]*)?[%!]|\?|[\w.]+\?\??[ \t]*$).*", re.MULTILINE)
_CELL_MAGICS_OVER_PYTHON = ("%%time", "%%capture", "%%prun", "%%writefile")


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


@cache
def _locate(name: str, beside: str) -> Path | None:
    """The file of a module, found without running anything."""
    top, *inner = name.split(".")
    is_ours = top in ("torch", "rushlight", "numpy", *sys.stdlib_module_names)
    spec = None if is_ours else PathFinder.find_spec(top, [beside, *sys.path])
    if spec is None or not (inner and spec.submodule_search_locations):
        return Path(spec.origin) if spec and spec.origin and not inner else None
    stems = [Path(place, *inner) for place in spec.submodule_search_locations]
    endings = ("/__init__.py", ".py", *EXTENSION_SUFFIXES)
    return next(filter(Path.is_file, (Path(f"{stem}{ending}") for stem in stems for ending in endings)), None)


def _links_pytorch(file: Path) -> bool:
    if not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(name) >= 0 for name in (b"libtorch_cpu", b"torch_cpu.dll")) and not is_known(file)


def _import_problems(name: str, beside: str, seen: set[str]) -> Iterator[str]:
    """What would stop `import name`: the lacking names and the compiled parts that its modules always reach."""
    pending = [name]
    while pending:
        if not (module := pending.pop()) or module in seen:
            continue
        seen.add(module)
        pending.append(parent := module.rpartition(".")[0])
        if (file := _locate(module, beside)) is None:
            continue
        is_package = file.name == "__init__.py"
        try:
            tree = _parse(file.read_bytes()) if file.suffix == ".py" else ast.Pass()
        except (OSError, SyntaxError, ValueError):
            continue
        libraries = set() if file.suffix == ".py" else {file}
        for use in uses(tree, {}, module if is_package else parent, at_import=True):
            if not use.is_guarded:
                pending += [use.name] * use.is_import
                libraries.update(file.parent.glob("*.so") if use.name == "torch.ops.load_library" else ())
                if lack := lacking(use.name, placeholders=use.call is not None):
                    yield f"{lack}, which importing {module} needs"
        yield from (f"{each} is compiled against PyTorch" for each in libraries if _links_pytorch(each))


def _problems(path: Path, follow: bool, seen: set[str]) -> Iterator[str]:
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
        found = list(uses(tree, aliases))
        missing = {(use.line, lack) for use in found if (lack := unsupported(use))}
        for use in found if follow else ():
            if use.is_import and not use.name.startswith("torch."):
                missing |= {(use.line, each) for each in _import_problems(use.name, str(path.parent), seen)}
        yield from (f"{label}:{line}: {name}" for line, name in sorted(missing))


def check(targets: Sequence[str]) -> int:
    """Print each name that is lacking. The status is 1 if there is one, and 2 if a target does not exist."""
    status, seen = 0, set[str]()
    for target in targets:
        files = _files(target)
        if files is None:
            print(f"rushlight: {target!r} is no file, folder or installed package", file=sys.stderr)
            status = 2
        for problem in (problem for path in files or () for problem in _problems(path, Path(target).exists(), seen)):
            print(problem.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
            status = status or 1
    return status
