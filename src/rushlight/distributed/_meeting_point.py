"""The process through which ranks that no `mpiexec` started become one MPI job.

MPICH asks its launcher for the other ranks' addresses in PMI-1, a protocol of text lines, and this answers in the
launcher's place. No tensor passes through it. Rank 0 starts it as a script, since MPI holds the GIL while it starts,
and hands it the connections of the ranks that it has admitted. It listens on no port.
If a rank's connection ends without a `finalize`, this process exits, and the others see their connections close.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import socket
import sys
import threading
from collections.abc import Sequence

_FIXED_ANSWERS = {
    "init": "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0",
    "get_maxes": "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024 rc=0",
    "get_appnum": "cmd=appnum appnum=0 rc=0",
    "get_universe_size": "cmd=universe_size size=-1 rc=0",
    # MPICH names its shared memory after this.
    "get_my_kvsname": f"cmd=my_kvsname kvsname=rushlight_{os.urandom(8).hex()} rc=0",
}


def process_mapping(hosts: Sequence[str]) -> str:
    """Which ranks share a host, as blocks of (first host, number of hosts, ranks on each)."""
    numbers = {host: number for number, host in enumerate(dict.fromkeys(hosts))}
    blocks: list[list[int]] = []
    for host, run in itertools.groupby(hosts):
        length = len(list(run))
        if blocks and blocks[-1][2] == length and blocks[-1][0] + blocks[-1][1] == numbers[host]:
            blocks[-1][1] += 1
        else:
            blocks.append([numbers[host], 1, length])
    return f"(vector,{','.join(f'({first},{count},{length})' for first, count, length in blocks)})"


def _say(connection: socket.socket, line: str) -> None:
    connection.sendall(f"{line}\n".encode())


class MeetingPoint:
    """`hosts` tells which of the ranks at the ends of `connections` are together."""

    def __init__(self, connections: Sequence[socket.socket], hosts: Sequence[str]) -> None:
        self.connections, self.size, self.lock = connections, len(connections), threading.Lock()
        self.values = {"PMI_process_mapping": process_mapping(hosts)}
        self.at_barrier = self.finished = 0

    def serve(self, connection: socket.socket) -> None:
        with contextlib.suppress(OSError, ValueError, KeyError):
            for line in connection.makefile("rb"):
                request = dict(field.split("=", 1) for field in line.decode().split())
                with self.lock:
                    self.answer(connection, request)
                if request["cmd"] == "finalize":
                    return
        os._exit(1)

    def answer(self, connection: socket.socket, request: dict[str, str]) -> None:
        match request["cmd"]:
            case "put":
                self.values[request["key"]] = request["value"]
                _say(connection, "cmd=put_result rc=0")
            case "get":
                value = self.values.get(request["key"])
                _say(
                    connection, f"cmd=get_result {'rc=-1 msg=unknown_key' if value is None else f'rc=0 value={value}'}"
                )
            case "barrier_in":
                self.at_barrier = (self.at_barrier + 1) % self.size
                if not self.at_barrier:
                    for each in self.connections:
                        _say(each, "cmd=barrier_out rc=0")
            case "finalize":
                _say(connection, "cmd=finalize_ack rc=0")
                self.finished += 1
                if self.finished == self.size:
                    os._exit(0)
            case command:
                _say(connection, _FIXED_ANSWERS[command])


if __name__ == "__main__":
    descriptors, hosts = zip(*(seat.split(":") for seat in sys.argv[1:]))
    point = MeetingPoint([socket.socket(fileno=int(descriptor)) for descriptor in descriptors], hosts)
    for connection in point.connections:
        threading.Thread(target=point.serve, args=(connection,)).start()
