"""A captured step gives what the eager one gives, whatever changes between calls."""

import random

import numpy as np
import pytest

import rushlight as rl
import rushlight.nn.functional as F
from rushlight import _native, nn
from rushlight.testing import assert_close

pytestmark = pytest.mark.filterwarnings("error:capture")


class OwnOptimizer:
    """No subclass of Optimizer, so its ops are recorded."""

    def __init__(self, params, lr):
        self.param_groups = [{"params": list(params), "lr": lr}]

    def zero_grad(self, set_to_none=True):
        for param in self.param_groups[0]["params"]:
            param.grad = None

    @rl.no_grad()
    def step(self):
        for group in self.param_groups:
            for param in group["params"]:
                if param.grad is not None:
                    param.sub_(group["lr"] * param.grad)


def written_through_a_view(h, y):
    h = h.clone()
    h[:, :2].mul_(y[:, None] + 1)
    return h


OPS = [
    lambda h, y: h.tanh() * 2 + h,
    lambda h, y: (h * h + 1).sqrt() - h.sigmoid(),
    lambda h, y: h.softmax(1) + h.mean(0),
    lambda h, y: h.t().contiguous().t() * 0.5,
    lambda h, y: rl.cat([h[:, 2:], h[:, :2].exp().clamp(max=2)], 1),
    lambda h, y: rl.stack(h.unbind(1)[::-1], 1),
    lambda h, y: rl.where(h > 0, h, h * 0.1),
    lambda h, y: h + rl.randn_like(h) * 0.1,
    lambda h, y: h[y % len(h)] + h.gather(1, y[:, None]),
    lambda h, y: (h @ h.t()).tanh() @ h / len(h),
    lambda h, y: h.double().sin().float() + rl.arange(4) * rl.tensor(0.1),
    lambda h, y: h.sum(1, keepdim=True).expand_as(h) * 0.2 - h.max(1, True).values,
    lambda h, y: (h + 1).add_(h.detach()).relu_(),
    written_through_a_view,
]
LAYERS = [lambda: nn.Linear(4, 4), lambda: nn.BatchNorm1d(4), lambda: nn.LayerNorm(4), nn.Dropout, nn.GELU, nn.ReLU]
OPTIMIZERS = [rl.optim.Adam, rl.optim.SGD, rl.optim.Adagrad, OwnOptimizer]


