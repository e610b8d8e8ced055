"""Loading in worker processes: what comes across, and what is left when things go wrong."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import rushlight as rl
from rushlight.utils.data import DataLoader, IterableDataset, TensorDataset, get_worker_info

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.fixture(autouse=True)
def no_process_is_left():
    before = multiprocessing.active_children()
    yield
    assert set(multiprocessing.active_children()) <= set(before)


def loader_of(make, length=6, **options):
    """A loader whose batch `i` is `make(i)`, computed in a worker."""
    return DataLoader(
        range(length), None, collate_fn=make, **{"num_workers": 2, "multiprocessing_context": "fork", **options}
    )


@pytest.mark.parametrize("context", ["fork", "spawn", "forkserver"])
def test_every_start_method(context):
    dataset = TensorDataset(rl.arange(50_000.0).view(5, -1), rl.arange(5))
    batches = list(DataLoader(dataset, 2, num_workers=2, multiprocessing_context=context))
    assert all(rl.equal(rl.cat(parts), whole) for parts, whole in zip(zip(*batches), dataset.tensors, strict=True))


@pytest.mark.parametrize("size", [0, 3, 10_000])
@pytest.mark.parametrize("dtype", [rl.float32, rl.bfloat16, rl.bool])
def test_tensors_arrive_whole_and_writable_without_their_base(size, dtype):
    base = (rl.arange(8 * size) % 3).to(dtype).view(2, 4, size)
    sent = [base.permute(2, 0, 1), base[1, ::2], base[:1].expand(3, 4, size), base.sum()]
    ((received, array, text),) = loader_of(lambda _: (sent, np.arange(size), "x" * 10 * size), 1)
    for got, want in zip(received, sent):
        assert got.dtype == want.dtype and rl.equal(got, want) and got.untyped_storage().nbytes() == want.nbytes
        assert not got.zero_().any()
    assert received[0].stride() == sent[0].stride() or not size
    assert array.tolist() == list(range(size)) and array.flags.writeable and len(text) == 10 * size


def test_keeping_every_batch_does_not_use_up_file_descriptors():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 120, limits[1]))
    try:
        batches = list(loader_of(lambda i: rl.full((10_000,), i), 300))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert [batch[-1].item() for batch in batches] == list(range(300))


def test_deep_prefetching_of_long_key_lists_does_not_deadlock():
    loader = DataLoader(range(10**6), 5000, num_workers=1, prefetch_factor=200, collate_fn=list, timeout=60)
    assert sum(map(len, loader)) == 10**6


def test_order_is_kept_unless_waived():
    gate = multiprocessing.get_context("fork").Event()
    assert list(loader_of(lambda i: time.sleep(0.1 * (i == 0)) or i)) == list(range(6))
    batches = iter(loader_of(lambda i: (i or gate.wait(60)) and i, in_order=False))
    assert next(batches) == 1
    gate.set()
    assert sorted(batches) == [0, 2, 3, 4, 5]


def test_workers_take_turns_until_each_stream_ends():
    class Shares(IterableDataset):
        def __iter__(self):
            return iter([range(5), range(10, 11)][get_worker_info().id])

    loader = DataLoader(Shares(), 2, num_workers=2, multiprocessing_context="fork")
    assert [batch.tolist() for batch in loader] == [[0, 1], [10], [2, 3], [4]] and get_worker_info() is None


def test_workers_are_seeded_apart_and_then_set_up():
    def draw(_):
        return np.random.rand(), rl.rand(()).item(), get_worker_info().seed - rl.initial_seed(), set_up

    set_up = []
    loader = loader_of(draw, 2, worker_init_fn=set_up.append)
    rl.manual_seed(0)
    first, second = list(loader), list(loader)
    rl.manual_seed(0)
    assert list(loader) == first and [sample[2:] for sample in first] == [(0, [0]), (0, [1])]
    assert len({number for sample in first + second for number in sample[:2]}) == 8


def test_persistent_workers_serve_every_epoch_and_forget_an_abandoned_one():
    loader = loader_of(lambda i: (i, os.getpid()), persistent_workers=True)
    abandoned = next(iter(loader))
    first, second = list(loader), list(loader)
    assert first == second and first[0] == abandoned and [i for i, _ in first] == list(range(6))


def test_leaving_the_loop_ends_the_workers():
    for _ in loader_of(lambda i: np.zeros(1000), 10**6, prefetch_factor=500):
        workers = multiprocessing.active_children()
        break
    assert [worker.exitcode for worker in workers] == [0, 0]


class Fussy(KeyError):
    def __init__(self, needs, two):
        super().__init__(f"{needs} {two}")


def fail(error):
    raise error


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: int("broken sample"), ValueError, "broken sample"),
        (lambda: fail(EOFError("short file")), EOFError, "short file"),
        (lambda: fail(Fussy("odd", "constructor")), KeyError, "odd constructor"),
        (lambda: fail(type("Local", (OSError,), {})("unpicklable")), OSError, "Local: unpicklable"),
        (lambda: (i for i in "unsendable"), TypeError, "generator"),
        (lambda: rl.ones(1, requires_grad=True) * 2, RuntimeError, "Detach"),
    ],
)
def test_an_error_keeps_its_type_and_the_epoch_can_go_on(make, error, message):
    batches = iter(loader_of(lambda i: make() if i == 1 else i, 3))
    assert next(batches) == 0
    with pytest.raises(error, match=message) as caught:
        next(batches)
    assert caught.match("worker process 1") and list(batches) == [2]


@pytest.mark.parametrize(
    ("action", "options", "message"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), {}, "killed by signal 9"),
        (lambda: os._exit(3), {"persistent_workers": True}, "exit code 3"),
        (lambda: time.sleep(600), {"timeout": 0.2}, "timed out after 0.2"),
    ],
)
def test_a_lost_worker_raises(action, options, message):
    loader = loader_of(lambda i: action() if i == 3 else i, **options)
    for _ in range(2):
        with pytest.raises(RuntimeError, match=message):
            list(loader)


STUCK = """
import signal, time
from rushlight.utils.data import DataLoader
signal.signal(signal.SIGINT, signal.default_int_handler)
stall = lambda i: i and time.sleep(600)
for _ in DataLoader(range(9), None, num_workers=2, collate_fn=stall, multiprocessing_context="fork"):
    print("ready", flush=True)
