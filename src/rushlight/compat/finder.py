"""Makes the modules of the table in `absent`. The import system asks here for what it found in no file."""

from __future__ import annotations

from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from rushlight._base.absent import absent
from rushlight._base.lazy import lazy_attributes, load
from rushlight.compat.absent import MODULES, Row

PACKAGES = {path[:end] for path in MODULES for end, letter in enumerate(path) if letter == "."}


def find_spec(name: str) -> ModuleSpec | None:
    path = name.removeprefix("rushlight.")
    if path not in MODULES and path not in PACKAGES:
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


def _adopt(member: Any, source: Any, module: ModuleType) -> None:
    """Pickles must name a class by PyTorch's module for it, and `inspect` must still find its text."""
    if isinstance(member, type) and member.__module__ == source.__name__:
        line = vars(member).get("__firstlineno__")  # From Python 3.13, a class that moves forgets it.
        member.__module__, module.__file__ = module.__name__, source.__file__
        if line is not None:
            member.__firstlineno__ = line  # type: ignore[attr-defined]
