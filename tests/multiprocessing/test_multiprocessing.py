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


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_file_system_strategy_needs_few_descriptors(method, tmp_path):
    script = tmp_path / "many.py"
    script.write_text(f"""
import resource
import rushlight as rl
import rushlight.multiprocessing as mp

def work(given, inbox, outbox):
    mp.set_sharing_strategy("file_system")
    own = rl.full((2,), -1.0).share_memory_()
    for tensor in given + [inbox.get() for _ in range(200)]:
        tensor += 1
    outbox.put(own)
    inbox.get()

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    mp.set_sharing_strategy("file_system")
    context = mp.get_context({method!r})
    given = [rl.full((size % 40,), float(size)).share_memory_() for size in range(200)]
    inbox, outbox = context.Queue(), context.Queue()
    child = context.Process(target=work, args=(given, inbox, outbox), daemon=True)
    child.start()
    sent = [rl.full((2,), float(number)) for number in range(200)]
    for tensor in sent:
        inbox.put(tensor)
    assert outbox.get(timeout=60).tolist() == [-1, -1]
    inbox.put(None)
    child.join()
    assert all((tensor == number + 1).all() for each in (given, sent) for number, tensor in enumerate(each))
    assert sent[5].is_shared() and sent[5].untyped_storage().nbytes() == 8
""")
    subprocess.run([sys.executable, script], check=True, timeout=120)


def test_a_shared_adagrad_counts_the_steps_of_other_processes():
    parameter = rl.nn.Parameter(rl.zeros(5)).share_memory_()
    parameter.grad = rl.ones(5)
    optimizer = rl.optim.Adagrad([parameter])
    optimizer.share_memory()
    child = rl.multiprocessing.get_context("fork").Process(target=optimizer.step)
    child.start()
    child.join()
    assert optimizer.state[parameter]["step"] == 1
