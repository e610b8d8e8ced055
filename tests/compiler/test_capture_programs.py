"""Programs that tempt a captured step into a stale answer. Each runs eagerly and captured, and must give the same."""

import collections
import copy
import itertools
import random
import warnings

import numpy as np
import pytest

import rushlight as rl
import rushlight.nn.functional as F
from rushlight import nn, optim
from rushlight.optim import lr_scheduler
from rushlight.testing import assert_close

PROGRAMS = {}


def replayed(program):
    PROGRAMS[program.__name__] = program, True
    return program


def eager(program):
    PROGRAMS[program.__name__] = program, False
    return program


def run(step, *changes, calls=6):
    """The results of some calls, and of as many again after each change."""
    results = []
    for change in (lambda: None, *changes):
        change()
        results += [step(rl.randn(5, 3)) for _ in range(calls)]
    return results


def training(net, optimizer, after=lambda loss: loss):
    def step(x):
        optimizer.zero_grad()
        loss = net(x).square().mean()
        loss.backward()
        optimizer.step()
        return after(loss.detach())

    return step


def linear_and_sgd(cls=optim.SGD):
    net = nn.Linear(3, 2)
    return net, cls(net.parameters(), lr=0.1, momentum=0.5)


# Python's own state


@eager
def an_iterator(wrap):
    batches = iter([rl.randn(3) for _ in range(6)])
    return run(wrap(lambda x: x + next(batches)))


@eager
def a_count_in_the_arithmetic(wrap):
    count = itertools.count()
    return run(wrap(lambda x: x * next(count)))


@eager
def a_count_that_is_returned(wrap):
    count = itertools.count()
    return run(wrap(lambda x: (x + 1, next(count))))


@eager
def an_update_every_fourth_call(wrap):
    (net, optimizer), calls = linear_and_sgd(), 0

    def step(x):
        nonlocal calls
        calls += 1
        loss = net(x).square().mean()
        loss.backward()
        if calls % 4 == 0:
            optimizer.step()
            optimizer.zero_grad()
        return loss.detach()

    return run(wrap(step), calls=12)


@eager
def a_numpy_generator_that_seldom_matters(wrap):
    rng = np.random.Generator(np.random.Philox(1))
    return run(wrap(lambda x: -x if rng.random() < 0.2 else x), calls=12)


@eager
def a_python_generator_that_seldom_matters(wrap):
    rng = random.Random(0)
    return run(wrap(lambda x: -x if rng.random() < 0.3 else x))


@eager
def a_generator_made_in_the_step(wrap):
    return run(wrap(lambda x: x + rl.rand(3, generator=rl.Generator().manual_seed(1))))


@eager
def a_generator_seeded_in_the_step(wrap):
    generator = rl.Generator()
    return run(wrap(lambda x: x + rl.rand(3, generator=generator.manual_seed(1))))


@replayed
def a_rebound_generator(wrap):
    held = {"generator": rl.Generator()}
    step = wrap(lambda x: x + rl.rand(3, generator=held["generator"]))
    return run(step, lambda: held.update(generator=rl.Generator().manual_seed(5)))


@eager
def a_sum_in_fresh_numpy_memory(wrap):
    return run(wrap(lambda x: rl.from_numpy(np.zeros(3, np.float32)).add_(x[0]) * 2))


@eager
def an_error_that_the_step_catches(wrap):
    def step(index):
        try:
            return rl.arange(3.0)[index]
        except IndexError:
            return rl.zeros(1)

    step = wrap(step)
    return [step(rl.tensor([index])) for index in (7, 7, 7, 7, 2)]


@eager
def a_mode_left_switched(wrap):
    step, modes = wrap(lambda: rl.set_grad_enabled(False) and None), []
    for _ in range(4):
        with rl.enable_grad():
            step()
            modes.append(rl.is_grad_enabled())
    return modes


# Where values are kept


class Options:
    def __init__(self, scale):
        self.scale, self.unread = scale, 0


class Slotted:
    __slots__ = ("scale",)


class Scaled(nn.Module):
    shift = 0.0

    def __init__(self):
        super().__init__()
        self.options, self.switches = Options(2.0), set()

    def forward(self, x):
        return (x.abs() if "abs" in self.switches else x) * self.options.scale + self.shift


