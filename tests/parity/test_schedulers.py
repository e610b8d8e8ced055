"""Learning-rate schedules beside PyTorch's: the rates, and every way of resuming or combining them."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SIMPLE = {
    "lambda": lambda s, o, **k: s.LambdaLR(o, [lambda t: 0.9**t, lambda t: 1 / (1 + t)], **k),
    "multiplicative": lambda s, o, **k: s.MultiplicativeLR(o, lambda t: 0.5 + 0.1 * (t % 3), **k),
    "step": lambda s, o, **k: s.StepLR(o, 3, 0.5, **k),
    "multistep": lambda s, o, **k: s.MultiStepLR(o, [0, 3, 3, 6], 0.5, **k),
    "constant": lambda s, o, **k: s.ConstantLR(o, 0.25, 6, **k),
    "linear": lambda s, o, **k: s.LinearLR(o, 0.2, 0.9, 8, **k),
    "linear to zero": lambda s, o, **k: s.LinearLR(o, 1.0, 0.0, 8, **k),
    "exponential": lambda s, o, **k: s.ExponentialLR(o, 0.9, **k),
    "polynomial": lambda s, o, **k: s.PolynomialLR(o, 9, 2.0, **k),
    "cosine": lambda s, o, **k: s.CosineAnnealingLR(o, 4, 0.01, **k),
    "restarts": lambda s, o, **k: s.CosineAnnealingWarmRestarts(o, 3, 2, 0.01, **k),
    "even restarts": lambda s, o, **k: s.CosineAnnealingWarmRestarts(o, 4, **k),
    "cyclic": lambda s, o, **k: s.CyclicLR(o, 0.01, [0.2, 0.3], 2, 3, mode="triangular2", **k),
    "cyclic decay": lambda s, o, **k: s.CyclicLR(o, 0.01, 0.2, 2, mode="exp_range", gamma=0.9, **k),
    "cyclic function": lambda s, o, **k: s.CyclicLR(o, 0.01, 0.2, 2, scale_fn=lambda cycle: 1 / cycle, **k),
    "one cycle": lambda s, o, **k: s.OneCycleLR(o, 0.5, 20, **k),
    "three phases": lambda s, o, **k: s.OneCycleLR(o, [0.5, 0.2], None, 4, 5, 0.2, "linear", three_phase=True, **k),
    "swa": lambda s, o, **k: s.SWALR(o, 0.02, 8, **k),
    "swa at once": lambda s, o, **k: s.SWALR(o, [0.02, 0.03], 0, "linear", **k),
}
COMBINED = {
    "sequence": lambda s, o: s.SequentialLR(o, [s.LinearLR(o, 0.1), s.CosineAnnealingLR(o, 5), s.StepLR(o, 2)], [4, 8]),
    "restarts last": lambda s, o: s.SequentialLR(o, [s.ConstantLR(o), s.CosineAnnealingWarmRestarts(o, 3)], [2]),
    "restarts first": lambda s, o: s.SequentialLR(o, [s.CosineAnnealingWarmRestarts(o, 3), s.ConstantLR(o)], [7]),
    "chain": lambda s, o: s.ChainedScheduler([s.ConstantLR(o, 0.5, 3), s.CosineAnnealingLR(o, 4), s.LinearLR(o)]),
}
ALL = SIMPLE | COMBINED


def build(lib, kind="SGD", tensor_rates=False):
    groups = [{"params": [lib.zeros(1)], "lr": lib.tensor(lr) if tensor_rates else lr} for lr in (0.1, 0.05)]
    schedules = SimpleNamespace(**vars(lib.optim.lr_scheduler), SWALR=lib.optim.swa_utils.SWALR)
    return schedules, getattr(lib.optim, kind)(groups)


def history(scheduler, steps, arguments=lambda step: ()):
    rows, groups = [], scheduler.optimizer.param_groups
    for step in range(steps):
        rows.append([float(value) for g in groups for value in (g["lr"], g.get("momentum", 0), *g.get("betas", ()))])
        rows[-1] += map(float, scheduler.get_last_lr())
        scheduler.optimizer.step()
        scheduler.step(*arguments(step))
    return rows


def assert_same_rates(run, rtol=1e-9):
    np.testing.assert_allclose(run(rl), run(torch), rtol=rtol, atol=1e-12)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("kind", ["SGD", "Adam"])
def test_rates_and_momenta(name, kind):
    assert_same_rates(lambda lib: history(ALL[name](*build(lib, kind)), 18))


@pytest.mark.parametrize("name", ["step", "lambda", "cosine", "cyclic", "one cycle", "sequence"])
def test_tensor_rates(name):
    assert_same_rates(lambda lib: history(ALL[name](*build(lib, tensor_rates=True)), 12), rtol=1e-5)


@pytest.mark.parametrize("name", SIMPLE)
def test_jumping_to_an_epoch(name):
    epochs = [2.5, 0, 9, 21.25, 3] if "restarts" in name else [2, 0, 9, 7, 3]
    assert_same_rates(lambda lib: history(ALL[name](*build(lib)), 5, lambda step: [epochs[step]]))


@pytest.mark.parametrize("name", SIMPLE)
@pytest.mark.parametrize("stop", [1, 3, 6])
def test_resuming_by_last_epoch(name, stop):
    def resumed(lib):
        parts = build(lib)
        history(ALL[name](*parts), stop)
        return history(ALL[name](*parts, last_epoch=stop - 1), 8)

    assert_same_rates(resumed)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(("first", "second"), [(rl, torch), (torch, rl)], ids=["to PyTorch", "from PyTorch"])
def test_state_dicts_cross(name, first, second):
    head, tail = ALL[name](*build(first)), ALL[name](*build(second))
    history(head, 5)
    tail.optimizer.load_state_dict(head.optimizer.state_dict())
    tail.load_state_dict(copy.deepcopy(head.state_dict()))
    np.testing.assert_allclose(history(tail, 10), history(ALL[name](*build(torch)), 15)[5:], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("mode", ["min", "max"])
@pytest.mark.parametrize("threshold_mode", ["rel", "abs"])
def test_reducing_on_a_plateau(mode, threshold_mode):
    metrics = np.random.default_rng(0).normal(size=40).cumsum()

    def rates(lib):
        schedules, optimizer = build(lib)
        scheduler = schedules.ReduceLROnPlateau(optimizer, mode, 0.5, 1, 0.2, threshold_mode, 2, [0.01, 0], 1e-3)
        return history(scheduler, 40, lambda step: [metrics[step]])

    assert_same_rates(rates)