class World:
    """A random model, a step on it, and the things that a user may do to them between steps."""

    def __init__(self, seed):
        rng = random.Random(seed)
        rl.manual_seed(seed)
        self.net = nn.Sequential(nn.Linear(4, 4), *(rng.choice(LAYERS)() for _ in range(3)))
        self.head = nn.Linear(4, 4)
        self.ops = [rng.choice(OPS) for _ in self.net]
        self.optimizer = rng.choice(OPTIMIZERS)([*self.net.parameters(), *self.head.parameters()], lr=0.01)
        scheduled = isinstance(self.optimizer, rl.optim.Optimizer)
        self.scheduler = rl.optim.lr_scheduler.StepLR(self.optimizer, 3, 0.5) if scheduled else None
        self.clearing, self.clips = rng.choice(["first", "last", "zeros", "outside"]), rng.random() < 0.5
        self.total, self.offset = rl.zeros(()), rl.ones(4)
        self.rows, self.scale, self.transposed, self.python_runs = 6, 1.0, False, 0

    def step(self, x, y, other, *, scale):
        self.python_runs += 1
        if self.clearing in ("first", "zeros"):
            self.optimizer.zero_grad(self.clearing == "first")
        other.mul_(0.9)
        h = x * scale + self.offset
        for layer, op in zip(self.net, self.ops):
            h = op(layer(h), y)
        loss = F.cross_entropy(self.head(self.head(h).tanh() + other), y)
        if rl.is_grad_enabled():
            loss.backward()
            if self.clips:
                nn.utils.clip_grad_norm_(self.net.parameters(), 0.5)
            self.optimizer.step()
            if self.scheduler:
                self.scheduler.step()
        if self.clearing == "last":
            self.optimizer.zero_grad()
        self.total.add_(loss.detach())
        return loss, {"hidden": h.detach()[1:], "same": other, "count": 3}

    def change(self, which):
        first = self.net[0]
        changes = [
            lambda: setattr(self, "rows", 11 - self.rows),
            lambda: setattr(self, "scale", 1.5 - self.scale),
            lambda: setattr(self, "transposed", not self.transposed),
            lambda: setattr(self, "offset", rl.randn(4)),
            lambda: self.net.train(not self.net.training),
            lambda: first.bias.requires_grad_(not first.bias.requires_grad),
            lambda: setattr(first, "weight", nn.Parameter(rl.randn(4, 4))),
            lambda: setattr(first.weight, "data", rl.randn(4, 4)),
            lambda: first.weight.data.mul_(0.5),
            lambda: self.net.__setitem__(2, nn.Tanh()),
            lambda: self.optimizer.param_groups[0].update(lr=0.03),
            lambda: self.optimizer.zero_grad(),
            lambda: self.head.register_forward_hook(lambda module, args, output: output * 0.9),
            lambda: self.head.weight.register_hook(lambda grad: grad * 2),
        ]
        changes[which % len(changes)]()

    def run(self, step, seed, calls):
        rng, seen = random.Random(seed), []
        for _ in range(calls):
            if rng.random() < 0.25:
                self.change(rng.randrange(100))
            x = rl.randn(4, self.rows).t() if self.transposed else rl.randn(self.rows, 4)
            other = x if rng.random() < 0.05 else rl.randn(self.rows, 4)
            with rl.set_grad_enabled(rng.random() < 0.95):
                results = step(x, rl.randint(4, (self.rows,)), other, scale=self.scale)
            assert results[1]["same"] is other
            params = [*self.net.parameters(), *self.head.parameters()]
            grads = [param.grad if param.grad is None else param.grad.clone() for param in params]
            seen.append((results, results[0].requires_grad, grads, x, [each.clone() for each in params]))
        return seen, self.total, self.net.state_dict(), rl.rand(1)


@pytest.mark.filterwarnings("ignore:Detected call")
@pytest.mark.parametrize("seed", range(40))
def test_random_programs_with_random_changes_match_eager(seed):
    eager = World(seed)
    expected = eager.run(eager.step, seed, 30)
    captured = World(seed)
    step = rl.capture(captured.step)
    assert_close(captured.run(step, seed, 30), expected, rtol=1e-3, atol=1e-4)
    assert captured.python_runs < 27, step.explain()


def trainer():
    rl.manual_seed(0)
    net = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 3))
    optimizer, runs = rl.optim.Adam(net.parameters()), []

    def step(x, y):
        runs.append(None)
        optimizer.zero_grad()
        loss = F.cross_entropy(net(x) * 2 + 1, y)
        loss.backward()
        optimizer.step()
        return loss

    return rl.capture(step), runs, net


def test_python_runs_only_while_recording_and_results_are_never_overwritten():
    step, runs, net = trainer()
    kept = [(step(rl.randn(5, 4), rl.randint(3, (5,))), net[0].weight.grad) for _ in range(8)]
    assert len(runs) == 2
    assert len({loss.item() for loss, _ in kept}) == len({grad.sum().item() for _, grad in kept}) == 8
    report = step.explain()
    assert "linear + bias + tanh" in report and "mul > add" in report and "Adam" not in report.split("\n")[0]


def test_a_replay_still_checks_indices_and_distributions():
    step, _, _ = trainer()
    density = rl.capture(lambda scale: rl.distributions.Normal(0.0, scale).log_prob(scale))
    for _ in range(4):
        step(rl.randn(2, 4), rl.tensor([0, 1]))
        density(rl.ones(2))
    with pytest.raises(IndexError):
        step(rl.randn(2, 4), rl.tensor([0, 3]))
    with pytest.raises(ValueError, match="scale"):
        density(-rl.ones(2))
    assert step(rl.randn(2, 4), rl.tensor([0, 1])).isfinite()


