"""Quantized layers that end in a ReLU."""

from rushlight._base.lazy import lazy_attributes
from rushlight.ao.nn import quantized

_LAYERS = {
    "LinearReLU": "Linear",
    **{f"ConvReLU{rank}d": f"Conv{rank}d" for rank in "123"},
    **{f"BNReLU{rank}d": f"BatchNorm{rank}d" for rank in "23"},
}
for _name, _layer in _LAYERS.items():
    _members = {"_has_relu": True, "__doc__": f"A quantized `{_layer}`, then a ReLU.", "__module__": __name__}
    globals()[_name] = type(_name, (getattr(quantized, _layer),), _members)

__all__ = list(_LAYERS)
__getattr__ = lazy_attributes(__name__, {})
