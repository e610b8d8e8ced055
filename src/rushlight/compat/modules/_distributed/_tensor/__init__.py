"""The older home of `distributed.tensor`."""

from ..tensor import DTensor, Partial, Placement, Replicate, Shard, distribute_tensor

__all__ = ["DTensor", "Partial", "Placement", "Replicate", "Shard", "distribute_tensor"]