@replayed
def the_attributes_of_an_argument(wrap):
    options, step = Options(Options(2.0)), wrap(lambda x, options: x * options.scale.scale)

    def call(x):
        options.unread += 1
        return step(x, options)

    return run(call, lambda: setattr(options.scale, "scale", 3.0), calls=20)


@replayed
def a_modules_options_set_and_class(wrap):
    cls = type("Own", (Scaled,), {"shift": 1.0})
    net = cls()
    changes = (
        lambda: setattr(net.options, "scale", 3.0),
        lambda: net.switches.add("abs"),
        lambda: setattr(cls, "shift", 2.0),
    )
    return run(wrap(net), *changes)


@replayed
def tensors_in_slots_classes_deques_and_other_tensors(wrap):
    slotted, queue, weight = Slotted(), collections.deque([rl.ones(3)], 1), rl.ones(3)
    slotted.scale, weight.mask = rl.ones(3), rl.ones(3)

    class Holder:
        value = rl.ones(3)

    changes = (
        lambda: setattr(slotted, "scale", rl.randn(3)),
        lambda: queue.append(rl.randn(3)),
        lambda: setattr(weight, "mask", rl.randn(3)),
        lambda: setattr(Holder, "value", rl.randn(3)),
    )
    return run(wrap(lambda x: x * slotted.scale * queue[0] * weight.mask * Holder.value), *changes)


@replayed
def a_new_entry_in_a_dict(wrap):
    terms = {"a": rl.ones(3)}
    return run(wrap(lambda x: x + sum(terms.values())), lambda: terms.update(b=rl.ones(3)))


@replayed
def two_tensors_with_one_array(wrap):
    weight = rl.randn(3)
    old = weight.data
    return run(wrap(lambda x: x * old + weight), lambda: setattr(weight, "data", rl.randn(3)))


@replayed
def a_tensor_in_a_gradient_hook(wrap):
    (net, optimizer), held = linear_and_sgd(), [rl.ones(3)]
    net.weight.register_hook((lambda masks: lambda grad: grad * masks[0])(held))
    return run(wrap(training(net, optimizer)), lambda: held.__setitem__(0, rl.zeros(3)))


@replayed
def a_none_that_becomes_a_tensor(wrap):
    mask = None

    def change():
        nonlocal mask
        mask = rl.randn(3)

    return run(wrap(lambda x: x + 1 if mask is None else x * mask), change)


@eager
def state_that_starts_as_none(wrap):
    state = None

    def step(x):
        nonlocal state
        state = x + (0 if state is None else state)
        return state

    def reset():
        nonlocal state
        state = None

    step = wrap(step)
    return run(step, reset, reset, reset, calls=1), run(step)


@replayed
def a_write_through_data_before_backward(wrap):
    net, optimizer = linear_and_sgd()
    net.register_forward_hook(lambda module, args, output: (output @ net.weight, net.weight.data.mul_(0.9))[0])
    return run(wrap(training(net, optimizer)))


@replayed
def a_module_made_in_the_step(wrap):
    return run(wrap(lambda x: nn.MSELoss()(nn.Softmax(1)(x), x)))


# Arguments and results


@replayed
def the_sign_of_zero(wrap):
    step = wrap(lambda x, zero: x / zero)
    return [step(rl.ones(1), zero) for zero in (0.0, 0.0, 0.0, -0.0)]


@replayed
def an_argument_with_attributes(wrap):
    step, x, results = wrap(lambda x: x * x.scale), rl.ones(2), []
    for x.scale in (1.0, 1.0, 1.0, 2.0):
        results.append(step(x))
    return results


@eager
def state_carried_in_an_argument(wrap):
    def step(x, state):
        state["total"] = state["total"] + x
        state["inner"][0] = x
        return state["total"] * 2

    step, inner = wrap(step), [rl.zeros(5, 3)]
    state = {"total": rl.zeros(5, 3), "inner": inner}
    return [(step(rl.randn(5, 3), state), inner[0], state["inner"] is inner) for _ in range(4)], state


