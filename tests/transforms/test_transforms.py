"""The interception point: transforms in any nesting, the meta device and subclasses."""

import itertools

import pytest

import rushlight as rl
import rushlight.nn.functional as F
from rushlight import func, nn
from rushlight.autograd import forward_ad
from rushlight.overrides import TorchFunctionMode
from rushlight.testing import assert_close


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


def convnet():
    return nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(8, 3))


def test_layers_run_on_meta_without_memory():
    with rl.device("meta"):
        layer = nn.Linear(200_000, 100_000)
        output = layer(rl.empty(7, 200_000)).relu()
        assert convnet()(rl.empty(5, 1, 6, 6)).shape == (5, 3)
    output.sum().backward()
    assert output.is_meta and output.shape == (7, 100_000)
    assert layer.weight.grad.is_meta and layer.weight.grad.shape == layer.weight.shape


def test_vmap_of_grad_gives_per_sample_gradients():
    net, images, labels = convnet(), rl.randn(4, 1, 6, 6), rl.tensor([0, 2, 1, 1])
    params = dict(net.named_parameters())

    def loss(params, image, label):
        return F.cross_entropy(func.functional_call(net, params, image[None]), label[None])

    found = func.vmap(func.grad(loss), (None, 0, 0))(params, images, labels)
    for sample in range(4):
        expected = rl.autograd.grad(loss(params, images[sample], labels[sample]), params)
        assert_close({name: grads[sample] for name, grads in found.items()}, expected)


def by_jvp(f):
    return lambda x: func.jvp(f, (x,), (rl.ones_like(x),))[1]


DERIVATIVES = [func.grad, by_jvp, func.jacrev, func.jacfwd]


@pytest.mark.parametrize("outer, inner", [*itertools.product(DERIVATIVES, repeat=2)])
def test_nested_derivatives_keep_a_closed_over_variable_apart(outer, inner):
    one = rl.tensor(1.0)
    assert outer(lambda x: x * inner(lambda y: x + y)(one))(one).item() == 1
    assert outer(lambda x: x * inner(lambda y: x * y)(x))(3 * one).item() == 6


@pytest.mark.parametrize("transforms", [*itertools.product([func.grad, by_jvp], repeat=3)])
def test_third_derivative_through_views_and_writes(transforms):
    def f(x):
        buffer = x.new_zeros(2, 2)
        row = buffer[0]
        buffer[:, 1] = x**2
        row.mul_(x.exp())
        return buffer.sum()

    for transform in transforms:
        f = transform(f)
    x = rl.tensor([0.5, -1.0], dtype=rl.float64)
    assert_close(func.vmap(f)(x), (x**2 + 6 * x + 6) * x.exp())


def test_grad_ignores_an_outer_no_grad_and_obeys_an_inner_one():
    def f(x):
        with rl.no_grad():
            constant = x * x
        return x * constant

    x = rl.tensor(2.0, requires_grad=True)
    with rl.no_grad():
        slope = func.grad(f)(x)
    assert slope.item() == 4 and not slope.requires_grad


def test_ordinary_backward_reaches_through_transforms():
    w = rl.tensor(3.0, requires_grad=True)
    func.vmap(func.grad(lambda x: (w * x) ** 2))(rl.tensor([1.0, 2.0])).sum().backward()
    assert w.grad.item() == 4 * 3 * (1 + 2)


def test_a_tensor_that_escapes_grad_keeps_its_outer_history():
    w, kept = rl.tensor(3.0, requires_grad=True), []
    func.grad(lambda x: kept.append(w * x) or kept[0])(rl.tensor(2.0))
    kept[0].backward()
    assert w.grad.item() == 2


def test_a_tensor_that_escapes_vmap_has_no_values():
    kept = []
    func.vmap(lambda x: kept.append(x * 2) or x)(rl.ones(3))
    with pytest.raises(RuntimeError):
        (kept[0] + 1).item()


@pytest.mark.parametrize("transform", [func.vmap, func.jacrev])
def test_writing_a_transformed_value_into_an_outside_tensor_is_refused(transform):
    outside = rl.zeros(2)
    with pytest.raises(RuntimeError, match=r"in.place"):
        transform(lambda x: outside[:1].copy_(x.sum()))(rl.ones(3))


