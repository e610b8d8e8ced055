"""Transforms and constraints: inverses, Jacobians, caches, and the registries that join the two."""

import copy
import math

import numpy as np
import pytest

import rushlight as rl
from rushlight import distributions as D
from rushlight.distributions import constraints
from rushlight.distributions.utils import tril_matrix_to_vec, vec_to_tril_matrix


def doubles(*values):
    return rl.tensor(values, dtype=rl.float64)


BIJECTIONS = [
    D.ExpTransform(),
    D.SigmoidTransform(),
    D.SoftplusTransform(),
    D.TanhTransform(),
    D.ExpTransform().inv,
    D.PowerTransform(doubles(-1.5, 0.5, 2)),
    D.AffineTransform(1.0, -2.0),
    D.AffineTransform(doubles(1, 2, 3), doubles(-2), event_dim=1),
    D.CumulativeDistributionTransform(D.Normal(doubles(0.3), 2)),
    D.StickBreakingTransform(),
    D.CorrCholeskyTransform(),
    D.ReshapeTransform((3,), (3, 1)),
    D.IndependentTransform(D.TanhTransform(), 1),
    D.CatTransform([D.ExpTransform(), D.TanhTransform()], -1, [1, 2]),
    D.StackTransform([D.ExpTransform(), D.TanhTransform(), D.SigmoidTransform()], -1),
    D.ComposeTransform([D.AffineTransform(0.5, 2.0), D.StickBreakingTransform(), D.ExpTransform().inv]).inv.inv,
]
each_bijection = pytest.mark.parametrize("transform", BIJECTIONS, ids=lambda each: type(each).__name__)


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


@each_bijection
def test_the_inverse_leads_back(transform):
    x = rl.rand(2, 3, dtype=rl.float64)
    y = transform(x)
    assert transform.bijective and transform.codomain.check(y).all()
    assert y.shape == transform.forward_shape(x.shape) and x.shape == transform.inverse_shape(y.shape)
    np.testing.assert_allclose(transform.inv(y).numpy(), x.numpy(), rtol=1e-9)
    np.testing.assert_allclose(
        transform.inv.log_abs_det_jacobian(y, x).numpy(), -transform.log_abs_det_jacobian(x, y).numpy(), atol=1e-12
    )


@each_bijection
def test_the_log_determinant_is_that_of_the_jacobian(transform):
    def free_coordinates(x):
        y = transform(x)
        return tril_matrix_to_vec(y, -1) if y.shape == (3, 3) else y.flatten()[:3]

    x = rl.rand(3, dtype=rl.float64)
    expected = np.linalg.slogdet(rl.autograd.functional.jacobian(free_coordinates, x).numpy())[1]
    y = transform(x)
    found = transform.log_abs_det_jacobian(x, y)
    # The last part of the composite also stretches the fourth coordinate, which is not free.
    spare = -y[3].item() if isinstance(transform, D.ComposeTransform) else 0
    # As in PyTorch, a stack counts its dimension into the event, but does not sum over it.
    assert found.shape == (() if transform.domain.event_dim and type(transform) is not D.StackTransform else (3,))
    assert found.sum().item() == pytest.approx(expected + spare, abs=1e-10)


@each_bijection
def test_a_cache_gives_back_the_very_input(transform):
    cached, x = copy.deepcopy(transform).with_cache(1), rl.rand(3, dtype=rl.float64)
    y = cached(x)
    assert cached(x) is y and cached.inv(y) is x and cached.inv.inv is cached


def test_tanh_keeps_a_finite_density_where_it_saturates():
    squashed = D.TransformedDistribution(D.Normal(30.0, 1.0), D.TanhTransform(cache_size=1))
    draw = squashed.sample()
    assert draw.item() == 1 and 50 < squashed.log_prob(draw).item() < 65


@pytest.mark.parametrize(
    ("constraint", "shape"),
    [
        (constraints.real, ()),
        (constraints.positive, ()),
        (constraints.unit_interval, ()),
        (constraints.less_than(-3.0), ()),
        (constraints.greater_than_eq(doubles(1, 2)), (2,)),
        (constraints.half_open_interval(-4.0, doubles(-3, 2)), (2,)),
        (constraints.simplex, (3,)),
        (constraints.corr_cholesky, (6,)),
        (constraints.independent(constraints.positive, 1), (2,)),
        (constraints.cat([constraints.positive, constraints.less_than(0)], -1, [1, 2]), (3,)),
        (constraints.stack([constraints.positive, constraints.less_than(0)], -1), (2,)),
        (constraints.lower_cholesky, (3, 3)),
        (constraints.positive_definite, (3, 3)),
        (constraints.positive_semidefinite, (3, 3)),
    ],
    ids=repr,
)
def test_registries_map_onto_the_constraint(constraint, shape):
    x = rl.randn(9, *shape, dtype=rl.float64)
    for registry in (D.transform_to,) if len(shape) == 2 else (D.transform_to, D.biject_to):
        transform = registry(constraint)
        y = transform(x)
        assert constraint.check(y).all() and not constraint.check(y * math.nan).any()
        np.testing.assert_allclose(transform(transform.inv(y)).numpy(), y.numpy(), atol=1e-9)


@pytest.mark.parametrize(
    ("constraint", "inside", "outside"),
    [
        (constraints.boolean, 1, 0.5),
        (constraints.positive, 1e-300, 0),
        (constraints.nonnegative, 0, -1e-300),
        (constraints.positive_integer, 1, 0),
        (constraints.nonnegative_integer, 0, math.inf),
        (constraints.integer_interval(0, 3), 3, 2.5),
        (constraints.half_open_interval(0, 1), 0, 1),
        (constraints.one_hot, [0, 1], [1, 1]),
        (constraints.simplex, [0, 1], [-0.5, 1.5]),
        (constraints.multinomial(3), [2, 1], [2, 2]),
        (constraints.lower_triangular, [[-1, 0], [2, 0]], [[1, 1], [0, 1]]),
        (constraints.lower_cholesky, [[1, 0], [-2, 3]], [[1, 0], [2, 0]]),
        (constraints.corr_cholesky, [[1, 0], [0.6, 0.8]], [[1, 0], [0.6, 0.7]]),
        (constraints.symmetric, [[1, 2], [2, 1]], [[1, 2], [3, 1]]),
        (constraints.positive_semidefinite, [[1, 0], [0, 0]], [[1, 2], [2, 1]]),
        (constraints.positive_definite, [[2, 1], [1, 2]], [[1, 0], [0, 0]]),
    ],
    ids=repr,
)
def test_checking_and_validating_agree_at_the_boundary(constraint, inside, outside):
    assert constraint.check(doubles(inside, outside)).tolist() == [True, False]
    constraint._enforce(doubles(inside), ("KeyError", "{found}"))
    with pytest.raises(KeyError):
        constraint._enforce(doubles(inside, outside), ("KeyError", "{found}"))


@pytest.mark.parametrize("size", [1, 2, 4])
@pytest.mark.parametrize("diag", [-1, 0, 1])
def test_a_triangle_goes_to_a_vector_and_back(size, diag):
    matrices = rl.randn(2, size + 1, size + 1)
    assert vec_to_tril_matrix(tril_matrix_to_vec(matrices, diag), diag).equal(matrices.tril(diag))
