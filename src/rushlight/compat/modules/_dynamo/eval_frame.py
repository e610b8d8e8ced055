"""The path under which libraries look for the class of a compiled module."""

from ..compiler import OptimizedModule

__all__ = ["OptimizedModule"]
