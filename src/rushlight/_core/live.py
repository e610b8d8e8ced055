"""Calls that a captured step makes afresh in every replay, instead of recording their ops."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from rushlight._core.state import current

Method = TypeVar("Method", bound=Callable[..., Any])


def runs_live(method: Method) -> Method:
    """For a method whose work depends on Python's own state, as the `step` of an optimizer or a scheduler does."""

    @functools.wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        level = current.state.level
        if level is None:
            return method(self, *args, **kwargs)
        repeatable = all(each is None for each in (*args, *kwargs.values()))
        return level.call_live(functools.partial(method, self, *args, **kwargs), repeatable)

    return cast(Method, call)
