"""Tensors whose elements are not aligned, as in some mapped safetensors files. `make sanitize` checks each access."""

import numpy as np
import pytest
from op_cases import all_cases

import rushlight as rl
from rushlight.testing import assert_close


def misaligned(tensor):
    memory = np.zeros(tensor.nbytes + 1, np.uint8)[1:]
    return rl.frombuffer(memory, dtype=tensor.dtype).view(tensor.shape).copy_(tensor) if tensor.numel() else tensor


@pytest.mark.parametrize("case", [row for row in all_cases("strides") if row.values[0].specs])
def test_every_op_gives_the_same_results(case):
    tensors = [rl.tensor(array) for array in case.arrays(case.dtypes[0])]
    moved = [misaligned(tensor) for tensor in tensors]
    assert_close(case.run(rl, moved), case.run(rl, tensors), equal_nan=True)


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
@pytest.mark.parametrize("m, k, n", [(1, 70, 33), (40, 70, 1), (50, 20, 3), (3, 5, 2), (100, 90, 130), (3, 0, 2)])
def test_products(isa, dtype, m, k, n):
    def product(a, b):
        return rl.mm(a if a.shape == (m, k) else a.T, b if b.shape == (k, n) else b.T)

    rl.manual_seed(0)
    for a in (rl.randn(m, k, dtype=dtype), rl.randn(k, m, dtype=dtype)):
        for b in (rl.randn(k, n, dtype=dtype), rl.randn(n, k, dtype=dtype)):
            assert_close(product(misaligned(a), misaligned(b)), product(a, b))


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64, rl.bfloat16])
@pytest.mark.parametrize(
    "write",
    [
        lambda x: x.mul_(x[0, :1].clone()).tanh_(),
        lambda x: x.T.add_(1),
        lambda x: x.normal_(),
        lambda x: x.uniform_(),
        lambda x: x.bernoulli_(0.3),
        lambda x: x.index_add_(0, rl.tensor([1, 1]), x[2:4].clone()),
    ],
)
def test_writes_in_place(isa, dtype, write):
    tensor = rl.linspace(-1, 1, 5 * 19, dtype=dtype).view(5, 19)
    moved = misaligned(tensor)
    for each in (tensor, moved):
        rl.manual_seed(0)
        write(each)
    assert_close(moved, tensor)


def test_a_captured_step_trains_them():
    def train(place, wrap):
        rl.manual_seed(0)
        weight, bias, x = (place(rl.randn(shape)) for shape in [(7, 9), (7,), (5, 9)])
        optimizer = rl.optim.Adam([weight.requires_grad_(), bias.requires_grad_()], lr=0.1)

        @wrap
        def step(x):
            optimizer.zero_grad()
            (rl.nn.functional.linear(x, weight, bias).tanh().sum() * x.sum() + weight.sum()).backward()
            optimizer.step()

        for _ in range(6):
            step(x)
        return weight, bias

    assert_close(train(misaligned, rl.capture), train(rl.clone, lambda step: step))
