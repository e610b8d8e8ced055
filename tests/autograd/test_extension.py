"""Custom Functions, gradcheck, saved-tensor hooks, activation checkpoints, anomaly mode and autocast."""

import pytest

import rushlight as rl
import rushlight.nn.functional as F
from rushlight import func, nn
from rushlight.autograd import Function, gradcheck, gradgradcheck
from rushlight.autograd.function import once_differentiable
from rushlight.testing import assert_close, make_tensor
from rushlight.utils.checkpoint import CheckpointError, checkpoint, checkpoint_sequential


def leaf(*shape, dtype=rl.float64):
    rl.manual_seed(len(shape))
    return make_tensor(shape, dtype=dtype, device="cpu", low=-1, high=1, requires_grad=True)


class ScaledExp(Function):
    @staticmethod
    def forward(ctx, x, scale):
        result = (x * scale).exp()
        ctx.shape, ctx.scale = "a name that nodes have too", scale
        ctx.save_for_backward(result)
        ctx.save_for_forward(result)
        return result

    @staticmethod
    def backward(ctx, grad):
        return grad * (ctx.saved_tensors[0] * ctx.scale).conj(), None

    @staticmethod
    def jvp(ctx, tangent, _):
        return tangent * ctx.saved_tensors[0] * ctx.scale


class Cube(Function):
    """Its derivative is deliberately ten times too large, which shows who used it."""

    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        return x**3

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)
        ctx.save_for_forward(*inputs)

    @staticmethod
    def backward(ctx, grad):
        return grad * 30 * ctx.saved_tensors[0] ** 2

    jvp = backward


class CubeWithVmap(Cube):
    generate_vmap_rule = False

    @staticmethod
    def vmap(info, in_dims, x):
        return CubeWithVmap.apply(x), in_dims[0]


@pytest.mark.parametrize("fast_mode", [False, True])
@pytest.mark.parametrize("dtype", [rl.float64, rl.complex128])
def test_gradcheck_accepts_a_right_function(dtype, fast_mode):
    inputs = (leaf(2, 2, dtype=dtype), 1.5)
    everything = dict(check_forward_ad=True, check_batched_grad=True, check_batched_forward_grad=True)
    assert gradcheck(ScaledExp.apply, inputs, fast_mode=fast_mode, **everything)
    assert gradgradcheck(ScaledExp.apply, inputs, fast_mode=fast_mode, check_fwd_over_rev=True)


@pytest.mark.parametrize("options", [{}, {"fast_mode": True}, {"check_forward_ad": True, "check_backward_ad": False}])
def test_gradcheck_rejects_a_wrong_function(options):
    x = leaf(3)
    before = x.detach().clone()
    assert not gradcheck(Cube.apply, x, raise_exception=False, **options)
    assert rl.equal(x, before)
    with pytest.raises(RuntimeError, match="Jacobian mismatch"):
        gradcheck(Cube.apply, x, **options)


@pytest.mark.parametrize("cube", [Cube.apply, CubeWithVmap.apply])
def test_transforms_use_the_functions_own_derivative(cube):
    x = leaf(3)
    assert_close(func.vmap(cube)(x.detach()), x**3)
    assert_close(func.vmap(func.grad(cube))(x), 30 * x**2)
    assert_close(func.grad(lambda x: func.vmap(cube)(x).sum())(x), 30 * x**2)
    assert_close(rl.autograd.grad(func.vmap(cube)(x).sum(), x)[0], 30 * x**2)
    assert_close(func.jacfwd(cube)(x).diagonal(), 30 * x**2)
    assert_close(func.hessian(lambda x: cube(x).sum())(x).diagonal(), 60 * x)


def test_a_function_may_write_in_place_and_have_outputs_without_gradients():
    class DoubleInPlace(Function):
        @staticmethod
        def forward(ctx, x):
            side = x.sum()
            ctx.mark_dirty(x)
            ctx.mark_non_differentiable(side)
            x.numpy()[...] *= 2
            return x, side, "text"

        @staticmethod
        def backward(ctx, grad, side_grad, text_grad):
            assert side_grad.item() == 0 and text_grad is None
            return grad * 2

    x = leaf(3)
    base = x.clone()
    _, side, text = DoubleInPlace.apply(base[1:])
    assert not side.requires_grad and text == "text"
    assert rl.autograd.grad(base.sum(), x)[0].tolist() == [1, 2, 2]
    with pytest.raises(RuntimeError, match="leaf"):
        DoubleInPlace.apply(x)


