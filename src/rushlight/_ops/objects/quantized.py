"""Making and reading quantized tensors. Their other ops are in `_layouts/quantized`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from rushlight._base import dtypes, formats
from rushlight._base.dtypes import DType
from rushlight._base.lazy import known_as_in, load
from rushlight._base.limits import iinfo
from rushlight._core.arguments import as_int
from rushlight._core.storages import TypedStorage
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike
from rushlight._dispatch.public import attach, public
from rushlight._ops.base.creation import zeros
from rushlight._ops.layers.fake_quantization import along, grid_for
from rushlight._ops.objects.storage import window


class Coded(NamedTuple):
    """Codes that stand for `(values - zero_point) * scale`. With an `axis`, those two are vectors along it."""

    values: Tensor
    scale: Any
    zero_point: Any
    axis: int | None = None

    def _grid(self, like: Tensor) -> tuple[Tensor, Any]:
        if self.axis is None:
            return like.new_full((), self.scale), self.zero_point
        scale, zero_point = (along("quantize", each, like._shape, self.axis) for each in self[1:3])
        return scale.to(like.dtype), zero_point.to(like.dtype)

    def decoded(self, dtype: DType) -> Tensor:
        values = self.values.to(dtype)
        scale, zero_point = self._grid(values)
        return values.sub_(zero_point).mul_(scale)

    def encoded(self, floats: Tensor) -> Coded:
        """`floats` on this grid. Ties go to the even code, and NaN to the highest."""
        limits, (scale, zero_point) = iinfo(self.values.dtype), self._grid(floats)
        steps = floats.detach() * scale.reciprocal()
        steps = steps.double() if limits.bits > 8 else steps
        is_fractional = self.axis is not None and self.zero_point.is_floating_point()
        codes = steps.add_(zero_point).round_() if is_fractional else steps.round_().add_(zero_point)
        return self._replace(values=codes.nan_to_num_(math.inf).clamp_(limits.min, limits.max).to(self.values.dtype))


def _tensor(parts: Coded) -> Tensor:
    return load("rushlight._layouts.quantized").quantized(parts)


def _stored_as(op: str, dtype: Any) -> DType:
    if dtype not in dtypes.QUANTIZED_AS.values():
        raise NotImplementedError(f"{op}: {dtype} is not supported. Use torch.quint8, torch.qint8 or torch.qint32.")
    return dtype.stored_as


def _checked(op: str, codes: Tensor, scale: Any, zero_point: Any, axis: int | None = None) -> Coded:
    if codes.dtype not in dtypes.QUANTIZED_AS or codes.is_quantized:
        raise RuntimeError(f"{op}: codes must be torch.uint8, torch.int8 or torch.int32, but are {codes.dtype}.")
    if axis is None:
        scale, zero_point = float(scale), as_int(op, "zero_point", zero_point)
        whole = [zero_point]
    else:
        for each in (scale, zero_point):
            along(op, each, codes._shape, as_int(op, "axis", axis))
        is_fractional = zero_point.is_floating_point()
        kinds = (dtypes.float32, dtypes.float32) if is_fractional else (dtypes.float64, dtypes.int64)
        scale, zero_point = (
            each.detach().to(codes.device, kind, copy=True) for each, kind in zip((scale, zero_point), kinds)
        )
        whole = [] if is_fractional else zero_point.tolist()
    limits = iinfo(codes.dtype)
    if outside := [each for each in whole if not limits.min <= each <= limits.max]:
        raise RuntimeError(f"{op}: zero_point {outside[0]} is out of bounds for codes of {limits.min} to {limits.max}.")
    return Coded(codes, scale, zero_point, axis)


def _quantize(op: str, input: Tensor, dtype: DType, *grid: Any) -> Tensor:
    if input.dtype is not dtypes.float32:
        raise RuntimeError(f"{op}: only float32 tensors can be quantized, but got {input.dtype}. Call `.float()`.")
    placeholder = input.new_empty((), dtype=_stored_as(op, dtype)).expand(input.shape)
    return _tensor(_checked(op, placeholder, *grid).encoded(input))


@public
def quantize_per_tensor(input: Tensor, scale: float | Tensor, zero_point: int | Tensor, dtype: DType) -> Tensor:
    """Return `input` as the codes `round(input / scale) + zero_point`, clipped to the range of `dtype`.

    >>> rl.quantize_per_tensor(rl.tensor([-1.0, 0.26, 99.0]), 0.1, 10, rl.quint8).int_repr().tolist()
    [0, 13, 255]
    """
    return _quantize("quantize_per_tensor", input, dtype, scale, zero_point)


@public
def quantize_per_channel(input: Tensor, scales: Tensor, zero_points: Tensor, axis: int, dtype: DType) -> Tensor:
    """Like `quantize_per_tensor`, with a scale and a zero point for each slice along `axis`."""
    return _quantize("quantize_per_channel", input, dtype, scales, zero_points, axis)


@public
def quantize_per_tensor_dynamic(input: Tensor, dtype: DType, reduce_range: bool) -> Tensor:
    """Quantize `input` so that all the codes, or half of them, span its values and zero. float16 is only a cast."""
    op = "quantize_per_tensor_dynamic"
    if dtype is dtypes.float16:
        return input.to(dtype)
    limits, halved = iinfo(_stored_as(op, dtype)), bool(reduce_range)
    return _quantize(op, input, dtype, *grid_for(op, input, limits.min >> halved, limits.max >> halved))


@public
def _make_per_tensor_quantized_tensor(input: Tensor, scale: float, zero_point: int) -> Tensor:
    return _tensor(_checked("_make_per_tensor_quantized_tensor", input.clone(), scale, zero_point))


@public
def _make_per_channel_quantized_tensor(input: Tensor, scale: Tensor, zero_point: Tensor, axis: int) -> Tensor:
    return _tensor(_checked("_make_per_channel_quantized_tensor", input.clone(), scale, zero_point, axis))


@public
def _empty_affine_quantized(
    size: Sequence[int], *, scale: float = 1, zero_point: int = 0, dtype: DType, device: DeviceLike = None
) -> Tensor:
    op = "_empty_affine_quantized"
    return _tensor(_checked(op, zeros(size, dtype=_stored_as(op, dtype), device=device), scale, zero_point))


@known_as_in("_utils")
def _rebuild_qtensor(
    storage: TypedStorage,
    storage_offset: int,
    size: Sequence[int],
    stride: Sequence[int],
    quantizer_params: tuple[Any, ...],
    requires_grad: bool,
    backward_hooks: Any,
) -> Tensor:
    codes = window("load", storage.untyped(), _stored_as("load", storage.dtype), storage_offset, size, stride)
    match quantizer_params:
        case (formats.per_tensor_affine, float() | int() as scale, int(zero_point)):
            return _tensor(_checked("load", codes, scale, zero_point))
        case (formats.per_channel_affine | formats.per_channel_affine_float_qparams, scales, zero_points, int(axis)):
            if isinstance(scales, list) and isinstance(zero_points, list):  # Early releases wrote these.
                scales, zero_points = (
                    codes.new_tensor(scales, dtype=dtypes.float64),
                    codes.new_tensor(zero_points, dtype=dtypes.int64),
                )
            # An expanded vector could ask for far more memory than the file has.
            if all(isinstance(each, Tensor) and each.is_contiguous() for each in (scales, zero_points)):
                return _tensor(_checked("load", codes, scales, zero_points, axis))
    raise RuntimeError("load: a quantized tensor has no valid scale and zero point. The file is corrupt.")


def _parts(op: str, input: Tensor, per_channel: bool | None = None) -> Coded:
    if not input.is_quantized:
        raise NotImplementedError(f"{op}: a tensor of {input.dtype} is not quantized. Use `quantize_per_tensor`.")
    parts = input._kind.layout.parts(input)
    if per_channel not in (None, parts.axis is not None):
        other = "q_scale and q_zero_point" if per_channel else "q_per_channel_scales and q_per_channel_zero_points"
        raise RuntimeError(f"{op}: the tensor's scheme is {qscheme(input)}. Use {other}.")
    return parts


attach("_codes", property(lambda self: _parts("_codes", self).values))


@public(method=True)
def dequantize(input: Any) -> Any:
    """Return the numbers that a tensor stands for, as float32; or a tuple of those, for a sequence."""
    if isinstance(input, tuple | list):
        return tuple(map(dequantize, input))
    return _parts("dequantize", input).decoded(dtypes.float32) if input.is_quantized else input.to(dtypes.float32)


@public(method=True)
def int_repr(input: Tensor) -> Tensor:
    """Return a copy of a quantized tensor's codes."""
    return _parts("int_repr", input).values.clone()


