"""Small tables of bytes that processes share, to find one another and to agree before any group exists.

Every operation is one atomic step on a dict. A kind of store says only where that dict is. To wait is to poll.
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from rushlight._base import system
from rushlight.distributed._errors import DistNetworkError, DistStoreError, refuse_windows
from rushlight.distributed._network import LOOPBACK, connect, listen, serving
from rushlight.distributed._work import seconds_of

# Values are kept as Latin-1 text, which JSON can carry.
Table = dict[str, str]
_DEFAULT_TIMEOUT = timedelta(minutes=5)
_FILE_HEADER = "rushlight store 1\n"


def _add(table: Table, key: str, amount: int) -> int | None:
    try:
        table[key] = str(total := int(table.get(key, 0)) + amount)
    except ValueError:
        return None
    return total


def _compare_set(table: Table, key: str, expected: str, desired: str) -> str:
    if table.get(key, "") == expected:
        table[key] = desired
    return table.get(key, expected)


_STEPS: dict[str, Callable[..., Any]] = {
    "set": lambda table, key, value: table.update({key: value}),
    "append": lambda table, key, value: table.update({key: table.get(key, "") + value}),
    "get": lambda table, key: table.get(key),
    "delete": lambda table, key: table.pop(key, None) is not None,
    "list": lambda table, start: [key.removeprefix(start) for key in table if key.startswith(start)],
    "add": _add,
    "compare_set": _compare_set,
}


def _text(value: str | bytes) -> str:
    if not isinstance(value, str | bytes | bytearray):
        raise TypeError(f"Store: a value must be str or bytes, but got {type(value).__name__}. Encode it first.")
    return (value.encode() if isinstance(value, str) else value).decode("latin-1")


class Store:
    """The base of all stores. Keys are strings, and values go in as strings or bytes and come out as bytes."""

    timeout = _DEFAULT_TIMEOUT
    # Where rank 0 can listen for the others, if a group is made with this store.
    _meeting_host = LOOPBACK

    def _step(self, name: str, key: str, *args: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__}: use TCPStore, FileStore, HashStore or PrefixStore.")

    def _do(self, name: str, key: str, *args: Any) -> Any:
        if not isinstance(key, str):
            raise TypeError(f"{type(self).__name__}.{name}: a key must be a str, but got {key!r}.")
        return self._step(name, key, *args)

    def set(self, key: str, value: str | bytes) -> None:
        """Give `key` this value."""
        self._do("set", key, _text(value))

    def get(self, key: str) -> bytes:
        """Return the value of `key`, waiting for it to be set."""
        return self._await(key, time.monotonic(), None).encode("latin-1")

    def append(self, key: str, value: str | bytes) -> None:
        """Lengthen the value of `key`."""
        self._do("append", key, _text(value))

    def add(self, key: str, amount: int, /) -> int:
        """Raise the counter at `key`, which starts from 0, and return its new value."""
        if (total := self._do("add", key, amount.__index__())) is None:
            raise ValueError(f"{type(self).__name__}.add: the value of {key!r} is no number. Count under another key.")
        return total

    def compare_set(self, key: str, expected: str | bytes, desired: str | bytes, /) -> bytes:
        """Set `key` only if it has the value `expected`, where "" stands for none. Return what it now has."""
        return self._do("compare_set", key, _text(expected), _text(desired)).encode("latin-1")

    def delete_key(self, key: str) -> bool:
        """Remove `key`, and return whether it was there."""
        return self._do("delete", key)

    def check(self, keys: Sequence[str]) -> bool:
        """Return whether all `keys` are set."""
        return all(self._do("get", key) is not None for key in keys)

    def wait(self, keys: Sequence[str], timeout: timedelta | None = None) -> None:
        """Block until all `keys` are set."""
        start = time.monotonic()
        for key in keys:
            self._await(key, start, timeout)

    def multi_get(self, keys: Sequence[str]) -> list[bytes]:
        """`get` each key."""
        return [self.get(key) for key in keys]

    def multi_set(self, keys: Sequence[str], values: Sequence[str | bytes]) -> None:
        """`set` each key."""
        for key, value in list(zip(keys, values, strict=True)):
            self.set(key, value)

    def list_keys(self) -> list[str]:
        """Return the keys that are set."""
        return self._do("list", "")

    def num_keys(self) -> int:
        """Return how many keys are set."""
        return len(self.list_keys())

    def set_timeout(self, timeout: timedelta) -> None:
        """Set how long `get` and `wait` may take. Zero means for ever."""
        seconds_of("set_timeout", timeout, 0)
        self.timeout = timeout

    @property
    def _seconds(self) -> float:
        return self.timeout.total_seconds() or 1e9

    def _await(self, key: str, start: float, timeout: timedelta | None) -> str:
        seconds = seconds_of("wait", timeout, self._seconds)
        while (value := self._do("get", key)) is None:
            if (waited := time.monotonic() - start) > seconds:
                raise DistStoreError(f"{type(self).__name__}: timed out after {seconds:g} s, waiting for key {key!r}.")
            time.sleep(min(0.001 + waited / 8, 0.1))
        return value


class HashStore(Store):
    """A store for the threads of one process."""

    def __init__(self) -> None:
        self._table: Table = {}
        self._lock = threading.Lock()

    def _step(self, name: str, key: str, *args: Any) -> Any:
        with self._lock:
            return _STEPS[name](self._table, key, *args)

    def _serve(self, connection: socket.socket) -> None:
        for line in connection.makefile("rb"):
            if line.endswith(b"\n"):  # Otherwise the client died in the middle of it.
                connection.sendall(f"{json.dumps(self._step(*json.loads(line)))}\n".encode())


class PrefixStore(Store):
    """The keys of `store` that begin with `prefix`."""

    def __init__(self, prefix: str, store: Store) -> None:
        if not isinstance(store, Store):
            raise ValueError(f"PrefixStore: needs a Store, but got {store!r}.")
        self._prefix, self.underlying_store = prefix, store
        self.timeout, self._meeting_host = store.timeout, store._meeting_host

    def _step(self, name: str, key: str, *args: Any) -> Any:
        return self.underlying_store._do(name, f"{self._prefix}/{key}", *args)


def _in_file(path: str, change: Callable[[Table, dict[str, int]], Any]) -> Any:
    with open(path, "a+", encoding="latin-1") as file:
        system.lock(file.fileno())
        file.seek(0)
        if (header := file.read(len(_FILE_HEADER))) not in ("", _FILE_HEADER):
            raise ValueError(f"FileStore: {path} holds other data. Name a file that is new or empty.")
        state = json.loads(before := file.read() if header else "[{}, {}]")
        result = change(*state)
        if (after := json.dumps(state)) != before:
            file.truncate(0)
            file.write(_FILE_HEADER + after)
        return result


def _leave_file(path: str, world_size: int, pid: int) -> None:
    def leave(table: Table, counts: dict[str, int]) -> None:
        counts["left"] = counts.get("left", 0) + 1
        if counts["left"] == world_size:
            os.unlink(path)

    if os.getpid() == pid and os.path.exists(path):
        _in_file(path, leave)


class FileStore(Store):
    """A store in a file, which is removed once `world_size` stores on it have ended."""

    def __init__(self, file_name: str, world_size: int = -1) -> None:
        refuse_windows("FileStore")
        self.path = os.fspath(file_name)
        self._file = os.path.abspath(file_name)
        self.list_keys()
        weakref.finalize(self, _leave_file, self._file, world_size, os.getpid())

    def _step(self, name: str, key: str, *args: Any) -> Any:
        return _in_file(self._file, lambda table, counts: _STEPS[name](table, key, *args))


class TCPStore(Store):
    """A store that one process serves to others. Only processes that have the job's key are let in.

    Args:
        port: 0 lets the master pick a free one, which `port` then gives.
        world_size: With `wait_for_workers`, the master waits until this many stores, counting itself, are connected.
        multi_tenant: Lets several masters in one process share a port and a table.
        use_libuv: Has no effect.
    """

    _shared: weakref.WeakValueDictionary[int, _Server] = weakref.WeakValueDictionary()

    def __init__(
        self,
        host_name: str,
        port: int,
        world_size: int | None = None,
        is_master: bool = False,
        timeout: timedelta = _DEFAULT_TIMEOUT,
        wait_for_workers: bool = True,
        multi_tenant: bool = False,
        master_listen_fd: int | None = None,
        use_libuv: bool = True,
    ) -> None:
        refuse_windows("TCPStore")
        if not 0 <= port < 65536:
            raise ValueError(f"TCPStore: the port must be from 0 to 65535, but is {port}.")
        self.set_timeout(timeout)
        self.host, self.port, self._meeting_host, self._lock = host_name, port, host_name, threading.Lock()
        self._server: _Server | None = None
        try:
            if is_master:
                self._server = self._shared.get(port) if multi_tenant else None
                self._server = self._server or _Server(host_name, port, master_listen_fd)
                self.port = self._server.port
                if multi_tenant:
                    self._shared[self.port] = self._server
            else:
                self._line = connect(lambda: (host_name, port), time.monotonic() + self._seconds)
                self._answers = self._line.makefile("rb")
                weakref.finalize(self, _close, self._answers, self._line)
        except OSError as error:
            reason = f"nothing answered in {self._seconds:g} s" if isinstance(error, TimeoutError) else error
            raise DistNetworkError(
                f"TCPStore: cannot use {host_name}:{port}: {reason}. Name a free port on the master's host."
            ) from error
        if world_size is not None and world_size > 0:
            if self.add("init/", 1) >= world_size:
                self.set("init/complete", "")
            if is_master and wait_for_workers:
                self.wait(["init/complete"])

    def _step(self, name: str, key: str, *args: Any) -> Any:
        if self._server is not None:
            return self._server.store._step(name, key, *args)
        with self._lock:
            answer = b""
            try:
                with contextlib.suppress(OSError, ValueError):
                    self._line.settimeout(max(self._seconds, 60))
                    self._line.sendall(f"{json.dumps([name, key, *args])}\n".encode())
                    answer = self._answers.readline()
            finally:
                if not answer.endswith(b"\n"):  # A late answer would be taken for that of the next request.
                    _close(self._answers, self._line)
        if not answer.endswith(b"\n"):
            raise DistNetworkError(f"TCPStore: lost the master at {self.host}:{self.port}. It must be the last to end.")
        return json.loads(answer)


def _close(*things: Any) -> None:
    for each in things:
        each.close()


class _Server:
    def __init__(self, host: str, port: int, descriptor: int | None) -> None:
        listener = listen(host, port) if descriptor is None else socket.socket(fileno=descriptor)
        listener.listen(socket.SOMAXCONN)
        self.store, self.port, running = HashStore(), listener.getsockname()[1], contextlib.ExitStack()
        running.enter_context(serving(listener, self.store._serve))
        # A forked child must not shut the socket that it shares with its parent.
        pid = os.getpid()
        weakref.finalize(self, lambda: running.close() if os.getpid() == pid else None)
