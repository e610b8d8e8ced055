"""The ops of quantized tensors. Some move the codes; the others compute with floats, and round to a grid."""

from __future__ import annotations

from typing import Any, NoReturn

import rushlight as rl
from rushlight._core.tensor import Tensor, mark_written
from rushlight._layouts.husks import parts_of, replace_parts
from rushlight._layouts.lifting import Op, call_changed, each_tensor
from rushlight._layouts.quantized.grid import QUANTIZED, quantized
from rushlight._ops.base.conversion import parse_destination
from rushlight._ops.objects.quantized import Coded

_SELECTING = (
    "T __getitem__ adjoint as_strided broadcast_to chunk diagonal expand expand_as flatten mT movedim narrow permute "
    "ravel reshape reshape_as select split split_with_sizes squeeze t transpose unbind unflatten unfold unsqueeze view "
    "view_as channel_shuffle flip gather index_select masked_select pixel_shuffle pixel_unshuffle repeat roll tile"
)
_ON_THE_SAME_GRID = (
    "__bool__ __float__ __setitem__ "
    "amax amin argmax argmin argsort cat clamp clamp_ clamp_max clamp_min dropout eq fill_ ge gt hardtanh "
    "hardtanh_ index_put_ interpolate item le leaky_relu leaky_relu_ lt masked_fill masked_fill_ max mean min ne "
    "pad relu relu6 relu_ sort stack std threshold topk "
) + " ".join(f"{kind}_pool{rank}d" for kind in ("max", "avg", "adaptive_avg") for rank in "123")
# The ranges of the activations that have a grid of their own.
_BOUNDED = {"sigmoid": (0, 1), "hardsigmoid": (0, 1), "tanh": (-1, 1)}


def _floats(tensor: Tensor) -> Tensor:
    """Without loss: float32 cannot tell all the codes of qint32 apart."""
    if not tensor.is_quantized:
        return tensor
    return parts_of(tensor).decoded(rl.float64 if tensor.dtype is rl.qint32 else rl.float32)


def _has_grid_of(input: Tensor, other: Tensor) -> bool:
    if input.dtype is not other.dtype or parts_of(input).axis != parts_of(other).axis:
        return False
    pairs = zip(parts_of(input)[1:3], parts_of(other)[1:3])
    return all(own.equal(theirs) if isinstance(own, Tensor) else own == theirs for own, theirs in pairs)


def _selected_channels(op: Op, parts: Coded, codes: Tensor, channels: Tensor) -> Coded:
    """The grid of `codes`, whose elements come from these `channels`."""
    if not channels.numel():
        return Coded(codes, 1.0, 0)
    for axis in (None, *range(channels.ndim)):
        line = channels[tuple(slice(None) if dim == axis else slice(1) for dim in range(channels.ndim))]
        if (axis is not None or not parts.zero_point.is_floating_point()) and channels.equal(line.expand_as(channels)):
            scale, zero_point = parts.scale[line.flatten()], parts.zero_point[line.flatten()]
            return (
                Coded(codes, scale.item(), zero_point.item()) if axis is None else Coded(codes, scale, zero_point, axis)
            )
    raise RuntimeError(
        f"{op.__name__}: this would mix channels that have different scales. Call `.dequantize()` first."
    )


