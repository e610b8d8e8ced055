"""`@public`: one definition of an op becomes its function, method, in-place and `out=` forms.

Each form is a native *guard* around the definition, which hands any unusual call to `guards.py`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from rushlight import _native
from rushlight._core.methods import TensorMethods
from rushlight._core.tensor import Tensor
from rushlight._dispatch.guards import CastRule, Form
from rushlight._dispatch.out_forms import IN_PLACE, OutRule, in_place_form
from rushlight._dispatch.overrides import keep_subclass

Function = TypeVar("Function", bound=Callable[..., Any])

TORCH, FUNCTIONAL, LINALG, FFT, SPECIAL, METHODS = "torch", "nn.functional", "linalg", "fft", "special", "Tensor"

# What each namespace offers, by name.
EXPORTS: dict[str, dict[str, Any]] = defaultdict(dict)

# How a guard passes its arguments on, as in native/python/function_type.cpp.
SWAPPED, WRITES_FIRST, _OPERATOR = 1, 2, 4


def _guard(form: Form, passing: int = 0) -> Any:
    guard: Any = _native.Function(form.run, passing)
    guard.__name__ = form.name
    guard.__qualname__ = f"Tensor.{form.name}" if form.namespace == METHODS else form.name
    guard.__module__ = "rushlight" if form.namespace in (TORCH, METHODS) else f"rushlight.{form.namespace}"
    guard.__doc__, guard.__wrapped__, guard.form = form.definition.__doc__, form.definition, form
    EXPORTS[form.namespace][form.name] = guard
    if form.namespace == METHODS:
        setattr(TensorMethods, form.name, guard)
    return guard


@overload
def public(function: Function, /) -> Function: ...
@overload
def public(
    *,
    name: str | None = None,
    into: str | Sequence[str] = TORCH,
    aliases: Sequence[str] = (),
    method: bool = False,
    inplace: bool = False,
    out: OutRule = False,
    autocast: CastRule = None,
) -> Callable[[Function], Function]: ...
def public(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    into: str | Sequence[str] = TORCH,
    aliases: Sequence[str] = (),
    method: bool = False,
    inplace: bool = False,
    out: OutRule = False,
    autocast: CastRule = None,
) -> Any:
    """Offer a function to users. It comes back unchanged, so other ops call it without a guard.

    Args:
        name: The public name, if it is not the function's own, as for `sum`.
        into: The namespaces that get it.
        aliases: More names. A bare one gets every form; one such as `"special.expit"` only that function.
        method: Also make it a method of `Tensor`.
        inplace: Also make the method `name_` and the function `name_` in `torch`.
        out: Accept `out=`, by copying the result there. Pointwise ops declare an `out` of their own instead.
            With True it must have the result's dtype, and with a set, one of those. With "cast" it may have any that
            the result can be cast to. "widen" also computes in the precision of `out`, if that is the higher.
            With "dtype" its dtype stands in for the argument `dtype`.
        autocast: Under autocast, floating arguments are cast to its "low" dtype or to "float32", on all devices or on
            those named. An op with only some of its work in products gives a function: from the positional arguments
            and the low dtype, to the dtype on the CPU or None for no cast. On a GPU it counts as "low".
    """

    def register(function: Any) -> Any:
        names = [name or function.__name__]
        for alias in aliases:
            namespace, dot, bare = alias.rpartition(".")
            if dot:
                _guard(Form(bare, namespace, function, function, out, autocast))
            else:
                names.append(alias)
        for each in names:
            for namespace in (into,) if isinstance(into, str) else into:
                _guard(Form(each, namespace, function, function, out, autocast))
            if method:
                _guard(Form(each, METHODS, function, function, autocast=autocast))
            if inplace:
                has_out = "out" in (function.__kwdefaults__ or ())
                run = function if has_out else in_place_form(f"{each}_", function)
                for namespace in (METHODS, TORCH) if TORCH in into else (METHODS,):
                    _guard(Form(f"{each}_", namespace, function, run, in_place=True), WRITES_FIRST * has_out)
        return function

    return register if function is None else register(function)


@overload
def method(function: Function, /) -> Function: ...
@overload
def method(
    *, name: str | None = None, aliases: Sequence[str] = (), autocast: CastRule = None
) -> Callable[[Function], Function]: ...
def method(
    function: Any = None, /, *, name: str | None = None, aliases: Sequence[str] = (), autocast: CastRule = None
) -> Any:
    """Offer a function as a method of `Tensor` only."""
    register = public(name=name, into=METHODS, aliases=aliases, autocast=autocast)
    return register if function is None else register(function)


def plain(function: Function) -> Function:
    """Offer a question about any object as it is, so that an argument's `__torch_function__` cannot answer it."""
    EXPORTS[TORCH][function.__name__] = function
    return function


def attach(name: str, member: Any) -> None:
    """Put a property, or a function that subclasses need not see called, on `Tensor` as it is."""
    EXPORTS[METHODS][name] = member
    setattr(TensorMethods, name, member)


def member(function: Function) -> Function:
    attach(function.__name__, function)
    return function


def attribute(function: Function, setter: Callable[[Tensor, Any], Any] | None = None) -> Function:
    """Offer a function of one tensor as a property that `__torch_function__` sees, as for `T`."""
    name = function.__name__
    attach(name, property(_guard(Form(name, METHODS, function, function)), setter, doc=function.__doc__))
    return function


def operator(name: str, run: Callable[..., Any], autocast: CastRule = None, passing: int = 0) -> None:
    """Offer `run(self, other)` as a binary operator, with `SWAPPED` operands or `out=IN_PLACE` if asked."""

    def definition(self: Tensor, other: Any) -> Tensor:
        operands = (other, self) if passing & SWAPPED else (self, other)
        return run(*operands, out=IN_PLACE) if passing & WRITES_FIRST else run(*operands)

    _guard(Form(name, METHODS, definition, run, autocast=autocast, is_operator=True), passing | _OPERATOR)


attach("__torch_function__", classmethod(keep_subclass))
