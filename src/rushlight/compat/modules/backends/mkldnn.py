"""A library that rushlight does not use."""

from .._no_device import is_available

__all__ = ["deterministic", "enabled", "is_available"]

enabled, deterministic = True, False
