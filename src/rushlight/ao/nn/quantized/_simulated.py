"""Layers from quantized tensors to quantized tensors that compute in float32, and round the result."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Self

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.ao.nn.quantized._packed import blank
from rushlight.ao.nn.quantized._state import Requantizing, copied, float_layer, quantized_weight


class Quantize(Requantizing):
    """Quantizes a float tensor."""

    def __init__(self, scale: float, zero_point: int, dtype: rl.dtype) -> None:
        super().__init__()
        self.scale, self.zero_point, self.dtype = scale, zero_point, dtype

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return what an observed `QuantStub` becomes."""
        made = cls(1.0, 0, rl.quint8)._observed(mod)
        made.dtype = mod.activation_post_process.dtype
        return made

    def _entries(self) -> dict[str, Any]:
        return {name: value.view(1) for name, value in super()._entries().items()}

    def forward(self, X: Tensor) -> Tensor:
        return self._output(X, self.dtype)

    def _get_name(self) -> str:
        return "Quantize"

    def extra_repr(self) -> str:
        return f"scale={self.scale}, zero_point={self.zero_point}, dtype={self.dtype}"


class DeQuantize(nn.Module):
    """Turns a quantized tensor into floats."""

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return what a `DeQuantStub` becomes."""
        return cls()

    def forward(self, Xq: Tensor) -> Tensor:
        return Xq.dequantize()


class Simulated(Requantizing):
    """Comes before a float layer among the bases of its quantized form."""

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return the quantized form of an observed layer."""
        layer, made = float_layer(mod), cls.__new__(cls)
        vars(made).update(vars(layer) | vars(nn.Module()), _parameters=copy.deepcopy(layer._parameters))
        made._buffers.update(copy.deepcopy(layer._buffers))
        return made._observed(mod).eval()

    def forward(self, input: Tensor) -> Tensor:
        with rl.no_grad():
            return self._output(super().forward(self._checked(input).dequantize()), input.dtype)


