"""Quantization is absent."""

from . import quantization

__all__ = ["quantization"]