def test_a_function_checks_its_saved_tensors_and_gradient_count():
    result = ScaledExp.apply(leaf(2), 1.0)
    result.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        result.sum().backward()

    class Short(ScaledExp):
        backward = staticmethod(lambda ctx, grad: grad)

    with pytest.raises(RuntimeError, match="incorrect number"):
        Short.apply(leaf(2), 1.0).sum().backward()


def test_once_differentiable_refuses_a_second_derivative():
    class Once(ScaledExp):
        backward = staticmethod(once_differentiable(ScaledExp.backward))

    x = leaf(2)
    (slope,) = rl.autograd.grad(Once.apply(x, 2.0).sum(), x, create_graph=True)
    assert_close(slope, 2 * (2 * x).exp())
    with pytest.raises(RuntimeError, match="twice"):
        (slope * x).sum().backward()


def test_saved_tensor_hooks_replace_what_is_kept():
    x, store = leaf(3), []
    with rl.autograd.graph.saved_tensors_hooks(
        lambda t: store.append(t.tolist()) or len(store) - 1, lambda i: x.new(store[i])
    ):
        y = x.tanh() * ScaledExp.apply(x, 1.0)
    assert len(store) == 4
    assert_close(rl.autograd.grad(y.sum(), x), rl.autograd.grad((x.tanh() * x.exp()).sum(), x))


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpoints_give_the_same_gradients_with_dropout(use_reentrant):
    net = nn.Sequential(
        nn.Linear(3, 8), nn.Dropout(), nn.ReLU(inplace=True), nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 1)
    )
    x, found = leaf(5, 3, dtype=rl.float32), []
    for run in (net, lambda x: checkpoint_sequential(net, 2, x, use_reentrant=use_reentrant)):
        rl.manual_seed(1)
        net.zero_grad()
        run(x).sum().backward()
        found.append([rl.rand(1), *(param.grad for param in net.parameters())])
    assert_close(*found)


def test_nested_checkpoints_have_second_derivatives():
    def block(x):
        return checkpoint(lambda y: (y * y).tanh(), x.exp(), use_reentrant=False) * x

    assert gradgradcheck(lambda x: checkpoint(block, x, use_reentrant=False), leaf(3))


def test_a_checkpoint_notices_a_function_that_changes():
    sizes = iter([3, 2])
    y = checkpoint(lambda x: x[: next(sizes)].exp(), leaf(3), use_reentrant=False)
    with pytest.raises(CheckpointError):
        y.sum().backward()


def test_anomaly_mode_shows_the_forward_line():
    x = rl.zeros(2, requires_grad=True)
    with rl.autograd.set_detect_anomaly(True):
        root = x.sqrt()
        with pytest.raises(RuntimeError, match=r"SqrtBackward0.*nan"), pytest.warns(match=r"root = x\.sqrt\(\)"):
            (root * 0).sum().backward()
    assert not rl.is_anomaly_enabled()


def test_autocast_lowers_products_and_raises_losses():
    layer, x = nn.Linear(4, 3), rl.ones(2, 4)
    with rl.autocast("cpu"):
        y = layer(x)
        loss = F.mse_loss(y, y * 0)
        assert (y.dtype, loss.dtype, (x + x).dtype) == (rl.bfloat16, rl.float32, rl.float32)
        assert (x.double() @ x.double().t()).dtype == rl.float64
        with rl.autocast("cpu", enabled=False):
            assert layer(x).dtype == rl.float32
    loss.backward()
    assert_close(layer.bias.grad, layer(x)[0].detach() * 2 / 3, rtol=0.03, atol=0.01)


def test_grad_scaler_skips_a_step_that_overflows():
    x = rl.ones(1, requires_grad=True)
    optimizer, scaler = rl.optim.SGD([x], lr=1.0), rl.GradScaler("cpu", init_scale=4.0, growth_interval=1)
    for factor, value, scale in ((float("inf"), 1.0, 2.0), (3.0, -2.0, 4.0)):
        optimizer.zero_grad()
        scaler.scale((x * factor).sum()).backward()
        scaler.step(optimizer)
        scaler.update()
        assert (x.item(), scaler.get_scale()) == (value, scale)


def test_assert_close_says_where():
    with pytest.raises(AssertionError, match=r"(?s)Mismatched elements: 1 / 2.*index \(1,\).*\['a'\]\[0\]"):
        assert_close({"a": [rl.tensor([1.0, 2.0])]}, {"a": [rl.tensor([1.0, 2.1])]})
    with pytest.raises(AssertionError, match="dtype"):
        assert_close(rl.ones(1), rl.ones(1).double())
    with pytest.raises(AssertionError):
        assert_close(float("nan"), float("nan"))
