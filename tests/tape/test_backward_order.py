"""What hooks can ask of the backward pass that calls them."""

import pytest

import rushlight as rl
from rushlight._native import current_pass


def test_callbacks_run_once_every_gradient_is_in_place():
    x, seen = rl.ones(2, requires_grad=True), []
    y = x * 3
    y.register_hook(lambda grad: current_pass().callbacks.append(lambda: seen.append(x.grad.tolist())))
    y.sum().backward()
    assert seen == [[3, 3]] and current_pass() is None


def test_a_leaf_is_finished_right_after_its_oldest_use():
    shared, late, events = rl.tensor(2.0, requires_grad=True), rl.tensor(5.0, requires_grad=True), []
    for name, leaf in (("shared", shared), ("late", late)):
        leaf.register_post_accumulate_grad_hook(lambda leaf, name=name: events.append((name, leaf.grad.item())))
    hidden = shared * 3
    hidden.register_hook(lambda grad: events.append("hidden"))
    output = hidden * late * shared
    output.backward()
    assert events == [("late", 12), "hidden", ("shared", 60)]


@pytest.mark.parametrize("freeze", [lambda x: x.requires_grad_(False), rl.Tensor.detach_])
def test_a_leaf_that_was_frozen_for_a_while_gets_one_gradient_from_graphs_old_and_new(freeze):
    x, seen = rl.ones(1, requires_grad=True), []
    earlier = x * 2
    freeze(x).requires_grad_()
    assert rl.autograd.grad(earlier + x, x, retain_graph=True)[0].item() == 3
    x.register_post_accumulate_grad_hook(lambda leaf: seen.append(leaf.grad.item()))
    freeze(x).requires_grad_()
    (earlier + x).backward()
    assert seen == [3]
