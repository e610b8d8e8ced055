"""Replayed calls give what a first call gives, whatever changes."""

import copy

import pytest

import rushlight as rl
from rushlight import nn
from rushlight._backends.cuda import backend
from rushlight.testing import assert_close

F = nn.functional


def network(dropout=0.0):
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Dropout(dropout), nn.LayerNorm(8), nn.Linear(8, 3)).cuda()


def trainer(model):
    optimizer = rl.optim.AdamW(model.parameters(), 0.01)

    def step(x, labels, rate):
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x), labels)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return loss.detach()

    return step


def test_a_step_that_recurs_runs_no_forward_in_python(monkeypatch):
    step, batch = trainer(network(0.5)), (rl.randn(5, 4).cuda(), rl.zeros(5).long().cuda())
    for rate in (0.1, 0.2):
        step(*batch, rate)
    monkeypatch.setattr(backend.Backend, "within", None)
    step(*batch, 0.3)


def test_operands_in_one_block_are_told_from_separate_ones():
    x, y = rl.arange(8.0).cuda(), rl.ones(8).cuda()
    assert [(a[:4] + b[4:]).tolist() for a, b in ((x, x), (x, y), (y, y))] == [[4, 6, 8, 10], [1, 2, 3, 4], [2] * 4]


def test_numbers_are_told_apart():
    x = rl.ones(1, dtype=rl.int64).cuda()
    assert [(x * each).item() for each in (2, 3, 2.5, -0.5, True)] == [2, 3, 2.5, -0.5, 1]
    assert [(x * rl.tensor(each)).item() for each in (2, 3)] == [2, 3]


def test_a_replayed_draw_is_fresh_and_follows_the_seed():
    def draws():
        rl.manual_seed(1)
        return [rl.rand(3, device="cuda").tolist() for _ in range(3)]

    assert (first := draws()) == draws() and len({*map(tuple, first)}) == 3


def test_a_write_after_one_with_a_bad_index_is_made():
    x, one = rl.zeros(3).cuda(), rl.ones(1).cuda()
    for _ in range(2):
        with pytest.raises(IndexError):
            x.index_put_((rl.tensor([5]).cuda(),), one).cpu()
        x.index_put_((rl.tensor([1]).cuda(),), one + x[1])
    assert x.tolist() == [0, 2, 0]


def test_a_replay_frees_its_memory():
    x = rl.randn(50, 50).cuda()
    before = rl.cuda.memory_allocated()
    for _ in range(3):
        x.t().logsumexp(0), x.softmax(0), x.var(1)
    assert rl.cuda.memory_allocated() == before


@pytest.mark.parametrize("dropout", [0.0, 0.5])
@pytest.mark.parametrize("whole", [False, True], ids=["module", "step"])
def test_compiled_training_is_eager_training(whole, dropout):
    """With batches at new addresses, one of another size, a changing rate, and every loss kept."""
    data, labels, start = rl.randn(200, 4).cuda(), rl.randint(3, (200,)).cuda(), network(dropout)

    def trained(compile):
        rl.manual_seed(0)
        model = copy.deepcopy(start)
        step = compile(trainer(model)) if whole else trainer(compile(model))
        ends = [(4 * k, 4 * k + (3 if k == 20 else 4)) for k in range(40)]
        return [step(data[a:b], labels[a:b], 0.01 / (1 + a)) for a, b in ends], model.state_dict()

    assert_close(trained(rl.compile), trained(lambda function: function), rtol=0, atol=0)
