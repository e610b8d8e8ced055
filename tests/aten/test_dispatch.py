"""`ops.aten`, wrapper subclasses and dispatch modes."""

import copy
import gc
import pickle
import weakref

import pytest
from rushlight.utils._mode_utils import no_dispatch
from wrappers import Box, Log

import rushlight as rl
from rushlight._aten.operators import OpOverload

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
    gc.collect()
    assert inner() is None


def test_backward_notices_a_write_into_a_wrapper():
    weight, box = rl.ones(1, requires_grad=True), Box(rl.ones(1))
    loss = (weight * box).sum()
    box.detach().zero_()
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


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
