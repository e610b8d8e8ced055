"""Optimizers and schedules, against values worked out by hand. tests/parity compares every rule with PyTorch."""

import copy
import math
import pickle
import warnings

import pytest

import rushlight as rl
from rushlight import optim
from rushlight.optim import lr_scheduler
from rushlight.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook, required

RATES = {
    "SGD": 0.1, "Adam": 0.1, "AdamW": 0.1, "Adadelta": 30.0, "Adafactor": 0.1, "Adagrad": 1.0, "Adamax": 0.2,
    "ASGD": 0.1, "LBFGS": 1.0, "Muon": 0.05, "NAdam": 0.1, "RAdam": 0.3, "RMSprop": 0.05, "Rprop": 0.1,
}  # fmt: skip
DIFFERENTIABLE = sorted(set(RATES) - {"Adafactor", "LBFGS", "Muon", "Rprop"})


def leaf(values, grad=None, dtype=None):
    tensor = rl.tensor(values, dtype=dtype, requires_grad=True)
    tensor.grad = None if grad is None else rl.tensor(grad, dtype=dtype)
    return tensor


def descend(optimizer, steps):
    (weight,) = optimizer.param_groups[0]["params"]

    def closure():
        optimizer.zero_grad()
        loss = ((weight - 1) ** 2).sum()
        loss.backward()
        return loss

    return [optimizer.step(closure).item() for _ in range(steps)]


def bowl(name):
    return getattr(optim, name)([leaf([[2.0, -1.0], [0.5, 3.0]])], lr=RATES[name])


@pytest.mark.parametrize("name", RATES)
def test_every_optimizer_descends(name):
    losses = descend(bowl(name), 80)
    assert losses[0] == 9.25 and losses[-1] < 0.1


@pytest.mark.parametrize("name", RATES)
@pytest.mark.parametrize("how", ["state_dict", "deepcopy", "pickle"])
def test_a_copy_continues_the_same_and_apart(name, how):
    first = bowl(name)
    descend(first, 3)
    if how == "state_dict":
        second = getattr(optim, name)([first.param_groups[0]["params"][0].detach().clone().requires_grad_()])
        second.load_state_dict(first.state_dict())
    else:
        second = copy.deepcopy(first) if how == "deepcopy" else pickle.loads(pickle.dumps(first))
    assert descend(second, 3) == descend(first, 3) == descend(bowl(name), 6)[3:]


@pytest.mark.parametrize("name", sorted(set(RATES) - {"LBFGS"}))
def test_a_step_leaves_gradients_and_parameters_without_one_alone(name):
    busy, idle = leaf([[1.0]], [[2.0]]), leaf([[1.0]])
    options = {} if name == "Rprop" else {"weight_decay": 0.5}
    getattr(optim, name)([busy, idle], **options).step()
    assert busy.item() < 1 and busy.grad.item() == 2 and idle.item() == 1 and rl.is_grad_enabled()


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
def test_sgd_and_adam_by_hand(dtype):
    plain, heavy, adam, adamw = (leaf([1.0], [2.0], dtype) for _ in range(4))
    optimizers = [
        optim.SGD([plain], 0.25, weight_decay=1.0),
        optim.SGD([heavy], 0.25, momentum=0.5, dampening=0.5),
        optim.Adam([adam], 0.1),
        optim.AdamW([adamw], rl.tensor(0.1), weight_decay=1.0),
    ]
    for optimizer in optimizers * 2:
        optimizer.step()
    assert [p.item() for p in (plain, heavy, adam, adamw)] == pytest.approx([-0.3125, 0, 0.8, 0.62], abs=1e-6)
    assert optimizers[2].state[adam]["step"].item() == 2


def test_edits_to_options_state_and_data_between_steps_take_effect():
    weight = leaf([1.0], [1.0])
    optimizer = optim.SGD([weight], 1.0, momentum=0.5)
    optimizer.step()
    optimizer.step()
    optimizer.param_groups[0]["lr"] = 2.0
    optimizer.state[weight]["momentum_buffer"] = rl.tensor([10.0])
    weight.data = rl.tensor([100.0])
    optimizer.step()
    assert weight.item() == 100 - 2 * 6


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_differentiable_steps_match_finite_differences(name):
    def trained(start):
        weight = start.clone()
        optimizer = getattr(optim, name)([weight], 0.1, weight_decay=0.1, differentiable=True)
        for scale in (1, 3):
            weight.grad = scale * start**2
            optimizer.step()
        return weight.sum()

    start = leaf([0.7], dtype=rl.float64)
    trained(start).backward()
    slope = (trained(start.detach() + 1e-6) - trained(start.detach() - 1e-6)).item() / 2e-6
    assert start.grad.item() == pytest.approx(slope, rel=1e-5)


def test_zero_grad():
    weight = leaf([1.0], [2.0])
    optimizer, grad = optim.SGD([weight]), weight.grad
    optimizer.zero_grad(set_to_none=False)
    assert weight.grad is grad and grad.item() == 0
    optimizer.zero_grad()
    assert weight.grad is None


