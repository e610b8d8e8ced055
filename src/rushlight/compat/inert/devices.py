"""Answers for code that treats every device alike: about the CPU, and about kinds of which there are none."""

from typing import Any

import rushlight as rl
from rushlight import _native


def always() -> bool:
    """Return True."""
    return True


def never() -> bool:
    """Return False: rushlight does not use this device or library."""
    return False


def cpu_count() -> int:
    """Return 1: all processors count as one device."""
    return 1


def device_count() -> int:
    """Return 0: rushlight uses no device of this kind."""
    return 0


def current_device() -> str:
    """Return "cpu"."""
    return "cpu"


def current_accelerator(check_available: bool = False) -> rl.device | None:
    """Return the device "cuda" if a GPU can be used, and otherwise None. That is checked in every call."""
    return rl.device("cuda") if rl.cuda.is_available() else None


def set_device(device: Any) -> None:
    """There is only one to choose."""


def synchronize(device: Any = None) -> None:
    """Ops on the CPU have finished when they return."""


def manual_seed(seed: int) -> None:
    """There is no generator to seed."""


manual_seed_all = manual_seed


def empty_cache() -> None:
    """Give the host's memory that no tensor uses back to the system."""
    _native.empty_cache()
