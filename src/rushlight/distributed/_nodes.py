"""How the launchers of a job agree: on their places, and on whether an attempt has succeeded.

They share a store, which node 0 serves. Each attempt has its own keys. A job of one node needs no network for that.
"""

from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Callable
from typing import NamedTuple

from rushlight.distributed._errors import DistNetworkError, DistStoreError
from rushlight.distributed._stores import PrefixStore, Store
from rushlight.distributed._workers import Failure

_SECONDS_TO_PART, _SECONDS_OF_SILENCE = 10.0, 60.0


class Seat(NamedTuple):
    node: int
    first_rank: int
    world_size: int


class Nodes:
    """`node` is this launcher's number, or None to take the next that is free. All must give the same `job`."""

    def __init__(self, store: Store, count: int, node: int | None, job: str) -> None:
        self._store, self._count, self._node, self._is_host = store, count, node, node == 0
        self.attempt = -1
        self._pulses: dict[int, tuple[object, float]] = {}
        ours = f"--nnodes {count} {job}"
        if self._is_host:
            store.set("job", ours)
        elif (theirs := store.get("job").decode()) != ours:
            raise DistStoreError(f"node 0 runs with {theirs}, and this one with {ours}. Give all nodes the same")

    def join(self, ranks: int, seconds: float, is_stopped: Callable[[], bool]) -> Seat | None:
        """Wait for all nodes to begin the next attempt. None if it is over before that."""
        self.attempt += 1
        # A launcher that replaces a lost one has missed some attempts.
        while not self._is_host and (failure := self.failure()) and not failure.is_final:
            self.attempt += 1
        keys, deadline = self._keys(), time.monotonic() + seconds
        node = keys.add("arrivals", 1) if self._node is None else self._node
        if node >= self._count or keys.add(f"claims/{node}", 1) > 1:
            raise DistStoreError(f"the job has its node {min(node, self._count - 1)} already. Check --node-rank")
        keys.set(f"ranks/{node}", str(ranks))
        wanted = [f"ranks/{each}" for each in range(self._count)]
        while not keys.check(wanted):
            if is_stopped() or self.failure():
                return None
            if time.monotonic() > deadline:
                missing = [each for each, key in enumerate(wanted) if not keys.check([key])]
                self.report(Failure(1, f"nodes {missing} did not join in {seconds:g} s", is_final=True))
            time.sleep(0.05)
        counts = [int(value) for value in keys.multi_get(wanted)]
        return Seat(node, sum(counts[:node]), sum(counts))

    def _keys(self) -> Store:
        return PrefixStore(f"nodes/{self.attempt}", self._store)

    def report(self, failure: Failure) -> Failure:
        """End the attempt on all nodes. Return the first failure that any has reported."""
        with contextlib.suppress(DistNetworkError):
            return Failure(*json.loads(self._keys().compare_set("failure", "", json.dumps(failure))))
        return failure._replace(is_final=True)

    def failure(self) -> Failure | None:
        keys = self._keys()
        return Failure(*json.loads(keys.get("failure"))) if keys.check(["failure"]) else None

    def lost(self, seat: Seat | None) -> Failure | None:
        """Show that this launcher lives. On node 0, also notice one that does not: its ranks cannot report that."""
        keys, now = self._keys(), time.monotonic()
        if seat is not None:
            keys.add(f"pulse/{seat.node}", 1)
        for node in range(1, self._count) if self._is_host else ():
            pulse = self.attempt, node, keys.add(f"pulse/{node}", 0)
            if self._pulses.get(node, (None, now))[0] != pulse:
                self._pulses[node] = pulse, now
            elif now > self._pulses[node][1] + _SECONDS_OF_SILENCE:
                return Failure(1, f"node {node} has been silent for {_SECONDS_OF_SILENCE:g} s")
        return None

    def have_succeeded(self, add: int = 0) -> bool:
        return self._keys().add("successes", add) == self._count

    def part(self) -> None:
        """The store ends with node 0, which therefore waits for the others to learn the outcome."""
        deadline = time.monotonic() + _SECONDS_TO_PART
        with contextlib.suppress(DistNetworkError):
            keys = self._keys()
            present = sum(keys.check([f"ranks/{node}"]) for node in range(self._count))
            keys.add("parted", 1)
            while self._is_host and keys.add("parted", 0) < present and time.monotonic() < deadline:
                time.sleep(0.02)
