"""Copies, and changes of dtype, device or memory format."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._base import dtypes, formats
from rushlight._base.callers import warn
from rushlight._base.devices import CPU, Device
from rushlight._base.dtypes import DType, as_dtype
from rushlight._base.quiet import quietly
from rushlight._base.state import current
from rushlight._core.kinds import Kind, copier, kind_of
from rushlight._core.tensor import Tensor, alias_of
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import member, method, public
from rushlight._dispatch.view import View
from rushlight._memory.formats import format_strides, strides_for_copy
from rushlight._memory.layout import (
    Array,
    Shape,
    contiguous_strides,
    span,
)
from rushlight._native import is_channels_last


def _copied(xp: Any, input: Array, kind: Kind, strides: Shape | None) -> Array:
    result = kind.backend.empty(input.shape, kind.numpy, strides)
    kind.backend.assign(result, input)
    return result


def _copy_each(primitive: Primitive, size: int, batched: Any, input: Tensor, kind: Kind, strides: Any) -> Tensor:
    return primitive(input, kind, strides and (span(input.shape[1:], strides), *strides))


def _described(input: Tensor, kind: Kind, strides: Shape | None) -> tuple[Any, ...]:
    return input._shape, kind.dtype, strides


class _Copy(Primitive):
    """The one primitive whose result may be on another device than its operand."""

    def __init__(self, name: str) -> None:
        options: dict[str, Any] = {"exact": True, "finished": True, "linear": True, "shape": _described}
        super().__init__(name, forward=_copied, d_input=lambda grad: grad, batch=_copy_each, **options)

    def compute(self, args: Sequence[Any]) -> tuple[Kind, Any]:
        input, kind, strides = args
        if kind.is_meta:
            return kind, self.run_on(kind, args)
        result = quietly(kind.backend.empty, input._shape, kind.numpy, strides)
        quietly(copier(kind, input._kind).assign, result, input._array)
        return kind, result


_clone, _to_copy = _Copy("clone"), _Copy("to_copy")
_detach = View("detach", forward=lambda xp, input: input.view(), batch=lambda self, size, batched, input: self(input))
aliased = View("alias", forward=_detach.forward, d_input=lambda grad: grad, batch=_detach.batch)


@public(method=True)
def clone(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """Return a copy, through which gradients still flow. It keeps the memory order unless a format is named."""
    return _clone(input, input._kind, strides_for_copy("clone", input, memory_format))


@member
def _copy_with_strides(self: Tensor, strides: Shape) -> Tensor:
    return _clone(self, self._kind, None if strides == contiguous_strides(self._shape) else strides)


@method
def contiguous(self: Tensor, memory_format: formats.memory_format = formats.contiguous_format) -> Tensor:
    """Return this tensor if it lies in memory in the given format, and otherwise a copy that does."""
    if memory_format is formats.contiguous_format:
        return self if self._contiguous else _clone(self, self._kind, None)
    if self.is_contiguous(memory_format):
        return self
    return _clone(self, self._kind, format_strides("contiguous", self._shape, memory_format))


@public(method=True)
def detach(input: Tensor) -> Tensor:
    """Return a tensor with the same memory that is cut off from the graph."""
    return _detach(input) if intercepted() else alias_of(input)


def cast_again(input: Tensor, copy: Tensor) -> Tensor:
    """`cast` of `input`, given a `copy` with the result's values. It shares their memory, with its own history."""
    result = alias_of(copy)
    if current.state.grad_enabled:
        _to_copy.record((input, copy._kind, None), result)
    return result


def cast(input: Tensor, dtype: DType) -> Tensor:
    """`input.to(dtype)`, for other ops."""
    kind = input._kind
    if kind.dtype is dtype:
        return input
    return _to_copy(input, kind_of(dtype, kind.device), strides_for_copy("to", input, None))


@member
def _as_kind(self: Tensor, kind: Kind) -> Tensor:
    """`to`, for promotion, which needs none of its parsing and checks."""
    return _to_copy(self, kind, strides_for_copy("to", self, None))


