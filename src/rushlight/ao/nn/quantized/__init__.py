"""Layers that take and give quantized tensors. `convert` makes them from observed float layers."""

from rushlight import nn
from rushlight._base.lazy import lazy_attributes
from rushlight.ao.nn.quantized._embeddings import Embedding, EmbeddingBag
from rushlight.ao.nn.quantized._simulated import (
    Convolution,
    DeQuantize,
    FloatFunctional,
    QFunctional,
    Quantize,
    Simulated,
)
from rushlight.ao.nn.quantized.modules.linear import Linear

_CONVOLUTIONS = [f"Conv{kind}{rank}d" for kind in ("", "Transpose") for rank in "123"]
_SIMULATED = (
    "BatchNorm2d BatchNorm3d GroupNorm Hardswish InstanceNorm1d InstanceNorm2d InstanceNorm3d LayerNorm LeakyReLU"
)

for _name in (*_CONVOLUTIONS, *_SIMULATED.split()):
    _float = getattr(nn, _name)
    _bases = (Convolution,) if _name in _CONVOLUTIONS else (Simulated, _float)
    _text = f"`nn.{_name}`, for quantized tensors."
    globals()[_name] = type(_name, _bases, {"_FLOAT_MODULE": _float, "__doc__": _text, "__module__": __name__})

__all__ = ["DeQuantize", "Embedding", "EmbeddingBag", "FloatFunctional", "Linear", "QFunctional", "Quantize"]
__all__ += [*_CONVOLUTIONS, *_SIMULATED.split()]
__getattr__ = lazy_attributes(__name__, {})