def test_step_hooks_run_once_and_in_order_even_through_super():
    class Clipped(optim.SGD):
        def step(self, closure=None):
            calls.append("step")
            return super().step(closure)

    calls = []
    optim.SGD([leaf([1.0])])
    optimizer = Clipped([leaf([1.0])])
    with (
        optimizer.register_step_post_hook(lambda *_: calls.append("after")),
        optimizer.register_step_pre_hook(lambda _, args, kwargs: (args, {"closure": lambda: 7})),
        register_optimizer_step_pre_hook(lambda *_: calls.append("first")),
        register_optimizer_step_post_hook(lambda *_: calls.append("last")),
    ):
        assert optimizer.step() == 7
    assert optimizer.step() is None and calls == ["first", "step", "after", "last", "step"]


def test_state_dict_hooks():
    optimizer, calls = optim.SGD([leaf([1.0])]), []
    optimizer.register_state_dict_pre_hook(lambda _: calls.append("second"))
    optimizer.register_state_dict_pre_hook(lambda _: calls.append("first"), prepend=True)
    optimizer.register_state_dict_post_hook(lambda _, state: {"wrapped": state})
    optimizer.register_load_state_dict_pre_hook(lambda _, state: state["wrapped"])
    optimizer.register_load_state_dict_post_hook(lambda _: calls.append("loaded"))
    optimizer.load_state_dict(optimizer.state_dict())
    assert calls == ["first", "second", "loaded"]


