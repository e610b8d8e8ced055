"""Checks of the arguments that many ops share. Those of dimensions and sizes are native."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from rushlight._base import dtypes
from rushlight._base.dtypes import DType
from rushlight._base.limits import finfo
from rushlight._core.promotion import as_number
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number
from rushlight._native import as_int as as_int
from rushlight._native import as_ints as as_ints
from rushlight._native import check_sizes as check_sizes
from rushlight._native import normalize_dim as normalize_dim
from rushlight._native import normalize_dims as normalize_dims
from rushlight._native import reduced_dims as reduced_dims
from rushlight._native import spread_ints as spread_ints


def check_dtype(op: str, dtype: DType, accepted: Collection[DType]) -> None:
    if dtype not in accepted:
        example = next((each for each in (dtypes.float32, dtypes.int64) if each in accepted), next(iter(accepted)))
        raise NotImplementedError(f"{op}: not implemented for {dtype}. Convert the input, as with `.to({example})`.")


def check_tensors(op: str, *operands: Any) -> None:
    """Refuse a number where a pointwise primitive would take one, but PyTorch does not."""
    for operand in operands:
        if not isinstance(operand, Tensor):
            raise TypeError(f"{op}: expected a Tensor, not {type(operand).__name__}. Use `torch.as_tensor`.")


def check_either_tensor(op: str, first: Any, second: Any) -> None:
    if not isinstance(first, Tensor):
        check_tensors(op, second)


def check_same_dtype(op: str, first: Tensor, *others: Tensor | None) -> None:
    for other in others:
        if other is not None and other._kind.dtype is not first._kind.dtype:
            raise RuntimeError(
                f"{op}: expected tensors of the same dtype, but got {first.dtype} and {other.dtype}. "
                f"Convert one, as with `.to({first.dtype})`."
            )


def fitted_number(op: str, value: Any, dtype: DType) -> Number:
    """A number (or 0-d tensor) to fill a tensor of `dtype` with; refused if it would overflow."""
    if type(value) is int or (type(value) is float and dtype.is_floating_point):
        # Every dtype of numbers holds these.
        if 0 <= value <= 100 and dtype is not dtypes.bool_:
            return value
    number: Any = as_number(op, value.item() if isinstance(value, Tensor) else value)
    if dtype is dtypes.bool_:
        return bool(number)
    if dtype.is_complex:
        return number
    fits = not number.imag
    number = number.real
    if dtype.is_floating_point:
        fits = fits and (abs(number) <= 200 or not math.isfinite(number) or abs(number) <= _largest(dtype))
    else:
        high = (1 << (dtype.itemsize * 8 - dtype.is_signed)) - 1
        # A negative int wraps around in an unsigned dtype.
        low = -high - 1 if dtype.is_signed else -high if type(number) is int else 0
        fits = fits and low <= number <= high
        number = int(number) % (high + 1) if fits and not dtype.is_signed else int(number) if fits else number
    if not fits:
        raise RuntimeError(
            f"{op}: the value {value} cannot be converted to {dtype} without overflow. Use a wider dtype."
        )
    return number


_FLOAT32_MAX = float(np.finfo(np.float32).max)


def _largest(dtype: DType) -> float:
    return _FLOAT32_MAX if dtype is dtypes.float32 else finfo(dtype).max
