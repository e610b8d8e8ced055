"""The ranks that a launcher runs on its own host, which succeed or fail together."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

_PR_SET_PDEATHSIG = 1


class Failure(NamedTuple):
    # What a shell would report.
    status: int
    reason: str
    is_final: bool = False


class Output(NamedTuple):
    """Where one stream of a rank goes: to a file if there is a `path`, and then to the console too after a `label`."""

    path: Path | None = None
    label: str | None = None


class Worker(NamedTuple):
    rank: int
    environment: Mapping[str, str]
    outputs: Sequence[Output]


@contextlib.contextmanager
def noting_signals() -> Iterator[list[int]]:
    """Collect the signals that ask the launcher to stop."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # `nohup` stays in force.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda number, frame: received.append(number)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Workers:
    def __init__(self) -> None:
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._copiers: list[tuple[Any, ...]] = []
        self._threads: list[threading.Thread] = []

    def start(self, command: Sequence[str], workers: Sequence[Worker]) -> None:
        for rank, environment, outputs in workers:
            with contextlib.ExitStack() as files:
                streams: list[Any] = [
                    subprocess.PIPE if label else path and files.enter_context(open(path, "wb"))
                    for path, label in outputs
                ]
                # A session for each, so that one signal reaches a rank's own children too.
                process = self._processes[rank] = subprocess.Popen(
                    command, env=environment, stdout=streams[0], stderr=streams[1], start_new_session=True,
                    preexec_fn=_die_with_parent if sys.platform == "linux" else None,
                )  # fmt: skip
            self._copiers += zip((process.stdout, process.stderr), (sys.stdout, sys.stderr), outputs)
        self._threads = [threading.Thread(target=_copy, args=each, daemon=True) for each in self._copiers if each[0]]
        for thread in self._threads:
            thread.start()

    def have_succeeded(self) -> bool:
        return all(process.poll() == 0 for process in self._processes.values())

    def failure(self) -> Failure | None:
        statuses = {rank: status for rank, process in self._processes.items() if (status := process.poll())}
        if not statuses:
            return None
        # A rank that was killed is the cause, and not the effect, of another's error.
        rank = min(statuses, key=lambda rank: statuses[rank] > 0)
        if (status := statuses[rank]) > 0:
            return Failure(status, f"rank {rank} exited with status {status}")
        return Failure(128 - status, f"rank {rank} was killed by signal {-status}")

    def stop(self, first: int, seconds: float) -> None:
        """Send `first` to all, and kill those that are left after `seconds`."""
        deadline = time.monotonic() + seconds
        for number in () if self.have_succeeded() else (first, signal.SIGKILL):
            for process in self._processes.values():
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, number)
            for process in self._processes.values():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(None if number == signal.SIGKILL else max(deadline - time.monotonic(), 0))
        for thread in self._threads:
            thread.join(1)


def _copy(pipe: IO[bytes], console: Any, output: Any) -> None:
    with pipe, open(output.path, "wb", 0) as file:
        for line in pipe:
            file.write(line)
            os.write(console.fileno(), output.label.encode() + line)


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
