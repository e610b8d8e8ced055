"""What code calls to steer TorchScript's compiler. When it runs as Python, each leaves its argument as it is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._base.state import current
from rushlight.futures import Future

MARK = "_torchscript_modifier"


def _marked(function: Any, mark: str) -> Any:
    setattr(function.fget if isinstance(function, property) else getattr(function, "__func__", function), MARK, mark)
    return function


def export(fn: Any) -> Any:
    """Have `save` keep a method that `forward` does not call."""
    return _marked(fn, "export")


def unused(fn: Any) -> Any:
    """Have `save` replace a function by one that raises."""
    return _marked(fn, "unused")


def ignore(drop: Any = False, **options: Any) -> Any:
    """Mark a function as Python, which `save` refuses to write unless it is dropped. Parentheses are optional."""
    if callable(drop) or isinstance(drop, property):
        return _marked(drop, "ignore")
    return lambda function: _marked(function, "unused" if drop or options.get("drop_on_export") else "ignore")


def unchanged(obj: Any) -> Any:
    """Return `obj`, which needs no mark here."""
    return obj


def Attribute(value: Any, type: Any) -> Any:
    """Return `value`. To give `save` its type, annotate the attribute in the class."""
    return value


def annotate(the_type: Any, the_value: Any) -> Any:
    """Return `the_value`. `save` gives it the type."""
    return the_value


def is_scripting() -> bool:
    """Return False. In the code that `save` writes, it is True."""
    return False


def is_tracing() -> bool:
    """Return whether `trace` is recording."""
    return getattr(getattr(current.state, "recorder", None), "purpose", None) == "jit"


def fork(func: Callable[..., Any], *args: Any, **kwargs: Any) -> Future:
    """Run `func` now, and return a future for `wait`."""
    future: Future = Future()
    future.set_result(func(*args, **kwargs))
    return future


def wait(future: Future) -> Any:
    """Return the result of a future that `fork` gave."""
    return future.wait()
