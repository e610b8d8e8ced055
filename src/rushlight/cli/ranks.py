"""`rushlight run --nproc N`: several copies of a program on this host, which succeed or fail together."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence

from rushlight._core.threads import get_num_threads
from rushlight.distributed._launch import MPI_PREFIXES

_SECONDS_TO_OBEY = 5.0
_PR_SET_PDEATHSIG = 1


def run_ranks(count: int, command: Sequence[str]) -> int:
    """Return 0, or the status of the first rank to fail, or that of a shell's job ended by a signal."""
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) is not signal.SIG_IGN:  # `nohup` stays in force.
            signal.signal(number, lambda number, frame: received.append(number))
    python = [sys.executable, *subprocess._args_from_interpreter_flags(), "-u"]  # type: ignore[attr-defined]
    shared, ranks = _environment(count), []
    try:
        for rank in range(count):
            # A session for each, so that one signal reaches a rank's own children too.
            process = subprocess.Popen(
                [*python, "-m", "rushlight", "run", *command],
                env={**shared, **dict.fromkeys(("RANK", "LOCAL_RANK", "ROLE_RANK"), str(rank))},
                start_new_session=True,
                preexec_fn=_die_with_parent if sys.platform == "linux" else None,
            )
            ranks.append(process)
        while not received:
            statuses = [process.poll() for process in ranks]
            # A rank that was killed is the cause, and not the effect, of another's error.
            if failures := sorted((status > 0, rank, status) for rank, status in enumerate(statuses) if status):
                return _report(*failures[0][1:])
            if None not in statuses:
                return 0
            time.sleep(0.02)
        return 128 + received[0]
    finally:
        if any(process.poll() != 0 for process in ranks):
            _stop(ranks, received[0] if received else signal.SIGTERM)


def _environment(count: int) -> dict[str, str]:
    """The variables of torchrun that all ranks share."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    threads = max(get_num_threads() // count, 1)
    return {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "OMP_NUM_THREADS": str(threads),
        **{name: value for name, value in os.environ.items() if not name.startswith(MPI_PREFIXES)},
        **dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE", "ROLE_WORLD_SIZE"), str(count)),
        **dict.fromkeys(("GROUP_RANK", "TORCHELASTIC_RESTART_COUNT", "TORCHELASTIC_MAX_RESTARTS"), "0"),
        "GROUP_WORLD_SIZE": "1",
        "TORCHELASTIC_RUN_ID": f"rushlight-{os.getpid()}",
    }


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _report(rank: int, status: int) -> int:
    cause = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
    print(f"rushlight: rank {rank} {cause}, so the job ends.", file=sys.stderr)
    return status if status > 0 else 128 - status


def _stop(ranks: Sequence[subprocess.Popen[bytes]], first: int) -> None:
    deadline = time.monotonic() + _SECONDS_TO_OBEY
    for number in (first, signal.SIGKILL):
        for process in ranks:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)
        for process in ranks:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(None if number == signal.SIGKILL else max(deadline - time.monotonic(), 0))
