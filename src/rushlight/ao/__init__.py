"""Making models smaller, by quantization."""

from rushlight._base.lazy import lazy_attributes

__getattr__ = lazy_attributes(__name__, {})
