"""The machine's accelerator, whatever its kind. For rushlight that can only be an NVIDIA GPU."""

import rushlight as rl
from rushlight.cuda import device_count, empty_cache, is_available

__all__ = ["current_accelerator", "device_count", "empty_cache", "is_available"]


def current_accelerator(check_available: bool = False) -> rl.device | None:
    return rl.device("cuda") if is_available() else None
