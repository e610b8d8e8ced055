"""Questions about the targets of a graph's nodes, most of which are ATen's operators."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._aten import implementations
from rushlight._aten.operators import OpOverload, Tag
from rushlight._aten.operators import aten as aten
from rushlight._base.symbols import hint_of


class Untraceable(RuntimeError):
    def __init__(self, what: str) -> None:
        super().__init__(f"Cannot record {what} in a graph. Write that part of the model with other ops.")


def map_plainly(function: Callable[[Any], Any], value: Any) -> Any:
    """Like `map_leaves`, but it also opens subclasses, such as `Size` and fx's lists, and gives plain containers."""
    if isinstance(value, dict):
        return {key: map_plainly(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)([map_plainly(function, item) for item in value])
    return function(value)


def hints_of(value: Any) -> Any:
    return map_plainly(hint_of, value)


def name_of(op: Any) -> str:
    return op._opname if isinstance(op, OpOverload) else op.__name__


def has_tag(op: Any, tag: str) -> bool:
    return isinstance(op, OpOverload) and Tag[tag] in op.tags


def writes(op: Any) -> bool:
    return isinstance(op, OpOverload) and op._schema.is_mutable


def written_by(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
    """The tensors that a call writes to."""
    return op.targets([*every_argument(op, args, kwargs).values()]) if writes(op) else []


def every_argument(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    """By name, in the order of the schema, with the defaults. It is empty for a target without a schema."""
    if not isinstance(op, OpOverload):
        return {}
    values = op._schema.bind(args, kwargs)
    if values is None:
        raise RuntimeError(f"{op}: {len(args)} arguments and the keywords {[*kwargs]} do not match {op._schema}.")
    return {each.name: each.canonical(value) for each, value in zip(op._schema.arguments, values)}


def direct_call(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, Sequence[Any], dict[str, Any]]:
    """The call that an operator would make, so that a graph which runs often can skip its schema."""
    if not isinstance(op, OpOverload) or op.namespace != "aten" or any(each.is_out for each in op._schema.arguments):
        return op, args, kwargs
    name, schema = name_of(op), op._schema
    values = [*every_argument(op, args, kwargs).values()]
    positional, keywords = values[: schema.count], schema.split(values)[1]
    if name in implementations.TABLE:
        return implementations.TABLE[name], positional, keywords
    if (function := implementations._public(name)) is None:
        return op, args, kwargs
    noted = functools.wraps(function)(lambda *args, **kwargs: (function, args, kwargs))
    return implementations._by_name(noted, schema)(*positional, **keywords)
