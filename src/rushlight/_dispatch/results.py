"""Tuples with named fields, which ops such as `max` and `svd` return."""

from __future__ import annotations

from operator import itemgetter
from typing import Any

from rushlight._dispatch.public import EXPORTS


class NamedResults(tuple[Any, ...]):
    __slots__ = ()
    _fields: tuple[str, ...] = ()

    def __repr__(self) -> str:
        fields = ",\n".join(f"{name}={value!r}" for name, value in zip(self._fields, self))
        return f"torch.return_types.{type(self).__name__}(\n{fields})"


def named_results(name: str, *fields: str) -> type[NamedResults]:
    """The class `return_types.<name>`, which is called with one tuple. It is far cheaper to make than a namedtuple."""
    members: dict[str, Any] = {field: property(itemgetter(place)) for place, field in enumerate(fields)}
    members.update(__slots__=(), __module__="rushlight.return_types", _fields=fields, __match_args__=fields)
    cls = EXPORTS["return_types"][name] = type(name, (NamedResults,), members)
    return cls
