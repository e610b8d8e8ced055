"""The CPU, for code that treats every device alike."""

from typing import Any


def is_available() -> bool:
    return True


def device_count() -> int:
    return 1


def current_device() -> str:
    return "cpu"


def set_device(device: Any) -> None:
    """There is only one to choose."""


def synchronize(device: Any = None) -> None:
    """Ops on the CPU have finished when they return."""
