"""Autocast casts a weight once for a block, and never uses a copy that is out of date."""

import contextlib
import weakref

import pytest

import rushlight as rl
from rushlight._memory.layout import root_of
from rushlight.nn import functional as F


def address_of_copy(weight):
    """The copy that a product saves for backward, after its address."""
    saved, x = [], rl.ones(7, weight.shape[1], requires_grad=True)
    with rl.autograd.graph.saved_tensors_hooks(lambda tensor: saved.append(tensor.detach()), lambda _: None):
        F.linear(x, weight)
    (copy,) = [each for each in saved if each.shape == weight.shape]
    return copy.data_ptr(), copy


def shares_copies(weight):
    (first, _one), (second, _other) = address_of_copy(weight), address_of_copy(weight)
    return first == second


def test_uses_share_one_copy_unless_the_cache_is_off_or_cleared():
    weight = rl.ones(2, 2, requires_grad=True)
    with rl.autocast("cpu"):
        assert shares_copies(weight)
        with rl.autocast("cpu", cache_enabled=False):
            assert not shares_copies(weight) and not rl.is_autocast_cache_enabled()
        address, _held = address_of_copy(weight)
        rl.clear_autocast_cache()
        assert address_of_copy(weight)[0] != address


def test_copies_end_with_the_outermost_block_or_their_weight():
    weight, passing = rl.ones(2, 2, requires_grad=True), rl.ones(2, 2, requires_grad=True)
    with rl.autocast("cpu"):
        with rl.autocast("cpu"):
            kept, dropped = (weakref.ref(root_of(address_of_copy(each)[1]._array)) for each in (weight, passing))
        del passing
        assert kept() is not None and dropped() is None
    assert kept() is None


def step(weight):
    weight.grad = rl.full_like(weight, -1)
    rl.optim.Adam([weight], lr=1).step()


@pytest.mark.parametrize(
    "double",
    [
        lambda weight: weight.detach().mul_(2),
        lambda weight: weight.detach()[0].fill_(2),
        lambda weight: weight.data.mul_(2),
        lambda weight: setattr(weight, "data", weight * 2),
        step,
    ],
)
def test_a_changed_weight_is_cast_again(double):
    weight, x = rl.ones(1, 3, requires_grad=True), rl.ones(3)
    with rl.autocast("cpu"):
        assert F.linear(x, weight).item() == 3
        double(weight)
        assert F.linear(x, weight).item() == 6


def test_writes_to_earlier_data_or_to_the_copy_are_noticed():
    weight, x = rl.ones(1, 3, requires_grad=True), rl.ones(3)
    data = weight.data
    with rl.autocast("cpu"):
        address_of_copy(weight)[1].zero_()
        assert F.linear(x, weight).item() == 3
        data.mul_(2)
        assert F.linear(x, weight).item() == 6


@pytest.mark.parametrize("first_use", [rl.no_grad, rl.inference_mode, contextlib.nullcontext])
def test_every_use_has_a_gradient_whatever_came_before(first_use):
    weight, x = rl.ones(1, 3, requires_grad=True), rl.ones(3, requires_grad=True)
    with rl.autocast("cpu"):
        with first_use():
            F.linear(x, weight)
        F.linear(x, weight).backward()
        F.linear(x, weight).backward()
    assert weight.grad.tolist() == [[2, 2, 2]]