"""


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)], ids=["Ctrl-C", "kill"]
)
def test_busy_workers_end_with_the_main_process(send, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", STUCK], start_new_session=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            send(process.pid, number)
            _, errors = process.communicate(timeout=60)  # The pipes close only when every worker has gone too.
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == -number and errors.count("KeyboardInterrupt") == (number == signal.SIGINT)


def run_dry(*_):
    return next(iter(()))


class DryAtTwo(rl.utils.data.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return run_dry() if index == 2 else index


class Counting(rl.utils.data.IterableDataset):
    def __iter__(self):
        return iter(range(6))


@pytest.mark.parametrize("num_workers", [0, 2])
@pytest.mark.parametrize("batch_size", [None, 2])
@pytest.mark.parametrize(("dataset", "collate_fn"), [(DryAtTwo(), None), (range(6), run_dry), (Counting(), run_dry)])
def test_a_stray_stop_iteration_does_not_end_the_epoch(dataset, collate_fn, batch_size, num_workers):
    with pytest.raises(RuntimeError, match="raised StopIteration"):
        list(DataLoader(dataset, batch_size, num_workers=num_workers, collate_fn=collate_fn))


def test_a_stray_stop_iteration_in_worker_init_fn_is_reported():
    with pytest.raises(RuntimeError, match="worker_init_fn raised StopIteration"):
        list(DataLoader(range(6), num_workers=1, worker_init_fn=run_dry))


class Tagged(rl.Tensor):
    pass


class PicklesItself(rl.Tensor):
    def __reduce_ex__(self, protocol):
        return super().__reduce_ex__(protocol)


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("cls", [rl.Tensor, Tagged, PicklesItself, rl.nn.Parameter])
def test_any_view_brings_only_its_own_elements(cls, requires_grad):
    row = rl.Tensor._make_subclass(cls, rl.arange(50_000.0).view(500, 100)[7], requires_grad)
    row.label = "seven"
    (batch,) = DataLoader([{"rows": [row]}], batch_size=None, num_workers=1)
    (arrived,) = batch["rows"]
    assert (type(arrived), arrived.label, arrived.requires_grad) == (cls, "seven", requires_grad)
    assert arrived.tolist() == list(range(700, 800))
    assert arrived.untyped_storage().nbytes() == 400