@QUANTIZED.rule(_SELECTING)
def _select(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Any:
    if not input.is_quantized:
        return (
            call_changed(op, lambda each: each._codes, (input, *args), kwargs)
            if "_as" in op.__name__
            else NotImplemented
        )
    parts = parts_of(input)
    args = tuple(arg._codes if QUANTIZED.owns(arg) else arg for arg in args)
    results = op(parts.values, *args, **kwargs)
    channels: list[Tensor] = []
    if parts.axis is not None:
        numbers = rl.arange(len(parts.scale), dtype=rl.int32, device=input.device).view(
            -1, *[1] * (input.ndim - parts.axis - 1)
        )
        if op.__name__ == "as_strided":
            QUANTIZED.refuse("as_strided, with a scale for each channel,")
        each_tensor(channels.append, op(numbers.expand(input.shape).contiguous(), *args, **kwargs))

    def wrapped(codes: Tensor) -> Tensor:
        if codes is parts.values:
            return input
        if codes.dtype is not parts.values.dtype:
            QUANTIZED.refuse(f"{op.__name__} to another dtype")
        made = quantized(
            _selected_channels(op, parts, codes, channels.pop(0)) if channels else parts._replace(values=codes)
        )
        if codes._base is not None and codes._storage_block is parts.values._storage_block:
            made._base, made._counter = input if input._base is None else input._base, input._counter
        return made

    return each_tensor(wrapped, results)


@QUANTIZED.rule("clone contiguous cpu cuda empty_like")
def _copy(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    parts = parts_of(input)
    if (codes := op(parts.values, *args, **kwargs)) is parts.values:
        return input
    if codes.dtype is not parts.values.dtype:
        QUANTIZED.refuse(f"{op.__name__} to another dtype")
    grid = each_tensor(lambda each: each.to(codes.device), parts[1:])
    return quantized(Coded(codes, *grid))


@QUANTIZED.function("to")
def _to(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    args = tuple(arg for arg in args if arg is not input.dtype)
    named = {name: value for name, value in kwargs.items() if value is not input.dtype and name != "memory_format"}
    device, dtype, _, copy = parse_destination(*args, **named)
    if not input.is_quantized or dtype not in (None, input.dtype):
        QUANTIZED.refuse("A conversion between dtypes")
    options = {"copy": copy, "memory_format": kwargs.get("memory_format")}
    return _copy(Tensor.to, input, device or input.device, **options)


@QUANTIZED.rule(_ON_THE_SAME_GRID)
def _on_the_same_grid(op: Op, input: Any, *args: Any, **kwargs: Any) -> Any:
    first = input[0] if isinstance(input, tuple | list) else input
    if not QUANTIZED.owns(first):
        return NotImplemented
    parts, floats = parts_of(first), each_tensor(_floats, input)
    version = getattr(floats, "_version", None)
    result = call_changed(op, _floats, (floats, *args), kwargs)
    if version is not None and floats._version != version:
        parts.values.copy_(parts.encoded(floats).values)
        mark_written(input)
        return None if result is None else input

    def rounded(values: Tensor) -> Tensor:
        if not values.is_floating_point():
            return values
        if parts.axis is not None:
            QUANTIZED.refuse(f"{op.__name__}, with a scale for each channel,")
        return quantized(parts.encoded(values))

    return each_tensor(rounded, result)


@QUANTIZED.rule(" ".join(_BOUNDED))
def _bounded(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    (low, high), codes = _BOUNDED[op.__name__], rl.iinfo(input.dtype)
    scale = (high - low) / 2**codes.bits
    parts = Coded(input._codes, scale, codes.min - round(low / scale))
    return quantized(parts.encoded(op(_floats(input), *args, **kwargs)))


@QUANTIZED.rule("resize_")
def _resize(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    parts = parts_of(input)
    if parts.axis is not None:
        QUANTIZED.refuse("resize_, with a scale for each channel,")
    input._elements = quantized(parts._replace(values=op(parts.values.detach(), *args, **kwargs)))._elements
    return input


@QUANTIZED.rule("as_strided_ resize_as_ set_")
def _restride(op: Op, *args: Any, **kwargs: Any) -> NoReturn:
    QUANTIZED.refuse(op.__name__)


@QUANTIZED.function("numpy")
def _numpy(self: Tensor, *, force: bool = False) -> NoReturn:
    raise TypeError(f"numpy: NumPy has no quantized dtype such as {self.dtype}. Call `.dequantize()` or `.int_repr()`.")


@QUANTIZED.function("equal")
def _equal(input: Tensor, other: Tensor) -> bool:
    return _has_grid_of(input, other) and input._codes.equal(other._codes)


@QUANTIZED.function("copy_")
def _copy_from(self: Tensor, other: Tensor, non_blocking: bool = False) -> Tensor:
    """A quantized source brings its grid along."""
    if not self.is_quantized or (other.is_quantized and self.dtype is not other.dtype):
        raise RuntimeError(f"copy_: {other.dtype} cannot be copied into {self.dtype}. Call `.dequantize()` first.")
    own = parts_of(self)
    source = parts_of(other) if other.is_quantized else own.encoded(other.float().expand(self.shape))
    if other.is_quantized and not _has_grid_of(self, other):
        if source.axis is not None and self.shape != other.shape:
            raise RuntimeError(f"copy_: scales for shape {tuple(other.shape)} do not fit {tuple(self.shape)}.")
        source = source._replace(values=source.values.expand(self.shape))
        replace_parts(self, source._replace(values=own.values))
    own.values.copy_(source.values)
    mark_written(self)
    return self
