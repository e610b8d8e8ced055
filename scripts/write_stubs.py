"""Write the stubs that show editors and mypy what the op families register, and the list of which registers what.

Run it after adding or changing an op. With `--check` it writes nothing, and fails if a stub is out of date.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import pkgutil
import re
import sys
import textwrap
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any
from unittest.mock import patch

PACKAGE = Path(__file__).resolve().parent.parent / "src" / "rushlight"
STUBS = {
    "Tensor": "_core/methods.pyi",
    "torch": "_ops/top_level.pyi",
    "nn.functional": "nn/functional.pyi",
    "linalg": "linalg.pyi",
    "fft": "fft.pyi",
    "special": "special.pyi",
    "return_types": "return_types.pyi",
}
FAMILIES = ("rushlight._ops.", "rushlight._layouts.")
HEADER = '# Written by scripts/write_stubs.py.\n# mypy: disable-error-code="override, misc"\n'


def exports() -> dict[str, dict[str, Any]]:
    primitives = getattr(sys.modules.get("rushlight._dispatch.registry"), "PRIMITIVES", {})
    return {**getattr(sys.modules.get("rushlight._dispatch.public"), "EXPORTS", {}), "primitive": primitives}


def import_families() -> list[tuple[str, str, list[str]]]:
    """Import every op family, and return the names that each registers in each namespace."""
    seen: dict[tuple[str, str], Any] = {}
    homes, execute = [], SourceFileLoader.exec_module

    def execute_and_note(loader: SourceFileLoader, module: Any) -> None:
        execute(loader, module)
        for namespace, members in exports().items():
            new = [name for name, member in members.items() if seen.get((namespace, name)) is not member]
            if repeated := [name for name in new if (namespace, name) in seen]:
                sys.exit(f"{module.__name__} registers {repeated} in {namespace} a second time.")
            seen.update({(namespace, name): members[name] for name in new})
            if new and module.__name__.startswith(FAMILIES):
                homes.append((module.__name__.removeprefix("rushlight.").removeprefix("_ops."), namespace, sorted(new)))

    with patch.object(SourceFileLoader, "exec_module", execute_and_note):
        for prefix in FAMILIES:
            for family in pkgutil.walk_packages(import_module(prefix[:-1]).__path__, prefix):
                import_module(family.name)
    return sorted(homes)


def homes_text(homes: list[tuple[str, str, list[str]]]) -> str:
    rows = [
        f'    ("{family}", "{namespace}", "{line}"),'
        for family, namespace, names in homes
        for line in textwrap.wrap(" ".join(names), 103 - len(family) - len(namespace))
    ]
    title = '"""Which family registers which names in which namespace. Written by scripts/write_stubs.py."""'
    return "\n".join([title, "", "HOMES = (", *rows, ")", ""])


@cache
def imported_names(module: str) -> dict[str, tuple[str, str]]:
    """For each name that `module` imports with `from`, where it comes from."""
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    return {name.asname or name.name: (node.module or "", name.name) for node in imports for name in node.names}


class Stub:
    def __init__(self, namespace: str) -> None:
        self.members, self.in_class = exports()[namespace], namespace == "Tensor"
        self.imports = {"from typing import Any"}

    def annotation(self, text: Any, module: str) -> str:
        def resolve(match: re.Match[str]) -> str:
            name = match[0]
            if hasattr(builtins, name):
                if name not in self.members:
                    return name
                self.imports.add("import builtins")
                return f"builtins.{name}"
            home, original = imported_names(module).get(name, (module, name))
            alias = f"_{name}" if name in self.members else name
            self.imports.add(f"from {home} import {original}" + (f" as {alias}" if alias != original else ""))
            return alias

        return re.sub(r"""(?<![\w."'])[A-Za-z_]\w*""", resolve, text) if isinstance(text, str) else "Any"

    def function(self, name: str, member: Any, bound: bool) -> str:
        definition, form = inspect.unwrap(member), getattr(member, "form", None)
        signature, module = inspect.signature(definition), definition.__module__
        parameters = list(signature.parameters.values())
        if form is not None and (bound or form.in_place):
            parameters = [each for each in parameters if each.name != "out"]
        elif form is not None and form.adds_out:
            parameters.append(inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None))
        parts, starred = [], False
        for place, each in enumerate(parameters):
            if each.kind is each.KEYWORD_ONLY and not starred:
                parts.append("*")
            starred = starred or each.kind in (each.KEYWORD_ONLY, each.VAR_POSITIONAL)
            stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
            if bound and place == 0 and not stars:
                parts.append("cls" if name == "__new__" else "self")
                continue
            default = "" if each.default is each.empty else " = ..."
            parts.append(f"{stars}{each.name}: {self.annotation(each.annotation, module)}{default}")
        returned = "Self" if name == "__new__" else self.annotation(signature.return_annotation, module)
        return f"def {name}({', '.join(parts)}) -> {returned}: ..."

    def lines(self, name: str, member: Any) -> list[str]:
        if isinstance(member, property) and member.fget is not None:
            getter = self.function(name, member.fget, True)
            return [f"{name}: {getter.rpartition('-> ')[2][:-5]}"] if member.fset else ["@property", getter]
        if name == "__new__":
            self.imports.add("from typing import Self")
            return [self.function(name, member.__func__, True)]
        if isinstance(member, staticmethod):
            return ["@staticmethod", self.function(name, member.__func__, False)]
        return (
            [self.function(name, member, self.in_class)]
            if callable(member) and inspect.isfunction(inspect.unwrap(member))
            else [f"{name}: Any"]
        )

    def text(self) -> str:
        body = [line for name in sorted(self.members) for line in self.lines(name, self.members[name])]
        if self.in_class:
            body = ["class TensorMethods:", *(f"    {line}" for line in body)]
        else:
            body = ["__all__ = [", *(f'    "{name}",' for name in sorted(self.members)), "]", "", *body]
        return "\n".join([HEADER, *sorted(self.imports), "", *body, ""])


def main() -> None:
    texts = {PACKAGE / "_dispatch/op_index.py": homes_text(import_families())}
    texts |= {PACKAGE / path: Stub(namespace).text() for namespace, path in STUBS.items()}
    stale = [path for path, text in texts.items() if not path.exists() or path.read_text() != text]
    if "--check" in sys.argv and stale:
        sys.exit(f"Out of date: {', '.join(path.name for path in stale)}. Run scripts/write_stubs.py.")
    for path in stale:
        path.write_text(texts[path])


if __name__ == "__main__":
    main()
