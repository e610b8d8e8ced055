"""Every distribution against SciPy and against mathematics."""

import copy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from distribution_cases import ROWS, answers
from scipy import stats

import rushlight as rl
from rushlight import distributions as D

DRAWS = 20_000


def rows(condition=lambda row, distribution: True):
    return pytest.mark.parametrize("row", [row for row in ROWS if condition(row, row.make(rl))], ids=repr)


def is_scalar(distribution):
    return not distribution.batch_shape and not distribution.event_shape


def defines(distribution, name):
    return name in answers(distribution, distribution.sample())


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


def test_the_table_has_every_class():
    classes = {name for name in D.__all__ if isinstance(getattr(D, name), type)}
    laws = {name for name in classes if issubclass(getattr(D, name), D.Distribution)}
    assert {row.name for row in ROWS} == laws - {"Distribution", "ExponentialFamily"}


@rows(lambda row, _: row.law)
def test_density_is_scipys(row):
    distribution, law = row.make(rl), row.law(stats)
    values = distribution.sample((20,))
    log_density = law.logpmf if distribution.support.is_discrete else law.logpdf
    np.testing.assert_allclose(
        distribution.log_prob(values).numpy(), [log_density(value) for value in values.numpy()], rtol=1e-9, atol=1e-11
    )


@rows(lambda row, distribution: row.law and is_scalar(distribution))
def test_moments_entropy_and_quantiles_are_scipys(row):
    distribution, law = row.make(rl), row.law(stats)
    values = distribution.sample((5,))
    expected = {"cdf": law.cdf(values.numpy()), "icdf": law.ppf(0.3), "entropy": law.entropy()}
    # Classes have no mean, angles have circular moments, and SciPy writes NaN for Cauchy's infinite variance.
    if row.name not in ("Categorical", "VonMises", "Cauchy"):
        expected.update(mean=law.mean(), variance=law.var(), stddev=law.std())
    found = answers(distribution, values)
    for name in found.keys() & expected.keys():
        np.testing.assert_allclose(found[name].numpy(), expected[name], rtol=1e-7, atol=1e-9, err_msg=name)
    assert distribution.support.check(values).all()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@rows(lambda row, distribution: is_scalar(distribution) and (row.law or defines(distribution, "cdf")))
def test_draws_fit(row, dtype):
    distribution = row.make(rl, row.tensors(rl, dtype))
    draws = distribution.sample((DRAWS,)).numpy()
    if distribution.support.is_discrete:
        law = row.law(stats)
        edges = np.unique(law.ppf(np.linspace(0.02, 0.98, 20)))
        observed = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
        expected = np.diff([0, *law.cdf(edges), 1]) * DRAWS
        assert stats.chisquare(observed[expected > 1e-6], expected[expected > 1e-6]).pvalue > 1e-3
    else:
        cdf = row.law(stats).cdf if row.law else lambda values: distribution.cdf(rl.tensor(values)).numpy()
        assert stats.kstest(draws, cdf).pvalue > 1e-3


@rows(lambda row, distribution: row.law and distribution.event_shape)
def test_draws_of_vectors_and_matrices_fit_along_a_random_direction(row):
    ours = row.make(rl).sample((DRAWS,)).numpy().reshape(DRAWS, -1)
    theirs = row.law(stats).rvs(DRAWS, random_state=1).reshape(DRAWS, -1)
    direction = np.random.default_rng(0).normal(size=ours.shape[1])
    assert stats.ks_2samp((ours @ direction).round(9), (theirs @ direction).round(9)).pvalue > 1e-3


@rows(lambda row, _: not row.law)
def test_draws_have_a_score_of_zero_on_average(row):
    """Draws follow `log_prob` only if its gradient averages to zero over them."""
    batches = []
    for _ in range(30):
        tensors = row.tensors(rl, requires_grad=True)
        distribution = row.make(rl, tensors)
        distribution.log_prob(distribution.sample((500,))).mean().backward()
        batches.append(np.concatenate([each.grad.numpy().ravel() for each in tensors.values()]))
    assert (np.abs(np.mean(batches, 0)) <= 4.5 * stats.sem(batches)).all()


def test_lkj_correlations_are_beta_distributed():
    factors = D.LKJCholesky(4, 1.5).sample((DRAWS,))
    correlations = (factors @ factors.mT).numpy()
    for row, column in zip(*np.tril_indices(4, -1)):
        assert stats.kstest(correlations[:, row, column], stats.beta(2.5, 2.5, -1, 2).cdf).pvalue > 1e-3


@rows(lambda row, d: (is_scalar(d) and defines(d, "mode") and d.mode.isfinite()) or row.name == "Kumaraswamy")
def test_no_draw_is_likelier_than_the_mode(row):
    distribution = row.make(rl)
    assert distribution.log_prob(distribution.sample((1000,))).max() <= distribution.log_prob(distribution.mode) + 1e-12


@pytest.mark.parametrize("start", [0.0, 1e-6])
def test_a_generalized_pareto_is_smooth_through_the_exponential(start):
    concentration = rl.tensor(start, requires_grad=True)
    distribution = D.GeneralizedPareto(0.0, 1.0, concentration)
    distribution.log_prob(rl.tensor(3.0)).backward()
    assert concentration.grad.item() == pytest.approx(3**2 / 2 - 3, rel=1e-4)
    assert distribution.icdf(rl.tensor([0.0, 1.0])).tolist() == [0, np.inf]


