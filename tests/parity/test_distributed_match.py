"""The checks that the tests of `distributed` make hold on PyTorch with Gloo, apart from those marked as ours."""

import sys

import jobs
import pytest


@pytest.mark.parametrize(
    ("program", "ranks", "count"), [("collectives.py", 3, 12), ("replicas.py", 3, 8), ("sharding.py", 4, 4)]
)
def test_the_checks_hold_on_pytorch(program, ranks, count, tmp_path):
    words = [sys.executable, jobs.PROGRAMS / "spawn.py", str(ranks), jobs.PROGRAMS / program]
    assert jobs.succeed(words, tmp_path) == f"{count} checks passed\n"
