"""The launcher. Most of its ranks here are shell commands, which start quickly."""

import socket
import sys

import jobs
import pytest

from rushlight.distributed import is_available, run


def shell(script, *options):
    return [*jobs.TORCHRUN, *options, "--no-python", "sh", "-c", script]


@pytest.mark.parametrize("backend", ["static", "c10d"])
def test_nodes_number_their_ranks_and_restart_together(backend, tmp_path):
    script = """echo $TORCHELASTIC_RESTART_COUNT $RANK $WORLD_SIZE >> seen
        case $TORCHELASTIC_RESTART_COUNT$RANK in 02) exit 5;; 0?) sleep 600;; esac"""
    shared = ["--nnodes=2", f"--rdzv_backend={backend}", f"--rdzv-endpoint=localhost:{jobs.free_port()}"]
    options = [[f"--node-rank={node}", f"--nproc-per-node={node + 1}", "--max-restarts=1"] for node in range(2)]
    for status, _, errors in map(jobs.finish, [jobs.start(shell(script, *shared, *own), tmp_path) for own in options]):
        assert (status, errors) == (0, "rushlight: rank 2 exited with status 5, so the job restarts.\n")
    assert sorted((tmp_path / "seen").read_text().splitlines())[-3:] == ["1 0 3", "1 1 3", "1 2 3"]


def test_a_failure_on_one_node_is_the_status_of_all(tmp_path):
    shared = ["--nnodes=2", f"--master-port={jobs.free_port()}"]
    nodes = [jobs.start(shell("exit $((RANK * 9))", *shared, f"--node-rank={node}"), tmp_path) for node in range(2)]
    assert {jobs.finish(node) for node in nodes} == {
        (9, "", "rushlight: rank 1 exited with status 9, so the job ends.\n")
    }


def test_a_node_that_nobody_joins_gives_up(capsys):
    with pytest.raises(SystemExit, match="1"):
        run.main(["--nnodes=2", f"--master-port={jobs.free_port()}", "--rdzv-conf=timeout=0.1", "train.py"])
    assert "nodes [1] did not join in 0.1 s" in capsys.readouterr().err


def test_a_launcher_that_is_killed_is_replaced(tmp_path):
    script = "echo $TORCHELASTIC_RESTART_COUNT; case $TORCHELASTIC_RESTART_COUNT$RANK in 01) kill -9 $PPID;; esac"
    options = ["--nnodes=2", "--max-restarts=1", f"--master-port={jobs.free_port()}", "--no-python"]
    impatient = "from rushlight.distributed import _nodes, run; _nodes._SECONDS_OF_SILENCE = 3; run.main()"
    first = jobs.start([sys.executable, "-c", impatient, *options, "sh", "-c", script], tmp_path)
    second = [*jobs.TORCHRUN, *options, "--node-rank=1", "sh", "-c", script]
    assert jobs.finish(jobs.start(second, tmp_path))[0] == -9
    assert "node 1 has been silent" in first.stderr.readline()
    assert [jobs.finish(job)[:2] for job in (jobs.start(second, tmp_path), first)] == [(0, "1\n"), (0, "0\n1\n")]


def test_options_may_be_set_as_accelerate_sets_them(capfd):
    options = run.get_args_parser().parse_known_args(["--training_script", "x", "--training_script_args", []])[0]
    vars(options).update(module=None, no_python=None, nproc_per_node="1", master_port="29500", training_script="-c")
    options.training_script_args = ["import os; print(os.environ['MASTER_PORT'])"]
    run.run(options)
    assert capfd.readouterr().out == "29500\n"


def test_output_goes_to_files_and_the_chosen_rank_is_shown(tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("PET_NPROC_PER_NODE", "2")
    options = ["--standalone", "--tee=1", "-r", "1:2", "--local-ranks-filter=1", f"--log-dir={tmp_path}"]
    run.main([*options, "--no-python", "sh", "-c", "echo out $RANK; echo error $RANK >&2"])
    shown = capfd.readouterr()
    assert shown.out == "[default1]:out 1\n" and "error 0" in shown.err and "error 1" not in shown.err
    assert [path.read_text() for path in sorted(tmp_path.rglob("*.log"))] == ["out 0\n", "error 1\n", "out 1\n"]


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("--nnodes=1:4", "cannot grow or shrink"),
        ("--nproc-per-node=0", "positive number"),
        ("--node-rank=1", "from 0 to 0"),
        ("--rdzv-backend=etcd", "static or c10d"),
        ("--rdzv-conf=protocol=https", "protocol is not available"),
        ("--tee=7", "3 for both"),
    ],
)
def test_wrong_options_are_refused(option, text, capsys):
    with pytest.raises(SystemExit, match="2"):
        run.main([option, "train.py"])
    assert text in capsys.readouterr().err


@pytest.mark.skipif(not is_available(), reason="needs mpi4py")
def test_ranks_meet_although_pytorch_s_launcher_holds_the_port(tmp_path):
    source = "import torch, torch.distributed as d; d.init_process_group(); d.all_reduce(x := torch.ones(1)); print(x)"
    with socket.create_server(("127.0.0.1", 0)) as held:
        shared = {"MASTER_PORT": str(held.getsockname()[1]), "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
        shared |= {"TORCHELASTIC_USE_AGENT_STORE": "True", "TMPDIR": str(tmp_path)}
        ranks = [jobs.start([*jobs.RUN, "-c", source], tmp_path, RANK=rank, **shared) for rank in "01"]
        assert list(map(jobs.finish, ranks)) == [(0, "tensor([2.])\n", "")] * 2
