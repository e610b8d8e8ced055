"""Finding the other ranks at the address or the file that `init_method` names. See `_meeting_point.py`."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import SplitResult

from rushlight.distributed._errors import DistNetworkError, DistStoreError

_LOOPBACK = "127.0.0.1"
_NOTE = "rushlight meets at port "
# Each is kept only so that Python does not warn of a running process that nobody holds.
_meeting_points: list[subprocess.Popen[bytes]] = []


def from_environment(name: str) -> str:
    if not os.environ.get(name):
        raise ValueError(
            f"init_process_group: the environment variable {name} is expected, but not set. Start the program with "
            "`rushlight run --nproc N` or `mpiexec`, or set RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT."
        )
    return os.environ[name]


def meet(method: SplitResult, rank: int, size: int, seconds: float) -> tuple[socket.socket, int]:
    """Wait for all ranks. Return the connection over which MPI can start, and the number of hosts."""
    deadline = time.monotonic() + seconds
    place = Path(method.path) if method.scheme == "file" else _address(method)
    try:
        with contextlib.ExitStack() as cleanup:
            line = _host(place, size, cleanup) if rank == 0 else _visit(place, deadline)
            cleanup.enter_context(line)
            line.settimeout(max(deadline - time.monotonic(), 0.01))
            line.sendall(f"rushlight {rank} {size} {socket.gethostname()}\n".encode())
            word, _, detail = line.makefile("rb", 0).readline(512).decode(errors="replace").strip().partition(" ")
            if word == "welcome":
                line.settimeout(None)
                return line.dup(), int(detail)
    except TimeoutError:
        raise DistStoreError(
            f"init_process_group: rank {rank} timed out after {seconds:g} s, waiting for {size} ranks to meet at "
            f"{place}. Check that all have started, with the same address."
        ) from None
    except OSError as error:
        raise DistNetworkError(
            f"init_process_group: rank {rank} cannot use {place} as the meeting point: {error}. "
            "Name a free port on rank 0's host."
        ) from error
    reason = detail if word == "refused" else "a rank has died, or another program holds the port"
    raise DistStoreError(f"init_process_group: rank {rank} of {size} cannot join the job at {place}: {reason}.")


def _address(method: SplitResult) -> tuple[str, int]:
    if method.scheme == "tcp":
        host, port = method.hostname, str(method.port)
    else:
        host, port = from_environment("MASTER_ADDR"), from_environment("MASTER_PORT")
    if not host or not port.strip().isdecimal() or not 0 < int(port) < 65536:
        raise ValueError(f"init_process_group: needs a host and a port from 1 to 65535, but got {host}:{port}.")
    return _LOOPBACK if host == "localhost" else host, int(port)


def _host(place: Path | tuple[str, int], size: int, cleanup: contextlib.ExitStack) -> socket.socket:
    family, *_, address = socket.getaddrinfo(*((_LOOPBACK, 0) if isinstance(place, Path) else place))[0]
    with socket.create_server(address, family=family, backlog=size) as listener:
        if isinstance(place, Path):
            if place.exists() and not _NOTE.encode().startswith(place.read_bytes()[: len(_NOTE)]):
                raise ValueError(f"init_process_group: {place} holds other data. Name a file that is new or empty.")
            place.write_text(f"{_NOTE}{listener.getsockname()[1]}\n")
            cleanup.callback(place.unlink, missing_ok=True)
        ours, theirs = socket.socketpair()
        with theirs:
            shared = listener.fileno(), theirs.fileno()
            script = Path(__file__).with_name("_meeting_point.py")
            command = [sys.executable, "-I", "-S", str(script), *map(str, (*shared, size))]
            # In a session of its own, Ctrl-C does not take it from ranks that want to save their work first.
            _meeting_points.append(subprocess.Popen(command, pass_fds=shared, start_new_session=True))
    return ours


def _visit(place: Path | tuple[str, int], deadline: float) -> socket.socket:
    while (left := deadline - time.monotonic()) > 0:
        # Rank 0 may not be there yet.
        with contextlib.suppress(OSError, ValueError):
            address = (_LOOPBACK, int(place.read_text().removeprefix(_NOTE))) if isinstance(place, Path) else place
            line = socket.create_connection(address, left)
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return line
        time.sleep(0.02)
    raise TimeoutError
