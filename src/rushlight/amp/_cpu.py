"""The classes of `cpu.amp`."""

from __future__ import annotations

from typing import Any

from rushlight._base.dtypes import DType, bfloat16
from rushlight.amp import autocast_mode, grad_scaler


class GradScaler(grad_scaler.GradScaler):
    """`amp.GradScaler("cpu", ...)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("cpu", *args, **kwargs)


class autocast(autocast_mode.autocast):
    """`amp.autocast("cpu", ...)`."""

    def __init__(self, enabled: bool = True, dtype: DType = bfloat16, cache_enabled: bool = True) -> None:
        super().__init__("cpu", dtype=dtype, enabled=enabled, cache_enabled=cache_enabled)
