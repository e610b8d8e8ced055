"""How writes and views treat the tangents of dual tensors."""

import pytest

import rushlight as rl
from rushlight.autograd import Function, gradcheck
from rushlight.autograd.forward_ad import dual_level, make_dual, unpack_dual
from rushlight.autograd.gradcheck import get_analytical_jacobian, get_numerical_jacobian


def tangent_of(tensor):
    tangent = unpack_dual(tensor).tangent
    return None if tangent is None else tangent.tolist()


@dual_level()
def test_a_write_reaches_the_given_tangent_and_no_other():
    direction = rl.ones(3)
    x = make_dual(rl.zeros(3), direction)
    shifted = x + 1
    x[1:].mul_(4)
    assert unpack_dual(x).tangent is direction and direction.tolist() == [1, 4, 4]
    assert tangent_of(shifted) == [1, 1, 1]


@dual_level()
def test_an_unpacked_tangent_is_live_and_private():
    x = make_dual(rl.zeros(2), rl.ones(2))
    shifted = x + 1
    primal, tangent = unpack_dual(shifted)
    tangent.mul_(3)
    shifted.mul_(2)
    assert (tangent.tolist(), tangent_of(x), tangent_of(primal)) == ([6, 6], [1, 1], None)


def test_jvp_leaves_its_tangents_alone():
    direction = rl.ones(2)
    assert rl.func.jvp(lambda x: x.mul_(2), (rl.ones(2),), (direction,))[1].tolist() == [2, 2]
    assert direction.tolist() == [1, 1]


def test_views_made_before_the_level_follow_their_base():
    base = rl.zeros(2, 2)
    column, row = base[:, 1], base[0]
    with dual_level():
        column.add_(make_dual(rl.ones(2), rl.tensor([3.0, 4.0])))
        assert (tangent_of(base), tangent_of(row)) == ([[0, 3], [0, 4]], [0, 3])


@dual_level()
def test_out_and_dual_tangents_are_refused():
    x, plain = make_dual(rl.ones(2), rl.ones(2)), rl.ones(2)
    for input, out in [(x, plain), (plain, x)]:
        with pytest.raises(NotImplementedError, match="out="):
            rl.add(input, 1, out=out)
    with pytest.raises(RuntimeError, match="same level"):
        make_dual(plain, x)


def function_of(forward, jvp):
    return type("Custom", (Function,), {"forward": staticmethod(forward), "jvp": staticmethod(jvp)}).apply


def triple(ctx, x):
    ctx.mark_dirty(x)
    return x.mul_(3)


def test_a_jvp_writes_only_the_tangent_of_its_dirty_input():
    def function(x):
        return x + function_of(triple, lambda ctx, tangent: tangent.mul_(3))(x + 1)

    assert rl.func.jvp(function, (rl.ones(1),), (rl.ones(1),))[1].tolist() == [4]
    with dual_level():
        assert tangent_of(function(make_dual(rl.ones(1), rl.ones(1)))) == [4]
        with pytest.raises(RuntimeError, match="in place too"):
            function_of(triple, lambda ctx, tangent: tangent * 3)(make_dual(rl.ones(1), rl.ones(1)))


@dual_level()
def test_a_jvp_takes_the_view_that_forward_took():
    x = make_dual(rl.zeros(3), rl.ones(3))
    function_of(lambda ctx, x: x[1:], lambda ctx, tangent: tangent[1:])(x).mul_(2)
    assert tangent_of(x) == [1, 2, 2]
    with pytest.raises(RuntimeError, match="same view"):
        function_of(lambda ctx, x: x[1:], lambda ctx, tangent: tangent[1:].clone())(x)


def test_gradcheck_sends_none_to_a_single_output():
    class Careless(Function):
        @staticmethod
        def forward(ctx, x):
            ctx.set_materialize_grads(False)
            return x * 2

        backward = staticmethod(lambda ctx, grad: grad * 2)

    x = rl.ones(1, dtype=rl.float64, requires_grad=True)
    assert gradcheck(Careless.apply, x, check_undefined_grad=False)
    with pytest.warns(UserWarning, match="check_undefined_grad"), pytest.raises(RuntimeError, match="undefined"):
        gradcheck(Careless.apply, x)


def test_gradcheck_refuses_outputs_whose_shape_jumps():
    with pytest.raises(AssertionError, match="shapes or dtypes"):
        gradcheck(lambda x: x[x >= 1], rl.ones(1, dtype=rl.float64, requires_grad=True))


def test_the_copy_that_reshape_makes_is_no_view():
    x = rl.ones(2, 2, requires_grad=True)
    with rl.no_grad():
        copied = x.t().reshape(-1)
    copied += x.sum()
    copied.sum().backward()
    assert copied._base is None and x.grad.tolist() == [[4, 4], [4, 4]]


@dual_level()
def test_a_jvp_gives_no_tangent_to_a_constant_output():
    def forward(ctx, x):
        ctx.mark_non_differentiable(sign := x.sign())
        return sign

    x = make_dual(rl.ones(1), rl.ones(1))
    assert tangent_of(function_of(forward, lambda ctx, tangent: None)(x)) is None
    with pytest.raises(RuntimeError, match="must return None"):
        function_of(forward, lambda ctx, tangent: tangent * 0)(x)


def test_the_deprecated_jacobians_have_a_row_for_each_input_element():
    x, y = (rl.ones(size, dtype=rl.float64, requires_grad=True) for size in (2, 1))
    expected = (rl.eye(2, dtype=rl.float64) * 3, rl.ones(1, 2, dtype=rl.float64))
    with pytest.warns(FutureWarning):
        rl.testing.assert_close(get_numerical_jacobian(lambda both: 3 * both[0] + both[1], (x, y)), expected)
        rl.testing.assert_close(get_analytical_jacobian((x, y), 3 * x + y), (expected, True, True, True))


def test_lobpcg_has_the_gradient_of_its_values():
    matrix = rl.tensor([[3.0, 1, 0], [1, 2, 1], [0, 1, 5]], dtype=rl.float64, requires_grad=True)
    assert gradcheck(lambda matrix: rl.lobpcg(matrix)[0], matrix)
