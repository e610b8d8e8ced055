"""The machine's accelerator, whatever its kind. For rushlight that can only be an NVIDIA GPU."""

import rushlight as rl
from rushlight.cuda import current_device as current_device_index
from rushlight.cuda import current_stream, device_count, empty_cache, is_available, set_stream, synchronize
from rushlight.cuda import set_device as set_device_index

__all__ = [
    "current_accelerator",
    "current_device_index",
    "current_stream",
    "device_count",
    "empty_cache",
    "is_available",
    "set_device_index",
    "set_stream",
    "synchronize",
]


def current_accelerator(check_available: bool = False) -> rl.device | None:
    return rl.device("cuda") if is_available() else None
