"""How many threads the kernels use."""

from __future__ import annotations

from rushlight import _native
from rushlight._core.arguments import as_int


def get_num_threads() -> int:
    """Return how many threads one op may use."""
    return _native.get_num_threads()


def set_num_threads(count: int, /) -> None:
    """Set how many threads one op may use."""
    _native.set_num_threads(_positive("set_num_threads", count))


def get_num_interop_threads() -> int:
    """Return 1: ops run in the thread that calls them."""
    return 1


def set_num_interop_threads(count: int, /) -> None:
    """Accept a limit on the threads that run ops side by side. There are none, so any limit holds."""
    _positive("set_num_interop_threads", count)


def _positive(op: str, count: int) -> int:
    if as_int(op, "the count", count) <= 0:
        raise RuntimeError(f"{op}: expects a positive integer, but got {count}.")
    return int(count)
