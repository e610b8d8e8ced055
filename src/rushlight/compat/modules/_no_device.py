"""The answers for a kind of device of which there are none."""


def is_available() -> bool:
    return False


is_initialized = is_built = is_available


def device_count() -> int:
    return 0


def manual_seed(seed: int) -> None:
    """There is no generator to seed."""


manual_seed_all = manual_seed


def empty_cache() -> None:
    """There is no memory to give back."""
