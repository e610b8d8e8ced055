"""The answers for a kind of device of which there are none."""

from rushlight import _native


def is_available() -> bool:
    return False


is_initialized = is_built = is_available


def device_count() -> int:
    return 0


def manual_seed(seed: int) -> None:
    """There is no generator to seed."""


manual_seed_all = manual_seed


def empty_cache() -> None:
    """Give the host's memory that no tensor uses back to the system."""
    _native.empty_cache()
