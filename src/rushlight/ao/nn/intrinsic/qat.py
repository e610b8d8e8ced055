"""Fused layers for quantization-aware training. `prepare_qat` makes them."""

from __future__ import annotations

import copy
from typing import Any, Self

from rushlight import Tensor, nn
from rushlight.ao.nn import qat
from rushlight.nn.utils.fusion import fuse_conv_bn_weights


class _WithReLU(qat._Trained):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input).relu()


class _WithNorm(qat._Trained):
    freeze_bn = False

    def __init__(self, *args: Any, eps: float = 1e-5, momentum: float = 0.1, freeze_bn: bool = False, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.bn = getattr(nn, f"BatchNorm{max(self.weight.ndim - 2, 1)}d")(len(self.weight), eps, momentum)
        self.freeze_bn, self.bn.training = freeze_bn, not freeze_bn

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        made = super().from_float(mod)
        made._modules = {"bn": list(mod.children())[1], **made._modules}
        return made

    def freeze_bn_stats(self) -> Self:
        """Use the running statistics from now on, and keep them as they are."""
        self.freeze_bn, self.bn.training = True, False
        return self

    def update_bn_stats(self) -> Self:
        """Undo `freeze_bn_stats`."""
        self.freeze_bn, self.bn.training = False, True
        return self

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.bn.train(mode and not self.freeze_bn)
        return self

    def forward(self, input: Tensor) -> Tensor:
        # What is rounded is the weight that `convert` will make, with the norm's factor in it.
        factor, ones = self.bn.weight / (self.bn.running_var + self.bn.eps).sqrt(), [1] * (self.weight.ndim - 2)
        result = self._with(input, self.weight * factor.view(-1, 1, *ones), None) / factor.view(-1, *ones)
        return self.bn(result if self.bias is None else result + self.bias.view(-1, *ones))

    def _folded(self) -> nn.Module:
        folded, norm = copy.copy(self), self.bn
        statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        folded._parameters = dict(zip(("weight", "bias"), fuse_conv_bn_weights(self.weight, self.bias, *statistics)))
        return folded


def freeze_bn_stats(mod: nn.Module) -> None:
    """For `model.apply`: freeze the statistics of every fused batch norm."""
    if isinstance(mod, _WithNorm):
        mod.freeze_bn_stats()


def update_bn_stats(mod: nn.Module) -> None:
    """For `model.apply`: undo `freeze_bn_stats`."""
    if isinstance(mod, _WithNorm):
        mod.update_bn_stats()


_BASES: dict[str, tuple[type, ...]] = {"LinearReLU": (_WithReLU, qat.Linear), "LinearBn1d": (_WithNorm, qat.Linear)}
for _rank, _conv in enumerate((qat.Conv1d, qat.Conv2d, qat.Conv3d), 1):
    _BASES[f"ConvReLU{_rank}d"], _BASES[f"ConvBn{_rank}d"] = (_WithReLU, _conv), (_WithNorm, _conv)
    _BASES[f"ConvBnReLU{_rank}d"] = (_WithReLU, _WithNorm, _conv)
for _name, _bases in _BASES.items():
    _text = f"`intrinsic.{_name}`, with fake-quantized weights."
    globals()[_name] = type(_name, _bases, {"__doc__": _text, "__module__": __name__})

__all__ = ["freeze_bn_stats", "update_bn_stats"]
__all__ += _BASES
