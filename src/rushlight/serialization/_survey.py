"""Reading a pickle without importing or running anything, to learn what it refers to."""

from __future__ import annotations

from types import SimpleNamespace
from typing import IO, Any

from rushlight.serialization._bounded import BoundedUnpickler
from rushlight.serialization._container import Container
from rushlight.serialization._limits import LimitError

_OBJECTS_IN_A_CLASS = 32


class _Inert:
    """Stands for any class or function, and takes whatever a pickle does to one or to its result."""

    def __new__(cls, *args: Any, **kwargs: Any) -> _Inert:
        return super().__new__(cls)

    def _ignore(self, *args: Any, **kwargs: Any) -> _Inert:
        return self

    __call__ = __setstate__ = __setitem__ = append = extend = add = _ignore


class Survey(BoundedUnpickler):
    """Reads one pickle of `container` from `file`, and no further."""

    def __init__(self, container: Container, file: IO[bytes]) -> None:
        # A file allocates as much as it is asked for, before it finds that it has less.
        source = SimpleNamespace(read=lambda count: file.read(min(count, container.size)), readline=file.readline)
        super().__init__(source, container.limits, encoding="latin-1")
        self.globals: dict[tuple[str, str], type] = {}
        self._persistent = type("Persistent", (_Inert,), {})
        self.storage_classes: dict[str, str] = {}  # The name of each storage's class, by key.
        try:
            self.result = self.load()
        except LimitError:
            raise
        except Exception as error:  # Broken pickles raise nearly anything.
            raise container.corrupt(f"a pickle in it cannot be read ({error!r:.200})") from error

    def check_addition(self, container: Any, expected: type) -> None:
        if not isinstance(container, (expected, _Inert)):
            raise TypeError(f"items cannot be added to a {type(container).__name__}")

    def find_class(self, module: str, name: str) -> type:
        if (module, name) not in self.globals:
            self.charge_items(_OBJECTS_IN_A_CLASS)
            self.globals[module, name] = type(name, (_Inert,), {})
        return self.globals[module, name]

    def get_extension(self, code: int) -> None:
        """The plain one would leave a stand-in in copyreg's cache, for every later pickle to find."""
        self.stack.append(self.find_class("copyreg", f"extension_{code}"))

    def persistent_load(self, identity: Any) -> Any:
        match identity:
            case ("storage", type() as cls, str(key), *_):
                self.storage_classes.setdefault(key, cls.__name__)
        return self._persistent
