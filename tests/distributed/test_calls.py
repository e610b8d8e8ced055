"""The checks of programs/, each set in one job, since a job takes a second to start."""

import jobs
import pytest

pytest.importorskip("mpi4py")


def test_collectives(tmp_path):
    assert jobs.succeed(jobs.command("nproc", 3, "collectives.py"), tmp_path) == "18 checks passed\n"


def test_replicas(tmp_path):
    assert jobs.succeed(jobs.command("nproc", 3, "replicas.py"), tmp_path) == "14 checks passed\n"
