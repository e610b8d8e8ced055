"""From a public call to ATen's operators.

Most functions have an operator of their name, with an overload that takes their arguments. A table has those that are
spelled otherwise. Any other function is opened: its own definition runs, with the ops that it calls recorded instead.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

import rushlight as rl
from rushlight import Tensor
from rushlight._aten.operators import OpOverload, OpOverloadPacket, find_packet
from rushlight._base.state import current, switched
from rushlight._base.symbols import Symbolic
from rushlight._base.trees import leaves
from rushlight._dispatch.public import EXPORTS, FUNCTIONAL, METHODS, TORCH
from rushlight.export._indexing import number
from rushlight.export._opening import opened
from rushlight.export._operators import Untraceable, hints_of
from rushlight.export._special_forms import SPECIAL_FORMS

Function = Callable[..., Any]
# These hand values to their caller, and so are never nodes.
READERS = frozenset(
    ["__bool__", "__nonzero__", "__int__", "__float__", "__complex__", "__contains__", "numpy", "tolist", "item"]
)
_QUESTIONS = {
    "numel", "is_floating_point", "is_complex", "is_signed", "is_inference", "is_same_size", "is_conj", "is_neg",
    "result_type", "get_device", "is_pinned", "dim_order", "requires_grad_", "retain_grad", "broadcast_shapes",
}  # fmt: skip


_RENAMED = {
    **{f"__{name}__": f"bitwise_{name}" for name in ("and", "or", "xor")},
    **{f"__i{name}__": f"bitwise_{name}_" for name in ("and", "or", "xor")},
    **{"__invert__": "bitwise_not", "__floordiv__": "floor_divide"},
    **{"__lshift__": "bitwise_left_shift", "__rshift__": "bitwise_right_shift"},
    **{"logsigmoid": "log_sigmoid", "cross_entropy": "cross_entropy_loss", "nll_loss": "nll_loss_nd"},
    **{f"{FUNCTIONAL}.unfold": "im2col", "fold": "col2im", "affine_grid": "affine_grid_generator"},
}
# ATen's names for the parameters of `nn.functional`, where they are others.
_PARAMETERS = {"self": "input", "train": "training", "x1": "input1"}


def _matched(
    packet: OpOverloadPacket, args: Sequence[Any], kwargs: dict[str, Any], is_method: bool = False
) -> tuple[OpOverload, list[Any]] | None:
    for loosely in (False, True):
        for op in packet.op_overloads():
            schema, given = op._schema, args
            if is_method and (place := next((n for n, each in enumerate(schema.arguments) if each.name == "self"), 0)):
                given = [*args[1 : place + 1], args[0], *args[place + 1 :]]
            last = schema.arguments[schema.count - 1] if schema.count else None
            if (
                last
                and last.is_list
                and last.element in ("int", "SymInt", *["Tensor"] * (schema.count == 1))
                and len(args) >= schema.count
            ):
                rest = args[schema.count - 1 :]  # As in `view(2, 3)`.
                is_spread = schema.count <= 2 and not isinstance(rest[0], list | tuple | None)
                given = [*args[: schema.count - 1], list(rest)] if is_spread else args
            first = schema.arguments[0].name if schema.arguments else ""
            values = schema.bind(given, {first if name == "input" else name: each for name, each in kwargs.items()})
            if (
                values is not None
                and op.suits(hints_of(values), loosely)
                and not any(a.is_out for a in schema.arguments)
            ):
                return op, values
    return None


def _matched_by_names(
    packet: OpOverloadPacket, form: Any, args: Any, kwargs: Any
) -> tuple[OpOverload, list[Any]] | None:
    """For `nn.functional`, whose arguments have ATen's names in another order, and some that ATen lacks."""
    bound = _signature(form.definition).bind(*args, **kwargs)
    bound.apply_defaults()
    # A shorter overload may mean something else by leaving an argument out than our default does.
    for op in sorted(packet.op_overloads(), key=lambda op: -op._schema.count):
        given, values = dict(bound.arguments), []
        for each in op._schema.arguments:
            value = given.pop(each.name if each.name in given else _PARAMETERS.get(each.name, ""), None)
            if each.name == "reduction" and value in ("none", "mean", "sum"):
                value = ("none", "mean", "sum").index(value)
            value = False if each.name == "cudnn_enabled" else each.default_value if value is None else value
            values.append(value)
        defaults = bound.signature.parameters
        if (
            all(value is defaults[name].default for name, value in given.items())
            and op.suits(hints_of(values))
            and not op._schema.is_mutable
        ):
            return op, values
    return None


