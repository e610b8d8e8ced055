"""The layers that quantization puts in the place of those of `nn`."""

from rushlight._base.lazy import lazy_attributes

__getattr__ = lazy_attributes(__name__, {})
