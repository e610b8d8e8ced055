"""Finding the other ranks at an address, through a file or through a store. See `_meeting_point.py`."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult

from rushlight.distributed._errors import DistNetworkError, DistStoreError
from rushlight.distributed._network import LOOPBACK, Address, connect, host_identity, is_loopback, listen, serving
from rushlight.distributed._stores import PrefixStore, Store, TCPStore

Place = Address | Path | Store
_NOTE, _PORT_KEY = "rushlight meets at port ", "rushlight/port"
# Each is kept only so that Python does not warn of a running process that nobody holds.
_meeting_points: list[subprocess.Popen[bytes]] = []


class Meeting(NamedTuple):
    # The connection over which MPI can start.
    line: socket.socket
    # How many ranks are on this host, and the address at which the other hosts see it.
    neighbours: int
    address: str


def from_environment(name: str) -> str:
    if not os.environ.get(name):
        raise ValueError(
            f"init_process_group: the environment variable {name} is expected, but not set. Start the program with "
            "`torchrun` or `rushlight run --nproc N`, or set RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT."
        )
    return os.environ[name]


def meet(method: SplitResult | Store, rank: int, size: int, seconds: float) -> Meeting:
    """Wait for all ranks."""
    deadline, place = time.monotonic() + seconds, _place(method, size, seconds)
    shown = f"the {type(place).__name__}" if isinstance(place, Store) else place
    try:
        if rank == 0:
            return _host(place, size, deadline)
        with connect(lambda: _find(place), deadline) as line:
            line.sendall(f"{json.dumps([rank, size, host_identity()])}\n".encode())
            answer = json.loads(line.makefile("rb", 0).readline() or '"rank 0 has given up or died"')
            if not isinstance(answer, str):
                line.settimeout(None)
                neighbours, address = answer
                own = line.getsockname()[0]
                return Meeting(line.dup(), neighbours, address if is_loopback(own) else own)
    except (TimeoutError, queue.Empty):
        raise DistStoreError(
            f"init_process_group: rank {rank} timed out after {seconds:g} s, waiting for {size} ranks to meet at "
            f"{shown}. Check that all have started, with the same address and the same key."
        ) from None
    except OSError as error:
        raise DistNetworkError(
            f"init_process_group: rank {rank} cannot use {shown} as the meeting point: {error}. "
            "Name a free port on rank 0's host."
        ) from error
    raise DistStoreError(f"init_process_group: rank {rank} of {size} cannot join the job at {shown}: {answer}.")


def _is_one_host(size: int) -> bool:
    return os.environ.get("LOCAL_WORLD_SIZE") == str(size)


def _place(method: SplitResult | Store, size: int, seconds: float) -> Place:
    if isinstance(method, Store):
        return method
    if method.scheme == "file":
        return Path(method.path)
    if method.scheme == "tcp":
        host, port = method.hostname, str(method.port)
    else:
        host, port = from_environment("MASTER_ADDR"), from_environment("MASTER_PORT")
    if not host or not port.strip().isdecimal() or not 0 < int(port) < 65536:
        raise ValueError(f"init_process_group: needs a host and a port from 1 to 65535, but got {host}:{port}.")
    if os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True" or port != os.environ.get("MASTER_PORT"):
        return host, int(port)
    # The launcher itself holds that port.
    attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
    if "RUSHLIGHT_LAUNCHER" in os.environ:
        return PrefixStore(f"ranks/{attempt}", TCPStore(host, int(port), timeout=timedelta(seconds=seconds)))
    # It is PyTorch's, whose store has a protocol of its own.
    if _is_one_host(size):
        return Path(tempfile.gettempdir(), f"rushlight-{os.getuid()}-{int(port)}-{attempt}")
    return host, int(port) + 1


def _find(place: Place) -> Address:
    if isinstance(place, Path):
        return LOOPBACK, int(place.read_text().removeprefix(_NOTE))
    if isinstance(place, Store):
        return place._meeting_host, int(place.compare_set(_PORT_KEY, "unknown", "unknown"))
    return place


@contextlib.contextmanager
def _listening(place: Place, size: int) -> Iterator[socket.socket]:
    host, port = place if isinstance(place, tuple) else (getattr(place, "_meeting_host", LOOPBACK), 0)
    with listen(host, port, _is_one_host(size)) as listener, contextlib.ExitStack() as cleanup:
        port = listener.getsockname()[1]
        if isinstance(place, Path):
            if place.exists() and not _NOTE.encode().startswith(place.read_bytes()[: len(_NOTE)]):
                raise ValueError(f"init_process_group: {place} holds other data. Name a file that is new or empty.")
            place.write_text(f"{_NOTE}{port}\n")
            cleanup.callback(place.unlink, missing_ok=True)
        elif isinstance(place, Store):
            place.set(_PORT_KEY, str(port))
            cleanup.callback(place.delete_key, _PORT_KEY)
        yield listener


def _host(place: Place, size: int, deadline: float) -> Meeting:
    arrivals: queue.Queue[tuple[Any, ...]] = queue.Queue()

    def receive(connection: socket.socket) -> None:
        if greeting := connection.makefile("rb", 0).readline():
            arrivals.put((connection.dup(), *json.loads(greeting)))

    with contextlib.ExitStack() as cleanup:
        ours, theirs = map(cleanup.enter_context, socket.socketpair())
        lines, hosts = {0: theirs}, {0: host_identity()}
        with _listening(place, size) as listener, serving(listener, receive):
            while len(lines) < size:
                line, rank, claimed_size, host = arrivals.get(timeout=max(deadline - time.monotonic(), 0))
                if claimed_size == size and rank not in lines:
                    lines[rank], hosts[rank] = cleanup.enter_context(line), host
                    continue
                with line, contextlib.suppress(OSError):
                    reason = "another process has that rank" if claimed_size == size else f"rank 0 has world_{size=}"
                    line.sendall(f"{json.dumps(reason)}\n".encode())
        names = [hosts[rank] for rank in range(size)]
        address = next((lines[rank].getsockname()[0] for rank in lines if hosts[rank] != hosts[0]), LOOPBACK)
        for rank in range(1, size):
            lines[rank].sendall(f"{json.dumps([names.count(names[rank]), address])}\n".encode())
        seats = [f"{lines[rank].fileno()}:{names.index(names[rank])}" for rank in range(size)]
        command = [sys.executable, "-P", "-S", str(Path(__file__).with_name("_meeting_point.py")), *seats]
        # In a session of its own, Ctrl-C does not take it from ranks that want to save their work first.
        shared = [line.fileno() for line in lines.values()]
        _meeting_points.append(subprocess.Popen(command, pass_fds=shared, start_new_session=True))
        return Meeting(ours.dup(), names.count(names[0]), address)
