"""Process-wide options that scripts set."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import Any

import rushlight as rl
from rushlight import _native
from rushlight._base.settings import settings

_DEBUG_MODES = ("default", "warn", "error")
_chosen = {"warn_always": False}


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Demand results that are the same in every run. Every op can give them, so `warn_only` finds nothing to warn of.

    `empty` and `resize_` then fill new memory, as `utils.deterministic` describes, and a GPU's scatters slow down.
    """
    if not isinstance(mode, bool) or not isinstance(warn_only, bool):
        raise TypeError(f"use_deterministic_algorithms: mode and warn_only must be bools, not {mode!r}, {warn_only!r}.")
    settings.determinism, settings.warn_only = mode, warn_only


def are_deterministic_algorithms_enabled() -> bool:
    """Return the mode that `use_deterministic_algorithms` last set."""
    return settings.determinism


def is_deterministic_algorithms_warn_only_enabled() -> bool:
    """Return the `warn_only` that `use_deterministic_algorithms` was last given."""
    return settings.warn_only


def set_deterministic_debug_mode(debug_mode: int | str) -> None:
    """Set determinism by one value: 0 or "default" is off, 1 or "warn" is `warn_only`, and 2 or "error" is on."""
    if debug_mode not in (0, 1, 2, *_DEBUG_MODES):
        raise RuntimeError(
            f"set_deterministic_debug_mode: expected 0, 1, 2 or one of {_DEBUG_MODES}, not {debug_mode!r}."
        )
    use_deterministic_algorithms(debug_mode not in (0, "default"), warn_only=debug_mode in (1, "warn"))


def get_deterministic_debug_mode() -> int:
    """Return 0 if determinism is off, 1 if it is on with `warn_only`, and otherwise 2."""
    return 0 if not settings.determinism else 1 if settings.warn_only else 2


def set_float32_matmul_precision(precision: str) -> None:
    """Let a GPU multiply float32 matrices in TF32, unless it is "highest". The CPU never does."""
    if precision not in ("highest", "high", "medium"):
        raise RuntimeError(f"set_float32_matmul_precision: expected 'highest', 'high' or 'medium', not {precision!r}.")
    settings.matmul_precision, settings.tf32_products = precision, precision != "highest"


def get_float32_matmul_precision() -> str:
    """Return "highest", "high" or "medium", as `set_float32_matmul_precision` chose."""
    return settings.matmul_precision


def set_warn_always(b: bool, /) -> None:
    """Ask for every warning, every time. None is ever held back, except by Python's own filters."""
    _chosen["warn_always"] = b


def is_warn_always_enabled() -> bool:
    """Return what `set_warn_always` was last given."""
    return _chosen["warn_always"]


def set_flush_denormal(mode: bool) -> bool:
    """Treat denormal numbers as zero in the ops that this thread calls. Return whether the processor can."""
    if not isinstance(mode, bool):
        raise RuntimeError(f"set_flush_denormal: expects True or False, but got {type(mode).__name__}.")
    _native.flush("the treatment of denormals changed")
    return _native.set_flush_denormals(mode)


def get_device_module(device: Any = None) -> ModuleType:
    """Return the module for a type of device, such as `cuda`; by default that of the best one present."""
    name = rl.device(device).type if device is not None else "cuda" if rl.cuda.is_available() else "cpu"
    return import_module(f"rushlight.{name}")
