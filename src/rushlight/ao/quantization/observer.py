"""Observers: modules that pass their input on, note its range, and propose a scale and a zero point for it."""

from __future__ import annotations

import functools
import math
import warnings
from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight._ops.layers.fake_quantization import channel_ranges
from rushlight.ao.quantization._histograms import best_bins, rebinned

_EPS = rl.finfo(rl.float32).eps
PER_CHANNEL = (rl.per_channel_affine, rl.per_channel_symmetric, rl.per_channel_affine_float_qparams)
SYMMETRIC = (rl.per_tensor_symmetric, rl.per_channel_symmetric)


class _PartialWrapper:
    """A class with some of its arguments, which makes a fresh instance for each layer."""

    def __init__(self, p: functools.partial[Any]) -> None:
        self.p = p

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.p(*args, **kwargs)

    def with_args(self, **kwargs: Any) -> _PartialWrapper:
        return _PartialWrapper(functools.partial(self.p, **kwargs))

    def __repr__(self) -> str:
        return repr(self.p)


class _Configurable(nn.Module):
    # Buffers that get their size from the first input, and so from a checkpoint too.
    _sized_by_data: tuple[str, ...] = ()

    @classmethod
    def with_args(cls, **kwargs: Any) -> _PartialWrapper:
        """Return a function that makes instances with these arguments, as a `QConfig` needs."""
        return _PartialWrapper(functools.partial(cls, **kwargs))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        for name in self._sized_by_data:
            if isinstance(saved := state_dict.get(prefix + name), Tensor):
                getattr(self, name).resize_(saved.shape)
        super()._load_from_state_dict(state_dict, prefix, *args)


class ObserverBase(_Configurable):
    """The base of observers, which implement `forward` and `calculate_qparams`."""

    def __init__(self, dtype: rl.dtype, is_dynamic: bool = False) -> None:
        super().__init__()
        self.dtype, self.is_dynamic = dtype, is_dynamic

    def forward(self, x: Tensor) -> Tensor:
        return x

    def calculate_qparams(self) -> tuple[Tensor, Tensor]:
        """Return the scales and the zero points for what has been seen."""
        raise NotImplementedError(f"{self._get_name()} notes no range, so it has no scale. Use a MinMaxObserver.")


class UniformQuantizationObserverBase(ObserverBase):
    """The base of observers that turn a range into evenly spaced codes.

    Args:
        qscheme: A symmetric one puts zero in the middle of the codes.
        reduce_range: Use half of the codes.
        quant_min, quant_max: The codes to use, if not all of the dtype's.
        eps: The smallest scale.
    """

    _version = 3

    def __init__(
        self,
        dtype: rl.dtype = rl.quint8,
        qscheme: rl.qscheme = rl.per_tensor_affine,
        reduce_range: bool = False,
        quant_min: int | None = None,
        quant_max: int | None = None,
        factory_kwargs: dict[str, Any] | None = None,
        eps: float = _EPS,
        is_dynamic: bool = False,
    ) -> None:
        super().__init__(dtype, is_dynamic)
        self.qscheme, self.reduce_range = qscheme, reduce_range
        self.has_customized_qrange = quant_min is not None and quant_max is not None
        if quant_min is None or quant_max is None:
            quant_min, quant_max = rl.iinfo(dtype).min, rl.iinfo(dtype).max
        if not quant_min <= 0 <= quant_max or quant_min == quant_max:
            raise AssertionError(f"{self._get_name()}: the codes {quant_min} to {quant_max} must include 0 and more.")
        self.quant_min, self.quant_max = quant_min >> reduce_range, quant_max >> reduce_range
        self.register_buffer("eps", rl.tensor([eps], **(factory_kwargs or {})))

    def _begin_range(self, per_channel: bool, bins: int = 0) -> None:
        if (self.qscheme in PER_CHANNEL) != per_channel:
            wanted = "per channel" if per_channel else "per tensor"
            raise NotImplementedError(f"{self._get_name()} needs a qscheme {wanted}, but got {self.qscheme}.")
        if bins:
            self.register_buffer("histogram", self.eps.new_zeros(bins))
        self.register_buffer("min_val", self.eps.new_full((0,) * per_channel, math.inf))
        self.register_buffer("max_val", self.eps.new_full((0,) * per_channel, -math.inf))

    def _calculate_qparams(self, min_val: Tensor, max_val: Tensor) -> tuple[Tensor, Tensor]:
        if not min_val.numel() or (min_val > max_val).any():
            warnings.warn(f"{self._get_name()} has seen no data, so its scale is 1. Run it first.", stacklevel=3)
            return min_val.new_ones(1), min_val.new_zeros(1, dtype=rl.int64)
        if (max_val - min_val).isnan().any():
            raise AssertionError(f"{self._get_name()} has seen NaN, for which there is no scale. Check its inputs.")
        steps, low, high = self.quant_max - self.quant_min, min_val.clamp(max=0), max_val.clamp(min=0)
        if self.qscheme in SYMMETRIC:
            scale = (high.maximum(-low) / (steps / 2)).maximum(self.eps)
            middle = 0 if self.quant_min < 0 else (steps + (not self.has_customized_qrange)) // 2
            return scale, rl.full_like(scale, middle, dtype=rl.int64)
        if self.qscheme is rl.per_channel_affine_float_qparams:
            scale = (max_val - min_val) / steps
            scale = scale.where(scale > self.eps, 1)
            return scale, -min_val / scale
        scale = ((high - low) / steps).maximum(self.eps)
        return scale, (self.quant_min - (low / scale).round().int()).clamp(self.quant_min, self.quant_max)

    def calculate_qparams(self) -> tuple[Tensor, Tensor]:
        return self._calculate_qparams(self.min_val, self.max_val)


