"""What a dataset can learn about the worker process that it is in."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class WorkerInfo(NamedTuple):
    """A worker's number, how many there are, its random seed, and its own copy of the dataset."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


_worker_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """Describe the loader's worker that is calling, or return None outside one."""
    return _worker_info


def _generate_state(base_seed: int, worker_id: int) -> Any:
    """The seed of NumPy's generator in a worker."""
    return np.random.SeedSequence([worker_id, base_seed & 0xFFFFFFFF, base_seed >> 32, 0]).generate_state(4)


# The rest is for other libraries' loops of workers, such as torchdata's.
@dataclass(frozen=True)
class _IterableDatasetStopIteration:
    worker_id: int


@dataclass(frozen=True)
class _ResumeIteration:
    seed: int | None = None


class ManagerWatchdog:
    def __init__(self) -> None:
        self.manager_pid = os.getppid()

    def is_alive(self) -> bool:
        return os.getppid() == self.manager_pid
