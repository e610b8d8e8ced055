"""How many threads the kernels use, and the BLAS libraries behind NumPy and SciPy."""

from __future__ import annotations

import os

from rushlight import _native
from rushlight._core.arguments import as_int

# Until a count is chosen, each BLAS library keeps the one that it took from the environment.
_is_chosen = False


def get_num_threads() -> int:
    """Return how many threads one op may use."""
    return _native.get_num_threads()


def set_num_threads(count: int, /) -> None:
    """Set how many threads one op may use. It binds NumPy's BLAS library too."""
    global _is_chosen
    _native.set_num_threads(_positive("set_num_threads", count))
    _is_chosen = True
    limit_blas()


def limit_blas() -> None:
    """Give the chosen count to every BLAS library that is loaded. Call it again after loading another."""
    if _is_chosen:
        from threadpoolctl import threadpool_limits

        # OpenBLAS's threads spin while they wait for each other, so more of them than processors is very slow.
        processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threadpool_limits(min(get_num_threads(), processors), user_api="blas")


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


# OpenBLAS reads OMP_NUM_THREADS itself, but not the variable that outranks it.
if os.environ.get("MKL_NUM_THREADS") not in (None, "", os.environ.get("OMP_NUM_THREADS")):
    set_num_threads(get_num_threads())
