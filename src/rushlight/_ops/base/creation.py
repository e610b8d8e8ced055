"""Factories of tensors that hold one value throughout, or none yet."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._base import dtypes, formats
from rushlight._base.devices import CPU, Device
from rushlight._base.dtypes import DType, as_dtype
from rushlight._base.formats import check_strided
from rushlight._base.limits import iinfo
from rushlight._base.settings import settings
from rushlight._base.state import current
from rushlight._core.arguments import as_ints, check_sizes, fitted_number, spread_ints
from rushlight._core.backends import is_usable
from rushlight._core.kinds import Kind, kind_of
from rushlight._core.promotion import as_number, dtype_of_number
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike, Dims, Number, Operand
from rushlight._dispatch.out_forms import write_out
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import member, method, public
from rushlight._memory.formats import format_strides, strides_for_copy
from rushlight._memory.layout import Array, Shape, dense_strides_like, span, strides_in_order


def requested_kind(
    op: str,
    dtype: DType | None,
    device: DeviceLike = None,
    layout: formats.layout | None = None,
    like: Tensor | None = None,
    usual: DType | None = None,
) -> Kind:
    """The kind that a factory's arguments ask for. What they leave open comes from `like`, `usual` or the defaults."""
    if layout is not None:
        check_strided(op, layout)
    if like is not None:
        if dtype is None and device is None:
            return like._kind
        usual, home = like._kind.dtype, like._kind.device
    else:
        home = current.state.default_device or CPU
    dtype = usual or dtypes.default.dtype if dtype is None else as_dtype(op, dtype)
    return kind_of(dtype, home if device is None else Device(device))


def deliver(
    op: str, result: Tensor, requires_grad: bool = False, out: Tensor | None = None, pin_memory: bool = False
) -> Tensor:
    """Finish a factory's call: as asked, pin its result, store it in `out` and make it a leaf that needs a gradient."""
    # Without a GPU there is no copy that pinning could speed up.
    if pin_memory and is_usable("cuda"):
        result = result.pin_memory()
    if out is not None:
        result = write_out(op, out, result)
    return result.requires_grad_() if requires_grad else result


def unset_value(dtype: DType) -> Number | None:
    """What new memory must hold, so that a program that reads it fails alike in every run. None if anything will do."""
    if not (settings.determinism and settings.fills_empty):
        return None
    return math.nan if dtype.is_floating_point or dtype.is_complex else dtype is dtypes.bool_ or iinfo(dtype).max


def deliver_range(op: str, result: Tensor, requires_grad: bool, out: Tensor | None, pin_memory: bool = False) -> Tensor:
    """`deliver` for a run of numbers, which fills an `out` of as many elements in the shape that it has."""
    if out is not None and isinstance(out, Tensor) and out.numel() == result.numel() > 0:
        result = result.view(out.shape)
    return deliver(op, result, requires_grad, out, pin_memory)


def strides_for_out(out: Tensor | None, shape: Shape) -> Shape | None:
    """The layout in which to draw for an `out` that is not contiguous, since draws follow the order of its memory."""
    if not isinstance(out, Tensor) or out._shape != shape or out._contiguous:
        return None
    return dense_strides_like(out._elements)


def _filled_array(
    xp: Any, like: Array | None, kind: Kind, shape: Shape, strides: Shape | None, value: Number | None
) -> Array:
    array = kind.backend.empty(shape, kind.numpy, strides)
    if value is not None:
        kind.backend.fill(array, value)
    return array


def _fill_for_each(
    primitive: Primitive, size: int, batched: Any, like: Tensor, kind: Kind, shape: Shape, strides: Any, value: Any
) -> Tensor:
    return primitive(like, kind, (size, *shape), strides and (span(shape, strides), *strides), value)


# `like` is there for `vmap` alone: a tensor made after a batched one is batched, so that it can be written with one.
_full = Primitive(
    "full",
    forward=_filled_array,
    exact=True,
    finished=True,
    shape=lambda like, kind, shape, strides, value: (shape, kind.dtype, strides),
    batch=_fill_for_each,
    operands="like?",
)


def _is_wrapper(tensor: Tensor) -> bool:
    return tensor._kind.layout is not None and tensor._kind.layout.is_wrapper


