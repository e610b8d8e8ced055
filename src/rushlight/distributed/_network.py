"""Sockets among the processes of a job: where they listen, and how each end shows that it belongs.

Both ends of a connection prove that they know the job's key, without sending it, before either reads anything else.
"""

from __future__ import annotations

import contextlib
import hmac
import ipaddress
import os
import secrets
import socket
import struct
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rushlight.distributed._errors import DistNetworkError

LOOPBACK, KEY_VARIABLE = "127.0.0.1", "RUSHLIGHT_JOB_KEY"
Address = tuple[str, int]
_SECONDS_TO_PROVE, _PROOF_BYTES = 20.0, 32
_SIOCGIFADDR = 0x8915


def job_key() -> bytes:
    """The variable's value, or else a secret that is made once and that only this user can read."""
    if given := os.environ.get(KEY_VARIABLE):
        return given.strip().encode()
    for folder in (Path(os.path.expanduser("~/.rushlight")), Path(tempfile.gettempdir(), f"rushlight-{os.getuid()}")):
        with contextlib.suppress(OSError):
            folder.mkdir(0o700, exist_ok=True)
            if not (path := folder / "job_key").exists():
                with tempfile.NamedTemporaryFile("w", dir=folder) as draft, contextlib.suppress(FileExistsError):
                    print(secrets.token_hex(), file=draft, flush=True)
                    os.link(draft.name, path)  # Of several ranks that get here at once, one wins.
            if path.stat().st_uid == folder.stat().st_uid == os.getuid() and (key := path.read_bytes().strip()):
                return key
    raise DistNetworkError(f"No key for the job can be kept in ~/.rushlight. Set {KEY_VARIABLE} to a secret.")


def _shares_key(connection: socket.socket, key: bytes, own_role: bytes, other_role: bytes) -> bool:
    def exchange(sent: bytes) -> bytes:
        connection.sendall(sent)
        received = b""
        while len(received) < len(sent):
            if not (more := connection.recv(len(sent) - len(received))):
                raise ConnectionResetError("the other end has closed the connection")
            received += more
        return received

    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    theirs = exchange(ours := secrets.token_bytes(_PROOF_BYTES))
    # The role is signed too, so that a stranger cannot have a listener answer its own challenge.
    proof = exchange(hmac.digest(key, own_role + ours + theirs, "sha256"))
    return hmac.compare_digest(proof, hmac.digest(key, other_role + theirs + ours, "sha256"))


def is_loopback(host: str) -> bool:
    """Whether the very name means this machine alone. A host's own name does not, whatever it resolves to."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def listen(host: str, port: int, one_host: bool = False) -> socket.socket:
    """Listen where the others will look for `host`, and no more widely."""
    family, *_, address = socket.getaddrinfo(LOOPBACK if host == "localhost" else host, port)[0]
    if is_loopback(str(address[0])) and not (is_loopback(host) or one_host):
        # Debian resolves a host's own name to loopback. Nothing here tells which address the other hosts get.
        family, address = socket.AF_INET, ("", port)
    return socket.create_server(address, family=family, backlog=socket.SOMAXCONN)


def free_port() -> int:
    with listen(LOOPBACK, 0) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(listener: socket.socket, handle: Callable[[socket.socket], None]) -> Iterator[None]:
    """During the block, call `handle` in a thread for each visitor that has the key. Then close `listener`."""

    def greet(connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError):
            connection.settimeout(_SECONDS_TO_PROVE)
            if _shares_key(connection, key, b"listener", b"visitor"):
                connection.settimeout(None)
                handle(connection)

    def accept_all() -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=greet, args=(listener.accept()[0],), daemon=True).start()

    with listener:
        key = job_key()
        threading.Thread(target=accept_all, name="rushlight listener", daemon=True).start()
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)  # Closing alone would not interrupt `accept`.


def connect(find: Callable[[], Address], deadline: float) -> socket.socket:
    """A connection to a listener that has the key. It may not be there yet, so `find` is tried until `deadline`."""
    key = job_key()
    while (left := deadline - time.monotonic()) > 0:
        with contextlib.suppress(OSError, ValueError), contextlib.ExitStack() as cleanup:
            host, port = find()
            line = cleanup.enter_context(socket.create_connection((host, port), left))
            if not _shares_key(line, key, b"visitor", b"listener"):
                raise DistNetworkError(
                    f"The program at {host}:{port} does not have this job's key. Give all hosts the same secret in "
                    f"{KEY_VARIABLE} or in ~/.rushlight/job_key; if they have it, another job holds that port."
                )
            cleanup.pop_all()
            return line
        time.sleep(0.02)
    raise TimeoutError


def host_identity() -> str:
    """The same for processes that can share memory and loopback. Containers may have one name and yet be apart."""
    marks = [socket.gethostname()]
    with contextlib.suppress(OSError):
        marks += [Path("/proc/sys/kernel/random/boot_id").read_text().strip(), os.readlink("/proc/self/ns/net")]
    return "/".join(marks)


def devices_for(address: str) -> list[str]:
    """UCX's names for the interface that has `address`, and for any InfiniBand ports. Empty if there is none such."""
    import fcntl  # Windows has none, and must be able to import this module.

    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        for _, name in socket.if_nameindex():
            with contextlib.suppress(OSError):
                answer = fcntl.ioctl(probe, _SIOCGIFADDR, struct.pack("40s", name.encode()))
                if socket.inet_ntoa(answer[20:24]) == address:
                    ports = Path("/sys/class/infiniband").glob("*/ports/*")
                    return [name, *(f"{port.parents[1].name}:{port.name}" for port in ports)]
    return []
