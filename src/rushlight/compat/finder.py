"""Makes the modules of the table in `absent`. The import system asks here for what it found in no file."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from rushlight._base.absent import absent
from rushlight._base.lazy import lazy_attributes, load
from rushlight.compat.absent import MODULES, Row

with open(os.path.join(os.path.dirname(__file__), "named.txt")) as _file:
    _LINES = _file.readlines()
# For each module, the names that libraries import from it. Those that it lacks get placeholders.
NAMED = {path: names for path, *names in (line.split() for line in _LINES if line[0] != "#")}
PACKAGES = {path[:end] for path in (*MODULES, *NAMED) for end, letter in enumerate(path) if letter == "."}


def find_spec(name: str) -> ModuleSpec | None:
    path = name.removeprefix("rushlight.")
    if path not in MODULES and path not in NAMED and path not in PACKAGES:
        return None
    loader: Any = _Maker(path)
    return ModuleSpec(name, loader, is_package=path in PACKAGES)


class _Maker:
    def __init__(self, path: str) -> None:
        self.path, self.row = path, MODULES.get(path, Row())

    def create_module(self, spec: ModuleSpec) -> None:
        """A plain module will do."""

    def get_code(self, name: str) -> None:
        """There is nothing for `python -m` to run."""

    def exec_module(self, module: ModuleType) -> None:
        members = {name: absent(self.path, name, self.row.why) for name in self.row.absent.split()}
        for path, names in self.row.takes.items():
            source = load(f"rushlight.{path}".rstrip("."))
            for entry in source.__all__ if names == "*" else names.split():
                new, _, old = entry.partition("=")
                members[new] = getattr(source, old or new)
                if path.startswith(("compat.", "distributions.")):
                    _adopt(members[new], source, module)
        members.update(self.row.values)
        module.__doc__ = f"Absent: {self.row.why}." if self.row.why else self.row.doc
        if self.path in PACKAGES:
            members.setdefault("__getattr__", lazy_attributes(module.__name__, {}))
        vars(module).update({"__all__": [name for name in members if name[0] != "_"], **members})
        _add_placeholders(module, self.path)


def complete_files() -> None:
    """From now on, the modules that have files get their placeholders too. Only other libraries need them."""
    if _Completer not in sys.meta_path:
        sys.meta_path.insert(0, _Completer)  # An editable install has a finder of its own, ahead of the usual ones.
        for path in (*NAMED, *PACKAGES):
            if module := sys.modules.get(f"rushlight.{path}"):
                _add_placeholders(module, path)


class _Completer(SourceFileLoader):
    @classmethod
    def find_spec(cls, name: str, folders: Any = None, target: object = None) -> ModuleSpec | None:
        root, _, path = name.partition(".")
        spec = (
            PathFinder.find_spec(name, folders) if root == "rushlight" and (path in NAMED or path in PACKAGES) else None
        )
        if spec is not None and type(spec.loader) is SourceFileLoader:
            spec.loader = cls(name, spec.loader.path)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_placeholders(module, self.name.removeprefix("rushlight."))


def _add_placeholders(module: ModuleType, path: str) -> None:
    """Let libraries import what they name in the module at `path`, and the modules that PyTorch has inside it."""
    if path in PACKAGES:
        vars(module).setdefault("__path__", [])
    for name in NAMED.get(path, ()):
        outer, _, inner = name.rpartition(".")
        if not hasattr(holder := getattr(module, outer) if outer else module, inner):
            setattr(holder, inner, absent(f"{path}.{outer}".rstrip("."), inner, "it is there only to be imported"))


def _adopt(member: Any, source: Any, module: ModuleType) -> None:
    """Pickles must name a class by PyTorch's module for it, and `inspect` must still find its text."""
    if isinstance(member, type) and member.__module__ == source.__name__:
        line = vars(member).get("__firstlineno__")  # From Python 3.13, a class that moves forgets it.
        member.__module__, module.__file__ = module.__name__, source.__file__
        if line is not None:
            member.__firstlineno__ = line  # type: ignore[attr-defined]
