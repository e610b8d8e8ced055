"""The handle of an operation that may not have finished."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from datetime import timedelta

import rushlight as rl
from rushlight import Tensor
from rushlight.distributed._errors import DistBackendError
from rushlight.futures import Future


def seconds_of(name: str, timeout: timedelta | None, default: float) -> float:
    """The length of a time-out. None and zero stand for `default`."""
    if timeout is not None and not isinstance(timeout, timedelta):
        raise TypeError(f"{name}: timeout must be a datetime.timedelta, but got {timeout!r}.")
    if timeout and timeout < timedelta(0):
        raise ValueError(f"{name}: timeout must not be negative, but is {timeout.total_seconds():g} s.")
    return timeout.total_seconds() if timeout else default


class Work:
    """What a call with `async_op=True` returns. Leave its tensors alone until it is complete."""

    def __init__(self, what: str, results: Sequence[Tensor]) -> None:
        self._what, self._results = what, list(results)
        self._done, self._future = threading.Event(), Future[list[Tensor]]()
        self._error: BaseException | None = None
        self._observed = False

    def _finish(self, error: BaseException | None = None) -> None:
        self._error = error
        self._done.set()
        if error is None:
            self._future.set_result(self._results)
        else:
            self._future.set_exception(error)

    def wait(self, timeout: timedelta | None = None) -> bool:
        """Block until the operation is complete, and raise its error if it failed."""
        seconds = seconds_of("wait", timeout, threading.TIMEOUT_MAX)
        if not self._done.wait(seconds):
            raise DistBackendError(f"{self._what}: wait() timed out after {seconds:g} s. The operation goes on.")
        if (error := self.exception()) is not None:
            raise error
        return True

    def is_completed(self) -> bool:
        """Return whether the operation has ended, well or badly."""
        return self._done.is_set()

    def is_success(self) -> bool:
        """Return whether the operation has not failed so far."""
        return self.exception() is None

    def exception(self) -> BaseException | None:
        """Return the error with which the operation failed, if it has."""
        self._observed = self._error is not None
        return self._error

    def result(self) -> list[Tensor]:
        """Wait, and return the tensors that the operation wrote."""
        self.wait()
        return self._results

    def get_future(self) -> Future[list[Tensor]]:
        """Return a future for `result()`."""
        return self._future


class QueuedWork(Work):
    """An operation that is in a GPU's current stream. To wait for it is to put the waiter's stream behind it."""

    def __init__(self, what: str, results: Sequence[Tensor], gpu: rl.device) -> None:
        super().__init__(what, results)
        self._gpu, self._event = gpu, rl.cuda.current_stream(gpu).record_event()
        self._finish()

    def wait(self, timeout: timedelta | None = None) -> bool:
        rl.cuda.current_stream(self._gpu).wait_event(self._event)
        return super().wait(timeout)

    def is_completed(self) -> bool:
        return self._event.query()