class MinMaxObserver(UniformQuantizationObserverBase):
    """Keeps the least and the greatest value seen. The arguments are those of `UniformQuantizationObserverBase`."""

    _sized_by_data = ("min_val", "max_val")
    _per_channel = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._begin_range(self._per_channel)

    def _merged(self, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
        return low.minimum(self.min_val), high.maximum(self.max_val)

    def forward(self, x: Tensor) -> Tensor:
        if x.numel():
            low, high = channel_ranges(self._get_name(), x, self.ch_axis if self._per_channel else None)
            if self.min_val.numel():
                low, high = self._merged(low.to(self.min_val.dtype), high.to(self.min_val.dtype))
            self.min_val.resize_(low.shape).copy_(low)
            self.max_val.resize_(high.shape).copy_(high)
        return x

    def reset_min_max_vals(self) -> None:
        """Forget what has been seen."""
        self._begin_range(self._per_channel)

    def extra_repr(self) -> str:
        return f"min_val={self.min_val}, max_val={self.max_val}"


class PerChannelMinMaxObserver(MinMaxObserver):
    """A `MinMaxObserver` for each slice along `ch_axis`."""

    _per_channel = True

    def __init__(
        self,
        ch_axis: int = 0,
        dtype: rl.dtype = rl.quint8,
        qscheme: rl.qscheme = rl.per_channel_affine,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype, qscheme, *args, **kwargs)
        self.ch_axis = ch_axis


class _Averaging(MinMaxObserver):
    def __init__(self, averaging_constant: float = 0.01, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.averaging_constant = averaging_constant

    def _merged(self, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
        is_first, share = self.min_val > self.max_val, self.averaging_constant
        low = low.where(is_first, self.min_val + share * (low - self.min_val))
        return low, high.where(is_first, self.max_val + share * (high - self.max_val))


class MovingAverageMinMaxObserver(_Averaging):
    """A `MinMaxObserver` whose range moves `averaging_constant` of the way to that of each input."""


class MovingAveragePerChannelMinMaxObserver(_Averaging, PerChannelMinMaxObserver):
    """A `MovingAverageMinMaxObserver` for each slice along `ch_axis`."""


class HistogramObserver(UniformQuantizationObserverBase):
    """Counts the values in `bins` bins, and clips outliers for as long as that lowers the squared error."""

    def __init__(self, bins: int = 2048, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.bins = bins
        self._begin_range(False, bins)

    def forward(self, x: Tensor) -> Tensor:
        values = x.detach().float()
        if not values.isfinite().all():
            warnings.warn("HistogramObserver: infinities and NaNs are left out of the range.", stacklevel=2)
            values = values[values.isfinite()]
        if values.numel():
            old = self.min_val.item(), self.max_val.item()
            new = min(old[0], values.amin().item()), max(old[1], values.amax().item())
            self.histogram.copy_(values.histc(self.bins, *new) + rebinned(self.histogram, old, new))
            self.min_val.fill_(new[0])
            self.max_val.fill_(new[1])
        return x

    def calculate_qparams(self) -> tuple[Tensor, Tensor]:
        if not self.min_val < self.max_val:
            return super().calculate_qparams()
        first, last = best_bins(self.histogram, 2 ** rl.iinfo(self.dtype).bits)
        width = (self.max_val - self.min_val) / self.bins
        return self._calculate_qparams(self.min_val + width * first, self.min_val + width * (last + 1))

    def extra_repr(self) -> str:
        return f"min_val={self.min_val}, max_val={self.max_val}"


class FixedQParamsObserver(ObserverBase):
    """Proposes the given scale and zero point, whatever it sees."""

    def __init__(
        self,
        scale: float,
        zero_point: int,
        dtype: rl.dtype = rl.quint8,
        qscheme: rl.qscheme = rl.per_tensor_affine,
        quant_min: int = 0,
        quant_max: int = 255,
        is_dynamic: bool = False,
    ) -> None:
        super().__init__(dtype, is_dynamic)
        self.qscheme, self.quant_min, self.quant_max = qscheme, quant_min, quant_max
        self.register_buffer("scale", rl.tensor([scale], dtype=rl.float32))
        self.register_buffer("zero_point", rl.tensor([zero_point], dtype=rl.int32))

    def calculate_qparams(self) -> tuple[Tensor, Tensor]:
        return self.scale, self.zero_point


class PlaceholderObserver(ObserverBase):
    """Notes nothing. It only carries settings, for what needs no range: float16, or a scale chosen in each call."""

    def __init__(
        self,
        dtype: rl.dtype = rl.float32,
        custom_op_name: str = "",
        compute_dtype: rl.dtype | None = None,
        quant_min: int | None = None,
        quant_max: int | None = None,
        qscheme: rl.qscheme | None = None,
        eps: float | None = None,
        is_dynamic: bool = False,
    ) -> None:
        super().__init__(dtype, is_dynamic or compute_dtype is not None)
        self.custom_op, self.quant_min, self.quant_max = custom_op_name, quant_min, quant_max
        self.qscheme, self.eps = qscheme or rl.per_tensor_affine, _EPS if eps is None else eps

    def extra_repr(self) -> str:
        return f"dtype={self.dtype}, is_dynamic={self.is_dynamic}"


class NoopObserver(ObserverBase):
    """Notes nothing."""

    def __init__(self, dtype: rl.dtype = rl.float16, custom_op_name: str = "") -> None:
        super().__init__(dtype)
        self.custom_op = custom_op_name


default_observer = MinMaxObserver.with_args(quant_min=0, quant_max=127)
default_histogram_observer = HistogramObserver.with_args(quant_min=0, quant_max=127)
default_placeholder_observer = PlaceholderObserver
default_dynamic_quant_observer = PlaceholderObserver.with_args(
    dtype=rl.quint8, quant_min=0, quant_max=255, is_dynamic=True
)
default_weight_observer = MinMaxObserver.with_args(dtype=rl.qint8, qscheme=rl.per_tensor_symmetric)
default_per_channel_weight_observer = PerChannelMinMaxObserver.with_args(
    dtype=rl.qint8, qscheme=rl.per_channel_symmetric
)
default_float_qparams_observer = PerChannelMinMaxObserver.with_args(qscheme=rl.per_channel_affine_float_qparams)
default_fixed_qparams_range_0to1_observer = FixedQParamsObserver.with_args(scale=1 / 256, zero_point=0)
default_fixed_qparams_range_neg1to1_observer = FixedQParamsObserver.with_args(scale=1 / 128, zero_point=128)
