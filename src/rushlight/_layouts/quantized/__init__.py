"""Quantized tensors: integer codes, with the scale and zero point that make real numbers of them."""

from rushlight._layouts.quantized import rules as rules
from rushlight._layouts.quantized.grid import quantized as quantized
