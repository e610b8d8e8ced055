"""Tensors that are spread over ranks. No tensor is one."""

from rushlight._base.absent import absent
from rushlight._base.lazy import lazy_attributes

from .placement_types import Partial, Placement, Replicate, Shard

__all__ = ["DTensor", "Partial", "Placement", "Replicate", "Shard", "distribute_tensor"]
__getattr__ = lazy_attributes(__name__, {})

DTensor, distribute_tensor = absent("distributed.tensor", "DTensor distribute_tensor", "each rank holds whole tensors")
