"""The path under which libraries look for the class of a compiled module."""

from rushlight.compiler import OptimizedModule

__all__ = ["OptimizedModule"]
