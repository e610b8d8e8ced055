"""Graphs are freed by reference counts alone, and neither running nor freeing one recurses."""

import gc
import sys
import threading
import weakref

import pytest

import rushlight as rl
from rushlight import nn


@pytest.fixture(autouse=True)
def without_gc():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


class Identity(rl.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.clone()

    backward = staticmethod(lambda ctx, grad: grad)


ONE = rl.ones(1, requires_grad=True)
STEPS = {
    "op": (1_000_000, lambda y: y + 1),
    "saving": (100_000, lambda y: y * ONE),
    "view": (100_000, lambda y: y[:]),
    "write": (50_000, lambda y: (y[:].add_(1), y)[1]),
    "function": (50_000, Identity.apply),
}


@pytest.mark.parametrize("runs_backward", [True, False])
@pytest.mark.parametrize("name", STEPS)
def test_a_deep_graph_runs_and_is_freed(name, runs_backward):
    depth, step = STEPS[name]
    x = rl.zeros(1, requires_grad=True)
    y = x.clone()
    oldest = weakref.ref(y.grad_fn)
    for _ in range(depth if runs_backward else 50_000):
        y = step(y)
    if runs_backward:
        y.backward()
        assert x.grad.item() == 1
    del y
    assert oldest() is None


def test_memory_is_flat_over_training():
    net = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 3))
    optimizer, x, labels = rl.optim.Adam(net.parameters()), rl.randn(5, 4), rl.tensor([0, 1, 2, 1, 0])

    def blocks_after(steps):
        for _ in range(steps):
            optimizer.zero_grad()
            logits = net(x)
            logits[:, 0].mul_(2)
            nn.functional.cross_entropy(Identity.apply(logits), labels).backward()
            optimizer.step()
        return sys.getallocatedblocks()

    settled = blocks_after(3000)
    assert blocks_after(10_000) - settled < 200


def test_threads_accumulate_into_one_leaf():
    x = rl.ones(20_000, requires_grad=True)

    def work():
        for _ in range(50):
            (x * 2).sum().backward()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert set(x.grad.tolist()) == {400}


def test_gradients_summed_in_place_leave_the_given_one_alone():
    leaf, given = rl.ones(3, requires_grad=True), rl.tensor([1.0, 2.0, 3.0])
    (leaf + leaf + leaf + leaf).backward(given)
    assert given.tolist() == [1, 2, 3]
    assert leaf.grad.tolist() == [4, 8, 12]
