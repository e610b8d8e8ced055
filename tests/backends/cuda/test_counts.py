"""What it costs to drive a GPU, at real sizes: launches, waits and memory. The stand-in counts, and computes nothing.

A launch is a kernel, a product, or a call of one of CuPy's functions.
"""

import gc

import pytest
from gpu_models import gpt2_small, training_step

import rushlight as rl
from rushlight import nn

F = nn.functional


@pytest.fixture
def cost(stand_in, monkeypatch, record_property):
    """The launches and the waits of a function's call, after some others."""
    runtime = stand_in.runtime
    monkeypatch.setattr(runtime.options, "idle", True)
    monkeypatch.setitem(runtime.limits, 0, 80 << 30)

    def cost(function, before=1):
        for _ in range(before):
            function()
        runtime.counts.clear()
        function()
        record_property("counts", dict(runtime.counts))
        return runtime.counts["launches"], runtime.counts["waits"]

    yield cost
    # These tests hold more than the stand-in's capacity, which later ones must not inherit.
    gc.collect()
    rl.cuda.empty_cache()


def gpt2_on_gpu(dtype=rl.float32):
    with rl.device("cuda"):
        model, batch = gpt2_small(rl)
    return model.to(dtype), batch


def test_launches_and_waits_are_counted(cost):
    x = rl.ones(2, 2, device="cuda")
    assert cost(lambda: (x @ x + 1).amax().item()) == (3, 1)


@pytest.mark.parametrize("autocast, most", [(False, 450), (True, 900)])
def test_a_step_of_gpt2(autocast, most, cost):
    """Under autocast, each cast of a weight, an activation or a gradient is a launch too."""
    launches, waits = cost(training_step(rl, *gpt2_on_gpu(), autocast))
    assert launches <= most and not waits


def test_a_compiled_step_of_gpt2(cost):
    launches, waits = cost(rl.compile(training_step(rl, *gpt2_on_gpu(), False)), before=4)
    assert launches <= 450 and not waits


@pytest.mark.parametrize("dtype", [rl.float32, rl.bfloat16])
def test_clipping_and_adamw(dtype, cost):
    params = list(gpt2_on_gpu(dtype)[0].parameters())
    for param in params:
        param.grad = rl.empty_like(param)
    for work in (lambda: nn.utils.clip_grad_norm_(params, 1.0), rl.optim.AdamW(params).step):
        launches, waits = cost(work)
        assert len(params) == 148 and launches <= 6 and not waits


def test_two_layers_of_lstm_over_100_steps(cost):
    lstm, x = nn.LSTM(512, 512, 2, device="cuda"), rl.empty(100, 64, 512, device="cuda", requires_grad=True)
    launches, waits = cost(lambda: lstm(x)[0].sum().backward())
    assert launches <= 900 and not waits


@pytest.mark.parametrize("join", [rl.cat, rl.stack])
@pytest.mark.parametrize("dim", [0, 1, 2])
def test_joining_32_tensors(join, dim, cost):
    parts = rl.empty(8, 32, 100, 64, device="cuda").unbind(1)
    assert cost(lambda: join(parts, dim)) == (1, 0)


@pytest.mark.parametrize(
    "use",
    [
        lambda x, index: x[index, index],
        lambda x, index: x.clone().index_put_((index,), x),
        lambda x, index: x.gather(0, index[None]),
        lambda x, index: x.scatter_add(1, index[None], x),
        lambda x, index: x.index_select(0, index),
        lambda x, index: F.embedding(index, x),
        lambda x, index: F.cross_entropy(x, index),
        lambda x, index: F.cross_entropy(x.double(), index),
        lambda x, index: x * (index // index + index % 3 + index.fmod(index) + index.div(2, rounding_mode="trunc")),
    ],
)
def test_checked_ops_do_not_wait(use, cost):
    x, index = rl.empty(4, 4, device="cuda", requires_grad=True), rl.ones(4, dtype=rl.int64, device="cuda")
    assert cost(lambda: use(x, index).sum().backward())[1] == 0


@pytest.mark.parametrize("dtype", [rl.float32, rl.bfloat16])
def test_the_memory_of_attention_with_32_heads_over_8192_tokens(dtype, cost, record_property):
    """With the operands, the result and the gradients."""
    before = rl.cuda.memory_allocated()
    rl.cuda.reset_peak_memory_stats()
    operands = [rl.empty(1, 32, 8192, 64, dtype=dtype, device="cuda", requires_grad=True) for _ in range(3)]

    def attend():
        result = F.scaled_dot_product_attention(*operands, is_causal=True)
        rl.autograd.grad(result, operands, rl.empty_like(result))

    cost(attend)
    record_property("MiB", (peak := rl.cuda.max_memory_allocated() - before) >> 20)
    assert peak <= 1 << 30