def parse_destination(*args: Any, **named: Any) -> tuple[Device | None, DType | None, bool, bool]:
    """The device, dtype, `non_blocking` and `copy` that the arguments of `to` name."""
    first = args[0] if args else None
    if isinstance(first, Tensor):
        args = (first.device, first.dtype, *args[1:])
    elif isinstance(first, (DType, type)):
        args = (named.pop("device", None), *args)
    elif len(args) > 1 and type(args[1]) is bool:
        args = (first, None, *args[1:])
    return _destination(*args, **named)


def _destination(device: Any = None, dtype: Any = None, non_blocking: bool = False, copy: bool = False) -> Any:
    return None if device is None else Device(device), dtype and as_dtype("to", dtype), non_blocking, copy


@method
def to(self: Tensor, *args: Any, memory_format: formats.memory_format | None = None, **named: Any) -> Tensor:
    """Return this tensor with another dtype, device or memory format, or itself if nothing changes.

    Call it as `to(dtype)`, `to(device)`, `to(device, dtype)` or `to(other_tensor)`. `copy=True` always copies.
    """
    if len(args) == 1 and not named and memory_format is None:
        if args[0] is self._kind.device or (type(args[0]) is str and Device(args[0]) is self._kind.device):
            return self
        if type(args[0]) is DType and not self._kind.dtype.is_complex:
            return cast(self, args[0])
    device, dtype, non_blocking, copy = parse_destination(*args, **named)
    old = self._kind
    kind = kind_of(dtype or old.dtype, device or old.device)
    if kind is old and not copy and _has_format(self, memory_format):
        return self
    if old.is_meta and not kind.is_meta:
        raise NotImplementedError(
            "to: cannot copy out of a meta tensor, which has no data. Use `to_empty` on a module."
        )
    if old.dtype.is_complex and not kind.dtype.is_complex and kind.dtype is not dtypes.bool_:
        warn(f"to: casting {old.dtype} to {kind.dtype} discards the imaginary part.")
    strides = strides_for_copy("to", self, memory_format)
    if non_blocking and kind.is_accelerator:
        with kind.backend.without_waiting():
            return _to_copy(self, kind, strides)
    return _to_copy(self, kind, strides)


def _has_format(input: Tensor, wanted: formats.memory_format | None) -> bool:
    """Gaps do not matter here, but the strides of dimensions of size 1 do: convolutions read the format from them."""
    if wanted is None or wanted is formats.preserve_format:
        return True
    if is_channels_last(input):
        return formats.CHANNELS_LAST_RANK.get(wanted) == input.ndim
    return wanted is formats.contiguous_format


@method
def type_as(self: Tensor, other: Tensor) -> Tensor:
    """Return this tensor with the dtype and device of `other`."""
    return self if self._kind is other._kind else to(self, other)


@method(name="cpu")
def to_cpu(self: Tensor, memory_format: formats.memory_format | None = None) -> Tensor:
    """Return this tensor in main memory."""
    return self if self._kind.device is CPU and memory_format is None else to(self, CPU, memory_format=memory_format)


def _add_shorthand(name: str, dtype: DType) -> None:
    def convert(self: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
        if memory_format is None and not self._kind.dtype.is_complex:
            return cast(self, dtype)
        return to(self, dtype, memory_format=memory_format)

    convert.__doc__ = f"Return this tensor as `{dtype}`."
    method(name=name)(convert)


SHORT_NAMES = {
    "bool": dtypes.bool_,
    "byte": dtypes.uint8,
    "char": dtypes.int8,
    "short": dtypes.int16,
    "int": dtypes.int32,
    "long": dtypes.int64,
    "half": dtypes.float16,
    "bfloat16": dtypes.bfloat16,
    "float": dtypes.float32,
    "double": dtypes.float64,
    "chalf": dtypes.complex32,
    "cfloat": dtypes.complex64,
    "cdouble": dtypes.complex128,
}
for _name, _dtype in SHORT_NAMES.items():
    _add_shorthand(_name, _dtype)
