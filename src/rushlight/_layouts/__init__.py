"""Tensors that are not one strided block. `layout.py` explains what a layout is, and `calls.py` the path of a call."""

from rushlight._layouts.calls import Bridge
from rushlight._layouts.husks import parts_of, replace_parts
from rushlight._layouts.layout import Layout

__all__ = ["Bridge", "Layout", "parts_of", "replace_parts"]
