"""Every primitive, by its unique name."""

from __future__ import annotations

import sys
from typing import Any

from rushlight import _native
from rushlight._base.lazy import load
from rushlight._dispatch.op_index import HOMES

# Those of the families that have been loaded.
PRIMITIVES: dict[str, Any] = {}
_DECLARED_IN: dict[str, dict[str, Any]] = {}


def register(primitive: Any) -> None:
    frame, name = sys._getframe(1), primitive.name
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    module, earlier = frame.f_globals, _DECLARED_IN.get(name)
    # A module whose import was interrupted runs again, with new globals.
    if earlier is not None and (earlier is module or earlier["__name__"] != module["__name__"]):
        raise ValueError(f"{earlier['__name__']} already has a primitive named '{name}'. Choose another name.")
    PRIMITIVES[name], _DECLARED_IN[name] = primitive, module


def load_family(family: str) -> None:
    """The index names a family from within `_ops`, unless it belongs to a layout."""
    load(f"rushlight.{family}" if family.startswith("_layouts") else f"rushlight._ops.{family}")


def primitive_named(name: str) -> Any:
    """The primitive of this name. Its family is imported if need be."""
    if name not in PRIMITIVES:
        for family, namespace, names in HOMES:
            if namespace == "primitive" and name in names.split():
                load_family(family)
    if name not in PRIMITIVES:
        raise KeyError(f"No primitive is named '{name}'. If it is new, run scripts/write_stubs.py.")
    return PRIMITIVES[name]


_native.hooks.primitive_named = primitive_named
