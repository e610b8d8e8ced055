"""Process-wide options that scripts set. Each asks for something that already holds, so none changes a result."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import Any

import rushlight as rl
from rushlight._core.settings import settings

_DEBUG_MODES = ("default", "warn", "error")
_chosen = {"warn_always": False}


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Demand results that are the same in every run, as those on the CPU always are. A GPU's scatters slow down."""
    settings.determinism = 0 if not mode else 1 if warn_only else 2


def are_deterministic_algorithms_enabled() -> bool:
    return settings.determinism > 0


def is_deterministic_algorithms_warn_only_enabled() -> bool:
    return settings.determinism == 1


def set_deterministic_debug_mode(debug_mode: int | str) -> None:
    if debug_mode not in (0, 1, 2, *_DEBUG_MODES):
        raise RuntimeError(
            f"set_deterministic_debug_mode: expected 0, 1, 2 or one of {_DEBUG_MODES}, not {debug_mode!r}."
        )
    settings.determinism = _DEBUG_MODES.index(debug_mode) if isinstance(debug_mode, str) else debug_mode


def get_deterministic_debug_mode() -> int:
    return settings.determinism


def set_float32_matmul_precision(precision: str) -> None:
    """Let a GPU multiply float32 matrices in TF32, unless it is "highest". The CPU never does."""
    if precision not in ("highest", "high", "medium"):
        raise RuntimeError(f"set_float32_matmul_precision: expected 'highest', 'high' or 'medium', not {precision!r}.")
    settings.matmul_precision, settings.tf32_products = precision, precision != "highest"


def get_float32_matmul_precision() -> str:
    return settings.matmul_precision


def set_warn_always(b: bool, /) -> None:
    """Ask for every warning, every time. None is ever held back, except by Python's own filters."""
    _chosen["warn_always"] = b


def is_warn_always_enabled() -> bool:
    return _chosen["warn_always"]


def set_flush_denormal(mode: bool) -> bool:
    """Return False, which says that the mode cannot be set."""
    return False


def get_device_module(device: Any = None) -> ModuleType:
    """Return the module for a type of device, such as `cuda`; by default that of the best one present."""
    name = rl.device(device).type if device is not None else "cuda" if rl.cuda.is_available() else "cpu"
    return import_module(f"rushlight.{name}")
