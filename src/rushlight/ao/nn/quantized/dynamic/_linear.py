"""The linear layer that quantizes its input in each call."""

from __future__ import annotations

from typing import Self

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.ao.nn.quantized.modules import linear


class Linear(linear.Linear):
    """A linear layer from float32 to float32, with weights of qint8 or float16."""

    _version = 4

    def __init__(self, in_features: int, out_features: int, bias_: bool = True, dtype: rl.dtype = rl.qint8) -> None:
        super().__init__(in_features, out_features, bias_, dtype)
        self.version = self._version

    def _observed(self, mod: nn.Module) -> Self:
        return self

    def forward(self, x: Tensor) -> Tensor:
        result = self._packed_params._packed_params.product(x)
        return result.relu_() if self._has_relu else result

    def _get_name(self) -> str:
        return f"Dynamic{super()._get_name()}"

    def extra_repr(self) -> str:
        text = f"in_features={self.in_features}, out_features={self.out_features}, dtype={self._packed_params.dtype}"
        return f"{text}, qscheme={self.weight().qscheme()}" if self.weight().is_quantized else text
