"""Switches for the libraries that PyTorch is built on. They can be read and set, and most choose nothing here."""

from rushlight._base.lazy import lazy_attributes

__getattr__ = lazy_attributes(__name__, {})
