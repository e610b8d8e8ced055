"""What each rank is told, and what happens when the ranks cannot meet."""

import socket
import sys
from datetime import timedelta

import jobs
import pytest

import rushlight as rl
from rushlight import distributed
from rushlight._base.launchers import mpi_placement
from rushlight.distributed._meeting_point import process_mapping

needs_mpi = pytest.mark.skipif(not distributed.is_available(), reason="needs mpi4py")


def test_nproc_sets_the_variables_of_torchrun_and_divides_the_cores(tmp_path, monkeypatch):
    names = "RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE MASTER_ADDR OMP_NUM_THREADS"
    source = "import os, sys; os.write(1, ' '.join([*map(os.getenv, sys.argv[1:]), '\\n']).encode())"
    launcher = "import os, sys, rushlight as rl, rushlight.cli as cli; rl.set_num_threads(7); "
    launcher += "del os.environ['OMP_NUM_THREADS'], os.environ['MASTER_ADDR']; cli.main()"
    output = jobs.succeed([sys.executable, "-c", launcher, "run", "--nproc=2", "-c", source, *names.split()], tmp_path)
    assert sorted(output.splitlines()) == ["0 0 2 2 127.0.0.1 3 ", "1 1 2 2 127.0.0.1 3 "]


@pytest.mark.parametrize("words", [["0", "x.py"], ["two", "x.py"], ["2"], []])
def test_nproc_needs_a_count_and_a_program(words, tmp_path):
    status, _, errors = jobs.finish(jobs.start([*jobs.RUN, "--nproc", *words], tmp_path))
    assert status == 2 and "--nproc needs a positive number" in errors


@pytest.mark.parametrize(
    "variables",
    [
        {"OMPI_COMM_WORLD_RANK": "5", "OMPI_COMM_WORLD_SIZE": "8", "OMPI_COMM_WORLD_LOCAL_RANK": "1"},
        {"PMI_RANK": "5", "PMI_SIZE": "8", "MPI_LOCALRANKID": "1"},
        {"PMIX_RANK": "5", "SLURM_STEP_NUM_TASKS": "8", "SLURM_LOCALID": "1"},
        {"PMI_JOBID": "7.0", "PMI_RANK": "5", "PMI_SIZE": "8", "SLURM_LOCALID": "1"},
    ],
)
def test_each_launcher_s_variables_are_understood(variables, monkeypatch):
    assert mpi_placement() == {}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert mpi_placement() == {"RANK": "5", "WORLD_SIZE": "8", "LOCAL_RANK": "1"}


def test_ranks_are_mapped_to_hosts():
    assert process_mapping("aabbcc") == "(vector,(0,3,2))"
    assert process_mapping("ababb") == "(vector,(0,2,1),(0,1,1),(1,1,2))"


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    assert not distributed.is_available() and not distributed.is_initialized()
    for call in (distributed.init_process_group, lambda: rl.nn.parallel.DistributedDataParallel(rl.nn.Linear(1, 1))):
        with pytest.raises(RuntimeError, match=r"pip install 'rushlight\[distributed\]'"):
            call()


@needs_mpi
@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({}, ValueError, "variable RANK"),
        ({"rank": 0, "world_size": 2}, ValueError, "variable MASTER_ADDR"),
        ({"rank": 2, "world_size": 2}, ValueError, "from 0 to world_size"),
        ({"backend": "carrier pigeon"}, ValueError, "unknown backend"),
        ({"timeout": 5}, TypeError, "timedelta"),
        ({"init_method": "http://localhost"}, RuntimeError, "no rendezvous"),
        ({"init_method": "tcp://localhost?rank=0&world_size=2"}, ValueError, "a port"),
        ({"store": {}}, TypeError, "must be a TCPStore"),
    ],
)
def test_bad_arguments(options, error, text):
    with pytest.raises(error, match=text):
        distributed.init_process_group(**options)


@needs_mpi
@pytest.mark.parametrize("rank", [0, 1])
def test_a_rank_that_nobody_joins_times_out(rank, tmp_path):
    with pytest.raises(distributed.DistStoreError, match=r"timed out after 0\.3 s"):
        distributed.init_process_group("gloo", f"file://{tmp_path}/meeting", timedelta(seconds=0.3), 2, rank)
    assert not list(tmp_path.iterdir())


@needs_mpi
def test_a_taken_port_and_a_file_of_other_data_are_left_alone(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(distributed.DistNetworkError, match="in use"):
        distributed.init_process_group("gloo", f"tcp://localhost:{taken.getsockname()[1]}", rank=0, world_size=2)
    (notes := tmp_path / "notes").write_text("precious")
    with pytest.raises(ValueError, match="other data"):
        distributed.init_process_group("gloo", f"file://{notes}", rank=0, world_size=2)
    assert notes.read_text() == "precious"


@needs_mpi
def test_a_rank_of_another_job_is_turned_away_and_the_right_one_admitted(tmp_path):
    source = "import torch, torch.distributed as d; d.init_process_group(); d.all_reduce(x := torch.ones(1)); print(x)"
    port = str(jobs.free_port())

    def start(rank, size):
        return jobs.start([*jobs.RUN, "-c", source], tmp_path, RANK=rank, WORLD_SIZE=size, MASTER_PORT=port)

    first = start("0", "2")
    assert "rank 0 has world_size=2" in jobs.finish(start("1", "3"))[2]
    assert [jobs.finish(job) for job in (start("1", "2"), first)] == [(0, "tensor([2.])\n", "")] * 2
    assert jobs.finish(start("0", "1")) == (0, "tensor([1.])\n", "")


@needs_mpi
def test_ranks_meet_although_a_library_has_started_mpi_in_each_alone(tmp_path):
    source = """if True:
        from mpi4py import MPI
        import torch, torch.distributed as dist
        assert MPI.COMM_WORLD.size == 1
        dist.init_process_group()
        dist.all_reduce(x := torch.tensor(dist.get_rank() + 1), dist.ReduceOp.MAX, dist.new_group(), True).wait()
        dist.send(x + 1, 0) if dist.get_rank() else print(dist.recv(x), x, MPI.COMM_WORLD.size)"""
    job = jobs.start([*jobs.RUN, "--nproc", "2", "-c", source], tmp_path, UCX_TLS="self,sm")
    assert jobs.finish(job) == (0, "1 tensor(3) 2\n", "")


@needs_mpi
def test_forked_ranks_may_have_loader_workers_and_finish_at_different_times(tmp_path):
    source = """if True:
        import time, torch, torch.distributed as dist
        from torch.utils.data import DataLoader, DistributedSampler

        def run(rank):
            dist.init_process_group(rank=rank, world_size=2)
            lone = dist.new_group([0], use_local_synchronization=True)
            for total in DataLoader(range(4), 2, sampler=DistributedSampler(range(4), shuffle=False), num_workers=1):
                dist.all_reduce(total)
            if rank == 0:
                time.sleep(1)
                dist.barrier(lone)
                print(total.tolist())

        torch.multiprocessing.start_processes(run, nprocs=2, start_method="fork")"""
    assert jobs.finish(jobs.start([*jobs.RUN, "-c", source], tmp_path)) == (0, "[1, 5]\n", "")
