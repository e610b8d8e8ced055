"""`@public`: one definition of an op becomes its function, method, in-place and `out=` forms.

Each form is a *guard* around the definition. The guard's quick path only calls it. Everything that is rare is found
by a failed call or a process-wide switch: `__torch_function__`, autocast, NumPy's spellings such as `axis=`, `out=`,
and the explanation of a wrong argument.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar, overload

import numpy as np

from rushlight._base.callers import warn
from rushlight._base.dtypes import DType
from rushlight._base.errors import out_of_memory
from rushlight._base.state import current, switched, watch
from rushlight._core.methods import TensorMethods
from rushlight._core.tensor import Tensor
from rushlight._dispatch.out_forms import OutRule, call_with_out, in_place_form
from rushlight._dispatch.overrides import Declined, hand_over, keep_subclass, overriding

Function = TypeVar("Function", bound=Callable[..., Any])

TORCH, FUNCTIONAL, LINALG, FFT, SPECIAL, METHODS = "torch", "nn.functional", "linalg", "fft", "special", "Tensor"

# What each namespace offers, by name.
EXPORTS: dict[str, dict[str, Any]] = defaultdict(dict)

# The precision in which autocast runs an op. `public` explains it.
CastRule = (
    Literal["low", "low on gpu", "float32", "float32 on cpu", "float32 on gpu"]
    | Callable[[tuple[Any, ...], DType], DType | None]
    | None
)

_NUMPY_SPELLINGS = {"axis": "dim", "keepdims": "keepdim", "x": "input", "a": "input", "x1": "input", "x2": "other"}
# Older code passes these keywords by position, before the tensors that they scale: `add(x, 2, y)`.
_OLD_SCALES = {
    **dict.fromkeys(("add", "sub"), ("alpha",)),
    **dict.fromkeys(("addcmul", "addcdiv"), ("value",)),
    **dict.fromkeys(("addmm", "addmv", "addr", "addbmm", "baddbmm"), ("beta", "alpha")),
}
_RECOVERABLE = (TypeError, AttributeError, MemoryError)


class Form(NamedTuple):
    name: str
    namespace: str
    definition: Any  # Has the signature and the docstring.
    run: Callable[..., Any]
    adds_out: OutRule = False
    autocast: CastRule = None


def _guard(form: Form) -> Any:
    run = form.run

    def guard(*args: Any, **kwargs: Any) -> Any:
        if watch.overrides:
            return _call_overridable(guard, form, args, kwargs)
        try:
            return run(args[0]) if len(args) == 1 and not kwargs else run(*args, **kwargs)
        except _RECOVERABLE as error:
            return _recover(guard, form, args, kwargs, error)

    return _export(guard, form)


def _export(guard: Any, form: Form) -> Any:
    guard.__name__ = form.name
    guard.__qualname__ = f"Tensor.{form.name}" if form.namespace == METHODS else form.name
    guard.__module__ = "rushlight" if form.namespace in (TORCH, METHODS) else f"rushlight.{form.namespace}"
    guard.__doc__, guard.__wrapped__, guard.form = form.definition.__doc__, form.definition, form
    EXPORTS[form.namespace][form.name] = guard
    if form.namespace == METHODS:
        setattr(TensorMethods, form.name, guard)
    return guard


def _call_overridable(guard: Any, form: Form, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    state = current.state
    overriders = overriding((*args, *kwargs.values())) if state.subclasses_enabled else []
    if overriders or state.function_modes:
        return hand_over(guard, overriders, args, kwargs)
    autocast = state.autocast
    if autocast is not None:
        # The ops inside a composite run in the dtypes that it chose.
        with switched(autocast=None):
            return _call(guard, form, *autocast.cast(form, args, kwargs))
    return _call(guard, form, args, kwargs)


def _call(guard: Any, form: Form, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return form.run(*args, **kwargs)
    except _RECOVERABLE as error:
        return _recover(guard, form, args, kwargs, error)


def _recover(guard: Any, form: Form, args: tuple[Any, ...], kwargs: dict[str, Any], error: Exception) -> Any:
    """Finish a call that its definition could not take as given, or say what is wrong with it."""
    if isinstance(error, MemoryError):
        raise out_of_memory(form.name, error) from None
    if not watch.overrides and overriding((*args, *kwargs.values())):
        watch.overrides = True
        return guard(*args, **kwargs)

    code = form.definition.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    if form.adds_out and "out" in kwargs:
        rest = {name: value for name, value in kwargs.items() if name != "out"}
        return call_with_out(form.name, form.adds_out, partial(_call, guard, form), args, rest, kwargs["out"])
    scales = _OLD_SCALES.get(form.name.rstrip("_"), ())
    operands = tuple(arg for arg in args if isinstance(arg, Tensor))
    if scales and len(args) > len(operands) == code.co_argcount and len(args) - len(operands) <= len(scales):
        warn(f"{form.name}: a scale by position is deprecated. Pass {scales[-1]}= instead.")
        numbers = [arg for arg in args if not isinstance(arg, Tensor)]
        return _call(guard, form, operands, dict(**dict(zip(scales, numbers)), **kwargs))
    respelled = {name if name in names else _NUMPY_SPELLINGS.get(name, name): value for name, value in kwargs.items()}
    if len(respelled) == len(kwargs) and respelled.keys() != kwargs.keys() and respelled.keys() <= {*names, "out"}:
        return _call(guard, form, args, respelled)

    for name, value in (*zip(names[: code.co_argcount], args), *kwargs.items()):
        wanted = form.definition.__annotations__.get(name)
        if wanted == "Sequence[Tensor]":
            if not isinstance(value, tuple | list):
                raise TypeError(f"{form.name}: {name} must be a list of tensors, not {type(value).__name__}.") from None
            strays = [item for item in value if not isinstance(item, Tensor)]
            if not strays:
                continue
            value, wanted = strays[0], "Tensor"
        elif wanted not in ("Tensor", "Tensor | None"):
            continue
        if not isinstance(value, Tensor) and (value is not None or wanted == "Tensor"):
            raise TypeError(
                f"{form.name}: argument '{name}' must be a Tensor, not {type(value).__name__}. "
                "Convert it with `torch.as_tensor`."
            ) from None
    raise error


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
                run = in_place_form(f"{each}_", function)
                _guard(Form(f"{each}_", METHODS, function, run))
                if TORCH in into:
                    _guard(Form(f"{each}_", TORCH, function, run))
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


def _with_array(name: str, tensor: Tensor, array: Any) -> tuple[Tensor, Tensor]:
    """The operands of an operator, promoted by NumPy's rules: PyTorch leaves an operator with an array to NumPy."""
    kinds = tensor._kind.siblings
    dtype = kinds[array.dtype].dtype
    if not name.startswith("__i") and tensor._array.dtype.isbuiltin == array.dtype.isbuiltin == 1:
        dtype = kinds[np.result_type(tensor._array.dtype, array.dtype, 1.0 if "truediv" in name else False)].dtype
        tensor = tensor.to(dtype)
    return tensor, tensor.new_tensor(array, dtype=dtype)


def operator(name: str, run: Callable[[Any, Any], Any], autocast: CastRule = None) -> None:
    """Offer `run(self, other)` as one of Python's binary operators. These are hot, so the guard has a fixed arity."""

    def definition(self: Tensor, other: Any) -> Tensor:
        if isinstance(other, np.ndarray):
            return run(*_with_array(name, self, other))
        try:
            return run(self, other)
        except TypeError:
            if isinstance(other, Tensor | int | float | complex) or (not watch.overrides and overriding((other,))):
                raise
            return NotImplemented

    form = Form(name, METHODS, definition, definition, autocast=autocast)

    def guard(self: Tensor, other: Any) -> Any:
        if watch.overrides:
            try:
                return _call_overridable(guard, form, (self, other), {})
            except Declined:
                return NotImplemented
        try:
            return run(self, other)
        except _RECOVERABLE:
            pass
        return _call(guard, form, (self, other), {})

    _export(guard, form)


attach("__torch_function__", classmethod(keep_subclass))
