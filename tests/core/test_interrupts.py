"""Ctrl-C ends long work, and leaves the process usable.

No test reads a clock. Each kernel would take minutes, so one that is not interrupted meets a limit on processor time.
"""

import numpy as np
import pytest
from isolated import run_isolated

import rushlight as rl

INTERRUPTING = """
import resource, signal, threading
from functools import partial

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits SIG_IGN.

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

def spread(*shape, dtype=None):
    return rl.ones(shape[-1], dtype=dtype).expand(shape)

def interrupt(work):
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        work()
    except KeyboardInterrupt:
        print("interrupted", (rl.ones(256, 256) @ rl.ones(256, 256)).mean().item())
"""

LONG_WORK = {
    "matmul": "rl.mm, spread(8192, 1 << 21), spread(1 << 21, 8192)",
    "float64 matmul": "rl.mm, spread(8192, 1 << 20, dtype=rl.double), spread(1 << 20, 8192, dtype=rl.double)",
    "integer matmul": "rl.mm, spread(4096, 1 << 16, dtype=rl.long), spread(1 << 16, 512, dtype=rl.long)",
    "convolution": "F.conv2d, rl.ones(1, 16, 1024, 1024), rl.ones(16, 16, 256, 256)",
    "thin convolution": "F.conv2d, rl.ones(1, 1, 3000, 3000), rl.ones(1, 1, 1500, 1500)",
    "attention": "F.scaled_dot_product_attention, spread(1, 1, 1 << 22, 8), *[spread(1, 1, 1 << 16, 8)] * 2",
    "max pooling": "F.max_pool2d, rl.ones(1, 1, 2000, 2000), 1000, 1",
    "mean pooling along a line": "F.avg_pool1d, rl.ones(1, 1, 1 << 20), 1 << 19, 1",
    "sum along rows": "rl.sum, spread(1 << 28, 1 << 14)",
    "sum across rows": "rl.sum, spread(1 << 28, 1 << 14), 0",
    "distances": "rl.cdist, *[rl.ones(8192, 4096)] * 2, 3",
}


@pytest.mark.parametrize("threads", [1, 3])
def test_a_long_kernel(threads):
    calls = "".join(f"interrupt(partial({arguments}))\n" for arguments in LONG_WORK.values())
    assert run_isolated(f"{INTERRUPTING}\nrl.set_num_threads({threads})\n{calls}") == ["interrupted 256.0"] * len(
        LONG_WORK
    )


def test_a_compiled_step_stops_between_two_of_its_ops():
    code = """
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
rounds, values, counted = rl.zeros(()), rl.ones(1024, 1024), [0]

@rl.compile
def step(values, count):
    for _ in range(count):
        values = values.T.sin().contiguous()
        rounds.add_(1)
        counted[0] += 1

step(values, 3)
signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
try:
    step(values, 10**6)
except KeyboardInterrupt:
    print(rounds.item() - counted[0] in (0, 1))
"""
    assert run_isolated(INTERRUPTING + code) == ["True"]


def test_a_handler_that_does_not_raise_may_compute_and_the_kernel_goes_on():
    code = """
rl.set_num_threads(3)
ones = rl.ones(256, 256)
seen = [(ones @ ones).mean().item()]  # Loads these ops, so that no signal arrives while they load.
signal.signal(signal.SIGVTALRM, lambda *_: seen.append((ones @ ones).mean().item()))
signal.setitimer(signal.ITIMER_VIRTUAL, 0.05, 0.05)
product = spread(512, 1 << 16) @ spread(1 << 16, 512)
signal.setitimer(signal.ITIMER_VIRTUAL, 0)
print(len(seen) > 1, set(seen), product.unique().tolist())
"""
    assert run_isolated(INTERRUPTING + code) == ["True {256.0} [65536.0]"]


def test_waiting_for_a_data_loader():
    code = """
import multiprocessing, time
loader = rl.utils.data.DataLoader([3600], num_workers=1, collate_fn=lambda batch: time.sleep(*batch),
                                  multiprocessing_context="fork")
interrupt(iter(loader).__next__)
print(multiprocessing.active_children())
"""
    assert run_isolated(INTERRUPTING + code) == ["interrupted 256.0", "[]"]


def test_a_product_of_integers_is_right_though_made_in_pieces():
    left, right = (np.random.default_rng(0).integers(-9, 9, shape) for shape in [(2, 301, 256), (2, 256, 300)])
    product = rl.from_numpy(left).mT.contiguous().mT @ rl.from_numpy(right)
    assert product.is_contiguous() and np.array_equal(product.numpy(), left.astype(float) @ right.astype(float))