@public(into="Tensor")
def qscheme(input: Tensor) -> formats.qscheme:
    """Return how a quantized tensor is scaled, such as `per_tensor_affine`."""
    parts = _parts("qscheme", input)
    if parts.axis is None:
        return formats.per_tensor_affine
    return (
        formats.per_channel_affine_float_qparams if parts.zero_point.is_floating_point() else formats.per_channel_affine
    )


@public(method=True)
def q_scale(input: Tensor) -> float:
    """Return the scale of a tensor that is quantized as a whole."""
    return _parts("q_scale", input, False).scale


@public(method=True)
def q_zero_point(input: Tensor) -> int:
    """Return the code for 0 in a tensor that is quantized as a whole."""
    return _parts("q_zero_point", input, False).zero_point


@public(method=True)
def q_per_channel_scales(input: Tensor) -> Tensor:
    """Return the scale of each channel."""
    return _parts("q_per_channel_scales", input, True).scale


@public(method=True)
def q_per_channel_zero_points(input: Tensor) -> Tensor:
    """Return the code for 0 in each channel."""
    return _parts("q_per_channel_zero_points", input, True).zero_point


@public(method=True)
def q_per_channel_axis(input: Tensor) -> int:
    """Return the dimension along which the scales lie."""
    return _parts("q_per_channel_axis", input, True).axis or 0
