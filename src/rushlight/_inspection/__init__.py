"""Seeing what a model does: a table of its layers, and a picture of its graph."""

from rushlight._inspection.drawing import draw
from rushlight._inspection.table import summary

__all__ = ["draw", "summary"]
