"""Casting the arguments of a public function, as the `autocast=` of its `@public` asks."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from rushlight._base import dtypes
from rushlight._base.dtypes import DType
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import Form
from rushlight._ops.base.conversion import cast
from rushlight.amp._weight_cache import weights


class Autocast(NamedTuple):
    """The value of `state.autocast`: the low-precision dtype of each device type for which it is on."""

    low: dict[str, DType]

    def cast(self, form: Form, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if form.autocast is None or kwargs.get("out") is not None:
            return args, kwargs
        values = self.cast_values(form, args, *kwargs.values())
        return values[: len(args)], dict(zip(kwargs, values[len(args) :]))

    def cast_values(self, form: Form, args: tuple[Any, ...], *named: Any) -> tuple[Any, ...]:
        rule, values = form.autocast, args + named
        for device_type, low in self.low.items():
            if callable(rule):
                dtype = rule(args, low) if device_type == "cpu" else low
            else:
                dtype = _dtype_by_rule(rule, device_type, low)
            if dtype is not None:
                convert = weights.cast if dtype is low or callable(rule) else cast
                values = tuple([cast_eligible(each, device_type, dtype, convert) for each in values])
        return values


@cache
def _dtype_by_rule(rule: str, device_type: str, low: DType) -> DType | None:
    precision, _, place = rule.partition(" on ")
    applies = not place or (place == "cpu") == (device_type == "cpu")
    return None if not applies else low if precision == "low" else dtypes.float32


def cast_eligible(value: Any, device_type: str, dtype: DType, convert: Callable[..., Tensor] = cast) -> Any:
    """`value` with the floating tensors of one device type in it cast, except those of float64."""
    if isinstance(value, Tensor):
        own = value._kind.dtype
        eligible = own is not dtype and own.is_floating_point and own is not dtypes.float64
        return convert(value, dtype) if eligible and value._kind.device.type == device_type else value
    if type(value) is dict:
        return {name: cast_eligible(item, device_type, dtype, convert) for name, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)([cast_eligible(item, device_type, dtype, convert) for item in value])
    return value
