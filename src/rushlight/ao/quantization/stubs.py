"""Marks for where a model's quantized part begins and ends."""

from __future__ import annotations

from typing import Any

from rushlight import Tensor, nn


class _Marker(nn.Module):
    def __init__(self, qconfig: Any = None) -> None:
        super().__init__()
        if qconfig is not None:
            self.qconfig = qconfig

    def forward(self, x: Tensor) -> Tensor:
        return x


class QuantStub(_Marker):
    """Passes its input on, until `convert` makes it quantize."""


class DeQuantStub(_Marker):
    """Passes its input on, until `convert` makes it dequantize."""


class QuantWrapper(nn.Module):
    """`module`, between a `QuantStub` and a `DeQuantStub`."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        qconfig = getattr(module, "qconfig", None)
        self.quant, self.dequant, self.module = QuantStub(qconfig), DeQuantStub(qconfig), module
        self.train(module.training)

    def forward(self, X: Tensor) -> Tensor:
        return self.dequant(self.module(self.quant(X)))
