"""What hooks can ask of the backward pass that calls them."""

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
