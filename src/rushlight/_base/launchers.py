"""What launchers tell a process, and what a process knows of how it is ending."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator

# The starts of the names of the variables through which an MPI launcher claims a process.
MPI_PREFIXES = ("PMI_", "PMIX_", "OMPI_COMM_WORLD_")

_TORCHRUN = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
# For each kind of launcher, a variable that marks it, and its own names for the four above.
_MPI_LAUNCHERS = (
    ("OMPI_COMM_WORLD_RANK", [f"OMPI_COMM_WORLD_{name}" for name in ("RANK", "SIZE", "LOCAL_RANK", "LOCAL_SIZE")]),
    ("MPI_LOCALRANKID", ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"]),
    ("PMIX_RANK", ["PMIX_RANK", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"]),
    ("PMI_JOBID", ["PMI_RANK", "PMI_SIZE", "SLURM_LOCALID"]),
    # `mpiexec.gforker`, which keeps to one host.
    ("PMI_DEBUG", ["PMI_RANK", "PMI_SIZE", "PMI_RANK", "PMI_SIZE"]),
    ("PMI_RANK", ["PMI_RANK", "PMI_SIZE"]),
)


def mpi_placement() -> dict[str, str]:
    """What `mpiexec` or `srun` says about this process, under torchrun's names. Empty if neither started it."""
    for mark, names in _MPI_LAUNCHERS:
        if mark in os.environ:
            return {ours: os.environ[theirs] for ours, theirs in zip(_TORCHRUN, names) if theirs in os.environ}
    return {}


def publish_mpi_placement() -> None:
    """Let a script that was written for torchrun read its place from the environment."""
    for name, value in mpi_placement().items():
        os.environ.setdefault(name, value)


class _Program:
    failed = False


@contextlib.contextmanager
def noting_failure() -> Iterator[None]:
    """Run the whole program in this block. Exit handlers cannot otherwise see a call of `sys.exit(1)`."""
    try:
        yield
    except BaseException as error:
        _Program.failed = not (isinstance(error, SystemExit) and error.code in (None, 0))
        raise


def program_failed() -> bool:
    """For an exit handler: whether the process is known to end with a status other than 0."""
    return _Program.failed or hasattr(sys, "last_value")
