"""The checks that the tests of `distributed` make hold on PyTorch with Gloo, apart from those marked as ours."""

import sys

import jobs
import pytest


@pytest.mark.parametrize(("program", "count"), [("collectives.py", 12), ("replicas.py", 8)])
def test_the_checks_hold_on_pytorch(program, count, tmp_path):
    words = [sys.executable, jobs.PROGRAMS / "spawn.py", "3", jobs.PROGRAMS / program]
    assert jobs.succeed(words, tmp_path) == f"{count} checks passed\n"