class SimulatedWithGrid(Simulated):
    """One that is given the scale and the zero point of its output when it is made."""

    # The first arguments, among which are some that the float layer lacks. The later ones are that layer's.
    _leading: Sequence[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = dict(zip(self._leading, args))
        if missing := [name for name in self._leading[len(args) :] if name not in kwargs]:
            raise TypeError(f"{self._get_name()}: missing the arguments {missing}. It takes {self._leading} first.")
        given |= {name: kwargs.pop(name) for name in self._leading[len(args) :]}
        own = {name: given.pop(name) for name in ("weight", "bias", "scale", "zero_point") if name in given}
        super().__init__(*given.values(), *args[len(self._leading) :], **kwargs)
        self.scale, self.zero_point = float(own.pop("scale")), int(own.pop("zero_point"))
        for name, tensor in own.items():
            setattr(self, name, tensor)


class Convolution(Requantizing):
    """A convolution with qint8 weights. It takes the arguments of the float layer that it runs."""

    _FLOAT_MODULE: type[nn.Module]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        layer = self._FLOAT_MODULE(*args, **{**kwargs, "device": "meta"})
        bias = None if layer.bias is None else rl.zeros(layer.bias.shape, dtype=rl.float32)
        self._adopt(layer, blank(layer.weight.shape, rl.qint8), bias)

    def _adopt(self, layer: nn.Module, weight: Tensor, bias: Tensor | None) -> None:
        twin = self._FLOAT_MODULE.__new__(self._FLOAT_MODULE)
        vars(twin).update(vars(layer) | vars(nn.Module()))
        # Among the attributes it is no child, whose weight would be saved.
        vars(self).update({name: value for name, value in vars(twin).items() if name[0] != "_"}, _layer=twin)
        self.set_weight_bias(weight, bias)

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return the quantized form of an observed layer."""
        layer, made = float_layer(mod), cls.__new__(cls)
        nn.Module.__init__(made)
        made._adopt(layer, quantized_weight(layer, layer.weight)[0], copied(layer.bias))
        return made._observed(mod)

    def set_weight_bias(self, w: Tensor, b: Tensor | None) -> None:
        """Replace the quantized weight and the float bias."""
        self._weight = w
        vars(self._layer).update(weight=w.dequantize(), bias=copied(b))

    def weight(self) -> Tensor:
        """Return the quantized weight."""
        return self._weight

    def bias(self) -> Tensor | None:
        """Return the float bias."""
        return self._layer.bias

    def _entries(self) -> dict[str, Any]:
        return {"weight": self.weight(), "bias": self.bias(), **super()._entries()}

    def _restore(self, entries: dict[str, Any]) -> None:
        self.set_weight_bias(entries["weight"], entries["bias"])
        super()._restore(entries)

    def forward(self, input: Tensor) -> Tensor:
        return self._output(self._layer(self._checked(input).dequantize()), input.dtype)

    def extra_repr(self) -> str:
        return f"{self._layer.extra_repr()}, scale={self.scale}, zero_point={self.zero_point}"


class FloatFunctional(nn.Module):
    """Arithmetic as the methods of a module, so that an observer can watch its results. Use one for each call."""

    def __init__(self) -> None:
        super().__init__()
        self.activation_post_process: Any = nn.Identity()

    def _apply_to(self, compute: Any, *operands: Tensor) -> Tensor:
        return self.activation_post_process(compute(*operands))

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        """Return `x + y`."""
        return self._apply_to(rl.add, x, y)

    def add_relu(self, x: Tensor, y: Tensor) -> Tensor:
        """Return `relu(x + y)`."""
        return self._apply_to(lambda a, b: (a + b).relu(), x, y)

    def mul(self, x: Tensor, y: Tensor) -> Tensor:
        """Return `x * y`."""
        return self._apply_to(rl.mul, x, y)

    def matmul(self, x: Tensor, y: Tensor) -> Tensor:
        """Return `x @ y`."""
        return self._apply_to(rl.matmul, x, y)

    def cat(self, x: Sequence[Tensor], dim: int = 0) -> Tensor:
        """Return the tensors joined along `dim`."""
        return self._apply_to(lambda *parts: rl.cat(parts, dim), *x)

    def add_scalar(self, x: Tensor, y: float) -> Tensor:
        """Return `x + y`. A quantized tensor's grid moves, and grows if zero would leave it."""
        if not x.is_quantized:
            return x + y
        limits, scale, steps = rl.iinfo(x.dtype), x.q_scale(), round(y / x.q_scale())
        zero_point = min(max(x.q_zero_point() - steps, limits.min), limits.max)
        growth = 1 + abs(x.q_zero_point() - steps - zero_point) / (limits.max - limits.min)
        return rl.quantize_per_tensor(x.dequantize() + steps * scale, scale * growth, zero_point, x.dtype)

    def mul_scalar(self, x: Tensor, y: float) -> Tensor:
        """Return `x * y`. A quantized tensor's grid is stretched."""
        if not x.is_quantized:
            return x * y
        limits = rl.iinfo(x.dtype)
        zero_point = x.q_zero_point() if y > 0 else limits.min + limits.max - x.q_zero_point() if y else 0
        return rl.quantize_per_tensor(x.dequantize() * y, x.q_scale() * abs(y) or 1.0, zero_point, x.dtype)


class QFunctional(Requantizing, FloatFunctional):
    """`FloatFunctional`, for quantized tensors."""

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return what an observed `FloatFunctional` becomes."""
        return cls()._observed(mod)

    def _apply_to(self, compute: Any, *operands: Tensor) -> Tensor:
        return self._output(compute(*[self._checked(each).dequantize() for each in operands]), operands[0].dtype)

    def _get_name(self) -> str:
        return "QFunctional"

    def extra_repr(self) -> str:
        return f"scale={self.scale}, zero_point={self.zero_point}"
