"""Data loading, activation checkpoints and other tools. Each is imported on first use."""

from rushlight._base.lazy import lazy_attributes

__getattr__ = lazy_attributes(__name__, {})
