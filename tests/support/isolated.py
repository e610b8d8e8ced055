"""Running a test's code in a process of its own, where it can be starved of memory, signalled or crashed."""

import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import contextlib, os
import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F

@contextlib.contextmanager
def spare_memory(nbytes):
    import resource
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + nbytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
"""

caps_memory = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on address space")
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no forks, signals or limits like these")


def run_isolated(code, *arguments):
    """Return the lines that `code` prints. It must succeed, and a hang fails too."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.splitlines()
