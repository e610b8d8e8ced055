"""Turning a reverse rule into a straight line of primitive calls, which the engine runs without Python.

The rule runs once on symbols. They show their dtype and device and nothing else, so a rule that looks at a shape or at
a number's value fails here, and stays a Python function.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from rushlight import _native
from rushlight._base.dtypes import DType
from rushlight._base.state import switched
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor, alias_of, disabled_torch_function
from rushlight._dispatch.levels import Level
from rushlight._dispatch.primitive import POINTWISE, Primitive


class _Untraceable(Exception):
    pass


def _refuse(*args: Any) -> NoReturn:
    raise _Untraceable


class _Symbol(Tensor):
    """A tensor of unknown shape and values, whose `known_kind` may be unknown too."""

    __slots__ = ("known_kind",)
    __torch_function__: Any = disabled_torch_function
    __len__ = _refuse

    def __getattribute__(self, name: str) -> Any:
        if name in ("_kind", "dtype"):
            kind = object.__getattribute__(self, "known_kind") or _refuse()
            return kind if name == "_kind" else kind.dtype
        if name in ("__class__", "is_complex") or type(getattr(Tensor, name, None)) is _native.Function:
            return object.__getattribute__(self, name)
        _refuse()


class _Opaque:
    """A number or an attribute of unknown value, which can only be passed on. `isinstance` tells its class."""

    def __init__(self, value: Any) -> None:
        self._class = type(value)

    __class__: Any = property(lambda self: self._class)
    __bool__ = __eq__ = __ne__ = __hash__ = _refuse


def _is_constant(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return value is None or type(value) in (bool, int, float, complex, str, Kind, DType)


class _Tracer(Level):
    is_transform = False

    def __init__(self, model: Tensor) -> None:
        self.model = model
        self.calls: list[tuple[Primitive, Sequence[Any], Tensor]] = []

    def symbol(self, kind: Kind | None) -> Tensor:
        symbol = alias_of(self.model, _Symbol)
        object.__setattr__(symbol, "known_kind", kind)
        return symbol

    def intercept(self, primitive: Any, args: Sequence[Any]) -> Any:
        if primitive.mutates:
            _refuse()
        kinds = {object.__getattribute__(arg, "known_kind") for arg in args if type(arg) is _Symbol}
        kind = kinds.pop() if len(kinds) == 1 else None
        keeps_kind = primitive.family == POINTWISE and primitive.returns is None and kind and kind.differentiable
        result = self.symbol(kind if keeps_kind and not any(isinstance(arg, complex) for arg in args) else None)
        self.calls.append((primitive, args, result))
        return result


def trace(rule: Callable[..., Any], args: Sequence[Any]) -> tuple[Any, ...] | None:
    """The constants, the primitives, the places of each one's arguments and that of the result. See `Program`."""
    if not isinstance(args[0], Tensor):
        return None
    tracer = _Tracer(args[0])
    given = [
        tracer.symbol(arg._kind) if isinstance(arg, Tensor) else arg if arg is None else _Opaque(arg) for arg in args
    ]
    try:
        with tracer, switched(tracing=True, function_modes=()):
            returned = rule(*given)
    except Exception:  # The rule itself will raise again whatever was no fault of the symbols.
        return None
    made = [result for _, _, result in tracer.calls]
    symbols = {id(each) for each in (*given, *made)}
    constants = [arg for _, operands, _ in tracer.calls for arg in operands if id(arg) not in symbols]
    if id(returned) not in symbols or not all(map(_is_constant, constants)):
        return None
    place = {id(each): index for index, each in enumerate((*given, *constants, *made))}
    operands = [[place[id(arg)] for arg in operands] for _, operands, _ in tracer.calls]
    return constants, [primitive for primitive, _, _ in tracer.calls], operands, place[id(returned)]


_native.hooks.trace_rule = trace
