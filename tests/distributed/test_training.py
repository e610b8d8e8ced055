"""Several ranks learn what one process learns from the whole batch."""

import subprocess
import sys

import jobs
import pytest

import rushlight as rl
from rushlight.testing import assert_close

pytest.importorskip("mpi4py")


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    jobs.succeed([*jobs.RUN, jobs.PROGRAMS / "train.py", "alone.pt"], folder)
    return rl.load(folder / "alone.pt")["model"]


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("launcher", jobs.LAUNCHERS)
def test_ranks_end_where_one_process_does(launcher, count, alone, tmp_path):
    output = jobs.succeed(jobs.command(launcher, count, "train.py", "shared.pt"), tmp_path)
    assert output == f"{count} ranks trained from epoch 0\n"
    assert_close(rl.load(tmp_path / "shared.pt")["model"], alone, rtol=0, atol=1e-5)


def test_a_killed_job_resumes_to_the_same_bits(tmp_path):
    def train(*arguments):
        return jobs.finish(jobs.start(jobs.command("nproc", 2, "train.py", *arguments), tmp_path))[:2]

    assert train("unbroken.pt") == (0, "2 ranks trained from epoch 0\n")
    assert train("resumed.pt", 2) == (137, "")
    assert train("resumed.pt") == (0, "2 ranks trained from epoch 2\n")
    assert_close(*(rl.load(tmp_path / name)["model"] for name in ("resumed.pt", "unbroken.pt")), rtol=0, atol=0)


def test_ranks_on_two_hosts_end_where_one_process_does(tmp_path):
    probe = "unshare --map-root-user --net --pid --fork --mount-proc ip link add type veth"
    if subprocess.run(probe, shell=True, capture_output=True).returncode:
        pytest.skip("this machine does not let a user make network namespaces")
    output = jobs.succeed([jobs.PROGRAMS.parents[2] / "scripts/two_hosts.sh", sys.executable], tmp_path)
    assert output.count("the weights are within") == 2
    assert output.splitlines()[-3:] == [
        "attempt 0 trained from step 0, listening on ['10.0.0.1']",
        "attempt 1 trained from step 4, listening on ['10.0.0.1']",
        "the restarted job has the unbroken one's weights",
    ]
