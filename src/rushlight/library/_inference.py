"""From a function's annotations to a schema."""

from __future__ import annotations

import inspect
import sys
import typing
from collections.abc import Callable, Iterable, Sequence
from types import NoneType, UnionType
from typing import Any

import rushlight as rl

_NAMES = {rl.Tensor: "Tensor", int: "SymInt", float: "float", bool: "bool", str: "str"}
_NAMES |= {rl.dtype: "ScalarType", rl.device: "Device", rl.layout: "Layout", rl.memory_format: "MemoryFormat"}


def _type_text(hint: Any) -> str:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, UnionType):
        kept = [part for part in parts if part is not NoneType]
        text = _type_text(kept[0]) if len(kept) == 1 else "Scalar" if {*kept} <= {int, float, bool} else "Any"
        return text + "?" * (NoneType in parts)
    if origin in (list, Sequence) and parts:
        return f"{_type_text(parts[0])}[]"
    return _NAMES.get(hint, "Any") if isinstance(hint, type) else "Any"


def _resolved(function: Any, hint: Any) -> Any:
    if not isinstance(hint, str):
        return hint
    # Annotations may name what the module imports only for its type checker.
    names = {**vars(typing), "torch": rl, "Tensor": rl.Tensor, **vars(sys.modules.get(function.__module__, typing))}
    try:
        return eval(hint, names)
    except NameError as error:
        raise ValueError(f"infer_schema: cannot read the annotation {hint!r}: {error}. Pass schema= instead.") from None


def _default_text(value: Any) -> str:
    if isinstance(value, rl.dtype):
        return str(value).removeprefix("torch.")
    return f'"{value}"' if isinstance(value, str | rl.device) else repr(value)


def infer_schema(
    prototype_function: Callable[..., Any], /, *, mutates_args: Iterable[str], op_name: str | None = None
) -> str:
    """Return the schema that a function's annotations give. What has no type of ATen's is `Any`.

    `mutates_args` names the tensors that it writes, or is "unknown" for all of them.
    """
    signature = inspect.signature(prototype_function)
    if isinstance(mutates_args, str) and mutates_args != "unknown":
        raise ValueError(f"infer_schema: mutates_args must be a sequence of names or 'unknown', not {mutates_args!r}.")
    written = set(() if mutates_args == "unknown" else mutates_args)
    if strangers := written - signature.parameters.keys():
        raise ValueError(f"infer_schema: mutates_args names {sorted(strangers)}, which are not among {signature}.")
    items: list[str] = []
    for place, (name, each) in enumerate(signature.parameters.items()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            raise ValueError(f"infer_schema: cannot describe {each}. Name each argument.")
        if each.kind is each.KEYWORD_ONLY and "*" not in items:
            items.append("*")
        text = _type_text(_resolved(prototype_function, each.annotation))
        if name in written or (mutates_args == "unknown" and text.startswith("Tensor")):
            if not text.startswith(("Tensor", "Any")):
                raise ValueError(f"infer_schema: mutates_args names '{name}', which is a {text}. Name only tensors.")
            text = f"Tensor(a{place}!){text.removeprefix('Tensor').removeprefix('Any')}"
        items.append(f"{text} {name}" + ("" if each.default is each.empty else f"={_default_text(each.default)}"))
    result = _resolved(prototype_function, signature.return_annotation)
    if typing.get_origin(result) is tuple:
        returns = f"({', '.join(map(_type_text, typing.get_args(result)))})"
    else:
        returns = "()" if result is None else _type_text(result)
    return f"{op_name or ''}({', '.join(items)}) -> {returns}"
