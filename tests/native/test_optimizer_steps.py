"""Each optimizer's kernel against its rule in Tensor ops, which tests/parity compares with PyTorch."""

import numpy as np
import pytest

import rushlight as rl
from rushlight._ops.objects.optimizer_steps import adam_step

SHAPES = [(), (3,), (0, 2), (17, 33), (40_001,), (4, 5, 3, 3)]
DECAYING = {"weight_decay": 0.3, "maximize": True}
DECOUPLED = {"weight_decay": 0.3, "decoupled_weight_decay": True}
CASES = [
    ("SGD", {}),
    ("SGD", {"momentum": 0.9, "dampening": 0.2, **DECAYING}),
    ("SGD", {"momentum": 0.9, "nesterov": True}),
    ("Adam", {"eps": 1e-3, **DECAYING}),
    ("Adam", {"betas": (0.4, 0.7), "amsgrad": True, **DECOUPLED}),
    ("NAdam", {"eps": 1e-3, "momentum_decay": 0.5, **DECAYING}),
    ("NAdam", DECOUPLED),
    ("RAdam", {"eps": 1e-3, "betas": (0.8, 0.95), **DECAYING}),
    ("RAdam", DECOUPLED),
    ("Adamax", {"eps": 1e-2, **DECAYING}),
    ("RMSprop", {"eps": 1e-2, **DECAYING}),
    ("RMSprop", {"eps": 1e-3, "momentum": 0.5, "centered": True, "alpha": 0.9}),
    ("Adagrad", {"lr_decay": 0.2, "initial_accumulator_value": 0.5, **DECAYING}),
    ("Adadelta", {"eps": 1e-2, "rho": 0.8, **DECAYING}),
    ("ASGD", {"lambd": 0.2, "t0": 2, **DECAYING}),
    ("Rprop", {"etas": (0.4, 1.5), "step_sizes": (0.02, 0.3), "maximize": True}),
]


def noise(rng, shape, dtype):
    """Return normal values whose dimensions lie in a random order in memory, some of them with gaps."""
    order, steps = rng.permutation(len(shape)), rng.choice([1, 1, 1, 2], len(shape))
    room = rl.tensor(rng.standard_normal([shape[d] * steps[d] for d in order]), dtype=dtype)
    return room.permute(np.argsort(order).tolist())[tuple([slice(None, None, int(step)) for step in steps])].detach()


def trained(kind, options, dtype, **overrides):
    rng = np.random.default_rng(0)
    params = [noise(rng, shape, dtype) for shape in SHAPES]
    optimizer = type("Changed", (kind,), overrides)(params, lr=0.1, **options)
    for step in range(8):
        for place, param in enumerate(params):
            param.grad = None if place == step else noise(rng, param.shape, dtype)
        optimizer.step()
    return params, [optimizer.state[param] for param in params]


@pytest.mark.parametrize(("dtype", "tolerance"), [(rl.float32, 1e-4), (rl.float64, 1e-11)], ids=["float32", "float64"])
@pytest.mark.parametrize(("name", "options"), CASES)
def test_a_kernel_agrees_with_its_rule(isa, threads, name, options, dtype, tolerance):
    kind, served = getattr(rl.optim, name), []

    def watched(self, group):
        served.append(kind._step_fused(self, group))
        return served[-1]

    found = trained(kind, options, dtype, _step_fused=watched)
    assert sum(served) >= 6
    expected = trained(kind, options, dtype, _step_fused=lambda self, group: False)
    rl.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance)


def test_a_step_counts_as_a_write_to_all_but_the_gradient():
    param = rl.ones(3, requires_grad=True)
    optimizer, param.grad = rl.optim.NAdam([param], lr=rl.tensor(0.1)), rl.ones(3)
    optimizer.step()
    assert [each._version for each in (param.grad, param, *optimizer.state[param].values())] == [0, 1, 1, 1, 1, 1]


def test_rprop_does_not_decay_weights():
    param = rl.ones(1)
    param.grad = -rl.ones(1)
    rl.optim.Rprop([{"params": [param], "weight_decay": 5.0}], lr=0.5).step()
    assert param.item() == 1.5


def test_denormals_work_again_after_a_step(isa):
    trained(rl.optim.Adam, {}, rl.float32)
    assert (np.full(1, 1e-30, np.float32) * np.float32(1e-10)).view(np.int32) > 0


def test_a_refused_step_changes_nothing():
    good, count = rl.ones(3), rl.zeros(())
    row, settings = [good, good, good, good, None, count], [0.1, 0, False, False, 1e-8, 0.9, 0.9]
    for second, error in [
        (row[:-1], TypeError),
        ([good[:2], *row[1:]], RuntimeError),
        ([good, good.double(), *row[2:]], TypeError),
        ([good, rl.ones(1).expand(3), *row[2:]], RuntimeError),
        ([*row[:-1], rl.zeros(2)], RuntimeError),
        ([good, good, None, *row[3:]], TypeError),
    ]:
        with pytest.raises(error):
            adam_step(2, 6, *row, *second, *settings)
        assert (good.tolist(), count.item()) == ([1, 1, 1], 0)
