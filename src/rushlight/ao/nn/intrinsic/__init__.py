"""Layers in a row that are quantized as one, with no rounding between them. `fuse_modules` makes them."""

from __future__ import annotations

from rushlight import nn
from rushlight._base.lazy import lazy_attributes


class _FusedModule(nn.Sequential):
    """A `Sequential` that quantization treats as one layer."""


# The fused class for each row of classes.
_FUSED: dict[tuple[type, ...], type[_FusedModule]] = {}


def _define(name: str, *parts: type) -> None:
    text = f"{', '.join(f'`{part.__name__}`' for part in parts)}, in a row."
    globals()[name] = _FUSED[parts] = type(name, (_FusedModule,), {"__doc__": text, "__module__": __name__})


_define("LinearReLU", nn.Linear, nn.ReLU)
_define("LinearBn1d", nn.Linear, nn.BatchNorm1d)
for _rank in ("1d", "2d", "3d"):
    _conv, _norm = getattr(nn, f"Conv{_rank}"), getattr(nn, f"BatchNorm{_rank}")
    _define(f"ConvReLU{_rank}", _conv, nn.ReLU)
    _define(f"ConvBn{_rank}", _conv, _norm)
    _define(f"ConvBnReLU{_rank}", _conv, _norm, nn.ReLU)
    if _rank != "1d":
        _define(f"BNReLU{_rank}", _norm, nn.ReLU)

__all__ = [cls.__name__ for cls in _FUSED.values()]
__getattr__ = lazy_attributes(__name__, {})
