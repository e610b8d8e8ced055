"""A job in which one rank fails ends, says why, and leaves nothing behind. Its other ranks would wait for minutes."""

import signal
import sys
import time
from pathlib import Path

import jobs
import pytest

pytest.importorskip("mpi4py")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_nothing_is_left(folder):
    notes = list(folder.glob("*.pid"))
    assert len(notes) == 2
    wait_until(lambda: not any(is_running(note.stem) for note in notes))
    assert not [name for note in notes for name in note.read_text().splitlines() if Path(name).exists()]


@pytest.mark.parametrize("launcher", jobs.LAUNCHERS)
@pytest.mark.parametrize(("how", "others"), [("raise", "barrier"), ("kill", "barrier"), ("exit", "sleep")])
def test_a_failing_rank_ends_the_job(launcher, how, others, tmp_path):
    status, _, errors = jobs.finish(jobs.start(jobs.command(launcher, 2, "failing.py", how, others), tmp_path))
    assert status != 0
    if how == "raise":
        assert 'failing.py", line' in errors and "KeyError: 'the fault of rank 1'" in errors
    if launcher == "nproc":
        assert status == {"raise": 1, "kill": 137, "exit": 3}[how] and "rushlight: rank 1 " in errors
    assert_nothing_is_left(tmp_path)


@pytest.mark.parametrize(("launcher", "others"), [("nproc", "recv"), ("mpiexec", "barrier")])
def test_waiting_for_a_rank_that_has_finished_raises(launcher, others, tmp_path):
    status, _, errors = jobs.finish(jobs.start(jobs.command(launcher, 2, "failing.py", "return", others), tmp_path))
    assert status != 0 and "rank 1 has already exited" in errors
    assert_nothing_is_left(tmp_path)


def test_a_rank_that_raises_ends_the_job_although_mpi4py_started_mpi(tmp_path):
    source = "import mpi4py.MPI, runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0])"
    words = [jobs.MPIEXEC, "-n", "2", *jobs.RUN, "-c", source, jobs.PROGRAMS / "failing.py", "raise", "sleep"]
    status, _, errors = jobs.finish(jobs.start(words, tmp_path, UCX_TLS="self,sm"))
    assert status != 0 and "the fault of rank 1" in errors
    assert_nothing_is_left(tmp_path)


def test_mpi_abort_ends_the_job(tmp_path):
    status, _, errors = jobs.finish(jobs.start(jobs.command("nproc", 2, "failing.py", "abort", "sleep"), tmp_path))
    assert status != 0 and "MPI_Abort" in errors and not (tmp_path / "went on").exists()
    assert_nothing_is_left(tmp_path)


def test_a_failure_that_nobody_waited_for_ends_the_job(tmp_path):
    source = """if True:
        import warnings, torch, torch.distributed as dist
        dist.init_process_group()
        warnings.simplefilter("error")
        dist.all_reduce(x := torch.tensor([dist.get_rank() + 0.5]), dist.ReduceOp.MAX)
        assert x == 1.5
        dist.all_reduce(torch.ones(1 + dist.get_rank()), async_op=True)"""
    status, _, errors = jobs.finish(jobs.start([*jobs.RUN, "--nproc", "2", "-c", source], tmp_path))
    assert status == 1 and "the ranks disagree" in errors and "AssertionError" not in errors


def test_ranks_started_by_hand_notice_a_death(tmp_path):
    words, shared = [*jobs.RUN, jobs.PROGRAMS / "failing.py", "kill", "barrier"], str(jobs.free_port())
    ranks = [jobs.start(words, tmp_path, RANK=rank, WORLD_SIZE="2", MASTER_PORT=shared) for rank in "01"]
    (status, _, errors), _ = map(jobs.finish, ranks)
    assert status == 1 and "another rank has died" in errors
    assert_nothing_is_left(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_ranks_end_with_their_launcher(number, tmp_path):
    # A shell starts its background jobs so.
    ignoring = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
    job = jobs.start([*ignoring, *jobs.command("nproc", 2, "failing.py", "stay", "barrier")], tmp_path)
    wait_until((tmp_path / "ready").exists)
    job.send_signal(number)
    assert jobs.finish(job)[0] == {signal.SIGINT: 130, signal.SIGKILL: -9}[number]
    assert_nothing_is_left(tmp_path)
