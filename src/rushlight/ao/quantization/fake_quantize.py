"""Modules that round their input as quantization will, so that training adapts to it."""

from __future__ import annotations

from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.ao.quantization.observer import (
    PER_CHANNEL,
    SYMMETRIC,
    HistogramObserver,
    MovingAverageMinMaxObserver,
    MovingAveragePerChannelMinMaxObserver,
    _Configurable,
)


class FakeQuantizeBase(_Configurable):
    """The two switches of a fake quantizer: whether it observes, and whether it rounds."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("fake_quant_enabled", rl.ones(1, dtype=rl.uint8))
        self.register_buffer("observer_enabled", rl.ones(1, dtype=rl.uint8))

    def enable_fake_quant(self, enabled: bool = True) -> None:
        """Round the input."""
        self.fake_quant_enabled.fill_(bool(enabled))

    def disable_fake_quant(self) -> None:
        """Pass the input on as it is."""
        self.enable_fake_quant(False)

    def enable_observer(self, enabled: bool = True) -> None:
        """Let the scale and the zero point follow the input."""
        self.observer_enabled.fill_(bool(enabled))

    def disable_observer(self) -> None:
        """Keep the scale and the zero point as they are."""
        self.enable_observer(False)


class FakeQuantize(FakeQuantizeBase):
    """Rounds its input to the grid that an `observer`, made from the other arguments, proposes for it."""

    _sized_by_data = ("scale", "zero_point")

    def __init__(
        self,
        observer: Any = MovingAverageMinMaxObserver,
        quant_min: int | None = None,
        quant_max: int | None = None,
        is_dynamic: bool = False,
        **observer_kwargs: Any,
    ) -> None:
        super().__init__()
        if quant_min is not None and quant_max is not None:
            observer_kwargs.update(quant_min=quant_min, quant_max=quant_max)
        self.activation_post_process = made = observer(is_dynamic=is_dynamic, **observer_kwargs)
        self.dtype, self.qscheme, self.ch_axis = made.dtype, made.qscheme, getattr(made, "ch_axis", -1)
        self.quant_min, self.quant_max, self.is_per_channel = (
            made.quant_min,
            made.quant_max,
            made.qscheme in PER_CHANNEL,
        )
        limits = rl.iinfo(self.dtype)
        if self.quant_min < limits.min or self.quant_max > limits.max:
            raise AssertionError(
                f"{self._get_name()}: the codes {self.quant_min} to {self.quant_max} are out of bound for "
                f"{self.dtype}, which holds {limits.min} to {limits.max}."
            )
        fractional = self.qscheme is rl.per_channel_affine_float_qparams
        self.register_buffer("scale", rl.ones(1, dtype=rl.float32))
        self.register_buffer("zero_point", rl.zeros(1, dtype=rl.float32 if fractional else rl.int32))

    def calculate_qparams(self) -> tuple[Tensor, Tensor]:
        """Return the observer's scales and zero points."""
        return self.activation_post_process.calculate_qparams()

    def forward(self, X: Tensor) -> Tensor:
        observer = self.activation_post_process
        if self.observer_enabled:
            observer(X.detach())
            for kept, proposed in zip((self.scale, self.zero_point), self.calculate_qparams()):
                kept.resize_(proposed.shape).copy_(proposed)
        if not self.fake_quant_enabled:
            return X
        codes = observer.quant_min, observer.quant_max
        if self.is_per_channel:
            return rl.fake_quantize_per_channel_affine(X, self.scale, self.zero_point, self.ch_axis, *codes)
        return rl.fake_quantize_per_tensor_affine(X, self.scale, self.zero_point, *codes)

    def extra_repr(self) -> str:
        names = "fake_quant_enabled observer_enabled quant_min quant_max dtype qscheme ch_axis scale zero_point"
        return ", ".join(f"{name}={getattr(self, name)}" for name in names.split())


class FixedQParamsFakeQuantize(FakeQuantize):
    """A `FakeQuantize` with the unchanging grid of a `FixedQParamsObserver`."""

    def __init__(self, observer: Any) -> None:
        super().__init__(observer)
        self.scale, self.zero_point = self.calculate_qparams()


class FusedMovingAvgObsFakeQuantize(FakeQuantize):
    """A `FakeQuantize` that runs its moving-average observer through `fused_moving_avg_obs_fake_quant`."""

    def __init__(
        self, observer: Any = MovingAverageMinMaxObserver, quant_min: int = 0, quant_max: int = 255, **kwargs: Any
    ) -> None:
        super().__init__(observer, quant_min, quant_max, **kwargs)
        if not hasattr(self.activation_post_process, "averaging_constant"):
            raise AssertionError(f"{self._get_name()} needs a moving-average observer. Use FakeQuantize for others.")
        self.fake_quant_enabled, self.observer_enabled = rl.tensor([1]), rl.tensor([1])
        self.is_symmetric_quant = self.qscheme in SYMMETRIC

    def forward(self, X: Tensor) -> Tensor:
        seen = self.activation_post_process
        state = self.observer_enabled, self.fake_quant_enabled, seen.min_val, seen.max_val, self.scale, self.zero_point
        options = seen.averaging_constant, seen.quant_min, seen.quant_max, self.ch_axis
        return rl.fused_moving_avg_obs_fake_quant(X, *state, *options, self.is_per_channel, self.is_symmetric_quant)


def enable_fake_quant(mod: nn.Module) -> None:
    """For `model.apply`: have every fake quantizer round."""
    if isinstance(mod, FakeQuantizeBase):
        mod.enable_fake_quant()


def disable_fake_quant(mod: nn.Module) -> None:
    """For `model.apply`: have no fake quantizer round."""
    if isinstance(mod, FakeQuantizeBase):
        mod.disable_fake_quant()


def enable_observer(mod: nn.Module) -> None:
    """For `model.apply`: let every fake quantizer's grid follow its input."""
    if isinstance(mod, FakeQuantizeBase):
        mod.enable_observer()


def disable_observer(mod: nn.Module) -> None:
    """For `model.apply`: freeze every fake quantizer's grid."""
    if isinstance(mod, FakeQuantizeBase):
        mod.disable_observer()


_WEIGHTS: dict[str, Any] = {"quant_min": -128, "quant_max": 127, "dtype": rl.qint8, "qscheme": rl.per_tensor_symmetric}
_CHANNELS: dict[str, Any] = {"observer": MovingAveragePerChannelMinMaxObserver, "qscheme": rl.per_channel_symmetric}

default_fake_quant = FakeQuantize.with_args(quant_min=0, quant_max=255, reduce_range=True)
default_histogram_fake_quant = default_fake_quant.with_args(observer=HistogramObserver)
default_weight_fake_quant = FakeQuantize.with_args(**_WEIGHTS)
default_per_channel_weight_fake_quant = default_weight_fake_quant.with_args(**_CHANNELS)
default_fused_act_fake_quant = FusedMovingAvgObsFakeQuantize.with_args()
default_fused_wt_fake_quant = FusedMovingAvgObsFakeQuantize.with_args(**_WEIGHTS)
default_fused_per_channel_wt_fake_quant = default_fused_wt_fake_quant.with_args(**_CHANNELS)
