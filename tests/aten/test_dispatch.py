"""`ops.aten`, wrapper subclasses and dispatch modes."""

import copy
import pickle
import weakref

import pytest
from rushlight.utils._mode_utils import no_dispatch
from wrappers import Box, Log

import rushlight as rl
from rushlight._aten.operators import OpOverload
from rushlight.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

aten = rl.ops.aten


def test_every_schema_is_read_and_all_of_core_aten_has_an_implementation():
    ops = [op for name in dir(aten) for op in getattr(aten, name).op_overloads()]
    assert all(op._schema.name == f"aten::{op._opname}" for op in ops)
    core = [op for op in ops if rl.Tag.core in op.tags]
    assert len(core) > 150 and [op for op in core if op._implementation is None] == []


def test_an_operator_describes_itself():
    op = aten.add_.Tensor
    assert isinstance(op, OpOverload) and rl._ops.OpOverload is OpOverload and op.overloadpacket is aten.add_
    assert (str(op), op.name(), op.__name__) == ("aten.add_.Tensor", "aten::add_.Tensor", "add_.Tensor")
    own, _, alpha = op._schema.arguments
    assert own.alias_info.is_write and alpha.kwarg_only and alpha.default_value == 1 and aten.t.default.is_view
    assert pickle.loads(pickle.dumps(op)) is op is copy.deepcopy(op)


def test_calls_take_atens_arguments():
    x = rl.tensor([[1.0, -2.0], [3.0, 4.0]])
    assert aten.add(x, 1, alpha=2).tolist() == [[3, 0], [5, 6]]
    assert aten.slice(x, 1, 1, 2**63 - 1).tolist() == [[-2], [4]]
    assert aten.index(x, [None, rl.tensor([1])]).tolist() == [[-2], [4]]
    assert aten.index_put(x, [None, rl.tensor([0, 0])], rl.tensor(1.0), True).tolist() == [[3, -2], [5, 4]]
    assert aten.to(x, 7, False, False, None).dtype == aten._to_copy(x, dtype=rl.float64).dtype == rl.float64
    assert aten.mse_loss(x, x + 2, 2).item() == 16 and aten.size(x) == [2, 2] and aten.view(x, [-1]).shape == (4,)
    assert aten.hardtanh_backward(rl.ones(2, 2), x, -1, 2).tolist() == [[1, 0], [0, 0]]
    out = rl.empty(0)
    assert aten.mul.out(x, x, out=out) is out and out.tolist() == [[1, 4], [9, 16]]
    with pytest.raises(RuntimeError, match=r"aten.mm: the arguments \(Tensor, str\) match none"):
        aten.mm(x, "x")
    with pytest.raises(NotImplementedError, match=r"aten\._cslt_compress\.default has no implementation"):
        aten._cslt_compress(x)


def test_the_further_results_are_atens():
    rows, bags = rl.tensor([[1, 1], [1, 1], [2, 1]]), (rl.tensor([0, 1, 2]), rl.tensor([0, 2]))
    for found in (aten.unique_dim(rows, 0), aten.unique_consecutive(rows, dim=0), aten.unique_dim_consecutive(rows, 0)):
        assert [each.tolist() for each in found[1:]] == [[0, 0, 1], [2, 1]]
    assert [each.tolist() for each in aten._unique(rows)] == [[1, 2], []]
    found = aten._embedding_bag(rl.ones(3, 1), *bags, mode=1, padding_idx=1)
    assert [each.tolist() for each in found[1:3]] == [[0, 0, 1], [1, 1]]
    assert rl._shape_as_tensor(rl.tensor(1.0)).dtype is rl.int64
    with pytest.raises(RuntimeError, match="int8"):
        aten._int_mm(rl.ones(2, 2), rl.ones(2, 2))


def test_a_mode_sees_calls_by_their_own_names_and_the_backward_pass():
    x, weight = rl.ones(2, 3), rl.ones(4, 3, requires_grad=True)
    with Log() as outer, Log() as inner:
        rl.zeros(2).add_(1)
        rl.nn.functional.linear(x, weight, rl.ones(4)).relu().sum().backward()
    names = [name.split(".")[1] for name in inner.seen]
    assert names[:7] == ["zeros", "add_", "ones", "t", "addmm", "relu", "sum"] and outer.seen == inner.seen
    assert "threshold_backward" in names and "mm" in names and weight.grad.tolist() == [[2] * 3] * 4
    x.sin()
    assert len(inner.seen) == len(names)


def test_a_mode_lies_below_a_transform_that_it_is_entered_in():
    def function(x):
        with Log():
            return (x * x).sum()

    assert rl.vmap(rl.func.grad(function))(rl.tensor([[1.0], [2.0]])).tolist() == [[2], [4]]


def test_a_write_through_a_view_under_a_mode_reaches_the_gradient():
    source = rl.ones(2, requires_grad=True)
    with Log():
        whole = rl.zeros(2, 2)
        whole.t().select(0, 1).copy_(source * 3)
        whole.sum().backward()
    assert source.grad.tolist() == [3, 3]


def test_a_wrapper_trains_as_a_parameter():
    layer = rl.nn.Linear(2, 1, bias=False)
    layer.weight = rl.nn.Parameter(Box(rl.tensor([[1.0, 2.0]])))
    optimizer = rl.optim.SGD(layer.double().parameters(), lr=0.5, momentum=0.9)
    layer(rl.tensor([[2.0, 4.0]]).double()).exp().log().sum().backward()
    optimizer.step()
    assert type(layer.weight.grad) is type(layer.weight.data) is Box and isinstance(layer.weight, rl.nn.Parameter)
    rl.testing.assert_close(layer.weight.inner, rl.zeros(1, 2).double())