@eager
def the_shape_of_an_argument_on_another_device(wrap):
    step = wrap(lambda x: rl.zeros(x.shape))
    return [step(rl.empty(size, device="meta")) for size in (2, 2, 2, 2)]


@replayed
def an_offset_into_an_arguments_storage(wrap):
    step, whole = wrap(lambda x: x.as_strided((2,), (1,), 2) * 1), rl.arange(9.0)
    return [step(whole[start : start + 5]) for start in (0, 0, 0, 0, 1)]


@replayed
def arguments_that_come_to_overlap(wrap):
    step = wrap(lambda a, b: (a.mul_(2) + b).tanh() + b)
    results = [step(rl.randn(4), rl.randn(4)) for _ in range(4)]
    return results, step((whole := rl.randn(5))[1:], whole[:4]), whole


@eager
def a_returned_leaf_with_its_gradient(wrap):
    def step(x):
        x = x.clone().requires_grad_()
        x.square().sum().backward()
        return x

    return [each.grad for each in run(wrap(step))]


@eager
def a_deep_copy_of_a_batch_that_repeats_at_first(wrap):
    step = wrap(lambda x: copy.deepcopy(x) * 2)
    return [step(rl.full((2,), value)) for value in (1.0, 1.0, 1.0, 2.0)]


@replayed
def inference_mode_inside(wrap):
    return [each.is_inference() for each in run(wrap(rl.inference_mode()(lambda x: x + 1)))]


# Gradients, optimizers and schedulers


@replayed
def freezing_again(wrap):
    net, optimizer = linear_and_sgd()
    net.bias.requires_grad_(False)
    changes = net.bias.requires_grad_, lambda: net.bias.requires_grad_(False)
    return run(wrap(training(net, optimizer)), *changes), net.bias.detach()


@replayed
def gradients_set_by_hand(wrap):
    weight = rl.zeros(3)
    optimizer = optim.Adam([weight], lr=0.1)

    def step(x):
        weight.grad = x.mean(0)
        optimizer.step()
        optimizer.zero_grad()
        return weight * 1

    return run(wrap(step))


@replayed
def gradients_that_change_hands(wrap):
    a, b = rl.ones(3, requires_grad=True), rl.ones(3, requires_grad=True)

    def step(x):
        b.grad, a.grad = a.grad, None
        (a * x).sum().backward()

    step = wrap(step)
    return run(lambda x: (step(x), b.grad))


@eager
def a_scheduled_rate_that_is_returned(wrap):
    net, optimizer = linear_and_sgd()
    scheduler = lr_scheduler.StepLR(optimizer, 5)
    return run(wrap(training(net, optimizer, lambda loss: (scheduler.step(), scheduler.get_last_lr()))), calls=12)


@replayed
def a_rate_that_the_step_reads(wrap):
    net, optimizer = linear_and_sgd()
    step = wrap(training(net, optimizer, lambda loss: loss * optimizer.param_groups[0]["lr"]))
    return run(step, lambda: optimizer.param_groups[0].update(lr=0.01))


@replayed
def a_group_that_the_step_holds(wrap):
    net, optimizer = linear_and_sgd()
    (group,) = optimizer.param_groups
    return run(wrap(training(net, optimizer, lambda loss: loss * group["lr"])), lambda: group.update(lr=0.01))


@eager
def a_rate_set_from_an_argument(wrap):
    net, optimizer = linear_and_sgd()
    update = training(net, optimizer)

    def step(x, rate):
        optimizer.param_groups[0]["lr"] = rate
        return update(x)

    step = wrap(step)
    return [step(rl.randn(5, 3), rate) for rate in (0.1, 0.1, 0.1, 0.1, 0.5, 0.1, 0.1)]


@replayed
def state_that_the_step_reads(wrap):
    net, optimizer = linear_and_sgd()
    step = wrap(training(net, optimizer, lambda loss: optimizer.state[net.bias]["momentum_buffer"].sum()))
    return run(step, lambda: optimizer.load_state_dict(optimizer.state_dict()))


@eager
def an_optimizer_made_in_the_step(wrap):
    def step(x):
        point = rl.zeros(3, requires_grad=True)
        (point - x).square().sum().backward()
        optim.SGD([point], lr=0.1).step()
        return point.detach() * 1

    return run(wrap(step))


