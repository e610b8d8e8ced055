"""The checks of programs/, each set in one job, since a job takes a second to start."""

import os
import shutil

import jobs
import pytest

pytest.importorskip("mpi4py")


def test_collectives(tmp_path):
    assert jobs.succeed(jobs.command("nproc", 3, "collectives.py"), tmp_path) == "18 checks passed\n"


def test_replicas(tmp_path):
    assert jobs.succeed(jobs.command("nproc", 3, "replicas.py"), tmp_path) == "15 checks passed\n"


def test_sharding(tmp_path):
    assert jobs.succeed(jobs.command("nproc", 4, "sharding.py"), tmp_path) == "15 checks passed\n"


@pytest.mark.skipif(not shutil.which("g++"), reason="the stand-in for CuPy compiles kernels with g++")
def test_gpus_on_a_stand_in_for_nccl(tmp_path):
    search_path = os.pathsep.join(filter(None, [os.path.dirname(jobs.__file__), os.environ.get("PYTHONPATH")]))
    words = jobs.command("nproc", 2, "gpus.py", "--stand-in")
    assert jobs.succeed(words, tmp_path, PYTHONPATH=search_path) == "4 checks passed\n"
