"""`jit.isinstance`, which also takes the types of `typing`."""

from __future__ import annotations

import builtins
from types import UnionType
from typing import Any, Union, get_args, get_origin


def isinstance(obj: Any, target_type: Any) -> bool:
    """Like Python's, but it also takes unions, and lists, tuples and dicts whose items have types."""
    origin, parts = get_origin(target_type), get_args(target_type)
    if type(target_type) is tuple or origin in (Union, UnionType):
        return any(isinstance(obj, each) for each in parts or target_type)
    if target_type is Any or not builtins.isinstance(obj, origin or target_type):
        return target_type is Any
    if origin is dict and parts:
        return all(isinstance(key, parts[0]) and isinstance(value, parts[1]) for key, value in obj.items())
    if origin is tuple and parts and parts[-1] is not ...:
        return len(obj) == len(parts) and all(map(isinstance, obj, parts))
    return not parts or all(isinstance(each, parts[0]) for each in obj)