def filled(
    kind: Kind, shape: Shape, value: Number | None, strides: Shape | None = None, like: Tensor | None = None
) -> Tensor:
    """A new tensor from checked arguments. With `value` None its memory is left as it is."""
    if value is None and settings.determinism:
        value = unset_value(kind.dtype)
    # A batch and a wrapper subclass pass their nature on.
    is_model = like is not None and ((like._wrap is not None and like.device is kind.device) or _is_wrapper(like))
    return _full(like if is_model else None, kind, shape, strides, value)


def _sizes(op: str, spread: Sequence[Any], size: Any) -> Shape:
    return check_sizes(op, spread_ints(op, "size", spread, size))


@public
def empty(
    *sizes: Dims,
    size: Sequence[int] | None = None,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """Return a tensor of the given shape whose elements are whatever its memory held."""
    shape = _sizes("empty", sizes, size)
    if layout in formats.SPARSE:
        return deliver("empty", zeros(shape, dtype=dtype, layout=layout, device=device), requires_grad, out, pin_memory)
    strides = None if memory_format is None else format_strides("empty", shape, memory_format)
    result = filled(requested_kind("empty", dtype, device, layout, out), shape, None, strides)
    if isinstance(out, Tensor) and out._shape == shape and out._kind is result._kind:
        result = out
    return deliver("empty", result, requires_grad, out, pin_memory)


@public
def zeros(
    *sizes: Dims,
    size: Sequence[int] | None = None,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return a tensor of zeros.

    >>> rl.zeros(2, dtype=rl.int64)
    tensor([0, 0])
    """
    shape = _sizes("zeros", sizes, size)
    if layout is not None and layout in formats.SPARSE and out is None:
        result = filled(requested_kind("zeros", dtype, device), (), 0).expand(shape)._without_entries(layout)
    else:
        result = filled(requested_kind("zeros", dtype, device, layout, out), shape, 0)
    return deliver("zeros", result, requires_grad, out, pin_memory)


@public
def ones(
    *sizes: Dims,
    size: Sequence[int] | None = None,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return a tensor of ones."""
    result = filled(requested_kind("ones", dtype, device, layout, out), _sizes("ones", sizes, size), 1)
    return deliver("ones", result, requires_grad, out, pin_memory)


@public
def full(
    size: Sequence[int],
    fill_value: Operand,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return a tensor with `fill_value` everywhere, whose type also gives the dtype unless one is named."""
    value = as_number("full", fill_value.item() if isinstance(fill_value, Tensor) else fill_value)
    inferred = dtype_of_number(value)
    inferred = dtypes.complex64 if inferred is dtypes.complex32 else inferred
    kind = requested_kind("full", dtype, device, layout, out, inferred)
    result = filled(kind, _sizes("full", (), size), fitted_number("full", value, kind.dtype))
    return deliver("full", result, requires_grad, out, pin_memory)


@public
def scalar_tensor(
    s: Operand,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return a 0-d tensor, of the default dtype unless another is named."""
    kind = requested_kind("scalar_tensor", dtype, device, layout)
    return deliver(
        "scalar_tensor",
        filled(kind, (), fitted_number("scalar_tensor", s, kind.dtype)),
        requires_grad,
        None,
        pin_memory,
    )


def _with_strides(op: str, kind: Kind, size: Sequence[int], stride: Sequence[int], like: Tensor | None) -> Tensor:
    shape, strides = _sizes(op, (), size), as_ints(op, "stride", stride)
    if len(strides) != len(shape) or (strides and min(strides) < 0) or span(shape, strides) >= 1 << 59:
        raise RuntimeError(f"{op}: strides {strides} do not suit shape {shape}. Give one for each, none negative.")
    return filled(kind, shape, None, strides, like)


@public
def empty_strided(
    size: Sequence[int],
    stride: Sequence[int],
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return an unfilled tensor with the given strides."""
    kind = requested_kind("empty_strided", dtype, device, layout)
    return deliver(
        "empty_strided", _with_strides("empty_strided", kind, size, stride, None), requires_grad, None, pin_memory
    )


@public
def empty_permuted(
    size: Sequence[int],
    physical_layout: Sequence[int],
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return an unfilled tensor whose dimensions lie in memory in the given order, the slowest first."""
    shape, order = _sizes("empty_permuted", (), size), as_ints("empty_permuted", "physical_layout", physical_layout)
    if sorted(order) != list(range(len(shape))):
        raise RuntimeError(f"empty_permuted: {order} must name each dimension of {shape} once, counting from 0.")
    kind = requested_kind("empty_permuted", dtype, device, layout)
    return deliver(
        "empty_permuted", filled(kind, shape, None, strides_in_order(shape, order)), requires_grad, None, pin_memory
    )


def _filled_like(
    op: str, input: Tensor, value: Any, kind: Kind, memory_format: Any, requires_grad: bool, pin_memory: bool
) -> Tensor:
    strides = strides_for_copy(op, input, memory_format)
    return deliver(op, filled(kind, input._shape, value, strides, input), requires_grad, None, pin_memory)


@public
def empty_like(
    input: Tensor,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """Return an unfilled tensor with the shape, dtype, device and memory order of `input`."""
    kind = requested_kind("empty_like", dtype, device, layout, input)
    return _filled_like("empty_like", input, None, kind, memory_format, requires_grad, pin_memory)


@public
def zeros_like(
    input: Tensor,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """Return zeros with the shape, dtype, device and memory order of `input`."""
    if layout is not None and layout in formats.SPARSE:
        result = input.new_zeros((), dtype=dtype, device=device).expand(input._shape)._without_entries(layout)
        return deliver("zeros_like", result, requires_grad, None, pin_memory)
    kind = requested_kind("zeros_like", dtype, device, layout, input)
    return _filled_like("zeros_like", input, 0, kind, memory_format, requires_grad, pin_memory)


@public
def ones_like(
    input: Tensor,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """Return ones with the shape, dtype, device and memory order of `input`."""
    kind = requested_kind("ones_like", dtype, device, layout, input)
    return _filled_like("ones_like", input, 1, kind, memory_format, requires_grad, pin_memory)


@public
def full_like(
    input: Tensor,
    fill_value: Operand,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """Return `fill_value` with the shape, dtype, device and memory order of `input`."""
    kind = requested_kind("full_like", dtype, device, layout, input)
    value = fitted_number("full_like", fill_value, kind.dtype)
    return _filled_like("full_like", input, value, kind, memory_format, requires_grad, pin_memory)


@method
def new_empty(
    self: Tensor,
    *sizes: Dims,
    size: Sequence[int] | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return an unfilled tensor of another shape, with this one's dtype and device."""
    kind = requested_kind("new_empty", dtype, device, layout, self)
    return deliver(
        "new_empty", filled(kind, _sizes("new_empty", sizes, size), None, None, self), requires_grad, None, pin_memory
    )


@method
def new_zeros(
    self: Tensor,
    *sizes: Dims,
    size: Sequence[int] | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return zeros of another shape, with this tensor's dtype and device."""
    kind = requested_kind("new_zeros", dtype, device, layout, self)
    return deliver(
        "new_zeros", filled(kind, _sizes("new_zeros", sizes, size), 0, None, self), requires_grad, None, pin_memory
    )


@method
def new_ones(
    self: Tensor,
    *sizes: Dims,
    size: Sequence[int] | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return ones of another shape, with this tensor's dtype and device."""
    kind = requested_kind("new_ones", dtype, device, layout, self)
    return deliver(
        "new_ones", filled(kind, _sizes("new_ones", sizes, size), 1, None, self), requires_grad, None, pin_memory
    )


@method
def new_full(
    self: Tensor,
    size: Sequence[int],
    fill_value: Operand,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return `fill_value` in another shape, with this tensor's dtype and device."""
    kind = requested_kind("new_full", dtype, device, layout, self)
    value = fitted_number("new_full", fill_value, kind.dtype)
    return deliver(
        "new_full", filled(kind, _sizes("new_full", (), size), value, None, self), requires_grad, None, pin_memory
    )


@method
def new_empty_strided(
    self: Tensor,
    size: Sequence[int],
    stride: Sequence[int],
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return an unfilled tensor with the given strides, and this one's dtype and device."""
    kind = requested_kind("new_empty_strided", dtype, device, layout, self)
    return deliver(
        "new_empty_strided",
        _with_strides("new_empty_strided", kind, size, stride, self),
        requires_grad,
        None,
        pin_memory,
    )


@member
def _unit_gradient(self: Tensor) -> Tensor:
    return _full(self if _is_wrapper(self) else None, self._kind, self._shape, None, 1)
