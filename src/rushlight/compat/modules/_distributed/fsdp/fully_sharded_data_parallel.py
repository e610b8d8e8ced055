"""The home of the wrapper, for which libraries test when they unwrap a model."""

from . import CPUOffload, FullyShardedDataParallel, ShardingStrategy

__all__ = ["CPUOffload", "FullyShardedDataParallel", "ShardingStrategy"]
