"""Hooks on tensors and nodes, and what they can ask of the running pass."""

import gc
import sys
import weakref

import pytest

import rushlight as rl
from rushlight.autograd import Function, Variable, graph


def leaf(*values):
    return rl.tensor(values, requires_grad=True)


def test_hooks_of_a_leaf_run_in_order():
    x, order = leaf(1.0), []
    node = graph.get_gradient_edge(x).node
    node.register_hook(lambda *_: order.append("after"))
    x.register_post_accumulate_grad_hook(lambda _: order.append("accumulated"))
    node.register_prehook(lambda _: order.append("before"))
    x.register_hook(lambda _: Variable._execution_engine.queue_callback(lambda: order.append("end")))
    x.register_hook(lambda _: order.append("tensor"))
    (x * 2).backward()
    assert order == ["tensor", "before", "accumulated", "after", "end"]


def test_a_hook_on_one_output_gets_none_from_a_pass_through_another():
    seen = []
    first, second = leaf(1.0, 2.0).unbind()
    first.register_hook(seen.append)
    second.backward()
    assert seen == [None]


def test_grad_for_one_output_of_several_comes_after_its_hook():
    first, second = leaf(1.0, 2.0).unbind()
    second.register_hook(lambda grad: grad * 10)
    edge = graph.GradientEdge(second.grad_fn, 1)
    assert [each.item() for each in rl.autograd.grad(first + 3 * second, (first, second, edge))] == [1, 30, 30]


def test_a_write_through_a_view_passes_by_the_views_hooks():
    x = leaf(1.0, 2.0)
    head = x.clone()[:1]
    head.register_hook(lambda grad: grad * 100)
    earlier = head * 2
    (head.mul_(5) + earlier).backward()
    assert x.grad.tolist() == [205, 0]


def test_retain_grad_follows_one_output_of_several_through_a_write():
    class Pair(Function):
        forward = staticmethod(lambda ctx, x: (x * 2, x * 3))
        backward = staticmethod(lambda ctx, first, second: first * 2 + second * 3)

    _, second = Pair.apply(leaf(1.0))
    second.retain_grad()
    (second.mul_(7) * 5).backward()
    assert second.grad.item() == 5


def test_a_node_shows_and_hooks_only_its_operands():
    x = leaf(1.0, 2.0)
    total = x.sum(0, keepdim=True)
    assert [node.variable is x for node, _ in total.grad_fn.next_functions] == [True]
    total.grad_fn.register_hook(lambda inputs, outputs: (inputs[0] * 4,))
    total.backward()
    assert x.grad.tolist() == [4, 4]
    assert len(rl.cat([x, x.detach(), x]).grad_fn.next_functions) == 3


@pytest.mark.parametrize(("mode", "expected"), [("all", [[3.0, 2.0, None]]), ("any", [5.0])])
def test_a_multi_grad_hook_runs_once_in_each_pass(mode, expected):
    a, b, unused, seen = leaf(2.0) * 1, leaf(3.0) * 1, leaf(1.0), []
    product = a * b
    if mode == "all":
        handle = graph.register_multi_grad_hook((a, b, unused), lambda all: seen.append([g and g.item() for g in all]))
    else:
        handle = graph.register_multi_grad_hook((a, product), lambda grad: seen.append(5 * grad.item()), mode=mode)
    for _ in range(2):
        product.backward(retain_graph=True)
    handle.remove()
    product.backward()
    assert seen == expected * 2


def test_a_hook_can_ask_which_nodes_the_pass_reaches():
    a, b, answers = leaf(1.0) * 1, leaf(2.0) * 1, []
    product = a * b
    product.register_hook(lambda _: answers.extend(rl._C._will_engine_execute_node(x.grad_fn) for x in (a, b)))
    product.backward(inputs=[a])
    assert answers == [True, False]
    assert rl._C._current_graph_task_id() == -1


def test_a_leaf_that_only_its_graph_holds_gets_its_gradient():
    x, seen = rl.nn.Parameter(rl.ones(1)), []
    x.label = "mine"
    x.register_post_accumulate_grad_hook(lambda tensor: seen.append(tensor.grad.item()))
    y = x + x
    del x
    y.backward(retain_graph=True)
    y.backward()
    found = y.grad_fn.next_functions[0][0].variable
    assert seen == [2, 4]
    assert (type(found), found.label, found.is_leaf, found.requires_grad) == (rl.nn.Parameter, "mine", True, True)
    gone = weakref.ref(found)
    del found, y
    assert gone() is None


def test_a_cycle_through_a_hook_is_collected():
    def make():
        y = leaf(1.0, 2.0).unbind()[0]
        y.register_hook(lambda grad: grad * y)
        return weakref.ref(y)

    gone = make()
    gc.collect()
    assert gone() is None


def test_passes_nest_deeper_than_the_recursion_limit_and_errors_come_out():
    def nest(depth):
        if not depth:
            raise KeyError("innermost")
        x = leaf(1.0)
        x.register_hook(lambda _: nest(depth - 1))
        x.backward()

    with pytest.raises(KeyError, match="innermost"):
        nest(sys.getrecursionlimit())


def test_anomaly_mode_traces_a_second_derivative_to_the_first_forward_call():
    x = leaf(0.0)
    with pytest.warns(UserWarning) as warned, rl.autograd.detect_anomaly():
        (slope,) = rl.autograd.grad(x.pow(1.5), x, create_graph=True)
        with pytest.raises(RuntimeError, match="nan"):
            (slope * 0).backward()
    assert "That ran in PowBackward0" in str(warned[-1].message)
