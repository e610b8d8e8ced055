"""Data loading, activation checkpoints and other tools. Each is imported on first use."""

from rushlight._base.lazy import lazy_attributes
from rushlight._tape.swapping import swap_tensors

__all__ = ["swap_tensors"]
__getattr__ = lazy_attributes(__name__, {})
