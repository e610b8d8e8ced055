"""Loading MPI, and starting it among the right processes."""

from __future__ import annotations

import faulthandler
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any
from urllib.parse import SplitResult

from rushlight._base.launchers import MPI_PREFIXES, mpi_placement
from rushlight.distributed._job import Job
from rushlight.distributed._network import devices_for
from rushlight.distributed._rendezvous import meet
from rushlight.distributed._stores import Store

INSTALL = "Run `pip install 'rushlight[distributed]'`."
_LEAST_SECONDS_TO_START = 60.0


def start_job(method: SplitResult | Store, rank: int, size: int, seconds: float) -> Job:
    """Start MPI with the ranks of `mpiexec` if it started that many, and otherwise with those met by `method`."""
    mpi, placement, line, settings = _load_mpi(), mpi_placement(), None, {}
    if placement and int(placement.get("WORLD_SIZE", size)) == size:
        neighbours = int(placement.get("LOCAL_WORLD_SIZE", 0))
    else:
        for name in [name for name in os.environ if name.startswith(MPI_PREFIXES)]:
            del os.environ[name]
        neighbours = 1
        if size > 1:
            line, neighbours, address = meet(method, rank, size, seconds)
            settings = {"PMI_FD": str(os.dup(line.fileno())), "PMI_RANK": str(rank), "PMI_SIZE": str(size)}
            # Otherwise `MPI_Abort` only tells the launcher, and returns to a program that goes on as if all were well.
            settings["MPIR_CVAR_COREDUMP_ON_ABORT"] = "1"
            if neighbours < size and (devices := devices_for(address)):
                os.environ.setdefault("UCX_NET_DEVICES", ",".join(devices))
    if neighbours > (len(os.sched_getaffinity(0)) if line and sys.platform == "linux" else os.cpu_count() or 1):
        # Ranks that share a core must sleep in blocking calls. With a core each, that would double a small call's time.
        os.environ.setdefault("MPIR_CVAR_ENABLE_HEAVY_YIELD", "1")
    if neighbours == size:
        os.environ.setdefault("UCX_TLS", "self,sm")  # Otherwise MPICH listens on every network interface.
    os.environ.update(settings)
    # MPI waits for every rank with the GIL held, and this is the one timer that does not need it.
    faulthandler.dump_traceback_later(max(seconds, _LEAST_SECONDS_TO_START), exit=True, file=2)
    try:
        started_alone = line is not None and mpi.Is_initialized() and mpi.COMM_WORLD.size == 1
        return Job(mpi, _start_over(mpi) if started_alone else _start(mpi), line)
    finally:
        faulthandler.cancel_dump_traceback_later()
        for name in settings:
            del os.environ[name]


def _load_mpi() -> Any:
    import_module("mpi4py").rc(initialize=False, finalize=False)
    try:
        return import_module("mpi4py.MPI")
    except (ImportError, RuntimeError) as error:
        raise RuntimeError(f"init_process_group: mpi4py finds no MPI library. Load your own, or: {INSTALL}") from error


def _start(mpi: Any) -> Callable[[bool], None]:
    if not (started_by_import := mpi.Is_initialized()):
        mpi.Init_thread(mpi.THREAD_MULTIPLE)
    if mpi.Query_thread() != mpi.THREAD_MULTIPLE:
        raise RuntimeError(f"init_process_group: this MPI does not offer MPI_THREAD_MULTIPLE. {INSTALL}")

    def end(together: bool) -> None:
        if together:
            mpi.Finalize()
        elif started_by_import:  # mpi4py would then finalize it, and wait for ever for the other ranks.
            import_module("mpi4py.run").set_abort_status(1)

    return end


def _start_over(mpi: Any) -> Callable[[bool], None]:
    """Libraries import mpi4py to see whether `mpiexec` is at work, and so start an MPI job of this process alone.

    MPI cannot be initialized twice, but once that job has ended, an MPI session can make a new world.
    """
    mpi.Finalize()
    # MPICH's own shared memory keeps sizes from the first start. UCX, below it, then carries the traffic within a host.
    os.environ["MPIR_CVAR_NOLOCAL"] = "1"
    options = mpi.Info.Create({"thread_level": "MPI_THREAD_MULTIPLE"})
    session = mpi.Session.Init(options)
    mpi.COMM_WORLD = mpi.Intracomm.Create_from_group(session.Create_group("mpi://WORLD"), "rushlight")

    def end(together: bool) -> None:
        if together:
            mpi.COMM_WORLD.Free()
            session.Finalize()

    return end