class Descent(optim.Optimizer):
    """It leaves grad mode to its caller."""

    def __init__(self, params, **options):
        super().__init__(params, options)
        self.calls, self.damping = 0, 1.0

    def step(self):
        self.calls += 1
        for param in self.param_groups[0]["params"]:
            param.sub_(0.1 * param.grad / self.damping)


@replayed
def a_step_under_no_grad(wrap):
    net, optimizer = linear_and_sgd(Descent)

    def step(x):
        optimizer.zero_grad()
        net(x).square().mean().backward()
        with rl.no_grad():
            optimizer.step()
            return net(x)

    return run(wrap(step))


@eager
def a_tensor_left_for_the_optimizer(wrap):
    net, optimizer = linear_and_sgd(Descent)
    net.register_forward_pre_hook(lambda _, args: setattr(optimizer, "damping", args[0].square().mean()))
    optimizer.step = rl.no_grad()(optimizer.step)
    return run(wrap(training(net, optimizer)))


@replayed
def optimizers_stepped_by_gradient_hooks(wrap):
    net = nn.Sequential(nn.Linear(3, 3), nn.Linear(3, 2))
    optimizers = {param: optim.Adam([param], lr=0.1) for param in net.parameters()}
    for param in optimizers:
        param.register_post_accumulate_grad_hook(lambda p: optimizers[p].step() or optimizers[p].zero_grad())
    return run(wrap(lambda x: net(x).square().mean().backward())), net.state_dict()


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gives_what_it_gives_eagerly(name):
    (program, is_replayed), steps = PROGRAMS[name], []
    rl.manual_seed(0)
    expected = program(lambda step: step)
    rl.manual_seed(0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = program(lambda step: steps.append(rl.capture(step)) or steps[0])
    assert_close(found, expected)
    assert [warning.filename for warning in caught] == [__file__] * (not is_replayed), steps[0].explain()
    if is_replayed:
        assert "replayed" in steps[0].explain() and "replayed 0" not in steps[0].explain()


def test_an_optimizer_that_rebinds_what_the_rest_of_the_step_uses_is_an_error():
    class Rebinding(Descent):
        def step(self):
            self.calls += 1
            if self.calls == 6:
                net.bias.data = rl.zeros(2)

    net, optimizer = linear_and_sgd(Rebinding)
    step = rl.capture(training(net, optimizer, lambda loss: net.bias.detach() * 2))
    run(step, calls=5)
    with pytest.raises(RuntimeError, match="in place"):
        step(rl.randn(5, 3))


OPTIMIZERS = [
    "ASGD", "Adadelta", "Adafactor", "Adagrad", "Adam", "AdamW", "Adamax", "NAdam", "RAdam", "RMSprop", "Rprop", "SGD",
]  # fmt: skip


@pytest.mark.filterwarnings("error:capture")
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_every_optimizer_with_a_schedule(name):
    def train(wrap):
        rl.manual_seed(0)
        net = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout(), nn.GELU(), nn.Linear(4, 2))
        optimizer = getattr(optim, name)(net[1:].parameters(), lr=0.05)
        scheduler = lr_scheduler.LambdaLR(optimizer, lambda step: 1 / (1 + step))
        step = wrap(training(net, optimizer, lambda loss: scheduler.step() or loss))
        return run(step, optimizer.state.clear, net.eval), net.state_dict()

    assert_close(train(rl.capture), train(lambda step: step))


@pytest.mark.filterwarnings("error:capture")
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize("loss", [F.mse_loss, F.huber_loss, F.binary_cross_entropy_with_logits])
def test_losses_and_their_gradients_need_no_python(loss, reduction):
    def step(x, y):
        x = x.clone().requires_grad_()
        value = loss(F.silu(x), y, reduction=reduction)
        return value.detach(), rl.autograd.grad(value.square().sum(), x)

    captured = rl.capture(step)
    for _ in range(4):
        x, y = rl.randn(7, 5).t(), rl.rand(5, 7)
        assert_close(captured(x, y), step(x, y))
    assert "  call" not in captured.explain()
