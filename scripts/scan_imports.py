"""List the torch names that libraries touch as they are imported, and that rushlight lacks.

    pip install --no-deps --target FOLDER -r tests/clients/scanned.txt
    python scripts/scan_imports.py FOLDER

It reads the source, and runs none. Where PyTorch is installed, names that it lacks too are left out. Each line has
a name, whether it is called at import (so that a placeholder will not do), and the libraries. Uses inside `try` and
`if` count only with --guarded. The status is 1 if there is a line. --write, which needs PyTorch, adds the names that
are not called to `compat/named.txt`, from which their placeholders are made.
"""

from __future__ import annotations

import argparse
import ast
import gc
import pkgutil
import sys
import warnings
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from rushlight.cli.support import lacking
from rushlight.cli.uses import Use, uses
from rushlight.compat import finder

NOT_IMPORTED = {"test", "tests", "testing", "examples", "benchmarks", "scripts", "prototype", "docs", "recipes"}


def torch_uses(file: Path) -> list[Use]:
    source = file.read_bytes()
    try:
        tree = ast.parse(source if b"torch" in source else b"")
    except (SyntaxError, ValueError):
        return []
    return [use for use in uses(tree, {}, at_import=True) if use.name.startswith("torch.")]


def is_in_pytorch(name: str) -> bool:
    try:
        pkgutil.resolve_name(name)
    except Exception:
        return False
    return True


def write_placeholders(names: list[str]) -> None:
    table = defaultdict(set, {path: {*known} for path, known in finder.NAMED.items()})
    for name in names:
        path = name
        while not isinstance(pkgutil.resolve_name(path), ModuleType):
            path = path.rpartition(".")[0]
        if path != "torch":  # The root is loaded too often to read a table.
            table[path.removeprefix("torch.")] |= {name[len(path) + 1 :]} - {""}
    lines = [" ".join([path, *sorted(known)]) for path, known in sorted(table.items())]
    head = "# Written by scripts/scan_imports.py: a module, then the names that libraries import from it."
    Path(finder.__file__).with_name("named.txt").write_text("\n".join([head, *lines, ""]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--guarded", action="store_true")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    gc.disable()  # It would spend longer on the trees than the parser does.
    warnings.simplefilter("ignore")
    users, called, touched = defaultdict[str, set[str]](set), set(), set()
    for file in options.folder.rglob("*.py"):
        library, *rest = file.relative_to(options.folder).parts
        for use in () if NOT_IMPORTED & {library, *rest} else torch_uses(file):
            if options.guarded or not use.is_guarded:
                touched.add(use.name)
                if lacking(use.name, placeholders=use.call is not None):
                    users[use.name].add(library)
                    called |= {use.name} if use.call else set()
    names = sorted(filter(is_in_pytorch, users) if find_spec("torch") else users)
    for name in names:
        print(name, "called" if name in called else "named", *sorted(users[name]))
    if options.write:
        write_placeholders([name for name in names if name not in called])
    print(f"{len(names)} of {len(touched)} names are lacking", file=sys.stderr)
    return 1 if names else 0


if __name__ == "__main__":
    sys.exit(main())
