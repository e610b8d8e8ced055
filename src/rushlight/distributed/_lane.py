"""A sequence of collectives that every rank of a group goes through in the same order.

Each begins with a roll call, in which the ranks add up a digest of what they are about to do. MPI would answer ranks
that disagree with garbage or a hang; here all of them raise, and learn what the others called. The roll call is also
where a rank waits for late ones, so it is what times out.
"""

from __future__ import annotations

import functools
import hashlib
import os
import queue
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rushlight import Tensor
from rushlight._base.devices import CPU, Device
from rushlight.distributed._errors import DistBackendError
from rushlight.distributed._job import Job
from rushlight.distributed._mpi import MpiTransport
from rushlight.distributed._nccl import NcclTransport
from rushlight.distributed._transport import Transport
from rushlight.distributed._work import QueuedWork, Work


@functools.lru_cache(4096)
def digest(text: str) -> int:
    """A hash that all processes agree on, and of which a million add up within 64 bits."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=5).digest())


class Collective(NamedTuple):
    # The name, and all that the ranks must agree on.
    what: str
    action: Callable[[Transport], Any] = lambda transport: None
    # Where its tensors are.
    device: Device = CPU
    # For a call whose ranks differ: a number that must add up to zero over them, and this rank's side in words.
    balance: int = 0
    detail: str = ""


class Lane:
    """`peers` has the job's rank of each member, and `seconds` is the time-out.

    Tensors on a GPU travel by NCCL if `uses_nccl`, and otherwise by MPI through main memory.
    """

    def __init__(self, job: Job, communicator: Any, peers: Sequence[int], seconds: float, uses_nccl: bool) -> None:
        self.job, self.communicator, self.peers, self.seconds = job, communicator, peers, seconds
        self.transport, self.uses_nccl = MpiTransport(job.mpi, communicator), uses_nccl
        self._nccl: NcclTransport | None = None
        self._queue: queue.Queue[tuple[Collective, float, Work] | None] = queue.Queue()
        self._thread: threading.Thread | None = None
        self._turn = threading.RLock()
        self._started: list[Work] = []
        # A roll call that was given up. MPI still owns its memory, and would pair it with the peers' next one.
        self._abandoned: tuple[str, Any] | None = None

    def run(self, collective: Collective, seconds: float | None = None) -> None:
        """Carry out `collective` in this thread, after all that were started before."""
        self._check_process(collective.what)
        if self._started and threading.current_thread() is not self._thread:
            self.drain()
        self._carry_out(collective, seconds or self.seconds)

    def start(self, collective: Collective, results: Sequence[Tensor] = (), seconds: float | None = None) -> Work:
        """Carry out `collective` in the background. MPI makes progress only inside its calls, so that is a thread."""
        if collective.device is not CPU:  # Only this thread knows the stream on which the tensors are being computed.
            self.run(collective, seconds)
            return QueuedWork(collective.what, results, collective.device)
        self._check_process(collective.what)
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, name="rushlight collectives", daemon=True)
            self._thread.start()
        work = Work(collective.what, results)
        self._started = [*(each for each in self._started if not each.is_completed() or each._error), work]
        self._queue.put((collective, seconds or self.seconds, work))
        return work

    def drain(self) -> None:
        """Wait for what was started, and raise any failure that nobody has looked at."""
        self._queue.join()  # That covers the callbacks of their futures, which may run collectives too.
        while self._started:
            if not (work := self._started.pop(0))._observed:
                work.wait()

    def close(self) -> None:
        self.drain()
        self._queue.put(None)
        if self._nccl is not None:
            self._nccl.close()
        if self._abandoned is None:
            self.communicator.Free()

    def _serve(self) -> None:
        for collective, seconds, work in iter(self._queue.get, None):
            try:
                self._carry_out(collective, seconds)
            except Exception as error:
                work._finish(error)
            else:
                work._finish()
            del collective, work  # They hold the tensors.
            self._queue.task_done()

    def _check_process(self, what: str) -> None:
        if os.getpid() != self.job.pid:
            raise RuntimeError(f"{what}: this process is a fork of a rank. Only the rank itself can communicate.")

    def _carry_out(self, collective: Collective, seconds: float) -> None:
        if self._nccl is not None and collective.device not in (CPU, self._nccl.gpu):
            raise ValueError(
                f"{collective.what}: this rank has used {self._nccl.gpu} in this group, but now {collective.device}. "
                "Keep each rank to one GPU."
            )
        with self._turn:
            agreed = self._call_roll(collective, seconds)
            with self.job.blocking(collective.what, max(seconds, self.seconds)):
                if not agreed:
                    raise DistBackendError(self._disagreement(collective))
                collective.action(self._transport_for(collective))

    def _transport_for(self, collective: Collective) -> Transport:
        if collective.device is CPU or not self.uses_nccl:
            return self.transport
        if self._nccl is None:
            self._nccl = NcclTransport(self.transport, collective.device)
        return self._nccl

    def _call_roll(self, collective: Collective, seconds: float) -> bool:
        if self._abandoned is not None:
            raise DistBackendError(
                f"{collective.what}: this group is out of step since {self._abandoned[0]} failed. Restart the job."
            )
        mine = digest(collective.what)
        sums = np.array([mine, collective.balance], np.int64)
        request = self.communicator.Iallreduce(self.job.mpi.IN_PLACE, sums)
        self._abandoned = collective.what, request
        self.job.wait(request.Test, collective.what, seconds, self.peers)
        self._abandoned = None
        return sums.tolist() == [mine * len(self.peers), 0]

    def _disagreement(self, collective: Collective) -> str:
        callers: dict[str, list[int]] = {}
        for rank, call in enumerate(self.communicator.allgather(collective.what + collective.detail)):
            callers.setdefault(call, []).append(rank)
        lines = [f"  rank {', '.join(map(str, ranks))}: {call}" for call, ranks in callers.items()]
        advice = "The ranks of a group must make the same calls in the same order, on tensors that fit together."
        return "\n".join([f"{collective.what}: the ranks disagree.", *lines, advice])
