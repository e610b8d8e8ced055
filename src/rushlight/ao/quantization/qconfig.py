"""Which observers watch a layer's output and its weight."""

from __future__ import annotations

from collections import namedtuple
from typing import Any

import rushlight as rl
from rushlight import nn
from rushlight.ao.quantization import fake_quantize as _fake
from rushlight.ao.quantization import observer as _seen


class QConfig(namedtuple("QConfig", ["activation", "weight"])):
    """Two functions that make observers or fake quantizers: one for a layer's output, and one for its weight."""

    __slots__ = ()

    def __new__(cls, activation: Any, weight: Any) -> QConfig:
        if isinstance(activation, nn.Module) or isinstance(weight, nn.Module):
            raise ValueError("QConfig: each layer needs its own observer. Pass the class, or `Class.with_args(...)`.")
        return super().__new__(cls, activation, weight)


_FLOAT16 = _seen.PlaceholderObserver.with_args(dtype=rl.float16)

default_qconfig = QConfig(_seen.default_observer, _seen.default_weight_observer)
default_per_channel_qconfig = QConfig(_seen.default_observer, _seen.default_per_channel_weight_observer)
default_dynamic_qconfig = QConfig(_seen.default_dynamic_quant_observer, _seen.default_weight_observer)
per_channel_dynamic_qconfig = QConfig(_seen.default_dynamic_quant_observer, _seen.default_per_channel_weight_observer)
float16_dynamic_qconfig = QConfig(_FLOAT16.with_args(is_dynamic=True), _FLOAT16)
float_qparams_weight_only_qconfig = QConfig(_seen.PlaceholderObserver, _seen.default_float_qparams_observer)
default_qat_qconfig = QConfig(_fake.default_fake_quant, _fake.default_weight_fake_quant)
default_qat_qconfig_v2 = QConfig(_fake.default_fused_act_fake_quant, _fake.default_fused_wt_fake_quant)
default_weight_only_qconfig = QConfig(nn.Identity, _fake.default_weight_fake_quant)
default_activation_only_qconfig = QConfig(_fake.default_fake_quant, nn.Identity)

# For each of PyTorch's engines: whether outputs use half of the codes, and whether weights have a scale per channel.
_ENGINES = {"x86": (True, True), "fbgemm": (True, True), "onednn": (False, True), "qnnpack": (False, False)}


def _choices(op: str, backend: str, version: int, versions: tuple[int, ...]) -> tuple[bool, bool]:
    if backend not in _ENGINES or version not in versions:
        raise AssertionError(f"{op}: got {backend!r} and version {version}. Choose from {[*_ENGINES]} and {versions}.")
    return _ENGINES[backend]


def get_default_qconfig(backend: str = "x86", version: int = 0) -> QConfig:
    """Return the observers for `prepare` that suit one of PyTorch's engines."""
    reduce_range, per_channel = _choices("get_default_qconfig", backend, version, (0,))
    weight = _seen.default_per_channel_weight_observer if per_channel else _seen.default_weight_observer
    return QConfig(_seen.HistogramObserver.with_args(reduce_range=reduce_range), weight)


def get_default_qat_qconfig(backend: str = "x86", version: int = 1) -> QConfig:
    """Return the fake quantizers for `prepare_qat` that suit one of PyTorch's engines. Version 1 has the fused ones."""
    reduce_range, per_channel = _choices("get_default_qat_qconfig", backend, version, (0, 1))
    activation, *weights = (
        (_fake.default_fake_quant, _fake.default_weight_fake_quant, _fake.default_per_channel_weight_fake_quant),
        (*default_qat_qconfig_v2, _fake.default_fused_per_channel_wt_fake_quant),
    )[version]
    return QConfig(activation.with_args(reduce_range=reduce_range), weights[per_channel])
