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
    SimulatedWithGrid,
)
from rushlight.ao.nn.quantized.modules.linear import Linear

_CONVOLUTIONS = [f"Conv{kind}{rank}d" for kind in ("", "Transpose") for rank in "123"]
_GRID = "scale zero_point"
# For each, its first arguments, unless those are the float layer's.
_SIMULATED = {
    **dict.fromkeys(("BatchNorm2d", "BatchNorm3d"), ""),
    **dict.fromkeys(("Hardswish", "LeakyReLU"), _GRID),
    **{f"InstanceNorm{rank}d": f"num_features weight bias {_GRID}" for rank in "123"},
    "GroupNorm": f"num_groups num_channels weight bias {_GRID}",
    "LayerNorm": f"normalized_shape weight bias {_GRID}",
}
for _name in (*_CONVOLUTIONS, *_SIMULATED):
    _float = getattr(nn, _name)
    _members = {"_FLOAT_MODULE": _float, "__doc__": f"`nn.{_name}`, for quantized tensors.", "__module__": __name__}
    if _leading := _SIMULATED.get(_name, "").split():
        _bases: tuple[type, ...] = SimulatedWithGrid, _float
        _members["_leading"] = _leading
    else:
        _bases = (Simulated, _float) if _name in _SIMULATED else (Convolution,)
    globals()[_name] = type(_name, _bases, _members)

__all__ = ["DeQuantize", "Embedding", "EmbeddingBag", "FloatFunctional", "Linear", "QFunctional", "Quantize"]
__all__ += [*_CONVOLUTIONS, *_SIMULATED]
__getattr__ = lazy_attributes(__name__, {})
