"""Factories of random tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._base import dtypes, formats
from rushlight._base.dtypes import DType
from rushlight._core.arguments import as_int, as_ints, check_dtype, check_sizes, spread_ints
from rushlight._core.generators import Generator
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike, Dims
from rushlight._dispatch.public import public
from rushlight._memory.formats import strides_for_copy
from rushlight._memory.layout import contiguous_strides
from rushlight._ops.base.creation import deliver, requested_kind, strides_for_out
from rushlight._ops.random.fills import INTEGERS, NORMAL, PERMUTATION, UNIFORM, gapless_limit, integer_parameters


@public
def rand(
    *sizes: Dims,
    size: Sequence[int] | None = None,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return draws spread evenly over `[0, 1)`."""
    shape = check_sizes("rand", spread_ints("rand", "size", sizes, size))
    kind = requested_kind("rand", dtype, device, layout, out)
    result = UNIFORM.new("rand", kind, shape, strides_for_out(out, shape), generator, 0.0, 1.0)
    return deliver("rand", result, requires_grad, out, pin_memory)


@public
def randn(
    *sizes: Dims,
    size: Sequence[int] | None = None,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return normal draws of mean 0 and variance 1. A complex draw has half of that variance in each part."""
    shape = check_sizes("randn", spread_ints("randn", "size", sizes, size))
    kind, strides = requested_kind("randn", dtype, device, layout, out), strides_for_out(out, shape)
    result = NORMAL.new("randn", kind, shape, strides, generator, 0.0, 1.0, strides is None)
    return deliver("randn", result, requires_grad, out, pin_memory)


def _bounds(op: str, low: Any, high: Any) -> tuple[int, int]:
    """A single bound is the upper one."""
    if low is None or high is None:
        low, high = 0, low if high is None else high
    return as_int(op, "low", low), as_int(op, "high", high)


@public
def randint(
    low: int | None = None,
    high: int | Sequence[int] | None = None,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return integers from `low` up to but without `high`. In `randint(high, size)`, `low` is 0."""
    if size is None and isinstance(high, (tuple, list)):
        high, size = None, high
    if not isinstance(size, (tuple, list)):
        raise TypeError(f"randint: size must be a tuple of ints, as in randint(10, (3,)), but got {size!r}.")
    shape = check_sizes("randint", as_ints("randint", "size", size))
    kind = requested_kind("randint", dtype, device, layout, out, dtypes.int64)
    parameters = integer_parameters("randint", kind.dtype, *_bounds("randint", low, high))
    result = INTEGERS.new("randint", kind, shape, strides_for_out(out, shape), generator, *parameters)
    return deliver("randint", result, requires_grad, out, pin_memory)


@public
def randperm(
    n: int,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return the integers below `n` in a random order."""
    shape = check_sizes("randperm", (as_int("randperm", "n", n),))
    kind = requested_kind("randperm", dtype, device, layout, out, dtypes.int64)
    check_dtype("randperm", kind.dtype, PERMUTATION.accepted)
    if shape[0] - 1 > gapless_limit(kind.dtype):
        raise RuntimeError(f"randperm: {kind.dtype} cannot hold every integer below {n}. Use a wider dtype.")
    return deliver(
        "randperm", PERMUTATION.new("randperm", kind, shape, None, generator), requires_grad, out, pin_memory
    )


@public
def rand_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """Return `rand` with the shape, dtype, device and memory order of `input`."""
    kind = requested_kind("rand_like", dtype, device, layout, input)
    strides = strides_for_copy("rand_like", input, memory_format)
    result = UNIFORM.new("rand_like", kind, input._shape, strides, generator, 0.0, 1.0)
    return deliver("rand_like", result, requires_grad, None, pin_memory)


@public
def randn_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """Return `randn` with the shape, dtype, device and memory order of `input`."""
    kind = requested_kind("randn_like", dtype, device, layout, input)
    shape, strides = input._shape, strides_for_copy("randn_like", input, memory_format)
    in_blocks = strides is None or strides == contiguous_strides(shape)
    result = NORMAL.new("randn_like", kind, shape, strides, generator, 0.0, 1.0, in_blocks)
    return deliver("randn_like", result, requires_grad, None, pin_memory)


@public
def randint_like(
    input: Tensor,
    low: int | Tensor | None = None,
    high: int | Tensor | None = None,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """Return `randint` with the shape, dtype, device and memory order of `input`. A single bound is `high`."""
    kind = requested_kind("randint_like", dtype, device, layout, input)
    strides = strides_for_copy("randint_like", input, memory_format)
    parameters = integer_parameters("randint_like", kind.dtype, *_bounds("randint_like", low, high))
    result = INTEGERS.new("randint_like", kind, input._shape, strides, generator, *parameters)
    return deliver("randint_like", result, requires_grad, None, pin_memory)