def test_an_old_state_dict_is_brought_up_to_date():
    weight = leaf([1.0], [1.0], rl.float64)
    optimizer = optim.AdamW([("weight", weight)])
    group = {"params": [140], "lr": 0.1, "betas": (0.9, 0.999), "eps": 1e-8, "weight_decay": 0}
    entries = {"step": 3, "exp_avg": rl.ones(1), "exp_avg_sq": rl.ones(1)}
    optimizer.load_state_dict({"state": {140: entries}, "param_groups": [group]})
    optimizer.step()
    state = optimizer.state[weight]
    assert state["step"].item() == 4 and state["exp_avg"].dtype == rl.float64 and entries["step"] == 3
    assert optimizer.state_dict()["param_groups"][0]["param_names"] == ["weight"]


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda w: optim.SGD(w), TypeError, "one Tensor"),
        (lambda w: optim.SGD([]), ValueError, "empty parameter list"),
        (lambda w: optim.SGD([1.0]), TypeError, "float"),
        (lambda w: optim.SGD([w * 2]), ValueError, "non-leaf"),
        (lambda w: optim.SGD([{"params": {w}}]), TypeError, "set"),
        (lambda w: optim.SGD([{"params": w}, {"params": [w]}]), ValueError, "more than one"),
        (lambda w: optim.SGD([("a", w), leaf([1.0])]), ValueError, "names"),
        (lambda w: optim.SGD([w], lr=-1), ValueError, "lr value: -1"),
        (lambda w: optim.SGD([w], lr=math.nan), ValueError, "lr value: nan"),
        (lambda w: optim.SGD([w], lr=rl.ones(2)), ValueError, "1 element"),
        (lambda w: optim.SGD([w], nesterov=True), ValueError, "Nesterov"),
        (lambda w: optim.Adam([w], betas=(0.9, 1.0)), ValueError, "betas"),
        (lambda w: optim.Muon([w]), ValueError, "2D"),
        (lambda w: optim.LBFGS([{"params": w}, {"params": leaf([1.0])}]), ValueError, "one group"),
        (lambda w: optim.LBFGS([w]).step(lambda: None), TypeError, "return the loss"),
        (lambda w: optim.Optimizer([w], {"lr": required}), ValueError, "lr has no default"),
        (lambda w: optim.SGD([w]).load_state_dict(optim.SGD([w, leaf([1.0])]).state_dict()), ValueError, "sizes"),
        (lambda w: lr_scheduler.StepLR([w], 1), TypeError, "not an Optimizer"),
        (lambda w: lr_scheduler.StepLR(optim.SGD([w]), 1, last_epoch=3), KeyError, "initial_lr"),
        (lambda w: lr_scheduler.LambdaLR(optim.SGD([w]), [abs, abs]), ValueError, "each parameter group"),
        (lambda w: lr_scheduler.OneCycleLR(optim.SGD([w]), 1.0), ValueError, "total_steps"),
        (lambda w: lr_scheduler.CyclicLR(optim.Adagrad([w]), 0.1, 1.0), ValueError, "cycle_momentum"),
    ],
)
def test_bad_input_is_explained(build, error, message):
    with pytest.raises(error, match=message):
        build(leaf([1.0]))


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda s, o: s.StepLR(o, 2, 0.5), [1, 1, 0.5, 0.5, 0.25]),
        (lambda s, o: s.MultiStepLR(o, [1, 3, 3], 0.5), [1, 0.5, 0.5, 0.125, 0.125]),
        (lambda s, o: s.LambdaLR(o, lambda step: step / 2), [0, 0.5, 1, 1.5, 2]),
        (lambda s, o: s.PolynomialLR(o, 2, 2), [1, 0.25, 0, 0, 0]),
        (lambda s, o: s.CosineAnnealingLR(o, 2), [1, 0.5, 0, 0.5, 1]),
        (lambda s, o: s.CosineAnnealingWarmRestarts(o, 1, 2), [1, 1, 0.5, 1, (2 + 2**0.5) / 4]),
        (lambda s, o: s.CyclicLR(o, 1, 3, 1, mode="triangular2"), [1, 3, 1, 2, 1]),
        (lambda s, o: s.OneCycleLR(o, 4, 5, None, None, 0.6, "linear", False, 0, 0, 2, 2), [2, 3, 4, 2.5, 1]),
        (lambda s, o: s.ChainedScheduler([s.ConstantLR(o, 0.5, 2), s.ExponentialLR(o, 2)]), [0.5, 1, 4, 8, 16]),
        (lambda s, o: s.SequentialLR(o, [s.LinearLR(o, 0.5, 1, 2), s.StepLR(o, 1, 2)], [2]), [0.5, 0.75, 1, 2, 4]),
        (lambda s, o: optim.swa_utils.SWALR(o, 3, 2, "linear"), [1, 2, 3, 3, 3]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_schedules_by_hand(build, expected):
    optimizer = optim.SGD([leaf([1.0])], 1.0)
    scheduler = build(lr_scheduler, optimizer)
    for rate in expected:
        assert [optimizer.param_groups[0]["lr"]] == scheduler.get_last_lr() == pytest.approx([rate])
        optimizer.step()
        scheduler.step()


def test_a_plateau_is_counted_with_patience():
    scheduler, rates = lr_scheduler.ReduceLROnPlateau(optim.SGD([leaf([1.0])], 1.0), factor=0.5, patience=1), []
    for metric in (3, 2, 2, 2, 1, math.nan, 1):
        scheduler.step(rl.tensor(float(metric)))
        rates += scheduler.get_last_lr()
    assert rates == [1, 1, 1, 0.5, 0.5, 0.5, 0.25]


def test_stepping_the_schedule_first_warns_once():
    scheduler = lr_scheduler.StepLR(optim.SGD([leaf([1.0])]), 1)
    with warnings.catch_warnings(record=True, action="always") as caught:
        scheduler.step()
        scheduler.step()
    assert len(caught) == 1 and "before `optimizer.step()`" in str(caught[0].message)


def test_an_averaged_model_holds_the_mean():
    model = rl.nn.Linear(1, 1, bias=False)
    averaged = optim.swa_utils.AveragedModel(model)
    for value in (1.0, 2.0, 6.0):
        rl.nn.init.constant_(model.weight, value)
        averaged.update_parameters(model)
    assert averaged(rl.ones(1)).item() == 3 and averaged.n_averaged.item() == 3 and model.weight.item() == 6


def test_swapped_in_parameters_are_stepped_in_place_of_the_optimizers_own():
    own, other = rl.zeros(1, requires_grad=True), rl.zeros(1, requires_grad=True)
    own.grad, other.grad = rl.ones(1), rl.ones(1)
    optimizer = optim.SGD([own], lr=1.0, momentum=0.5)
    optimizer.step()
    state = copy.deepcopy(optimizer.state_dict())
    with optim.swap_in_optimizer_params_and_state(optimizer, {"w": other}, state):
        optimizer.step()
    assert (own.item(), other.item(), state["state"][0]["momentum_buffer"].item()) == (-1, -1.5, 1.5)
    assert optimizer.state[own]["momentum_buffer"].item() == 1


@pytest.mark.parametrize("name", sorted(set(RATES) - {"LBFGS"}))
@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
@pytest.mark.filterwarnings("error")  # a step that cannot be replayed warns
def test_a_compiled_step_goes_as_eager_steps_do(name, dtype):
    grads = rl.randn(9, 3, 2, dtype=dtype, generator=rl.Generator().manual_seed(0))

    def train(captured):
        weight = rl.ones(3, 2, dtype=dtype, requires_grad=True)
        optimizer = getattr(optim, name)([weight], lr=0.1, **({"t0": 4} if name == "ASGD" else {}))

        def step(grad):
            weight.grad = grad
            optimizer.step()

        step = rl.capture(step) if captured else step
        for grad in grads:
            step(grad)
        return [weight.detach(), *optimizer.state[weight].values()]

    rl.testing.assert_close(train(True), train(False), atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("dtype", [rl.float32, rl.bfloat16])
@pytest.mark.parametrize("name", ["SGD", "RMSprop", "Adagrad", "Adadelta", "Adamax", "ASGD"])
def test_a_group_from_adamw_does_not_decouple_the_decay_of_another_rule(name, dtype):
    params = [rl.ones(2, dtype=dtype, requires_grad=True) for _ in range(2)]
    for param, options in zip(params, ({}, {"decoupled_weight_decay": True})):
        param.grad = rl.full_like(param, -0.25)
        optimizer = getattr(optim, name)([{"params": [param], **options}], lr=0.5, weight_decay=0.5)
        optimizer.param_groups[0]["momentum"] = 0.5
        optimizer.step()
        optimizer.step()
    assert params[0].tolist() == params[1].tolist()
