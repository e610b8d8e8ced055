"""Checking that a tensor's values lie between two bounds, in a way that can be batched and traced."""

from __future__ import annotations

from typing import Any

from rushlight import _native
from rushlight._arrays.layout import Array
from rushlight._core.dtypes import bool_
from rushlight._core.tensor import Tensor
from rushlight._primitives import Primitive


def _check(xp: Any, values: Array, low: float, high: float, what: str, error: type[Exception]) -> Array:
    if values.dtype.char not in "fdl" or not _native.in_range(values, low, high, False, False, False):
        outside = values[~((values >= low) & (values <= high))]
        if outside.size:
            raise error(f"{what} must lie between {low} and {high}, but {outside[0]} is out of range.")
    return xp.ones((), bool)


_within = Primitive(
    "check_bounds",
    forward=_check,
    shape=lambda *arguments: ((), bool_),
    batch=lambda check, size, batched, *arguments: check(*arguments).expand(size),
)


def check_bounds(what: str, values: Tensor, low: float, high: float, error: type[Exception] = RuntimeError) -> None:
    """Raise `error` for a NaN, or a value outside the closed interval. `what` names the op and the argument."""
    _within(values, low, high, what, error)
