"""Float layers whose weights are fake-quantized, so that training adapts to the rounding."""

from __future__ import annotations

from typing import Any, Self

from rushlight import Tensor, nn

__all__ = ["Conv1d", "Conv2d", "Conv3d", "Linear"]


class _Trained(nn.Module):
    """Comes before the float layer among the bases."""

    def __init__(self, *args: Any, qconfig: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._configure(qconfig)

    def _configure(self, qconfig: Any) -> None:
        if qconfig is None:
            raise AssertionError(f"{self._get_name()}: a layer for quantization-aware training needs a qconfig.")
        self.qconfig, self.weight_fake_quant = qconfig, qconfig.weight().to(self.weight.device)

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return a layer that shares the parameters of one that has a `qconfig`."""
        layer, made = mod[0] if isinstance(mod, nn.Sequential) else mod, cls.__new__(cls)
        vars(made).update(vars(layer) | vars(nn.Module()), _parameters=dict(layer._parameters), training=mod.training)
        made._configure(getattr(mod, "qconfig", None))
        return made

    def _with(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        compute = nn.functional.linear if isinstance(self, nn.Linear) else self._conv_forward
        return compute(input, self.weight_fake_quant(weight), bias)

    def forward(self, input: Tensor) -> Tensor:
        return self._with(input, self.weight, self.bias)


class Linear(_Trained, nn.Linear):
    """`nn.Linear` with a `qconfig=`."""


class Conv1d(_Trained, nn.Conv1d):
    """`nn.Conv1d` with a `qconfig=`."""


class Conv2d(_Trained, nn.Conv2d):
    """`nn.Conv2d` with a `qconfig=`."""


class Conv3d(_Trained, nn.Conv3d):
    """`nn.Conv3d` with a `qconfig=`."""
