"""This process's life in an MPI job: waiting for others, noticing that they are gone, and leaving.

MPI has no time-outs, and a rank that waits in it takes a whole core. So ranks wait for one another here, by polling,
and make a blocking call only when all have arrived. A watchdog ends the process if such a call never returns.

MPI starts once in a process, so the job outlives `destroy_process_group`.
"""

from __future__ import annotations

import atexit
import contextlib
import multiprocessing.util
import os
import re
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rushlight._base.launchers import program_failed
from rushlight.distributed._errors import DistBackendError

_SPIN_SECONDS, _LONGEST_NAP = 0.002, 0.005
# What a rank sent before it went may still arrive, and its launcher should be the first to report a death.
_GRACE_SECONDS = 3.0


class Job:
    """All the processes. Ranks here are MPI's own.

    Args:
        end: Ends MPI, together with the other ranks or, given False, without them.
        line: The connection to the meeting point, which closes when a rank dies. `mpiexec` needs none.
    """

    def __init__(self, mpi: Any, end: Callable[[bool], None], line: socket.socket | None) -> None:
        self.mpi, self.world, self.pid = mpi, mpi.COMM_WORLD.Dup(), os.getpid()
        self.rank, self.size = self.world.rank, self.world.size
        self.before_leaving: Callable[[], None] = lambda: None
        self._end, self._line, self._has_left = end, line, False
        self._farewells = {rank: self.world.Irecv(bytearray(), rank) for rank in range(self.size) if rank != self.rank}
        self._left_at: dict[int, float] = {}
        self._death_at: float | None = None
        self._blocked: dict[int, tuple[str, float, float]] = {}
        self._news_lock = threading.Lock()
        self.world.Barrier()
        _unlink_shared_memory()
        threading.Thread(target=self._watch, name="rushlight watchdog", daemon=True).start()
        atexit.register(self._leave)
        if multiprocessing.parent_process() is not None:  # A forked child runs these, and no `atexit` handlers.
            multiprocessing.util.Finalize(None, self._leave, exitpriority=-100)
        if line is not None:
            os.register_at_fork(after_in_child=line.close)

    def wait(
        self, done: Callable[[], bool], what: str, seconds: float, peers: Sequence[int], *,
        any_peer: bool = False, nap: bool = True,
    ) -> None:  # fmt: skip
        """Poll until `done()`, which needs all of `peers`, or one if `any_peer`."""
        start = time.monotonic()
        while not done():
            waited = time.monotonic() - start
            if waited > _SPIN_SECONDS and (loss := self._loss(peers, any_peer)) and waited > _GRACE_SECONDS / 10:
                raise DistBackendError(f"{what}: {loss}, so this can never finish. Look for that rank's own error.")
            if waited > seconds:
                raise DistBackendError(
                    f"{what}: timed out after {seconds:g} s. Make sure that every rank gets here, or pass a longer "
                    "`timeout` to init_process_group."
                )
            if nap and waited > _SPIN_SECONDS:
                time.sleep(min(waited / 32, _LONGEST_NAP))
            else:
                os.sched_yield()

    def _loss(self, peers: Sequence[int], any_peer: bool) -> str | None:
        now = time.monotonic()
        if self._death_at is not None and now > self._death_at + _GRACE_SECONDS:
            return "another rank has died"
        if not self._left_at:
            return None
        gone = [index for index, peer in enumerate(peers) if now > self._left_at.get(peer, now) + _GRACE_SECONDS]
        if gone and (not any_peer or len(gone) >= len(peers) - 1):
            return f"rank {peers[gone[0]]} has already exited"
        return None

    @contextlib.contextmanager
    def blocking(self, what: str, seconds: float) -> Iterator[None]:
        """Put a block of MPI calls under the watchdog."""
        thread = threading.get_ident()
        self._blocked[thread] = what, time.monotonic(), seconds
        try:
            yield
        except self.mpi.Exception as error:
            raise DistBackendError(f"{what}: MPI failed: {error}") from error
        finally:
            del self._blocked[thread]

    def _watch(self) -> None:
        while not self._has_left:
            time.sleep(0.25)
            self._gather_news()
            now = time.monotonic()
            for what, start, seconds in list(self._blocked.values()):
                died = self._death_at is not None and now > max(start, self._death_at) + _GRACE_SECONDS
                if died or now > start + seconds + _GRACE_SECONDS:
                    reason = "another rank has died" if died else f"timed out after {seconds:g} s"
                    os.write(2, f"rushlight: rank {self.rank} is stuck in {what}, and ends: {reason}.\n".encode())
                    os._exit(1)

    def _gather_news(self) -> None:
        with self._news_lock:
            if self._has_left:
                return
            if self._death_at is None and self._line is not None and _is_closed(self._line):
                self._death_at = time.monotonic()
            for rank, farewell in self._farewells.items():
                if rank not in self._left_at and farewell.Test():
                    self._left_at[rank] = time.monotonic()

    def _leave(self) -> None:
        """A failing rank just exits, so that its launcher ends the job. The others end MPI together."""
        if self._has_left or os.getpid() != self.pid:
            return
        together = False
        try:
            together = not program_failed() and self._wait_for_the_others()
        except Exception:  # From a collective that nobody waited for. Python ignores the errors of exit handlers.
            traceback.print_exc()
            _flush()
            os._exit(1)
        finally:
            with self._news_lock:
                self._has_left = True
            if together:
                self.world.Free()
            self._end(together)

    def _wait_for_the_others(self) -> bool:
        self.before_leaving()
        _flush()  # The launcher may yet kill this process for another's failure.
        sent = [self.world.Isend(b"", rank) for rank in self._farewells]
        while self._death_at is None and not (self.mpi.Request.Testall(sent) and len(self._left_at) == len(sent)):
            time.sleep(_LONGEST_NAP)
            self._gather_news()
        return self._death_at is None


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


def _is_closed(line: socket.socket) -> bool:
    try:
        return not line.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except BlockingIOError:
        return False
    except OSError:
        return True


def _unlink_shared_memory() -> None:
    """MPICH keeps the name of its segment until it ends in order, so a killed job would leave the memory taken."""
    with contextlib.suppress(OSError):
        for name in set(re.findall(r"/dev/shm/mpich_shm_\w+$", Path("/proc/self/maps").read_text(), re.MULTILINE)):
            Path(name).unlink(missing_ok=True)
