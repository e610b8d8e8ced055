"""Operators defined through `library`."""

import pytest
from wrappers import Box, Log

import rushlight as rl
from rushlight import Tensor


@pytest.fixture
def library():
    made = rl.library.Library("tested", "DEF")
    yield made
    made._destroy()
    assert dir(rl.ops.tested) == []


def test_overloads_and_devices_have_their_own_kernels(library):
    library.define("scale.twice(Tensor x) -> Tensor")
    library.define("scale.by(Tensor x, float factor, *, int[] shift=[0]) -> Tensor")
    library.impl("scale.twice", lambda x: x * 2, "CPU")
    library.impl("scale.by", lambda x, factor, shift=(0,): x * factor + shift[0], "CompositeExplicitAutograd")
    scale, x = rl.ops.tested.scale, rl.ones(1)
    assert [scale(x).item(), scale(x, 3).item(), scale.by(x, 3.0, shift=[1]).item()] == [2, 3, 4]
    with pytest.raises(NotImplementedError, match="no kernel for meta"):
        scale(x.to("meta"))
    with pytest.raises(RuntimeError, match="multiple times"):
        library.define("scale.twice(Tensor x) -> Tensor")
    with pytest.raises(RuntimeError, match="already has a kernel"):
        library.impl("scale.twice", abs, "CPU")
    with pytest.raises(NotImplementedError, match="cannot be replaced"):
        library.impl("aten::sin", abs, "CPU")


def test_an_autograd_kernel_can_call_its_operator_again(library):
    class Through(rl.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            with rl._C._AutoDispatchBelowAutograd():
                return rl.ops.tested.snap(x)

        @staticmethod
        def backward(ctx, grad):
            return grad * 7

    library.define("snap(Tensor x) -> Tensor")
    library.impl("snap", rl.round, "CPU")
    library.impl("snap", Through.apply, "Autograd")
    x = rl.tensor([0.8], requires_grad=True)
    with Log() as log:
        result = rl.ops.tested.snap(x)
    result.backward()
    assert (result.item(), x.grad.item(), log.seen) == (1, 7, ["tested.snap.default"])


@rl.library.custom_op("custom::weigh", mutates_args=())
def weigh(parts: list[Tensor], weight: Tensor, times: int = 1, *, shift: float = 0.0) -> Tensor:
    return rl.from_numpy(sum(part.numpy() for part in parts) * weight.numpy() * times + shift)


def keep(ctx, inputs, keyword_only_inputs, output):
    ctx.save_for_backward(sum(inputs[0]), inputs[1])
    ctx.times = inputs[2]


def differentiate(ctx, grad):
    total, weight = ctx.saved_tensors
    return (
        [grad * weight * ctx.times if need else None for need in ctx.needs_input_grad[0]],
        grad * total * ctx.times,
        None,
    )


weigh.register_autograd(differentiate, setup_context=keep)


def test_a_custom_op_with_lists_and_keywords_has_gradients_and_loops_under_vmap():
    schema = "custom::weigh(Tensor[] parts, Tensor weight, SymInt times=1, *, float shift=0.0) -> Tensor"
    assert str(rl.ops.custom.weigh.default._schema) == schema
    part, weight = rl.tensor([2.0], requires_grad=True), rl.tensor([5.0], requires_grad=True)
    result = weigh([part, rl.ones(1)], weight, 2, shift=1)
    result.backward()
    assert (result.item(), part.grad.item(), weight.grad.item()) == (31, 10, 6)
    slopes = rl.vmap(rl.func.grad(lambda x: weigh([x], x).sum()))(rl.tensor([[1.0], [3.0]]))
    assert slopes.tolist() == [[2], [6]] and weigh([Box(rl.ones(1))], rl.ones(1), 4).inner.item() == 4


def test_rules_for_vmap_autocast_and_a_subclass():
    @rl.library.custom_op("custom::total", mutates_args=())
    def total(x: Tensor) -> Tensor:
        return x.sum()

    total.register_vmap(lambda info, in_dims, x: (x.movedim(in_dims[0], 0).sum(1) + 100, 0))
    total.register_autocast("cpu", rl.float16)
    total.register_torch_dispatch(Box, lambda cls, func, types, args, kwargs: rl.tensor(-1))
    assert rl.vmap(total, 1)(rl.ones(2, 3)).tolist() == [102] * 3 and total(Box(rl.ones(1))).item() == -1
    with rl.autocast("cpu"):
        assert total(rl.ones(1)).dtype == rl.float16
    with pytest.raises(RuntimeError, match="no autograd formula"):
        total(rl.ones(1, requires_grad=True)).backward()


def test_a_declared_write_is_noticed_and_has_no_gradient():
    @rl.library.custom_op("custom::double_", mutates_args=["x"])
    def double_(x: Tensor) -> None:
        x.numpy()[...] *= 2

    x = rl.ones(1, requires_grad=True) + 1
    double_(x)
    assert (x.item(), x._version) == (4, 1)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        x.backward()
    with pytest.raises(ValueError, match="mutates_args names"):
        rl.library.custom_op("custom::wrong", lambda x: x, mutates_args=["y"])


def test_opcheck_finds_each_wrong_registration():
    def failed(function, fake, x):
        op = rl.library.custom_op("custom::checked", function, mutates_args=(), schema="(Tensor x) -> Tensor")
        op.register_fake(fake)
        outcomes = rl.library.opcheck(op, (x,), raise_exception=False)
        return [name for name, outcome in outcomes.items() if outcome != "SUCCESS"]

    x = rl.ones(2)
    assert failed(rl.sin, rl.empty_like, x) == []
    assert (
        failed(lambda x: x.add_(1) * 1, rl.empty_like, x) == failed(lambda x: x[:], rl.empty_like, x) == ["test_schema"]
    )
    assert failed(rl.sin, lambda x: x.new_empty(3), x) == ["test_faketensor"]
    assert failed(rl.sin, rl.empty_like, x.requires_grad_()) == ["test_autograd_registration"]
