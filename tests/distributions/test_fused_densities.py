import math

import numpy as np
import pytest
from scipy import stats

import rushlight as rl
from rushlight.distributions import Categorical, Gamma, Normal

FAMILIES = [
    (Normal, lambda value, loc, scale: stats.norm.logpdf(value, loc, scale)),
    (Gamma, lambda value, shape, rate: stats.gamma.logpdf(value, shape, scale=1 / rate)),
]


def operands(dtype):
    rl.manual_seed(0)
    return [(rl.rand(shape, dtype=dtype) + 0.5).requires_grad_() for shape in ((2, 1, 3), (4, 1), ())]


@pytest.mark.parametrize("family, reference", FAMILIES)
@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
def test_values_broadcast(family, reference, dtype):
    value, *parameters = operands(dtype)
    expected = reference(*[each.detach().double().numpy() for each in (value, *parameters)])
    np.testing.assert_allclose(family(*parameters).log_prob(value).detach(), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("family", [Normal, Gamma])
def test_derivatives_match_finite_differences(family):
    def density(value, *parameters):
        return family(*parameters).log_prob(value)

    assert rl.autograd.gradcheck(density, operands(rl.float64), check_forward_ad=True, check_batched_grad=True)
    assert rl.autograd.gradgradcheck(density, operands(rl.float64))


def test_gamma_of_shape_one_has_a_density_and_a_gradient_at_zero():
    shape = rl.tensor(1.0, requires_grad=True)
    density = Gamma(shape, rl.tensor(2.0)).log_prob(rl.tensor(0.0))
    density.backward()
    assert density.item() == pytest.approx(math.log(2))
    assert shape.grad.item() == pytest.approx(math.log(2) + np.euler_gamma)


def test_one_action_has_first_and_second_derivatives():
    logits = rl.tensor([0.0, math.log(3)], requires_grad=True)
    (slope,) = rl.autograd.grad(Categorical(logits=logits).log_prob(rl.tensor(1)).square(), logits, create_graph=True)
    (curvature,) = rl.autograd.grad(slope[1], logits)
    np.testing.assert_allclose(slope.detach(), np.array([-1, 1]) * math.log(0.75) / 2, rtol=1e-6)
    np.testing.assert_allclose(curvature, np.array([-1, 1]) * (1 / 8 - 3 / 8 * math.log(0.75)), rtol=1e-6)


@pytest.mark.parametrize("action", [-1, 2])
def test_an_action_out_of_range_is_refused_without_validation_too(action):
    with pytest.raises(RuntimeError, match="out of bounds"):
        Categorical(logits=rl.zeros(2), validate_args=False).log_prob(rl.tensor(action))
