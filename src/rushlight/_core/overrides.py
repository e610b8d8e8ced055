"""`__torch_function__`: subclasses, other types and modes that take over public functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from rushlight._core.state import current, switched
from rushlight._core.tensor import Tensor, disabled_torch_function

_PLAIN = frozenset({Tensor, int, float, bool, str, slice, type(None)})


def overriding(values: Iterable[Any], found: list[Any] | None = None) -> list[Any]:
    """One of `values` (or of the sequences among them) for each type that overrides, subclasses before parents."""
    if found is None:
        found = []
    for value in values:
        cls = type(value)
        if cls in _PLAIN:
            continue
        if getattr(cls, "__torch_function__", disabled_torch_function) is disabled_torch_function:
            # Data for `tensor` can be long, and its first item tells.
            if isinstance(value, tuple) or (cls is list and value and type(value[0]) not in (int, float, list)):
                overriding(value, found)
        elif all(type(other) is not cls for other in found):
            parents = (place for place, other in enumerate(found) if isinstance(value, type(other)))
            found.insert(next(parents, len(found)), value)
    return found


def hand_over(func: Callable[..., Any], overriders: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Offer a call to the innermost mode, then to each overrider."""
    types = tuple(map(type, overriders))
    modes = current.state.function_modes
    if modes:
        with switched(function_modes=modes[:-1]):
            result = modes[-1].__torch_function__(func, types, args, kwargs)
        if result is not NotImplemented:
            return result
    for overrider in overriders:
        result = overrider.__torch_function__(func, types, args, kwargs)
        if result is not NotImplemented:
            return result
    names = ", ".join(cls.__name__ for cls in types) or type(modes[-1]).__name__
    raise TypeError(f"{func.__name__}: no implementation found: `__torch_function__` of {names} gave NotImplemented.")


def keep_subclass(
    cls: type[Tensor], func: Callable[..., Any], types: Iterable[type], args: Any = (), kwargs: Any = None
) -> Any:
    """Run `func` as on plain tensors, and give its results this class."""
    if not all(issubclass(cls, other) for other in types):
        return NotImplemented
    with switched(subclasses_enabled=False):
        return _as_class(func(*args, **(kwargs or {})), cls)


def _as_class(result: Any, cls: type[Tensor]) -> Any:
    if isinstance(result, Tensor):
        return result if isinstance(result, cls) else result.as_subclass(cls)
    if isinstance(result, tuple | list) and any(isinstance(item, Tensor) for item in result):
        return type(result)([_as_class(item, cls) for item in result])
    return result
