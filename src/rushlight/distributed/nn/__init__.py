"""Collectives that return their results and have gradients."""

from rushlight.distributed.nn.functional import all_gather, all_reduce

__all__ = ["all_gather", "all_reduce"]
