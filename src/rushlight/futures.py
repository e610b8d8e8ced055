"""Values that arrive later, perhaps from another thread."""

from __future__ import annotations

import concurrent.futures
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

__all__ = ["Future", "collect_all", "wait_all"]

Value = TypeVar("Value")


class Future(Generic[Value]):
    """A value or an exception that is set once. `devices` changes nothing: waiting never synchronizes a stream."""

    def __init__(self, *, devices: Sequence[Any] | None = None) -> None:
        self._outcome: concurrent.futures.Future[Value] = concurrent.futures.Future()

    def done(self) -> bool:
        """Return whether a value or an exception has been set."""
        return self._outcome.done()

    def wait(self) -> Value:
        """Block until the future is done, and return its value or raise its exception."""
        return self._outcome.result()

    def value(self) -> Value:
        """Like `wait`, for a future that is already done."""
        if not self.done():
            raise RuntimeError("Future.value: there is no value yet. Use `wait()`.")
        return self.wait()

    def set_result(self, result: Value) -> None:
        """Complete the future with a value, which wakes those that wait and runs its callbacks."""
        self._settle(self._outcome.set_result, result)

    def set_exception(self, result: BaseException) -> None:
        """Complete the future with an exception, which `wait` then raises."""
        self._settle(self._outcome.set_exception, result)

    def _settle(self, setter: Callable[[Any], None], outcome: Any) -> None:
        try:
            setter(outcome)
        except concurrent.futures.InvalidStateError:
            raise RuntimeError("Future: this future is already done, and can be completed only once.") from None

    def add_done_callback(self, callback: Callable[[Future[Value]], Any]) -> None:
        """Call `callback(self)` once the future is done."""
        self._outcome.add_done_callback(lambda _: callback(self))

    def then(self, callback: Callable[[Future[Value]], Any]) -> Future[Any]:
        """Return a future for `callback(self)`, which is called once this one is done."""
        following: Future[Any] = Future()

        def run(done: Future[Value]) -> None:
            try:
                result = callback(done)
            except Exception as error:
                failure = RuntimeError(f"Future.then: the callback raised {error!r}.")
                failure.__cause__ = error
                following.set_exception(failure)
            else:
                following.set_result(result)

        self.add_done_callback(run)
        return following


def collect_all(futures: Sequence[Future[Any]]) -> Future[list[Future[Any]]]:
    """Return a future for the list of `futures`, which is done once they all are, and fails if one has."""
    members, collected = list(futures), Future[list[Future[Any]]]()
    # A deque's ends are safe to use from several threads, and only the last arrival draws True.
    tickets = deque([False] * len(members) + [True])

    def arrive(_: object) -> None:
        if tickets.popleft():
            try:
                wait_all(members)
            except Exception as error:
                collected.set_exception(error)
            else:
                collected.set_result(members)

    for member in members:
        member.add_done_callback(arrive)
    arrive(None)
    return collected


def wait_all(futures: Sequence[Future[Any]]) -> list[Any]:
    """Return the values of `futures`, once they have them."""
    return [future.wait() for future in futures]
