"""The dtype, device and shape that operands combine to."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from rushlight._base import dtypes
from rushlight._base.devices import CPU, Device
from rushlight._base.dtypes import COMPLEX, FLOATING, DType
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number
from rushlight._native import broadcast_shape as broadcast_shape
from rushlight._native import broadcasts_to as broadcasts_to

_CATEGORY_OF_NUMBER = {bool: dtypes.BOOLEAN, int: dtypes.INTEGER, float: FLOATING, complex: COMPLEX}
_STORAGE_ONLY = {dtypes.uint16, dtypes.uint32, dtypes.uint64}


def as_number(op: str, value: Any) -> Number:
    """`value` as one of Python's own numbers."""
    if type(value) in _CATEGORY_OF_NUMBER:
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biufc":
        return value.item()
    for python_type in (int, float, complex):
        if isinstance(value, python_type):
            return python_type(value)  # type: ignore[arg-type]
    raise TypeError(f"{op}: expected a tensor or a number, but got {type(value).__name__}.")


def checked_width(op: str, number: Number) -> Number:
    if type(number) is int and not -(2**63) <= number < 2**64:
        raise OverflowError(f"{op}: the int {number} does not fit in 64 bits. Use a float.")
    return number


def dtype_of_number(value: Number) -> DType:
    if type(value) is float:
        return dtypes.default.dtype
    if type(value) is complex:
        return dtypes.default.dtype.to_complex()
    return dtypes.bool_ if type(value) is bool else dtypes.int64


@cache
def promote_types(type1: DType, type2: DType) -> DType:
    """Return the smallest dtype that both dtypes can be cast to without changing category for the worse."""
    if type1 is type2:
        return type1
    low, high = sorted((type1, type2), key=lambda dtype: (dtype.category, dtype.itemsize))
    if any(dtype.name.startswith("float8") for dtype in (low, high)) or (
        {low, high} & _STORAGE_ONLY and not high.is_floating_point
    ):
        raise RuntimeError(f"There is no promotion between {type1} and {type2}. Cast one of them with `.to`.")
    if high.is_complex and low.is_floating_point:
        return promote_types(low, high.to_real()).to_complex()
    if low.category == high.category and low.itemsize == high.itemsize:
        return dtypes.float32 if low.is_floating_point else dtypes.int16
    return high


def _overrule(strong: DType | None, weak: DType | None) -> DType | None:
    """A weaker group of operands counts only if its category is higher."""
    if strong is None or weak is None:
        return strong or weak
    if weak.category <= strong.category:
        return strong
    return strong.to_complex() if strong.is_floating_point else weak


def common_dtype(operands: Iterable[Any]) -> DType:
    """Tensors with dimensions outrank 0-d tensors, which outrank Python numbers."""
    groups: list[DType | None] = [None, None, None]
    for operand in operands:
        if isinstance(operand, Tensor):
            rank, dtype = 0 if operand._ndim else 1, operand._kind.dtype
        else:
            rank, dtype = 2, dtype_of_number(operand)
        seen = groups[rank]
        groups[rank] = dtype if seen is None or seen is dtype else promote_types(seen, dtype)
    return _overrule(groups[0], _overrule(groups[1], groups[2])) or dtypes.default.dtype


def common_device(op: str, operands: Iterable[Any]) -> Device:
    """The device of the tensors among `operands`. A 0-d tensor on the CPU goes with any."""
    device = None
    for operand in operands:
        if isinstance(operand, Tensor) and (operand._ndim or operand._kind.device is not CPU):
            if device is not None and device is not operand._kind.device:
                raise RuntimeError(
                    f"{op}: expected all tensors on the same device, but found {device} and {operand._kind.device}. "
                    "Move one with `.to(device)`."
                )
            device = operand._kind.device
    return device or CPU


def can_cast(from_: DType, to: DType) -> bool:
    """Return whether a result of dtype `from_` may be written into a tensor of dtype `to`."""
    return from_.category <= to.category


def floating(dtype: DType) -> DType:
    """The dtype in which ops such as `sin` and `div` compute: integers become the default dtype."""
    return dtype if dtype.category >= FLOATING else dtypes.default.dtype
