"""The linear layer with quantized weights."""

from __future__ import annotations

from typing import Any, Self

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.ao.nn.quantized._packed import blank, pack
from rushlight.ao.nn.quantized._state import Requantizing, Stored, copied, float_layer, quantized_weight


class LinearPackedParams(Stored):
    """The weight and the bias of a quantized `Linear`."""

    _version = 3

    def __init__(self, dtype: rl.dtype = rl.qint8) -> None:
        super().__init__()
        self.dtype = dtype
        self.set_weight_bias(blank((1, 1), dtype), None)

    def set_weight_bias(self, weight: Tensor, bias: Tensor | None) -> None:
        """Replace both."""
        if weight.is_quantized != (self.dtype is rl.qint8):
            raise RuntimeError(f"set_weight_bias: the layer holds {self.dtype}, but the weight is {weight.dtype}.")
        self._packed_params = pack(weight, bias)

    def _weight_bias(self) -> tuple[Tensor, Tensor | None]:
        return self._packed_params.fields

    def _entries(self) -> dict[str, Any]:
        return {"dtype": self.dtype, "_packed_params": self._weight_bias()}

    def _restore(self, entries: dict[str, Any]) -> None:
        self.dtype = entries["dtype"]
        self.set_weight_bias(*entries["_packed_params"])


class Linear(Requantizing):
    """A linear layer from quint8 to quint8, with qint8 weights."""

    _version = 3

    def __init__(self, in_features: int, out_features: int, bias_: bool = True, dtype: rl.dtype = rl.qint8) -> None:
        super().__init__()
        self.in_features, self.out_features, self.scale, self.zero_point = in_features, out_features, 1.0, 0
        self._packed_params = LinearPackedParams(dtype)
        bias = rl.zeros(out_features, dtype=rl.float32) if bias_ else None
        self.set_weight_bias(blank((out_features, in_features), dtype), bias)

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return the quantized form of a layer that has a `qconfig`."""
        layer = float_layer(mod)
        weight, dtype = quantized_weight(layer, layer.weight)
        made = cls(layer.in_features, layer.out_features, dtype=dtype)
        made.set_weight_bias(weight, copied(layer.bias))
        return made._observed(mod)

    def set_weight_bias(self, w: Tensor, b: Tensor | None) -> None:
        """Replace the quantized weight and the float bias."""
        self._packed_params.set_weight_bias(w, b)

    def _weight_bias(self) -> tuple[Tensor, Tensor | None]:
        return self._packed_params._weight_bias()

    def weight(self) -> Tensor:
        """Return the quantized weight."""
        return self._weight_bias()[0]

    def bias(self) -> Tensor | None:
        """Return the float bias."""
        return self._weight_bias()[1]

    def forward(self, x: Tensor) -> Tensor:
        return self._output(self._packed_params._packed_params.product.of_quantized(self._checked(x)), x.dtype)

    def _child_lines(self) -> list[str]:
        return []

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, scale={self.scale}, zero_point={self.zero_point}, qscheme={self.weight().qscheme()}"
