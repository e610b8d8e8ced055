"""Importing on first use, which may be in a destructor after the interpreter has dismantled its imports."""

from __future__ import annotations

import atexit
import sys
import weakref
from collections.abc import Callable, Mapping
from importlib import import_module, machinery
from types import ModuleType
from typing import Any, TypeVar

Named = TypeVar("Named")

# These cannot be imported a second time in one process.
_LOADED_ONCE = ("rushlight", "numpy", "scipy", "ml_dtypes", *sys.builtin_module_names)


class _Unwritten:
    """Last among the finders, so that the table of modules with no file is read only when one is wanted."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> machinery.ModuleSpec | None:
        if name.startswith("rushlight.") and not name.startswith("rushlight.compat"):
            return load("rushlight.compat.finder").find_spec(name)
        return None


class _Imports:
    """What `import` needs, noted at exit. It keeps no module alive, so destructors run when they otherwise would."""

    def note(self) -> None:
        modules = {name: each for name, each in sys.modules.copy().items() if isinstance(each, ModuleType)}
        self.survivors = weakref.WeakValueDictionary(modules)
        self.contents = {name: vars(each) for name, each in modules.items() if name.partition(".")[0] in _LOADED_ONCE}
        self.path, self.path_hooks = sys.path, sys.path_hooks

    def restore(self) -> None:
        sys.meta_path = [machinery.BuiltinImporter, machinery.FrozenImporter, machinery.PathFinder, _Unwritten]
        sys.path, sys.path_hooks, sys.path_importer_cache = self.path, self.path_hooks, {}
        for name, contents in self.contents.items():
            sys.modules[name] = ModuleType(name)
            vars(sys.modules[name]).update(contents)
        sys.modules.update(self.survivors)


_imports = _Imports()
atexit.register(_imports.note)
sys.meta_path.append(_Unwritten)


def load(module: str) -> Any:
    """Import `module`, even while the interpreter shuts down."""
    if sys.meta_path is None:
        _imports.restore()
    return import_module(module)


def lazy_attributes(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A module `__getattr__` that finds the package's submodules, and each name of `homes` in the module given."""

    def find(name: str) -> Any:
        module = f"{package}.{homes.get(name, name)}"
        try:
            found = load(module)
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
            raise AttributeError(f"module '{package}' has no attribute '{name}'") from None
        value = getattr(found, name) if name in homes else found
        setattr(sys.modules[package], name, value)
        return value

    return find


def known_as_in(module: str) -> Callable[[Named], Named]:
    """Have pickles name a function or class by the public `module` that offers it, which then loads when they do."""

    def rename(function: Any) -> Any:
        function.__module__ = f"rushlight.{module}"
        return function

    return rename
