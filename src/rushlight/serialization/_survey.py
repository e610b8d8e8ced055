"""Reading a pickle without importing or running anything, to learn what it refers to."""

from __future__ import annotations

import pickle
from typing import IO, Any


class _Inert:
    """Stands for any class or function, and takes whatever a pickle does to one or to its result."""

    def __new__(cls, *args: Any, **kwargs: Any) -> _Inert:
        return super().__new__(cls)

    def _ignore(self, *args: Any, **kwargs: Any) -> _Inert:
        return self

    __call__ = __setstate__ = __setitem__ = append = extend = add = _ignore


class Survey(pickle._Unpickler):
    """Reads one pickle from `file`, and no further."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin-1")
        self.globals: set[tuple[str, str]] = set()
        self.storage_classes: dict[Any, str] = {}  # The name of each storage's class, by key.
        self.result = self.load()

    def find_class(self, module: str, name: str) -> type:
        self.globals.add((module, name))
        return type(name, (_Inert,), {})

    def persistent_load(self, identity: Any) -> Any:
        if identity[0] == "storage":
            self.storage_classes.setdefault(identity[2], identity[1].__name__)
        return type("Persistent", (_Inert,), {})
