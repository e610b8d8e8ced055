"""Looking at what nodes save, taking it over, and making it again."""

import pytest

import rushlight as rl
from rushlight.autograd import graph
from rushlight.utils.checkpoint import CheckpointError, checkpoint, set_checkpoint_early_stop


def leaf(*values):
    return rl.tensor(values, requires_grad=True)


def test_a_node_shows_what_it_saved_until_that_is_freed():
    x, y = leaf(0.0), leaf(3.0)
    product, power = x * y, x.exp()
    assert product.grad_fn._saved_self is x and product.grad_fn._saved_other is y
    assert power.grad_fn._saved_result.item() == 1 and power.grad_fn._saved_result.grad_fn is power.grad_fn
    product.backward()
    with pytest.raises(RuntimeError, match="freed"):
        _ = product.grad_fn._saved_self


def test_hooks_can_be_put_on_one_saved_tensor():
    x = leaf(3.0)
    square = x * x
    square.grad_fn._raw_saved_self.register_hooks(lambda tensor: tensor * 2, lambda tensor: tensor)
    square.backward()
    assert x.grad.item() == 9


def test_a_pack_hook_may_not_write_to_its_tensor():
    with graph.saved_tensors_hooks(lambda t: t.mul_(2), lambda t: t), pytest.raises(RuntimeError, match="in place"):
        leaf(1.0).exp()


def test_saved_tensor_hooks_can_be_forbidden():
    with graph.disable_saved_tensors_hooks("not here"), pytest.raises(RuntimeError, match="not here"):
        graph.save_on_cpu().__enter__()


@pytest.mark.parametrize(
    "write", [lambda t: t.sin_(), lambda t: t[:1].zero_(), lambda t: t.__setitem__(0, 7), lambda t: t.__imul__(2)]
)
def test_a_saved_tensor_is_copied_before_a_write(write):
    x = leaf(3.0, 4.0)
    with graph.allow_mutation_on_saved_tensors():
        hidden = x.clone()
        loss = (hidden * hidden).sum()
        write(hidden)
        loss.backward()
    assert x.grad.tolist() == [6, 8]


@pytest.mark.parametrize(("early_stop", "finished"), [(True, 1), (False, 2)])
def test_a_checkpoints_second_run_stops_early_unless_told_not_to(early_stop, finished):
    ends = []

    def function(x):
        y = x.sin()
        ends.append(None)
        return y

    with set_checkpoint_early_stop(early_stop):
        y = checkpoint(function, leaf(1.0), use_reentrant=False)
    y.backward()
    assert len(ends) == finished


def test_a_checkpoint_may_differentiate_inside_itself():
    def function(x):
        (slope,) = rl.autograd.grad(x**3, x, create_graph=True)
        return slope * x

    x = leaf(2.0)
    checkpoint(function, x, use_reentrant=False, early_stop=False).backward()
    assert x.grad.item() == 36


def test_a_checkpoint_compares_its_runs_unless_told_not_to():
    def run(**options):
        dtypes = [rl.float32, rl.float64]
        checkpoint(lambda x: x * rl.ones(1, dtype=dtypes.pop()), leaf(1.0), use_reentrant=False, **options).backward()

    with pytest.raises(CheckpointError, match=r"test_saved_tensors\.py:\d+"):
        run(debug=True)
    run(determinism_check="none")


def test_a_saved_tensor_that_is_detached_in_place_keeps_its_second_derivative():
    x = leaf(2.0)
    hidden = x.clone()
    cube = hidden**3
    hidden.detach_()
    (slope,) = rl.autograd.grad(cube, x, create_graph=True)
    assert rl.autograd.grad(slope, x)[0].item() == 12
