"""The calls that a public function's guard does not simply pass on.

Those are calls that `__torch_function__`, autocast or a layout may take over, and calls whose arguments do not suit the
definition as they are: `out=`, NumPy's spellings such as `axis=`, a scale by position, or a mistake.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np

from rushlight import _native
from rushlight._base.callers import warn
from rushlight._base.dtypes import DType
from rushlight._base.errors import out_of_memory
from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor
from rushlight._dispatch.out_forms import OutRule, call_with_out
from rushlight._dispatch.overrides import Declined, hand_over, overriding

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
_CHECKED = "Tensor", "Tensor | None", "Sequence[Tensor]"
_STARRED, _TWICE_STARRED = 0x04, 0x08

# Each is `(form, args, kwargs)` to a result or NotImplemented. `_layouts` adds one when it is loaded.
TAKERS: list[Callable[..., Any]] = []


class Form(NamedTuple):
    name: str
    namespace: str
    definition: Any  # Has the signature and the docstring.
    run: Callable[..., Any]
    adds_out: OutRule = False
    autocast: CastRule = None
    in_place: bool = False
    is_operator: bool = False


def _names(definition: Any) -> tuple[str, ...]:
    code = definition.__code__
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _schema_of(guard: Any) -> tuple[Any, ...]:
    """What the guard checks: the names, how many go by position, whether more may follow, and which are tensors."""
    definition = guard.form.definition
    code, names = definition.__code__, _names(definition)
    kinds = [definition.__annotations__.get(name) for name in names]
    bits = [sum([1 << place for place, kind in enumerate(kinds) if kind == wanted]) for wanted in _CHECKED]
    return names, code.co_argcount, code.co_flags & _STARRED, code.co_flags & _TWICE_STARRED, *bits


def _call_overridable(guard: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    state = current.state
    overriders = overriding((*args, *kwargs.values())) if state.subclasses_enabled else []
    if overriders or state.function_modes:
        try:
            return hand_over(guard, overriders, args, kwargs)
        except Declined:
            if not guard.form.is_operator:
                raise
            return NotImplemented
    autocast = state.autocast
    if autocast is None:
        return _run(guard, args, kwargs)
    # The ops inside a composite run in the dtypes that it chose.
    with switched(autocast=None):
        args, kwargs = autocast.cast(guard.form, args, kwargs)
        return _run(guard, args, kwargs)


def _run(guard: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    for offer in TAKERS:
        if (result := offer(guard.form, args, kwargs)) is not NotImplemented:
            return result
    return guard.without_overrides(*args, **kwargs)


def _call_unusual(guard: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    form, again = guard.form, guard.without_overrides
    if form.is_operator:
        return _operate(form, *args, **kwargs)
    if form.adds_out and "out" in kwargs:
        return call_with_out(form.name, form.adds_out, again, args, kwargs, kwargs.pop("out"))
    count, names = form.definition.__code__.co_argcount, _names(form.definition)
    scales = _OLD_SCALES.get(form.name.rstrip("_"), ())
    operands = tuple(arg for arg in args if isinstance(arg, Tensor))
    if scales and len(args) > len(operands) == count and len(args) - len(operands) <= len(scales):
        warn(f"{form.name}: a scale by position is deprecated. Pass {scales[-1]}= instead.")
        return again(*operands, **dict(zip(scales, [arg for arg in args if not isinstance(arg, Tensor)])), **kwargs)
    # A method whose only argument is a list of sizes also takes them one by one.
    if count == 2 < len(args) and all(type(arg) is int for arg in args[1:]):
        if any(kind in form.definition.__annotations__.get(names[1], "") for kind in ("Dims", "Sequence[int]")):
            return again(args[0], args[1:], **kwargs)
    respelled = {name if name in names else _NUMPY_SPELLINGS.get(name, name): value for name, value in kwargs.items()}
    if len(respelled) == len(kwargs) and respelled.keys() != kwargs.keys() and respelled.keys() <= {*names, "out"}:
        return again(*args, **respelled)
    for name, value in (*zip(names[:count], args), *kwargs.items()):
        _check_argument(form, name, value)
    if unknown := kwargs.keys() - set(names):
        raise TypeError(f"{form.name}() got an unexpected keyword argument '{min(unknown)}'.")
    raise TypeError(f"{form.name}() takes at most {count} positional arguments, but {len(args)} were given.")


def _check_argument(form: Form, name: str, value: Any) -> None:
    wanted = form.definition.__annotations__.get(name)
    if wanted not in _CHECKED or (wanted == "Tensor | None" and value is None):
        return
    if wanted == "Sequence[Tensor]" and not isinstance(value, tuple | list):
        raise TypeError(f"{form.name}: {name} must be a list of tensors, not {type(value).__name__}.")
    for each in value if wanted == "Sequence[Tensor]" else (value,):
        if not issubclass(type(each), Tensor):
            raise TypeError(
                f"{form.name}: argument '{name}' must be a Tensor, not {type(each).__name__}. "
                "Convert it with `torch.as_tensor`."
            )


def _operate(form: Form, self: Any, other: Any) -> Any:
    if not isinstance(self, Tensor):
        raise TypeError(f"{form.name}: must be called on a Tensor, not on {type(self).__name__}.")
    if isinstance(other, np.ndarray):
        return form.definition(*_with_array(form.name, self, other))
    if isinstance(other, Tensor | int | float | complex | np.number | np.bool_):
        return form.definition(self, other)
    return NotImplemented


def _with_array(name: str, tensor: Tensor, array: Any) -> tuple[Tensor, Tensor]:
    """The operands of an operator, promoted by NumPy's rules: PyTorch leaves an operator with an array to NumPy."""
    kinds = tensor._kind.siblings
    dtype = kinds[array.dtype].dtype
    if not name.startswith("__i") and tensor._array.dtype.isbuiltin == array.dtype.isbuiltin == 1:
        dtype = kinds[np.result_type(tensor._array.dtype, array.dtype, 1.0 if "truediv" in name else False)].dtype
        tensor = tensor.to(dtype)
    return tensor, tensor.new_tensor(array, dtype=dtype)


def _refuse_for_memory(guard: Any, error: MemoryError) -> NoReturn:
    raise out_of_memory(guard.form.name, error) from None


_native.hooks.schema_of, _native.hooks.refuse_for_memory = _schema_of, _refuse_for_memory
_native.hooks.call_overridable, _native.hooks.call_unusual = _call_overridable, _call_unusual
