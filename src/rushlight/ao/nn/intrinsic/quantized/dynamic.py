"""The dynamically quantized layer that ends in a ReLU."""

from rushlight.ao.nn.quantized import dynamic

__all__ = ["LinearReLU"]


class LinearReLU(dynamic.Linear):
    """A dynamically quantized `Linear`, then a ReLU."""

    _has_relu = True