def test_vmap_refuses_to_read_a_value():
    with pytest.raises(RuntimeError, match="vmap"):
        func.vmap(lambda x: x if x > 0 else -x)(rl.ones(3))


def test_vmap_randomness():
    def draws(randomness, **options):
        return func.vmap(lambda x: x + rl.rand(()), randomness=randomness, **options)(rl.zeros(4)).tolist()

    assert len(set(draws("different"))) == 4
    assert len(set(draws("same"))) == len(set(draws("same", chunk_size=3))) == 1
    with pytest.raises(RuntimeError, match="random"):
        draws("error")


@pytest.mark.parametrize("chunk_size", [None, 2])
def test_vmap_follows_nested_dims(chunk_size):
    a, b = rl.randn(2, 5), rl.randn(2)
    found = func.vmap(lambda d: (d["a"] * d["b"], d["b"]), ({"a": 1, "b": None},), (1, None), chunk_size=chunk_size)
    assert_close(found({"a": a, "b": b}), (a * b[:, None], b))


def test_vmap_of_an_empty_batch():
    assert func.vmap(lambda x: (x @ x).sum(0))(rl.ones(0, 3, 3)).shape == (0, 3)


def test_every_way_to_a_jacobian_and_hessian_agrees():
    def f(a, b):
        return (a @ b).tanh(), a.sum() * b

    def g(a):
        return (a @ a.t()).sigmoid().sum()

    a, b, functional = rl.randn(2, 3).double(), rl.randn(3).double(), rl.autograd.functional
    expected = functional.jacobian(f, (a, b))
    assert_close(expected[1][1], a.sum() * rl.eye(3).double())
    assert_close(func.jacrev(f, (0, 1), chunk_size=2)(a, b), expected)
    assert_close(func.jacfwd(f, (0, 1))(a, b), expected)
    for strategy in ("reverse-mode", "forward-mode"):
        assert_close(functional.jacobian(f, (a, b), vectorize=True, strategy=strategy), expected)
        assert_close(functional.hessian(g, a, vectorize=True, outer_jacobian_strategy=strategy), func.hessian(g)(a))
    product = (func.hessian(g)(a) * a).sum((2, 3))
    assert_close((functional.hvp(g, a, a)[1], functional.vhp(g, a, a)[1]), (product, product))
    tangents = func.jvp(f, (a, b), (a, b))[1]
    assert_close(functional.jvp(f, (a, b), (a, b))[1], tangents)
    assert_close(func.linearize(f, a, b)[1](a, b), tangents)


def test_dual_tensors_carry_tangents_through_an_ordinary_backward():
    x = rl.tensor([0.5, 2.0], requires_grad=True)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, rl.tensor([1.0, 3.0]))
        (slope,) = rl.autograd.grad(dual.exp().sum(), dual)
        assert_close(forward_ad.unpack_dual(slope).tangent, x.exp() * rl.tensor([1.0, 3.0]))
        assert forward_ad.unpack_dual(dual.detach()).tangent is forward_ad.unpack_dual(dual.data).tangent is None
    assert forward_ad.unpack_dual(dual).tangent is None


def test_a_subclass_sees_a_composite_by_its_public_name():
    seen = []

    class Watched(rl.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            seen.append(func)
            return super().__torch_function__(func, types, args, kwargs)

    x = rl.ones(2, 3).as_subclass(Watched)
    results = F.normalize(x), x + 1, rl.cat([rl.ones(1, 3), x]), x.max(0).values
    assert seen == [F.normalize, rl.Tensor.add, rl.cat, rl.Tensor.max]
    assert {type(each) for each in results} == {Watched}


def test_a_mode_and_a_foreign_type_take_calls_over():
    class Doubling(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            return func(*args, **(kwargs or {})) * 2

    class Foreign:
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return func.__name__

    with Doubling():
        doubled = rl.ones(2).sum()
    assert doubled.item() == 8
    assert rl.mean(Foreign()) == "mean" and rl.ones(1) * Foreign() == "mul"
