"""Python's `multiprocessing`, in which tensors travel as shared memory and are not copied."""

# ruff: noqa: F403
import contextlib as _contextlib
import multiprocessing as _multiprocessing
import resource as _resource
from multiprocessing import *

from rushlight._core.sharing import register_reducers as _register_reducers
from rushlight.multiprocessing.spawn import (
    ProcessContext,
    ProcessExitedException,
    ProcessRaisedException,
    SpawnContext,
    spawn,
    start_processes,
)

__all__ = [
    "ProcessContext", "ProcessExitedException", "ProcessRaisedException", "SpawnContext", "get_all_sharing_strategies",
    "get_sharing_strategy", "set_sharing_strategy", "spawn", "start_processes",
]  # fmt: skip
__all__ += _multiprocessing.__all__

_register_reducers()
_strategy = "file_descriptor"


def get_all_sharing_strategies() -> set[str]:
    """Return the names that `set_sharing_strategy` takes."""
    return {"file_descriptor", "file_system"}


def get_sharing_strategy() -> str:
    """Return the name last given to `set_sharing_strategy`."""
    return _strategy


def set_sharing_strategy(new_strategy: str) -> None:
    """Memory always travels as file descriptors. Programs ask for "file_system" when those run out, so it adds more."""
    global _strategy
    if new_strategy not in get_all_sharing_strategies():
        raise AssertionError(f"set_sharing_strategy: {new_strategy!r} is none of {get_all_sharing_strategies()}.")
    _strategy = new_strategy
    if new_strategy == "file_system":
        most = _resource.getrlimit(_resource.RLIMIT_NOFILE)[1]
        with _contextlib.suppress(ValueError, OSError):  # macOS refuses its own "unlimited".
            _resource.setrlimit(_resource.RLIMIT_NOFILE, (most, most))
