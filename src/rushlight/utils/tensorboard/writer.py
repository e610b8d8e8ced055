"""The writers, under the longer path by which some libraries import them."""

from . import FileWriter, SummaryWriter

__all__ = ["FileWriter", "SummaryWriter"]
