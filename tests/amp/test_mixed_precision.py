"""Training in float16 and bfloat16: the optimizers' state, `GradScaler`, and what autocast leaves wide."""

import copy
import math

import pytest

import rushlight as rl
from rushlight import nn, optim
from rushlight.testing import assert_close

WITH_EPS = ["Adadelta", "Adafactor", "Adagrad", "Adam", "AdamW", "Adamax", "Muon", "NAdam", "RAdam", "RMSprop"]


def stepped(name, dtype, gradients, **options):
    weight = nn.Parameter(rl.ones(2, 2, dtype=dtype))
    optimizer = getattr(optim, name)([weight], weight_decay=0, **options)
    for gradient in gradients:
        weight.grad = rl.full_like(weight, gradient)
        optimizer.step()
    return weight, optimizer


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16], ids=str)
@pytest.mark.parametrize("name", WITH_EPS)
def test_a_zero_gradient_moves_nothing(name, dtype):
    assert (stepped(name, dtype, [0] * 8)[0] == 1).all()


@pytest.mark.parametrize("gradient", [2**-13, 512])
@pytest.mark.parametrize("name", ["Adagrad", "Adam", "Adamax", "NAdam", "RMSprop"])
def test_float16_steps_survive_a_square_out_of_range(name, gradient):
    narrow, wide = (stepped(name, dtype, [gradient, 0, gradient], lr=0.02)[0] for dtype in (rl.float16, rl.float64))
    assert_close(narrow.double(), wide, atol=2e-3, rtol=0)


def test_loading_keeps_the_state_of_float16_parameters_wide():
    saved = stepped("Adam", rl.float16, [2**-13])[1].state_dict()
    optimizer = stepped("Adam", rl.float16, [])[1]
    optimizer.load_state_dict(saved)
    assert_close(optimizer.state_dict()["state"], saved["state"], atol=0, rtol=0)


def test_a_float16_state_is_widened_at_the_next_step():
    weight, optimizer = stepped("Adam", rl.float16, [0])
    optimizer.state[weight].update(exp_avg=rl.zeros_like(weight), exp_avg_sq=rl.zeros_like(weight))
    optimizer.step()
    assert (weight == 1).all()


class UnscalesItself(optim.SGD):
    _step_supports_amp_scaling = True

    def step(self):
        self.heard = copy.copy(self.grad_scale), self.found_inf.item()
        super().step()


@pytest.mark.parametrize("unscale_first", [False, True])
@pytest.mark.parametrize("slope, moved_to, next_scale", [(0.5, 0.5, 8), (math.inf, 1, 4)])
def test_an_optimizer_may_unscale_for_itself(unscale_first, slope, moved_to, next_scale):
    weight, scaler = nn.Parameter(rl.ones(())), rl.GradScaler("cpu", init_scale=8)
    optimizer = UnscalesItself([weight], lr=1)
    scaler.scale(weight * slope).backward()
    if unscale_first:
        scaler.unscale_(optimizer)
    scaler.step(optimizer)
    scaler.update()
    assert optimizer.heard == (None if unscale_first else 8, slope == math.inf)
    assert (weight.item(), scaler.get_scale()) == (moved_to, next_scale)
    assert not hasattr(optimizer, "grad_scale")


@pytest.mark.parametrize(
    "equation, dtype",
    [
        ("i,j->ij", rl.float32),
        ("i, j", rl.float32),
        ("i,i->i", rl.float32),
        ("...,...", rl.float32),
        ("i,i", rl.bfloat16),
    ],
)
def test_autocast_narrows_only_an_einsum_that_sums_products(equation, dtype):
    with rl.autocast("cpu"):
        assert rl.einsum(equation, rl.ones(2), rl.ones(2)).dtype is dtype


@pytest.mark.parametrize("dtype", [rl.float32, rl.bfloat16], ids=str)
@pytest.mark.parametrize("kind", [nn.GRU, nn.GRUCell, nn.LSTMCell])
def test_under_autocast_a_gated_state_keeps_its_precision(kind, dtype):
    with rl.autocast("cpu"):
        assert kind(3, 4)(rl.ones(2, 3, dtype=dtype))[0].dtype is dtype


def test_autocast_gives_linear_cross_entropy_in_float32():
    with rl.autocast("cpu"):
        loss = nn.functional.linear_cross_entropy(rl.ones(1, 2).bfloat16(), rl.ones(3, 2), rl.tensor([0]))
    assert_close(loss, rl.tensor(math.log(3)))
