"""The loader's side of its worker processes.

Each worker answers its tasks in order, and gets a new one for each answer taken. So the queue of who owes an answer is
all the bookkeeping: batches come out in order with nothing to sort, and wait in their sockets until they are wanted.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Iterator
from itertools import islice
from multiprocessing.connection import wait
from multiprocessing.util import Finalize
from typing import Any, NamedTuple

from rushlight.utils.data._utils.channel import Channel
from rushlight.utils.data._utils.fetch import Fetcher
from rushlight.utils.data._utils.serve import Exhausted, Failure, serve

_SECONDS_TO_FINISH = 5.0  # for the batch in hand, which may be writing to a cache
_SIGKILL = 9  # Windows has no name for it.


class _Worker(NamedTuple):
    process: Any
    channel: Channel


class WorkerPool:
    """Starts a loader's workers. They end when this is closed or dropped, or the process exits."""

    def __init__(self, loader: Any, fetcher: Fetcher, base_seed: int) -> None:
        self._timeout, self._in_order, self._prefetch = loader.timeout, loader.in_order, loader.prefetch_factor or 2
        self._workers: list[_Worker] = []
        self._owing: deque[_Worker] = deque()
        self._keys: Iterator[Any] = iter(())
        self._epoch = 0
        # Unlike `__del__`, this does nothing in forked copies, and runs at exit before daemons are joined.
        self.close = Finalize(self, _stop, (self._workers,), exitpriority=10)
        context = loader.multiprocessing_context or multiprocessing
        try:
            for index in range(loader.num_workers):
                ours, theirs = Channel.pair()
                arguments = (theirs, fetcher, index, loader.num_workers, base_seed, loader.worker_init_fn)
                process = context.Process(target=serve, args=arguments, daemon=True)
                try:
                    process.start()
                finally:
                    theirs.close()
                self._workers.append(_Worker(process, ours))
        except BaseException:
            self._abort()
            raise

    @property
    def running(self) -> bool:
        return self.close.still_active()

    def begin_epoch(self, keys: Iterator[Any]) -> None:
        """Start on the batches for `keys`. What remains of an earlier epoch is dropped."""
        self._epoch, self._keys, self._owing = self._epoch + 1, keys, deque()
        for worker in self._workers * self._prefetch:
            self._assign(worker)

    def next_batch(self) -> Any:
        """Return the next batch, or raise what its worker raised, or `StopIteration`."""
        while self._owing:
            try:
                worker, answer = self._receive()
            except BaseException:  # Ctrl-C too: half of a message may have been read.
                self._abort()
                raise
            if isinstance(answer, Exhausted):
                continue
            self._assign(worker)
            if isinstance(answer, Failure):
                raise answer.exception()
            return answer
        raise StopIteration

    def _assign(self, worker: _Worker) -> None:
        for keys in islice(self._keys, 1):
            self._owing.append(worker)
            with contextlib.suppress(EOFError):  # A dead worker is reported when its answer is due.
                worker.channel.send((self._epoch, keys))

    def _receive(self) -> tuple[_Worker, Any]:
        if not self.running:
            raise RuntimeError(
                "DataLoader: the workers were stopped by an earlier error. Iterate again from the start."
            )
        awaited: dict[Any, _Worker] = {
            worker.channel: worker for worker in islice(self._owing, 1 if self._in_order else None)
        }
        sentinels = {worker.process.sentinel: worker for worker in self._workers}
        while ready := wait([*awaited, *sentinels], self._timeout or None):
            answering = [worker for channel, worker in awaited.items() if channel in ready]
            if not answering:
                raise _death_of(sentinels[ready[0]])
            try:
                epoch, answer = answering[0].channel.receive()
            except EOFError:
                raise _death_of(answering[0]) from None
            if epoch == self._epoch:
                self._owing.remove(answering[0])
                return answering[0], answer
        raise RuntimeError(f"DataLoader timed out after {self._timeout} seconds. Raise `timeout`, or set it to 0.")

    def _abort(self) -> None:
        for worker in self._workers:
            worker.process.kill()
        self.close()


def _death_of(worker: _Worker) -> RuntimeError:
    worker.process.join(1)
    code = worker.process.exitcode
    number = -code if code and -code in signal.valid_signals() else None
    cause = f"killed by signal {number}: {signal.strsignal(number)}" if number else f"exit code {code}"
    advice = "The system may be out of memory." if number == _SIGKILL else "Try num_workers=0 to see why."
    return RuntimeError(f"DataLoader worker (pid {worker.process.pid}) exited unexpectedly ({cause}). {advice}")


def _stop(workers: list[_Worker]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_FINISH
    try:
        for worker in workers:
            worker.channel.hang_up()
        for worker in workers:
            worker.process.join(max(deadline - time.monotonic(), 0))
    finally:
        for worker in workers:
            worker.process.kill()
            worker.process.join()
