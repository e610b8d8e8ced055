"""Tensors between processes, and groups of processes."""

import os
import signal
import subprocess
import sys
import time

import pytest

import rushlight as rl
from rushlight import multiprocessing as mp

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def test_spawned_processes_write_into_shared_parameters(tmp_path):
    (script := tmp_path / "hogwild.py").write_text(
        """if True:
        import multiprocessing, rushlight as rl

        def work(parameter, view):
            view.fill_(parameter.sum().item())

        if __name__ == "__main__":
            parameter = rl.nn.Parameter(rl.ones(3)).share_memory_()
            child = multiprocessing.get_context("spawn").Process(target=work, args=(parameter, parameter.data[1:]))
            child.start()
            child.join()
            print(parameter.tolist())
        """
    )
    assert subprocess.check_output([sys.executable, script], text=True, timeout=60) == "[1.0, 3.0, 3.0]\n"


def test_a_tensor_sent_is_shared_with_its_views():
    here, there = mp.Pipe()
    base = rl.zeros(4)
    here.send([base[2:], rl.empty(0)])
    here.send(base)
    (tail, empty), whole = there.recv(), there.recv()
    tail.fill_(1)
    assert base.tolist() == [0, 0, 1, 1] and base.is_shared() and empty.shape == (0,)
    assert whole.untyped_storage() is tail.untyped_storage()
    with pytest.raises(RuntimeError, match="non-leaf"):
        here.send(rl.ones(1, requires_grad=True) * 2)


def test_shared_memory_is_freed():
    before = len(os.listdir("/dev/fd"))
    for _ in range(20):
        rl.ones(2).share_memory_()
    assert len(os.listdir("/dev/fd")) <= before


def test_every_process_gets_its_index():
    seen = rl.zeros(3).share_memory_()
    mp.start_processes(lambda index, value: seen[index].fill_(value + index), (5,), 3, start_method="fork")
    assert seen.tolist() == [5, 6, 7]


@pytest.mark.parametrize(
    ("fail", "error", "text"),
    [
        (lambda: {}["x" * 100_000], mp.ProcessRaisedException, "KeyError"),
        (lambda: sys.exit(3), mp.ProcessExitedException, "exit code 3"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), mp.ProcessExitedException, "SIGKILL"),
    ],
)
def test_one_failure_stops_the_group(fail, error, text):
    group = mp.start_processes(lambda index: fail() if index else time.sleep(600), (), 2, False, start_method="fork")
    with pytest.raises(error, match=text) as caught:
        while not group.join():
            pass
    assert caught.value.error_index == 1 and not any(process.is_alive() for process in group.processes)
