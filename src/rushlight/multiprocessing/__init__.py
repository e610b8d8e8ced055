"""Python's `multiprocessing`, in which tensors travel as shared memory and are not copied."""

# ruff: noqa: F403
import multiprocessing as _multiprocessing
from multiprocessing import *

from rushlight._core.storages import register_reducers as _register_reducers
from rushlight._memory import sharing as _sharing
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


def get_all_sharing_strategies() -> set[str]:
    """Return the names that `set_sharing_strategy` takes."""
    return {"file_descriptor", "file_system"}


def get_sharing_strategy() -> str:
    """Return the name last given to `set_sharing_strategy`."""
    return _sharing.strategy


def set_sharing_strategy(new_strategy: str) -> None:
    """Choose how memory is shared from now on. Either way it has no name, so no process can leave it behind.

    "file_descriptor" keeps a file open for each storage. "file_system" packs storages of like size into one file of
    up to 32 MB, which is freed once it is full and the last of them has gone.
    """
    if new_strategy not in get_all_sharing_strategies():
        raise AssertionError(f"set_sharing_strategy: {new_strategy!r} is none of {get_all_sharing_strategies()}.")
    _sharing.strategy = new_strategy