def has_smooth_moments(row, distribution):
    usable = distribution.has_rsample and not distribution.support.is_discrete and defines(distribution, "mean")
    return usable and distribution.variance.isfinite().all()


@pytest.mark.parametrize("order", [1, 2])
@rows(has_smooth_moments)
def test_rsample_has_the_gradients_of_the_moments(row, order):
    def gradient(moment):
        tensors = row.tensors(rl, requires_grad=True)
        value = moment(row.make(rl, tensors))
        # Unequal weights, because the shares of a Dirichlet draw add up to a constant.
        (value * rl.arange(1, value.numel() + 1).view(value.shape)).sum().backward()
        return np.concatenate(
            [np.zeros(t.numel()) if t.grad is None else t.grad.numpy().ravel() for t in tensors.values()]
        )

    exact = gradient(lambda d: d.mean if order == 1 else d.variance + d.mean.square())
    batches = [gradient(lambda d: d.rsample((1500,)).pow(order).mean(0)) for _ in range(16)]
    assert (np.abs(np.mean(batches, 0) - exact) <= 5 * stats.sem(batches) + 1e-9).all()
    assert np.abs(np.mean(batches, 0) - exact).max() < 0.05 * np.abs(exact).max()


@rows()
def test_log_prob_has_the_slope_of_finite_differences(row):
    tensors = row.tensors(rl, requires_grad=True)
    values = row.make(rl, tensors).sample((3,))

    def log_prob(*parameters):
        return row.make(rl, dict(zip(tensors, parameters))).log_prob(values)

    assert rl.autograd.gradcheck(log_prob, tuple(tensors.values()))
    assert rl.autograd.gradgradcheck(log_prob, tuple(tensors.values()))


@rows()
def test_shapes_survive_expand(row):
    distribution = row.make(rl, row.tensors(rl, "float32", requires_grad=True))
    batch, event = distribution.batch_shape, distribution.event_shape
    wider = distribution.expand((5, *batch))
    values = wider.sample((2,))
    assert type(wider) is type(distribution) and not values.requires_grad
    assert values.shape == (2, 5, *batch, *event) and values.dtype in (rl.float32, rl.int64)
    assert wider.log_prob(values).shape == (2, 5, *batch)
    np.testing.assert_allclose(wider.log_prob(values).tolist(), distribution.log_prob(values).tolist(), 1e-5, 1e-5)
    assert not values[:, 0].equal(values[:, 1]) or distribution.support.is_discrete


@rows()
def test_log_prob_can_be_batched_with_validation_on(row):
    tensors = row.tensors(rl)
    values = row.make(rl, tensors).sample((3,))
    stacked = {name: tensor.expand(3, *tensor.shape) for name, tensor in tensors.items()}
    batched = rl.vmap(lambda tensors, value: row.make(rl, tensors).log_prob(value))(stacked, values)
    np.testing.assert_allclose(batched.numpy(), row.make(rl).log_prob(values).numpy(), 1e-12, 1e-12)


@rows(lambda row, _: row.name not in ("VonMises", "Wishart"))  # These two look at their draws to reject some.
def test_draws_can_be_batched(row):
    stacked = {name: tensor.expand(2, *tensor.shape) for name, tensor in row.tensors(rl).items()}
    first, second = rl.vmap(lambda tensors: row.make(rl, tensors).sample((30,)), randomness="different")(stacked)
    assert row.make(rl).support.check(first).all() and not first.equal(second)


@rows()
def test_a_deep_copy_is_the_same_distribution(row):
    distribution = row.make(rl)
    values = distribution.sample((3,))
    assert copy.deepcopy(distribution).log_prob(values).equal(distribution.log_prob(values))
    assert repr(distribution).startswith(f"{row.name}(")


@rows(lambda row, distribution: distribution.has_enumerate_support)
def test_the_enumerated_support_has_all_the_mass(row):
    distribution = row.make(rl)
    np.testing.assert_allclose(distribution.log_prob(distribution.enumerate_support()).exp().sum(0).numpy(), 1)


def test_normals_take_mixed_dtypes():
    zeros = rl.zeros(2)
    assert D.Normal(zeros, rl.ones(2, dtype=rl.float64)).sample().dtype is rl.float32
    assert D.MultivariateNormal(zeros, rl.eye(2)).log_prob(zeros.double()).item() == pytest.approx(-np.log(2 * np.pi))


WITHOUT_SCIPY = """
import sys
sys.modules["scipy"] = None
import rushlight as rl
from distribution_cases import ROWS, answers
for row in ROWS:
    for dtype in ("float32", "float64"):
        distribution = row.make(rl, row.tensors(rl, dtype, requires_grad=True))
        value = (distribution.rsample if distribution.has_rsample else distribution.sample)((2,))
        answers(distribution, value)["log_prob"].sum().backward()
print(len(ROWS))
"""


def test_every_distribution_runs_without_scipy():
    tests = Path(__file__).parents[1] / "support"
    child = subprocess.run([sys.executable, "-c", WITHOUT_SCIPY], cwd=tests, capture_output=True, text=True)
    assert child.stdout == f"{len(ROWS)}\n", child.stderr
