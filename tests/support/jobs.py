"""Starting the programs of distributed/programs as jobs of several ranks."""

import os
import socket
import subprocess
import sys
from pathlib import Path

PROGRAMS = Path(__file__).parents[1] / "distributed" / "programs"
RUN = [sys.executable, "-m", "rushlight", "run"]
# Unlike the usual `mpiexec`, this one opens no port.
MPIEXEC = Path(sys.executable).with_name("mpiexec.gforker")
TORCHRUN = [*RUN, "-m", "torch.distributed.run"]
# Tests share their cores, so ranks sleep while they wait. The key keeps them out of the home directory.
SETTINGS = {"OMP_NUM_THREADS": "1", "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1", "RUSHLIGHT_JOB_KEY": "the key of the tests"}
LAUNCHERS = ["nproc", "mpiexec", "spawn"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def command(launcher, count, program, *arguments):
    start = {
        "nproc": [*RUN, "--nproc", count],
        "mpiexec": [MPIEXEC, "-n", count, *RUN],
        "spawn": [*RUN, PROGRAMS / "spawn.py", count],
    }
    return [str(word) for word in (*start[launcher], PROGRAMS / program, *arguments)]


def start(words, folder, **variables):
    address = {"MASTER_ADDR": "localhost", "MASTER_PORT": str(free_port()), "GLOO_SOCKET_IFNAME": "lo"}
    environment = {**os.environ, **SETTINGS, **address, **variables}
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(
        list(map(str, words)), cwd=folder, env=environment, text=True, stdin=subprocess.DEVNULL, **pipes
    )


def finish(job):
    """The job's status, output and errors. Its pipes close only when every process in it has ended."""
    try:
        output, errors = job.communicate(timeout=180)
    finally:
        job.kill()
    return job.returncode, output, errors


def succeed(words, folder, **variables):
    status, output, errors = finish(start(words, folder, **variables))
    assert status == 0, output + errors
    return output
