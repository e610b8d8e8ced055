"""A library that rushlight does not use."""

from .._no_device import is_available, is_built

__all__ = ["is_available", "is_built"]
