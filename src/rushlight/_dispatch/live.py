"""Calls that a captured step makes afresh in every replay, instead of recording their ops."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from rushlight._base.state import current

Method = TypeVar("Method", bound=Callable[..., Any])


def runs_live(method: Method) -> Method:
    """For a method whose work depends on Python's own state, as the `step` of an optimizer or a scheduler does."""

    @functools.wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        level = current.state.level
        if level is None:
            return method(self, *args, **kwargs)
        repeatable = all(each is None for each in (*args, *kwargs.values()))
        return level.call_live(self, functools.partial(method, self, *args, **kwargs), repeatable)

    return cast(Method, call)


class LiveAttribute:
    """An attribute that live calls change. A step that looks at it by itself depends on it, so its level is told."""

    def __set_name__(self, cls: type, name: str) -> None:
        self.name = name

    def __get__(self, owner: Any, cls: type | None = None) -> Any:
        if owner is None:
            return self
        level = current.state.level
        if level is not None:
            level.note_dependence(owner, sys._getframe(1).f_code)
        try:
            return owner.__dict__[self.name]
        except KeyError:
            raise AttributeError(f"'{type(owner).__name__}' object has no attribute '{self.name}'") from None

    def __set__(self, owner: Any, value: Any) -> None:
        level = current.state.level
        if level is not None:
            level.note_dependence(owner, sys._getframe(1).f_code)
        owner.__dict__[self.name] = value

    def __delete__(self, owner: Any) -> None:
        self.__get__(owner)
        del owner.__dict__[self.name]
