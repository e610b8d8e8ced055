"""Checks of the arguments that many ops share: dimensions, sizes, dtypes and numbers."""

from __future__ import annotations

import math
import operator
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from rushlight._base import dtypes
from rushlight._base.dtypes import DType
from rushlight._base.limits import finfo
from rushlight._core.promotion import as_number
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims, Number
from rushlight._memory.layout import Shape


def as_int(op: str, name: str, value: Any) -> int:
    if type(value) is int:
        return value
    try:
        if type(value) is not bool:
            return operator.index(value)
    except TypeError:
        pass
    raise TypeError(f"{op}: {name} must be an int, but got {value!r} of type {type(value).__name__}.")


def as_ints(op: str, name: str, values: Any) -> Shape:
    """An int or a sequence of them, as a tuple."""
    if isinstance(values, tuple | list):
        return tuple([value if type(value) is int else as_int(op, name, value) for value in values])
    return (as_int(op, name, values),)


def spread_ints(op: str, name: str, spread: Sequence[Any], keyword: Any = None) -> Shape:
    """The ints of a call such as `view(2, 3)`, `view((2, 3))` or `view(size=(2, 3))`."""
    if bool(spread) == (keyword is not None):
        raise TypeError(f"{op}: give {name} once, as separate ints or as one tuple.")
    return as_ints(op, name, keyword if not spread else spread[0] if len(spread) == 1 else spread)


def check_sizes(op: str, shape: Shape) -> Shape:
    count = 1
    for size in shape:
        if size < 0:
            raise RuntimeError(f"{op}: the shape {shape} has the negative dimension {size}. Sizes start at 0.")
        count *= size or 1
    if count >= 1 << 59 or len(shape) > 64:
        raise RuntimeError(f"{op}: a tensor of shape {shape} would overflow the storage size. Use a smaller one.")
    return shape


def normalize_dim(op: str, dim: int, ndim: int) -> int:
    """`dim` counted from the front. A 0-d tensor has the dimensions 0 and -1, both given back as 0."""
    if type(dim) is not int:
        dim = as_int(op, "dim", dim)
    rank = ndim or 1
    if not -rank <= dim < rank:
        raise IndexError(f"{op}: dimension out of range: expected one in [{-rank}, {rank - 1}], but got {dim}.")
    return dim % rank


def normalize_dims(op: str, dims: Dims, ndim: int) -> Shape:
    """Distinct dimensions counted from the front, in the order given."""
    result = tuple([normalize_dim(op, dim, ndim) for dim in as_ints(op, "dim", dims)])
    if len(set(result)) != len(result):
        raise RuntimeError(f"{op}: a dimension appears more than once in {dims}. Name each once.")
    return result


def reduced_dims(op: str, dims: Dims | None, ndim: int) -> Shape:
    """The sorted dimensions that a reduction removes: all for None or `()`, and none of a 0-d tensor."""
    if type(dims) is int:
        dim = normalize_dim(op, dims, ndim)
        return (dim,) if ndim else ()
    named = () if dims is None else normalize_dims(op, dims, ndim)
    return tuple(sorted(named)) if named and ndim else tuple(range(ndim))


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
