"""Checks on a tensor's values. Each is a primitive, so it can be batched and traced, unlike an `if` in Python."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from rushlight import _native
from rushlight._backends.cpu import arrays as cpu
from rushlight._base import dtypes, errors
from rushlight._base.devices import CPU
from rushlight._base.quiet import quietly
from rushlight._core.promotion import common_device
from rushlight._core.tensor import Tensor, arrays_of
from rushlight._core.types import Operand
from rushlight._dispatch import Primitive
from rushlight._dispatch.levels import intercepted
from rushlight._memory.layout import Array

# `(name of the exception, message, *words)`: the words fill the message's braces, and `{found}` describes the values.
# A word that is no string or int is a distribution's constraint.
Complaint: TypeAlias = tuple[Any, ...]


def refusal(complaint: Complaint, found: str) -> Exception:
    error, message, *words = complaint
    return (getattr(errors, error, None) or getattr(builtins, error))(message.format(*words, found=found))


def _as_data(complaint: Complaint) -> Complaint:
    return tuple([word if isinstance(word, str | int) else word._in_brief() for word in complaint])


def _check_whole_batch(primitive: Primitive, size: int, batched: Sequence[bool], *args: Any) -> Tensor:
    # With the batch last, a tensor of bounds broadcasts against the values as it does for one entry.
    moved = [
        arg if not isinstance(arg, Tensor) else arg.movedim(0, -1) if has_batch else arg.unsqueeze(-1)
        for arg, has_batch in zip(args, batched)
    ]
    return primitive(*moved).expand(size, 0)


def _check(name: str, operands: str, inspect: Callable[..., None]) -> Primitive:
    """A primitive that runs `inspect` on its arrays. Its result is empty: all that it can do is raise."""

    def forward(xp: Any, *arguments: Any) -> Array:
        inspect(*arguments)
        return np.empty(0, np.bool_)

    return Primitive(
        name,
        forward=forward,
        operands=operands,
        exact=True,
        batch=_check_whole_batch,
        shape=lambda *args: ((0,), dtypes.bool_),
    )


_NATIVE_TYPES = "fd" + np.dtype(np.int64).char  # "l" has 32 bits on Windows.


def _inspect_range(
    values: Array, low: Any, high: Any, open_low: bool, open_high: bool, whole: bool, complaint: Complaint
) -> None:
    if values.dtype.char not in _NATIVE_TYPES:
        values = quietly(cpu.cast, values, np.dtype(np.float64))
    if type(low) is not np.ndarray and type(high) is not np.ndarray:
        if _native.in_range(values, low, high, open_low, open_high, whole):
            return
    inside = quietly(_inside, values, low, high, open_low, open_high, whole)
    if np.count_nonzero(inside) < inside.size:
        outside = np.broadcast_to(values, inside.shape)[~inside]
        others = f" and {outside.size - 1} more outside it" if outside.size > 1 else ""
        raise refusal(complaint, f"the value {outside[0]!s}{others}")


def _inside(values: Any, low: Any, high: Any, open_low: bool, open_high: bool, whole: bool) -> Any:
    inside = (values > low if open_low else values >= low) & (values < high if open_high else values <= high)
    return inside & (values % 1 == 0) if whole else inside


def _inspect_truth(holds: Array, values: Array, complaint: Complaint) -> None:
    if not holds.all():
        shown = values if values.dtype.kind in "biufc" else values.astype(np.float32)
        raise refusal(complaint, f"invalid values among {np.array2string(shown, threshold=20)}")


_in_range = _check("check_range", "values low? high?", _inspect_range)
_is_true = _check("check_true", "holds values", _inspect_truth)


def _any_has_layout(*operands: Operand) -> bool:
    """The values of such a tensor, as of a wrapper subclass, can be reached only through its ops."""
    return any([isinstance(each, Tensor) and each._kind.layout is not None for each in operands])


def check_range(
    values: Tensor, low: Operand, high: Operand, open_low: bool, open_high: bool, whole: bool, complaint: Complaint
) -> None:
    """Raise the complaint unless all values lie between the bounds and, if `whole`, are integers. NaN never passes."""
    if _native.surely_in_range(values, low, high, open_low, open_high, whole):
        return
    if _any_has_layout(values, low, high):
        check_true(_inside(values, low, high, open_low, open_high, whole), values, complaint)
    elif not intercepted() and common_device("check_range", (values, low, high)) is CPU:
        _inspect_range(*arrays_of((values, low, high, open_low, open_high, whole, complaint)))
    else:
        _in_range(values, low, high, open_low, open_high, whole, _as_data(complaint))


def check_true(holds: Tensor, values: Tensor, complaint: Complaint) -> None:
    """Raise the complaint, which shows `values`, unless `holds` is true throughout."""
    if _any_has_layout(holds, values):
        if not holds.all():
            raise refusal(complaint, f"invalid values in a {type(values).__name__} of shape {tuple(values.shape)}")
    elif not intercepted() and holds._kind.is_cpu and values._kind.is_cpu:
        _inspect_truth(holds._array, values._array, complaint)
    else:
        _is_true(holds, values, _as_data(complaint))
