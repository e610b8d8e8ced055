"""Running one function in several processes that succeed or fail together."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

from rushlight._base.launchers import noting_failure

_SECONDS_TO_OBEY_SIGTERM = 5.0


class ProcessException(Exception):
    """One process of a group has failed."""

    def __init__(self, msg: str, error_index: int, pid: int) -> None:
        super().__init__(msg)
        self.msg, self.error_index, self.pid = msg, error_index, pid

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.msg, self.error_index, self.pid), vars(self)


class ProcessRaisedException(ProcessException):
    """The function raised. The message holds its traceback."""


class ProcessExitedException(ProcessException):
    """The process was killed, or exited with a status other than 0."""

    def __init__(
        self, msg: str, error_index: int, error_pid: int, exit_code: int = 1, signal_name: str | None = None
    ) -> None:
        super().__init__(msg, error_index, error_pid)
        self.exit_code, self.signal_name = exit_code, signal_name


class ProcessContext:
    """A group of running processes."""

    def __init__(self, processes: list[Any], reports: list[Connection]) -> None:
        self.processes = processes
        self.sentinels = {process.sentinel: index for index, process in enumerate(processes)}
        self._reports = {report: index for index, report in enumerate(reports)}

    def pids(self) -> list[int]:
        """Return each process's id."""
        return [process.pid for process in self.processes]

    def join(self, timeout: float | None = None, grace_period: float | None = None) -> bool:
        """Wait until a process ends or `timeout` seconds pass, and return whether all have ended.

        If one fails, the others are stopped, after `grace_period` seconds to end unaided, and the failure is raised.
        """
        if not self.sentinels:
            return True
        ready: list[Any] = wait([*self._reports, *self.sentinels], timeout)
        for source in ready:
            if (failure := self._failure_at(source)) is not None:
                self._stop(grace_period)
                raise failure
        return not self.sentinels

    def _failure_at(self, source: Any) -> ProcessException | None:
        if source in self._reports:
            index = self._reports.pop(source)
            with source:
                try:
                    message = f"\n\n-- Process {index} terminated with the following error:\n{source.recv()}"
                except EOFError:
                    return None
            return ProcessRaisedException(message, index, self.processes[index].pid)
        index = self.sentinels.pop(source)
        process = self.processes[index]
        process.join()
        if not (code := process.exitcode):
            return None
        name = {each.value: each.name for each in signal.Signals}.get(-code)
        cause = f"exit code {code}" if name is None else f"signal {name}"
        return ProcessExitedException(f"process {index} terminated with {cause}", index, process.pid, code, name)

    def _stop(self, grace_period: float | None) -> None:
        patience = _SECONDS_TO_OBEY_SIGTERM if grace_period is None else grace_period
        for seconds, stop in ((grace_period or 0, "terminate"), (patience, "kill")):
            deadline = time.monotonic() + seconds
            for process in self.processes:
                process.join(max(deadline - time.monotonic(), 0))
            for process in self.processes:
                getattr(process, stop)()
        for process in self.processes:
            process.join()


SpawnContext = ProcessContext


def start_processes(
    fn: Callable[..., Any],
    args: Sequence[Any] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """Run `fn(index, *args)` in `nprocs` processes. Wait for them all or, if not `join`, return the group."""
    starter: Any = multiprocessing.get_context(start_method)
    processes, reports = [], []
    try:
        for index in range(nprocs):
            report, reporter = starter.Pipe(duplex=False)
            with reporter:
                process = starter.Process(target=_run, args=(fn, index, args, reporter), daemon=daemon)
                process.start()
            processes.append(process)
            reports.append(report)
    except BaseException:
        ProcessContext(processes, reports)._stop(None)
        raise
    group = ProcessContext(processes, reports)
    while join and not group.join():
        pass
    return None if join else group


def spawn(
    fn: Callable[..., Any],
    args: Sequence[Any] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """The usual name for `start_processes`."""
    return start_processes(fn, args, nprocs, join, daemon, start_method)


@noting_failure()
def _run(fn: Callable[..., Any], index: int, args: Sequence[Any], reporter: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        fn(index, *args)
    except KeyboardInterrupt:
        pass  # Ctrl-C reaches the parent too, which reports it.
    except Exception:
        reporter.send(traceback.format_exc())
        sys.exit(1)


def _end_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