def test_a_replayed_write_is_noticed_by_autograd():
    buffer, x = rl.ones(2), rl.ones(2, requires_grad=True)
    step = rl.capture(lambda: buffer.add_(1))
    step(), step()
    product = (x * buffer).sum()
    assert step() is buffer and buffer.tolist() == [4, 4]
    with pytest.raises(RuntimeError, match="inplace"):
        product.backward()


class InNumpy(rl.autograd.Function):
    forward = staticmethod(lambda ctx, x: rl.from_numpy(np.sin(x.numpy())))


def carrying_state():
    state = rl.zeros(3)

    def step(x):
        nonlocal state
        state = state + x
        return state

    return step


def reseeding(x):
    rl.manual_seed(0)
    return x + rl.rand(3)


WEIGHT = rl.ones(3, requires_grad=True)
UNREPLAYABLE = {
    "item": lambda: lambda x: x * x.sum().item(),
    "if": lambda: lambda x: x if x.sum() > 0 else -x,
    "mask": lambda: lambda x: x[x > 0],
    "function": lambda: lambda x: InNumpy.apply(x),
    "state": carrying_state,
    "seed": lambda: reseeding,
    "python_random": lambda: lambda x: x * random.random(),
    "numpy_random": lambda: lambda x: x * np.random.rand(),
    "graph": lambda: lambda x: x * WEIGHT,
    "outside_view": lambda: lambda x: x[:1].as_strided((4,), (1,), 0),
}


@pytest.mark.parametrize("name", UNREPLAYABLE)
def test_what_cannot_be_replayed_runs_eagerly_with_one_warning_at_the_users_line(name):
    def run(step):
        random.seed(0), np.random.seed(0)
        return [step(rl.tensor([1.0, call - 2.5, -call, 9.0])[:3]) for call in range(6)]

    with pytest.warns(UserWarning, match="eagerly") as caught:
        found = run(rl.capture(UNREPLAYABLE[name]()))
    assert [warning.filename for warning in caught] == [__file__]
    assert_close(found, run(UNREPLAYABLE[name]()))


def test_a_module_that_no_closure_names_is_still_followed():
    hidden = {"layer": nn.Dropout(1.0)}.get
    step = rl.capture(lambda x: hidden("layer")(x))
    assert [step(rl.ones(1)).item() for _ in range(4)] == [0] * 4
    hidden("layer").eval()
    assert step(rl.ones(1)).item() == 1


def test_large_chains_match_eager_on_several_threads():
    def step(x, y):
        return ((x * y + 1).tanh() - x.exp() * 0.5).square().mean(0), (x + y[0]).relu()

    captured, before = rl.capture(step), rl.get_num_threads()
    rl.set_num_threads(3)
    try:
        for _ in range(3):
            x, y = rl.randn(301, 257), rl.randn(301, 257)
            assert_close(captured(x, y), step(x, y))
    finally:
        rl.set_num_threads(before)


def test_the_cache_is_bounded_and_endless_variety_ends_in_eager():
    step = rl.capture(lambda x, n: x + n)
    with pytest.warns(UserWarning, match="no record fits"):
        assert [step(rl.zeros(()), n).item() for n in range(60)] == list(range(60))


def test_the_native_program_refuses_places_outside_their_storage():
    replay, array = _native.Replay(), np.zeros(4, np.float32)
    fixed, late = replay.storage(array, True), replay.storage(array, False)
    for offset in (4, -4, 1):
        with pytest.raises(RuntimeError, match="outside"):
            replay.copy((fixed, offset, array), (fixed, 0, array))
    replay.copy((fixed, 0, array), (late, 0, array))
    with pytest.raises(RuntimeError, match="no memory"):
        replay.run([], 0, 1, 0, 0)
