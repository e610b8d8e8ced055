"""Makes `self.weight` fast without caching it.

Members live in `_parameters`, `_buffers` and `_modules`, into which other libraries write directly, so a copy in the
instance's `__dict__` could go stale. But Python 3.11 reaches `__getattr__` only after building an AttributeError, which
costs as much as a small op. So the first read of a member leaves a descriptor on the module's class that goes
straight to the right dictionary. It holds no value, and wherever it does not apply it acts as if it were absent.
"""

from __future__ import annotations

from typing import Any


class MemberShortcut:
    """Reads `module.<store>[name]` for instances of exactly the class `owner`."""

    __slots__ = ("name", "owner", "store")

    def __init__(self, owner: type, store: str, name: str) -> None:
        self.owner, self.store, self.name = owner, store, name

    def __get__(self, module: Any, owner: Any = None) -> Any:
        if owner is self.owner and module is not None:
            try:
                return module.__dict__[self.store][self.name]
            except KeyError:
                pass
        # A subclass may have its own `__getattr__`, or a later base that defines the name.
        if isinstance(owner, type) and issubclass(owner, self.owner):
            return getattr(super(self.owner, owner if module is None else module), self.name)
        raise AttributeError(self.name)


def add_shortcut(owner: type, store: str, name: str) -> None:
    """Give `owner` a shortcut to the member `name`, unless that would hide a real attribute of the class."""
    found = [vars(base)[name] for base in owner.__mro__ if name in vars(base)]
    if name not in vars(owner) and all(type(attribute) is MemberShortcut for attribute in found):
        setattr(owner, name, MemberShortcut(owner, store, name))
