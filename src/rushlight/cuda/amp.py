"""The older spellings of `amp`, for which the device is always a GPU."""

from __future__ import annotations

import functools
from typing import Any

import rushlight as rl
from rushlight import amp
from rushlight._base.lazy import lazy_attributes

__path__: list[str] = []  # Libraries import these names from modules inside this one.
__getattr__ = lazy_attributes(__name__, {})


class autocast(amp.autocast):
    """`amp.autocast("cuda", ...)`."""

    def __init__(self, enabled: bool = True, dtype: rl.dtype = rl.float16, cache_enabled: bool = True) -> None:
        super().__init__("cuda", dtype, enabled, cache_enabled)


class GradScaler(amp.GradScaler):
    """`amp.GradScaler("cuda", ...)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("cuda", *args, **kwargs)


custom_fwd = functools.partial(amp.custom_fwd, device_type="cuda")
custom_bwd = functools.partial(amp.custom_bwd, device_type="cuda")
