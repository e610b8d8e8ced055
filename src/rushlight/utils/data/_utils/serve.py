"""The life of a worker process: take `(epoch, keys)`, answer `(epoch, batch)`, until the loader hangs up."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import pickle
import queue
import random
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from multiprocessing.connection import wait
from typing import Any

import numpy as np
import numpy.random  # Loaded once before forking, and not in every worker of every epoch.

import rushlight as rl
from rushlight._base import system
from rushlight.utils.data._utils import worker
from rushlight.utils.data._utils.channel import Channel
from rushlight.utils.data._utils.fetch import Fetcher, call_without_stopping


class Exhausted:
    """In place of a batch: this worker's stream has ended."""


class Failure:
    """In place of a batch: an exception, in a form that can be sent even if the exception itself cannot."""

    def __init__(self, error: Exception, worker_id: int) -> None:
        trace = "".join(traceback.format_exception(error))
        self._report = f"Caught {type(error).__name__} in DataLoader worker process {worker_id}.\nOriginal {trace}"
        self._candidates = []
        for candidate in (error, *(kind for kind in type(error).__mro__ if issubclass(kind, Exception))):
            with contextlib.suppress(Exception):
                self._candidates.append(pickle.dumps(candidate))

    def exception(self) -> Exception:
        """Return the exception itself or, failing that, one of the nearest class that can be made here."""
        for candidate in self._candidates:
            with contextlib.suppress(Exception):
                error = pickle.loads(candidate)
                if isinstance(error, type):
                    return error(self._report)
                error.add_note(self._report)
                return error
        return RuntimeError(self._report)


def serve(
    channel: Channel, fetcher: Fetcher, worker_id: int, count: int, base_seed: int, set_up: Callable[[int], Any] | None
) -> None:
    # Ctrl-C reaches the whole group, and is the main process's to handle. Unlike SIG_IGN, a handler is not inherited
    # by programs that the dataset starts.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    inbox = _Inbox(channel)
    rl.set_num_threads(1)
    seed = base_seed + worker_id
    rl.manual_seed(seed)
    random.seed(seed)
    np.random.seed(worker._generate_state(base_seed, worker_id))
    worker._worker_info = worker.WorkerInfo(worker_id, count, seed, fetcher.dataset)

    started_epoch = ended_epoch = None
    with contextlib.suppress(_LoaderGone):
        for epoch, keys in inbox:
            try:
                if started_epoch is None and set_up is not None:
                    call_without_stopping("worker_init_fn", set_up, worker_id)
                if started_epoch != epoch:
                    fetcher.begin_epoch()
                    started_epoch = epoch
                _answer(channel, epoch, Exhausted() if epoch == ended_epoch else fetcher.fetch(keys))
            except StopIteration:
                ended_epoch = epoch
                _answer(channel, epoch, Exhausted())
            except Exception as error:
                _answer(channel, epoch, Failure(error, worker_id))


class _LoaderGone(BaseException):
    """Kept apart from `EOFError`, which a dataset may raise for a damaged file."""


def _answer(channel: Channel, epoch: int, batch: object) -> None:
    try:
        call_without_stopping("pickling a batch", channel.send, (epoch, batch))
    except EOFError:
        raise _LoaderGone from None


class _Inbox:
    """Reads tasks on a thread, so that the loader never waits to send one and its death is noticed in mid-batch."""

    def __init__(self, channel: Channel) -> None:
        self._tasks: queue.SimpleQueue[tuple[int, Any] | None] = queue.SimpleQueue()
        self._wanted_epoch: int | None = None
        threading.Thread(target=self._read, args=(channel,), daemon=True).start()

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        return (task for task in iter(self._tasks.get, None) if task[0] == self._wanted_epoch)

    def _read(self, channel: Channel) -> None:
        loader: Any = multiprocessing.parent_process()
        parent = system.parent_id()
        watched: list[Any] = [channel, loader.sentinel]
        try:
            # Siblings forked later hold the loader's sentinel open, so the parent's id is watched too.
            while loader.sentinel not in (ready := wait(watched, 1)) and system.parent_id() == parent:
                if ready:
                    task = channel.receive()
                    self._wanted_epoch = task[0]
                    self._tasks.put(task)
        except EOFError:
            self._wanted_epoch = None
            self._tasks.put(None)
            wait([loader.sentinel])  # Let the batch in hand finish, for as long as there is a loader to wait for it.
        except BaseException:
            traceback.print_exc()
        os._exit(1)