def test_a_wrapper_is_copied_pickled_read_and_freed():
    box = Box(rl.tensor([3.0]))
    twins = copy.deepcopy(box), pickle.loads(pickle.dumps(box))
    box += 1
    assert [(type(twin), twin.item()) for twin in twins] == [(Box, 3), (Box, 3)] and (float(box), box._version) == (
        4,
        1,
    )
    inner = weakref.ref(box.inner)
    del box
    assert inner() is None


def test_checks_on_values_see_those_of_a_wrapper():
    zero, one, two = (Box(rl.tensor([value])) for value in (0.0, 1.0, 2.0))
    assert rl.distributions.Normal(zero, one).log_prob(zero).item() == pytest.approx(-0.9189385)
    with pytest.raises(ValueError, match="probs must satisfy"):
        rl.distributions.Bernoulli(two)
    with pytest.raises(RuntimeError, match="between 0 and 1"):
        rl.nn.functional.binary_cross_entropy(two, one)


def test_backward_notices_a_write_into_a_wrapper():
    weight, box = rl.ones(1, requires_grad=True), Box(rl.ones(1))
    loss = (weight * box).sum()
    box.detach().zero_()
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_a_product_of_matrices_reaches_the_handler_before_any_check():
    class Edges(Box):
        @classmethod
        def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
            return args[1][args[0].inner[1]] if op is aten.mm.default else NotImplemented

    assert (Edges(rl.tensor([[0], [2]])) @ rl.eye(3)).tolist() == [[0, 0, 1]]


def test_the_parts_of_a_sparse_tensor_have_copying_forms():
    x = rl.tensor([[0.0, 2.0]]).to_sparse_csr()
    rl.values_copy(x).zero_()
    assert (x.values().tolist(), aten.col_indices_copy(x).tolist()) == ([2], [1])


def test_a_wrapper_keeps_its_class_through_a_custom_function():
    class Same(rl.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            square = x * x
            ctx.save_for_backward(square)
            return x, square

        @staticmethod
        def backward(ctx, grad, unused):
            return grad * ctx.saved_tensors[0].inner

    box = Box(rl.tensor([3.0])).requires_grad_()
    same = Same.apply(box)[0]
    with pytest.raises(RuntimeError, match="cannot be modified inplace"):
        same.mul_(2)
    same.backward()
    assert (same.inner.item(), box.grad.inner.item()) == (3, 9)


def test_a_subclass_with_its_own_elements_can_hand_an_operator_to_its_parent():
    class Counted(rl.Tensor):
        calls = 0

        @classmethod
        def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
            cls.calls += 1
            if func is aten.neg.default:
                with no_dispatch():
                    return func(*args)
            return (
                super().__torch_dispatch__(func, types, args, kwargs)
                if func is not aten.cos.default
                else NotImplemented
            )

    x = rl.tensor([1.0, 2.0]).as_subclass(Counted)
    assert ((x + 1).tolist(), (-x).tolist(), Counted.calls, repr(x)) == ([2, 3], [-1, -2], 2, "Counted([1., 2.])")
    with pytest.raises(TypeError, match="Multiple dispatch failed"):
        x.cos()


def test_a_saved_wrapper_loads_only_if_its_class_is_allowed(tmp_path):
    rl.save([Box(rl.tensor([3.0])), rl.int4], tmp_path / "box.pt")
    with pytest.raises(pickle.UnpicklingError, match="Box"):
        rl.load(tmp_path / "box.pt")
    with rl.serialization.safe_globals([Box]):
        box, label = rl.load(tmp_path / "box.pt")
    assert (type(box), (box * 2).inner.item(), label) == (Box, 6, rl.int4)
    with pytest.raises(NotImplementedError, match=r"no tensors of torch\.int4"):
        rl.zeros(1, dtype=label)


@pytest.mark.parametrize(("kept", "products"), [([], 6), ([aten.mm.default], 4)])
def test_a_selective_checkpoint_reuses_what_its_policy_keeps(kept, products):
    def block(x):
        return rl.dropout((x @ weight).sin() @ weight, 0.5, True).cos()

    x, weight = rl.randn(4, 3, requires_grad=True), rl.randn(3, 3)
    rl.manual_seed(0)
    (expected,) = rl.autograd.grad(block(x).sum(), x)
    rl.manual_seed(0)
    with Log() as log:
        contexts = create_selective_checkpoint_contexts(kept)
        checkpoint(block, x, use_reentrant=False, context_fn=lambda: contexts).sum().backward()
    rl.testing.assert_close(x.grad, expected)
    assert log.seen.count("aten.mm.default") == products


def test_a_selective_checkpoint_refuses_a_kept_result_that_was_written():
    x, contexts = rl.ones(2, 2, requires_grad=True), create_selective_checkpoint_contexts([aten.mm.default])
    result = checkpoint(lambda x: (x @ x).mul_(2).sin(), x, use_reentrant=False, context_fn=lambda: contexts)
    with pytest.raises(RuntimeError, match="has been mutated"):
        result.sum().backward()


def test_a_compiled_function_may_hold_wrappers_and_run_under_a_mode():
    function = rl.compile(lambda x, y: ((x * 2).exp() * y).log())
    for scale in (1.0, 2.0, 3.0):
        assert function(rl.full((2,), scale), Box(rl.ones(2))).inner.tolist() == pytest.approx([2 * scale] * 2)
        with Log() as log:
            assert function(rl.full((2,), scale), rl.ones(2)).tolist() == pytest.approx([2 * scale] * 2)
        assert log.seen.count("aten.exp.default") == 1
