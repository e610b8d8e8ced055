"""Optimizers and weight averaging, step for step beside PyTorch."""

import numpy as np
import pytest
import torch

import rushlight as rl

CONFIGURATIONS = [
    ("SGD", {"lr": 0.05}),
    ("SGD", {"lr": 0.05, "momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1}),
    ("SGD", {"lr": 0.01, "momentum": 0.5, "nesterov": True, "maximize": True}),
    ("Adam", {"lr": 0.1, "weight_decay": 0.1}),
    ("Adam", {"lr": 0.1, "amsgrad": True, "betas": (0.5, 0.6), "maximize": True}),
    ("AdamW", {"lr": 0.1, "weight_decay": 0.3}),
    ("Adadelta", {"weight_decay": 0.1, "rho": 0.5}),
    ("Adagrad", {"lr": 0.1, "lr_decay": 0.2, "initial_accumulator_value": 0.5}),
    ("Adamax", {"lr": 0.1, "weight_decay": 0.1}),
    ("ASGD", {"t0": 3, "lambd": 0.5, "weight_decay": 0.1}),
    ("NAdam", {"lr": 0.1, "weight_decay": 0.1, "decoupled_weight_decay": True}),
    ("RAdam", {"lr": 0.1, "weight_decay": 0.1}),
    ("RMSprop", {"centered": True, "momentum": 0.5}),
    ("Rprop", {"lr": 0.3, "step_sizes": (0.1, 0.4)}),
    ("Adafactor", {"lr": 0.5, "weight_decay": 0.1, "d": 1.1}),
    ("LBFGS", {"lr": 0.2, "max_iter": 2, "history_size": 3}),  # At 0.3 it diverges, which magnifies rounding.
    ("LBFGS", {"max_iter": 2, "max_eval": 6, "line_search_fn": "strong_wolfe"}),
]
each_optimizer = pytest.mark.parametrize(("name", "options"), CONFIGURATIONS, ids=str)


class Run:
    def __init__(self, lib, name, options, dtype=np.float64):
        random = np.random.default_rng(0)
        starts = [random.normal(size=(*shape, 2)) @ [1, 1j] for shape in [(3, 4), (5,), ()]]
        starts = [np.array(start if dtype is np.complex128 else start.real, dtype) for start in starts]
        self.params = [lib.tensor(start, requires_grad=True) for start in starts]
        self.optimizer = getattr(lib.optim, name)(self.params, **options)

    def loss(self):
        self.optimizer.zero_grad()
        loss = sum(((index + 1) * (p - 1).abs() ** 2).add(1).log().sum() for index, p in enumerate(self.params))
        loss.backward()
        return loss

    def steps(self, count):
        for _ in range(count):
            self.optimizer.step(self.loss)
        return np.concatenate([p.detach().numpy().ravel() for p in self.params])


def translate(value, lib):
    if isinstance(value, torch.Tensor | rl.Tensor):
        return lib.tensor(value.detach().numpy())
    if isinstance(value, dict):
        return {key: translate(item, lib) for key, item in value.items()}
    return [translate(item, lib) for item in value] if isinstance(value, list) else value


@each_optimizer
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
def test_steps_match(name, options, dtype):
    if name == "Adafactor" and dtype is np.complex128:
        with pytest.raises(RuntimeError, match="complex"):
            Run(rl, name, options, dtype).steps(1)
        return
    ours, theirs = Run(rl, name, options, dtype), Run(torch, name, options, dtype)
    np.testing.assert_allclose(ours.steps(8), theirs.steps(8), atol=2e-4 if dtype is np.float32 else 1e-6)
    assert repr(ours.optimizer) == repr(theirs.optimizer)


@each_optimizer
@pytest.mark.parametrize(("first", "second"), [(rl, torch), (torch, rl)], ids=["to PyTorch", "from PyTorch"])
def test_state_dicts_cross(name, options, first, second):
    head, tail = Run(first, name, options), Run(second, name, {})
    head.steps(4)
    for target, source in zip(tail.params, head.params):
        target.detach().copy_(translate(source, second))
    tail.optimizer.load_state_dict(translate(head.optimizer.state_dict(), second))
    np.testing.assert_allclose(tail.steps(4), Run(torch, name, options).steps(8), atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("lr", [1, 1e-3, 30])
def test_the_line_search_tries_the_same_points(seed, lr):
    def losses(lib):
        x, seen = lib.tensor(np.random.default_rng(seed).normal(size=4) * 2, requires_grad=True), []
        optimizer = lib.optim.LBFGS([x], lr=lr, max_iter=5 + seed, line_search_fn="strong_wolfe")

        def closure():
            optimizer.zero_grad()
            loss = (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2 + 5 * (3 * x[1:]).sin()).sum()
            loss.backward()
            seen.append(loss.item())
            return loss

        optimizer.step(closure)
        optimizer.step(closure)
        return seen

    np.testing.assert_allclose(losses(rl), losses(torch), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"nesterov": False, "adjust_lr_fn": "match_rms_adamw"}], ids=str)
@pytest.mark.parametrize("shape", [(6, 3), (3, 6)])
def test_muon_matches_to_the_precision_of_bfloat16(options, shape):
    def moved(lib):
        weight, random = lib.zeros(shape, requires_grad=True), np.random.default_rng(0)
        optimizer = lib.optim.Muon([weight], lr=1.0, **options)
        for _ in range(3):
            weight.grad = lib.tensor(random.normal(size=shape), dtype=lib.float32)
            optimizer.step()
        return weight.detach().numpy()

    np.testing.assert_allclose(moved(rl), moved(torch), atol=0.05)


@pytest.mark.parametrize("average", [None, "swa_avg_fn", "ema_avg_fn", "swa_multi_avg_fn", "ema_multi_avg_fn"])
def test_averaged_models_match(average):
    def averaged_state(lib):
        lib.manual_seed(0)
        swa, model = lib.optim.swa_utils, lib.nn.Sequential(lib.nn.Linear(3, 2), lib.nn.BatchNorm1d(2))
        options = {average[4:]: getattr(swa, f"get_{average}")()} if average else {}
        averaged = swa.AveragedModel(model, **options)
        for _ in range(3):
            for param in model.parameters():
                param.detach().add_(lib.rand(param.shape))
            averaged.update_parameters(model)
        swa.update_bn([(lib.rand(4, 3), None) for _ in range(3)], averaged.eval())
        assert not averaged.training and averaged.module[1].momentum == 0.1
        return {name: value.numpy() for name, value in averaged.state_dict().items()}

    ours, theirs = averaged_state(rl), averaged_state(torch)
    assert list(ours) == list(theirs)
    for name in theirs:
        np.testing.assert_allclose(ours[name], theirs[name], atol=1e-5)
