"""Arithmetic on shards."""

from rushlight._base.absent import absent

compute_local_shape_and_global_offset = absent(
    "distributed.tensor._utils", "compute_local_shape_and_global_offset", "each rank holds whole tensors"
)
