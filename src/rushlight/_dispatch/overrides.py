"""`__torch_function__`: subclasses, other types and modes that take over public functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from rushlight._base.state import current, switched
from rushlight._base.symbols import Symbolic
from rushlight._core.tensor import Tensor, disabled_torch_function

_PLAIN = frozenset({Tensor, int, float, bool, str, slice, type(None)})

# `__torch_function__` sees these operators as the methods that they stand for, and libraries dispatch on those.
OPERATOR_METHODS = {
    f"__{operator}__": method
    for method, operators in {
        **{name: name for name in ("sub", "pow", "matmul", "eq", "ne", "lt", "le", "gt", "ge", "neg", "abs")},
        **{f"{name}_": f"i{name}" for name in ("add", "sub", "mul", "pow")},
        **{f"bitwise_{name}": f"r{name}" for name in ("and", "or", "xor")},
        "add": "add radd",
        "mul": "mul rmul",
        "div": "truediv div",
        "div_": "itruediv idiv",
        "__rdiv__": "rtruediv",
        "floor_divide_": "ifloordiv",
        "remainder": "mod",
        "remainder_": "imod",
        "positive": "pos",
    }.items()
    for operator in operators.split()
}


class Declined(TypeError):
    """Every `__torch_function__` gave NotImplemented. An operator passes that on, for the other operand to try."""


def _as_shown(func: Callable[..., Any], args: tuple[Any, ...]) -> Callable[..., Any]:
    method = OPERATOR_METHODS.get(func.__name__) if args else None
    if method is None:
        return func
    # Given anything else, only the operator knows to convert it, or to answer NotImplemented.
    is_operand = isinstance(args[-1], int | float | complex | Symbolic) or hasattr(args[-1], "__torch_function__")
    return getattr(Tensor, method) if is_operand else func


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
    func, types = _as_shown(func, args), tuple(map(type, overriders))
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
    raise Declined(f"{func.__name__}: no implementation found: `__torch_function__` of {names} gave NotImplemented.")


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
