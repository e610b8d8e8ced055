"""Grids of ranks."""

from rushlight._base.absent import absent

DeviceMesh, init_device_mesh = absent(
    "distributed.device_mesh", "DeviceMesh init_device_mesh", "use groups from `new_group`"
)
