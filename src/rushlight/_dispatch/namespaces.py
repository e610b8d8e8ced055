"""Public names whose op family is imported when they are first used."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from rushlight._core.methods import TensorMethods
from rushlight._dispatch.op_index import HOMES
from rushlight._dispatch.public import EXPORTS, METHODS
from rushlight._dispatch.registry import load_family

_FAMILY_OF: dict[str, dict[str, str]] = defaultdict(dict)
for _family, _namespace, _names in HOMES:
    _FAMILY_OF[_namespace].update(dict.fromkeys(_names.split(), _family))


def exported(namespace: str, name: str) -> Any:
    if name not in EXPORTS[namespace]:
        load_family(_FAMILY_OF[namespace][name])
    return EXPORTS[namespace][name]


def is_exported(namespace: str, name: str) -> bool:
    return name in _FAMILY_OF[namespace]


def offer(module_globals: dict[str, Any], namespace: str, otherwise: Callable[[str], Any] | None = None) -> None:
    """Give a public module the names of `namespace`. It asks `otherwise` for any other that it lacks."""
    names = _FAMILY_OF[namespace]

    def find(name: str) -> Any:
        if name in names:
            return module_globals.setdefault(name, exported(namespace, name))
        if otherwise is None:
            raise AttributeError(f"module '{module_globals['__name__']}' has no attribute '{name}'")
        return otherwise(name)

    module_globals["__getattr__"] = find
    module_globals["__dir__"] = lambda: sorted({*module_globals, *module_globals["__all__"], *names})
    module_globals["__all__"] = [*module_globals.get("__all__", ()), *(name for name in names if name[0] != "_")]


class _Pending:
    """Stands in for a member of `Tensor`. Its first use imports the family, which puts the real one in its place."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, tensor: Any, owner: type | None = None) -> Any:
        member = exported(METHODS, self.name)
        return member.__get__(tensor, owner) if hasattr(member, "__get__") else member

    def __set__(self, tensor: Any, value: Any) -> None:
        exported(METHODS, self.name)
        setattr(tensor, self.name, value)


for _name in _FAMILY_OF[METHODS].keys() - EXPORTS[METHODS].keys():
    setattr(TensorMethods, _name, _Pending(_name))
