"""What the built-in layers share: printing their settings, and making and filling their weights."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import init
from rushlight.nn.common_types import DeviceLike, DTypeLike
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter


def settings(module: Module, *always: str, **unless_default: Any) -> str:
    """Return `name=value` for the attributes in `always`, and for the others where they differ from the default."""
    changed = [name for name, default in unless_default.items() if getattr(module, name) != default]
    return ", ".join(f"{name}={getattr(module, name)}" for name in (*always, *changed))


def join(*parts: object) -> str:
    """Join the parts that are not empty with commas."""
    return ", ".join(filter(None, map(str, parts)))


def new_parameter(shape: Sequence[int], device: DeviceLike, dtype: DTypeLike) -> Parameter:
    """Return a parameter with unset values."""
    return Parameter(rl.empty(shape, device=device, dtype=dtype))


def add_optional(
    module: Module, name: str, present: bool, shape: Sequence[int], device: DeviceLike, dtype: DTypeLike
) -> None:
    """Register a parameter with unset values, or None in its place."""
    module.register_parameter(name, new_parameter(shape, device, dtype) if present else None)


def reset_by_fan_in(weight: Tensor, bias: Tensor | None) -> None:
    """Fill both uniformly within `1 / sqrt(fan_in)` of zero."""
    init.kaiming_uniform_(weight, a=math.sqrt(5))
    if bias is not None:
        fan_in = math.prod(weight.shape[1:])
        limit = 1 / math.sqrt(fan_in) if fan_in else 0
        init.uniform_(bias, -limit, limit)


def reset_to_identity(weight: Tensor | None, bias: Tensor | None = None) -> None:
    """Make a normalization's scale and shift change nothing."""
    if weight is not None:
        init.ones_(weight)
    if bias is not None:
        init.zeros_(bias)
