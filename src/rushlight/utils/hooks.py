"""The handle that registering a hook returns."""

from rushlight._tape.handles import RemovableHandle

__all__ = ["RemovableHandle"]
