"""Recording a function by what its definition calls: other public functions, and primitives."""

from __future__ import annotations

import types
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._aten.spelling import spelled
from rushlight._base.symbols import Symbolic
from rushlight._base.trees import leaves
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import EXPORTS
from rushlight.export import _indexing
from rushlight.export._indexing import number
from rushlight.export._operators import aten, hints_of, map_plainly
from rushlight.export._shapes import broadcast_symbols
from rushlight.export._special_forms import converted
from rushlight.nn import functional as F

Function = Callable[..., Any]


def _passed_on(check: Function) -> Function:
    """For a check that returns the number or the numbers that it is given last, symbols and all."""

    def checked(op: str, *args: Any) -> Any:
        found = check(op, *hints_of(args))
        symbols = [
            each for each in leaves(map_plainly(lambda each: each, args)) if isinstance(each, Symbolic | int | Tensor)
        ]
        if not any(isinstance(each, Symbolic) for each in symbols):
            return found
        return tuple(map(number, symbols)) if isinstance(found, tuple) else symbols[0]

    return checked


def _broadcasting(check: Function) -> Function:
    return lambda op, *shapes: (check(op, *hints_of(shapes)), tuple(broadcast_symbols(*shapes)))[1]


# The native helpers that definitions give sizes to, and how to make them take symbols.
_ON_SIZES: dict[str, Function] = {
    **dict.fromkeys(("as_int", "as_ints", "spread_ints", "check_sizes"), _passed_on),
    "broadcast_shape": _broadcasting,
    **dict.fromkeys(("broadcasts_to", "can_view"), lambda check: lambda *args: check(*hints_of(args))),
}


class _OpenScope(dict[str, Any]):
    """A module's globals, in which the definition of each op is its public form, which function modes see."""

    def __missing__(self, name: str) -> Any:
        value = self["__original__"][name]
        if name in _ON_SIZES:
            value = _ON_SIZES[name](value)
        elif isinstance(value, types.FunctionType):
            forms = (each for space in EXPORTS.values() for each in space.values() if hasattr(each, "form"))
            found = (
                each
                for each in forms
                if each.form.run is value and not each.form.in_place and not each.form.is_operator
            )
            value = next(found, None) or opened(value)
        return self.setdefault(name, value)


@cache
def opened(function: Any) -> Function:
    if not isinstance(function, types.FunctionType) or not function.__module__.startswith("rushlight._ops"):
        return function
    scope = _OpenScope(__original__=function.__globals__, __builtins__=function.__globals__["__builtins__"])
    made = types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__, function.__closure__)
    made.__kwdefaults__ = function.__kwdefaults__
    return made


def _copy(input: Tensor, kind: Any, strides: Any) -> Tensor:
    return converted(input, kind.device, kind.dtype, copy=True)


def _full(like: Any, kind: Any, shape: Any, strides: Any, value: Any) -> Tensor:
    return aten.full(shape, 0 if value is None else value, dtype=kind.dtype, device=kind.device)


def _check_range(
    values: Tensor, low: Any, high: Any, open_low: bool, open_high: bool, whole: bool, complaint: Any
) -> None:
    inside = (values > low if open_low else values >= low) & (values < high if open_high else values <= high)
    _check_true(inside & (values % 1 == 0) if whole else inside, values, complaint)


def _check_true(holds: Tensor, values: Tensor, complaint: Any) -> None:
    aten._assert_async(holds.all(), "A tensor has values that an op or a distribution of the model does not accept.")


def _reduction(function: Function) -> Function:
    return lambda input, dims, keepdim: function(input, dims, keepdim) if dims else function(input[None], 0, False)


# The example gets their own errors, which say more than the graph's.
CHECKS = ("check_range", "check_true")
_LOSSES = ("mse_loss", "l1_loss", "huber_loss", "smooth_l1_loss", "soft_margin_loss", "kl_div")
# Primitives that are met inside opened definitions. Unlike `_aten.spelling`, these keep sizes symbolic.
_PRIMITIVES: dict[str, Function] = {
    **dict.fromkeys(("view", "squeeze", "unsqueeze"), lambda input, shape: aten.reshape(input, shape)),
    **dict.fromkeys(("slice", "select"), _indexing.get),
    **dict.fromkeys(("mm", "bmm", "mv"), aten.matmul),
    **dict.fromkeys(("clone", "to_copy"), _copy),
    **{name: _reduction(getattr(rl, name)) for name in ("sum", "mean", "amax", "amin", "any", "all", "logsumexp")},
    "check_range": _check_range,
    "check_true": _check_true,
    "full": _full,
    "linear": aten.linear,
    "copy_": aten.copy_,
    "where": lambda *args: rl.where(*args),
    "masked_fill": lambda mask, input, value: rl.where(mask, value, input),
    "add_scaled": lambda input, other, alpha: input + other * alpha,
    **{name: lambda *args, name=name: getattr(aten, name)(*args[:2], 0, *args[2:]) for name in _LOSSES},
    "binary_cross_entropy_with_logits": lambda *args: aten.binary_cross_entropy_with_logits(*args, None, None, 0),
    "log_sigmoid": aten.log_sigmoid,
    "first_power": lambda input: input.clone(),
    "cube": lambda input: input**3,
    "inverse_square": lambda input: input**-2,
    "gelu_tanh": lambda input: F.gelu(input, approximate="tanh"),
    "gated": lambda value, gate: value * gate.sigmoid(),
    "floored": lambda input, least: input.clamp_min(least),
    "distance_root": lambda input: input.sqrt(),
    "trunc_divide": lambda input, other: rl.div(input, other, rounding_mode="trunc"),
    "triangle": lambda input, offset, upper: (input.triu if upper else input.tril)(offset),
    "linalg_vector_norm": lambda input, dims, keepdim, order: aten.linalg_vector_norm(input, order, dims, keepdim),
    "arange": lambda kind, count, start, step: (
        aten.arange(count, dtype=rl.float64 if kind.dtype.is_floating_point else rl.int64) * step + start
    ).to(kind.device, kind.dtype),
}


def meaning(primitive: Primitive, args: Sequence[Any]) -> Any:
    """The primitive's result, from recorded calls. NotImplemented if there are none for it."""
    if primitive.name in _PRIMITIVES:
        return _PRIMITIVES[primitive.name](*args)
    if isinstance(primitive, Pointwise) and len(args) == 2 and primitive.parameters[1] in ("other", "exponent"):
        like = next(arg for arg in args if isinstance(arg, Tensor))
        if hasattr(rl, primitive.name) and primitive.name not in ("ldexp", "nextafter"):
            dtype = rl.result_type(*hints_of(args))
            operands = [
                arg if isinstance(arg, Tensor) else aten.scalar_tensor(arg, dtype=dtype, device=like.device)
                for arg in args
            ]
            return getattr(rl, primitive.name)(*operands)
    return spelled(primitive, args)