_signature = cache(inspect.signature)


def _call(tracer: Any, op: OpOverload, values: list[Any]) -> Any:
    for place, each in enumerate(op._schema.arguments):
        value = values[place]
        if each.element != "Tensor":
            convert: Function = (lambda dim: dim and int(dim)) if each.name in ("dim", "dims") else number
            value = [*map(convert, value)] if isinstance(value, list | tuple) else convert(value)
        values[place] = each.canonical(value)
    args, kwargs = op._schema.split(values)
    return tracer.call(op, *args, **kwargs)


def _as_operator(tracer: Any, form: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if function := SPECIAL_FORMS.get(f"{form.namespace}.{form.name}") or (
        form.namespace != FUNCTIONAL and SPECIAL_FORMS.get(form.name)
    ):
        return function(*args, **kwargs)
    name = _RENAMED.get(f"{form.namespace}.{form.name}") or _RENAMED.get(form.name, form.name)
    prefix = "" if form.namespace in (TORCH, METHODS, FUNCTIONAL) else f"{form.namespace}_"
    if name in _QUESTIONS or (packet := find_packet("aten", prefix + name)) is None:
        return NotImplemented
    if (form.namespace == FUNCTIONAL and not form.in_place) or name in ("stft", "istft"):
        found = _matched_by_names(packet, form, args, kwargs)
    else:
        kwargs = {name: each for name, each in kwargs.items() if name != "requires_grad"}
        found = _matched(packet, args, kwargs, form.namespace == METHODS)
    if found is None or found[0]._implementation is None:
        return NotImplemented
    result = _call(tracer, *found)
    if isinstance(result, tuple):
        return getattr(rl.return_types, packet.__name__, tuple)(result)
    return tuple(result) if isinstance(result, list) else result


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def record(tracer: Any, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Make a call that a function mode was shown."""
    if isinstance(func, OpOverload):
        return tracer.call(func, *args, **kwargs)
    if isinstance(func, OpOverloadPacket):
        if (found := _matched(func, args, kwargs)) is not None:
            return _call(tracer, *found)
    if not hasattr(func, "form"):
        with switched(function_modes=current.state.function_modes[:-1]):
            return func(*args, **kwargs)
    form, autocast = func.form, current.state.autocast
    if autocast is not None:
        with switched(autocast=None):
            return record(tracer, func, *autocast.cast(form, args, kwargs))
    if form.is_operator and isinstance(args[1], np.ndarray):
        return func.without_overrides(*args)
    if form.is_operator and not isinstance(args[1], Tensor | Symbolic | int | float | complex | np.generic):
        return NotImplemented
    args, kwargs = [*map(_plain, args)], {name: _plain(value) for name, value in kwargs.items()}
    if (out := kwargs.pop("out", None)) is not None:
        result = record(tracer, func, args, kwargs)
        for target, source in zip(leaves(out), leaves(result), strict=True):
            if 0 in hints_of(target.shape):
                target.data = source.to(target.dtype, copy=True)
            else:
                target.copy_(source)
        return out
    is_open = func in tracer.inside
    tracer.inside.append(func)
    try:
        return _recorded(tracer, func, args, kwargs, is_open)
    finally:
        tracer.inside.pop()


def _recorded(tracer: Any, func: Any, args: list[Any], kwargs: dict[str, Any], is_open: bool) -> Any:
    form = func.form
    if "inplace" in (parameters := _signature(form.definition).parameters):
        bound = _signature(form.definition).bind(*args, **kwargs)
        if bound.arguments.pop("inplace", False) and "input" in parameters:
            return bound.arguments["input"].copy_(func(**bound.arguments))
        args, kwargs = list(bound.args), bound.kwargs
    try:
        if (result := _as_operator(tracer, form, args, kwargs)) is not NotImplemented:
            return result
    except Untraceable:
        if is_open and tracer.inside.count(func) > 2:
            raise
    if form.in_place and (functional := EXPORTS[form.namespace].get(form.name[:-1])):
        return args[0].copy_(functional(*args, **kwargs))
    # Fused kernels step aside for their composite twins.
    outer, tracer.transforms = tracer.transforms, not form.name.endswith("_")
    try:
        return opened(form.definition)(*args, **kwargs)
    except Untraceable:
        if form.name in READERS or form.name.endswith("_"):
            raise
        return tracer.call(func, *args, **kwargs)
    finally:
        tracer.transforms = outer
