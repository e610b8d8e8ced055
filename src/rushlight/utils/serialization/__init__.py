"""The settings of `save` and `load`."""

from rushlight.utils.serialization import config

__all__ = ["config"]
