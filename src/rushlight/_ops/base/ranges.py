"""Factories of evenly spaced numbers, and of identity matrices."""

from __future__ import annotations

import math
from typing import Any

from rushlight._backends.cpu import arrays as cpu
from rushlight._base import dtypes, formats
from rushlight._base.callers import warn
from rushlight._base.dtypes import DType
from rushlight._core.arguments import as_int, check_dtype, check_sizes
from rushlight._core.kinds import Kind
from rushlight._core.promotion import as_number
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike, Operand
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.base.creation import deliver, deliver_range, filled, requested_kind
from rushlight._ops.base.slicing import diagonal_view
from rushlight._ops.base.writing import fill_


def _stored(array: Array, kind: Kind) -> Array:
    return array if array.dtype == kind.numpy else cpu.cast(array, kind.numpy)


def _count_up(xp: Any, kind: Kind, count: int, start: Any, step: Any) -> Array:
    if type(start) is int and type(step) is int:
        return _stored(xp.arange(start, start + count * step, step, xp.int64), kind)
    return _stored(xp.arange(count, dtype=xp.float64) * step + start, kind)


def evenly_spaced(xp: Any, count: int, start: Any, end: Any, as_float32: bool) -> Array:
    """The values of `linspace`, in double precision."""
    step, half = (end - start) / max(count - 1, 1), count // 2 or count
    if as_float32 and xp.isfinite(length := xp.float32(end) - xp.float32(start)):
        # Rounded as PyTorch rounds them, since the last bit decides which integer or bin a value falls to.
        start, end, step = (float(xp.float32(each)) for each in (start, end, length / max(count - 1, 1)))
    # Each half is counted from its own end, which makes both ends exact.
    return xp.concatenate([start + step * xp.arange(half), end - step * xp.arange(count - half)[::-1]])


def _space_evenly(xp: Any, kind: Kind, count: int, start: Any, end: Any, base: float | None) -> Array:
    values = evenly_spaced(xp, count, start, end, kind.dtype is dtypes.float32 and base is None)
    return _stored(values if base is None else base**values, kind)


def _vector(kind: Kind, count: int, *options: Any) -> tuple[Any, ...]:
    return (count,), kind.dtype


_arange = Primitive("arange", forward=_count_up, exact=True, shape=_vector)
_linspace = Primitive("linspace", forward=_space_evenly, exact=True, shape=_vector)


def _number(op: str, value: Any) -> Any:
    if type(value) is int or type(value) is float:
        return value
    if isinstance(value, Tensor):
        if value.ndim:
            error = TypeError if op == "arange" else RuntimeError
            raise error(f"{op}: expected a number or a 0-dimensional tensor, but got shape {tuple(value.shape)}.")
        return value.item()
    return as_number(op, value)


def _check_steps(op: str, first: float, last: float, stride: float) -> None:
    if not stride or not math.isfinite(first) or not math.isfinite(last) or not (last - first) * stride >= 0:
        raise RuntimeError(
            f"{op}: cannot step from {first} to {last} by {stride}. "
            "The bounds must be finite, and the step nonzero with the sign of their difference."
        )


@public
def arange(
    start: Operand | None = None,
    end: Operand | None = None,
    step: Operand = 1,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return the numbers from `start` (or 0) up to but without `end`, `step` apart.

    >>> rl.arange(1, 2.5, 0.5)
    tensor([1.0000, 1.5000, 2.0000])
    """
    if start is None or end is None:
        start, end = 0, start if end is None else end
    if type(start) is type(end) is type(step) is int and step == 1 and 0 <= start <= end < 1 << 31:
        kind = requested_kind("arange", dtype, device, layout, out, dtypes.int64)
        if kind.dtype is dtypes.int64:
            return deliver_range("arange", _arange(kind, end - start, start, 1), requires_grad, out, pin_memory)
    first, last, stride = _number("arange", start), _number("arange", end), _number("arange", step)
    whole = isinstance(first + last + stride, int)
    kind = requested_kind("arange", dtype, device, layout, out, dtypes.int64 if whole else None)
    if kind.dtype.is_complex or kind.dtype is dtypes.bool_:
        check_dtype("arange", kind.dtype, dtypes.REALS - dtypes.BOOLS)
    _check_steps("arange", first, last, stride)
    count = -((first - last) // stride) if whole else math.ceil((last - first) / stride)
    if not kind.differentiable:
        if kind.dtype is dtypes.int64:
            if not int(stride):
                raise ValueError(f"arange: the step {stride} becomes 0 in {kind.dtype}. Use a floating dtype.")
            count = -((int(first) - int(last)) // int(stride))
        first, stride = int(first), int(stride) or 0.0
    check_sizes("arange", (count,))
    return deliver_range("arange", _arange(kind, count, +first, +stride), requires_grad, out, pin_memory)


@public(name="range")
def range_(
    start: Operand,
    end: Operand,
    step: Operand = 1,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return the numbers from `start` up to and with `end`, `step` apart. Deprecated in favour of `arange`."""
    warn("torch.range is deprecated, as it includes `end` unlike Python's range. Use `arange`.")
    kind = requested_kind("range", dtype, device, layout, out)
    check_dtype("range", kind.dtype, dtypes.REALS - dtypes.BOOLS)
    first, last, stride = [_number("range", each) for each in (start, end, step)]
    if not kind.differentiable and math.isfinite(first + last + stride):
        first, last, stride = int(first), int(last), int(stride)
    _check_steps("range", first, last, stride)
    count = check_sizes("range", (int((last - first) / stride + 1),))[0]
    return deliver_range("range", _arange(kind, count, first, stride), requires_grad, out, pin_memory)


def _spaced(
    op: str, start: Any, end: Any, steps: int, base: Any, dtype: Any, device: Any, layout: Any, out: Any
) -> Any:
    first, last, count = _number(op, start), _number(op, end), as_int(op, "steps", steps)
    if count < 0:
        raise RuntimeError(f"{op}: the number of steps must be non-negative, but is {count}.")
    is_complex = complex in (type(first), type(last))
    kind = requested_kind(op, dtype, device, layout, out, dtypes.default.dtype.to_complex() if is_complex else None)
    if is_complex and not kind.dtype.is_complex:
        raise RuntimeError(f"{op}: the ends {first} and {last} are complex, but dtype is {kind.dtype}. Leave it out.")
    if not kind.differentiable and (base is None or count > 1):
        first, last = int(first), int(last)
    return _linspace(kind, check_sizes(op, (count,))[0], first, last, base)


@public
def linspace(
    start: Operand,
    end: Operand,
    steps: int,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return `steps` evenly spaced numbers from `start` to `end`, both included."""
    result = _spaced("linspace", start, end, steps, None, dtype, device, layout, out)
    return deliver_range("linspace", result, requires_grad, out, pin_memory)


@public
def logspace(
    start: Operand,
    end: Operand,
    steps: int,
    base: float = 10.0,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return `base ** linspace(start, end, steps)`."""
    result = _spaced("logspace", start, end, steps, float(base), dtype, device, layout, out)
    return deliver_range("logspace", result, requires_grad, out, pin_memory)


@public
def eye(
    n: int,
    m: int | None = None,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return a matrix of `n` rows and `m` (or `n`) columns, with ones on the diagonal and zeros elsewhere."""
    shape = check_sizes("eye", (as_int("eye", "n", n), as_int("eye", "m", n if m is None else m)))
    result = filled(requested_kind("eye", dtype, device, layout, out), shape, 0)
    fill_(diagonal_view(result, 0, 0, 1), 1)
    return deliver("eye", result, requires_grad, out, pin_memory)
