"""Guards: facts about Python objects that a record depends on, which are checked before each replay."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from types import MemberDescriptorType
from typing import Any, NamedTuple

from rushlight._core.tensor import Tensor
from rushlight._native import first_change

PLAIN = (int, float, bool, str, bytes, complex, type(None))


class Guard(NamedTuple):
    """`holder[key]` for a dict, and otherwise that attribute, is `value`. The key `...` means all contents."""

    holder: Any
    key: Any
    value: Any
    name: str


def contents(holder: Any, name: str) -> Guard:
    items = chain.from_iterable(dict.items(holder)) if isinstance(holder, dict) else holder
    return Guard(holder, ..., tuple(items), name)


def has_changed(guard: Guard) -> bool:
    return first_change((guard,)) >= 0


def what_changed(guard: Guard) -> str:
    """The name of what broke `guard`, down to the entry of a dict."""
    if guard.key is ... and isinstance(guard.holder, dict):
        for key, value in zip(guard.value[::2], guard.value[1::2]):
            if type(key) is str and has_changed(Guard(guard.holder, key, value, "")):
                return f"{guard.name}.{key}"
    return guard.name


def hook_tables(tensor: Tensor) -> tuple[dict[int, Any], ...]:
    hooks = None if tensor._node is None else tensor._node.hooks
    return () if hooks is None else (hooks.tensor, hooks.before, hooks.after, hooks.accumulated)


def tensor_guards(tensor: Tensor, name: str) -> Iterator[Guard]:
    yield Guard(tensor, "_array", tensor._array, f"the data of {name}")
    yield Guard(tensor, "_node", tensor._node, f"requires_grad of {name}")
    if tensor._node is not None:
        yield Guard(tensor._node, "hooks", tensor._node.hooks, f"the hooks of {name}")
        for table in hook_tables(tensor):
            yield contents(table, f"the hooks of {name}")


def attributes_of(value: Any) -> Iterator[tuple[Any, str, Any]]:
    """`(holder, key, attribute)` for everything in an object's dict and slots."""
    space = getattr(value, "__dict__", None)
    if isinstance(space, dict):
        yield from [(space, key, attribute) for key, attribute in dict.items(space)]
    for cls in type(value).__mro__:
        if "__slots__" in vars(cls) and not cls.__module__.startswith("rushlight"):
            for key, member in vars(cls).items():
                if isinstance(member, MemberDescriptorType) and hasattr(value, key):
                    yield value, key, getattr(value, key)


def members_of(cls: type) -> Iterator[tuple[str, Any]]:
    """What a class itself defines, with the functions behind its properties and its static and class methods."""
    for name, member in list(vars(cls).items()):
        if isinstance(member, property):
            member = member.fget
        yield name, member.__func__ if isinstance(member, staticmethod | classmethod) else member
