"""`kl_divergence`: every registered pair against the average that defines it, and the choice of formula."""

import math

import pytest
from distribution_cases import ROWS

import rushlight as rl
from rushlight import distributions as D
from rushlight.distributions import kl

PAIRS = sorted((p.__name__, q.__name__) for p, q in kl._KL_REGISTRY if p is not D.ExponentialFamily)
# Narrow enough to lie within other supports, and with vectors of one length.
NARROW = {
    "Uniform": {"low": 0.2, "high": 0.7},
    "LowRankMultivariateNormal": {"loc": [0.5, -1.0], "cov_factor": [[1.0], [0.5]], "cov_diag": [1.0, 2.0]},
}
WIDE = {"Uniform": {"low": -1.0, "high": 2.5}, "Pareto": {"scale": 0.1, "alpha": 2.0}}


def example(name, parameters=None, factor=1):
    row = next(row for row in ROWS if row.name == name)
    tensors = {key: rl.tensor(value, dtype=rl.float64) for key, value in (parameters or row.parameters).items()}
    return row.make(rl, {key: tensor**factor if key == "probs" else tensor * factor for key, tensor in tensors.items()})


@pytest.mark.parametrize(("p_name", "q_name"), PAIRS)
def test_a_divergence_is_the_mean_log_ratio(p_name, q_name):
    rl.manual_seed(0)
    if p_name == "TransformedDistribution":
        p, q = (D.TransformedDistribution(example("Normal", factor=f), D.ExpTransform()) for f in (1, 1.3))
    else:
        p, q = example(p_name, NARROW.get(p_name)), example(q_name, {**NARROW, **WIDE}.get(q_name), 1.3)
    divergence, draws = D.kl_divergence(p, q).item(), p.sample((20_000,))
    if q.support.check(draws).all() and (p_name, q_name) not in {("Pareto", "Uniform"), ("Poisson", "Binomial")}:
        ratios = (p.log_prob(draws) - q.log_prob(draws)).numpy()
        assert divergence == pytest.approx(ratios.mean(), abs=5 * ratios.std() / math.sqrt(len(ratios)) + 1e-12)
    else:
        assert divergence == math.inf


def test_impossible_classes_count_for_nothing_in_p_and_for_infinity_in_q():
    masked, even = D.Categorical(logits=rl.tensor([0, 0, -math.inf])), D.Categorical(rl.ones(3))
    assert D.kl_divergence(masked, even).item() == pytest.approx(math.log(1.5))
    assert D.kl_divergence(even, masked).item() == math.inf
    assert masked.entropy().item() == pytest.approx(math.log(2))


def test_binomials_with_different_counts():
    few, many = D.Binomial(3, 0.5), D.Binomial(4, 0.5)
    assert D.kl_divergence(many, few).item() == math.inf
    with pytest.raises(NotImplementedError, match="total_count"):
        D.kl_divergence(few, many)


class Waiting(D.ExponentialFamily):
    """An exponential distribution that gives only its natural form."""

    arg_constraints, _mean_carrier_measure = {}, 0

    def __init__(self, rate):
        self.rate = rate
        super().__init__(rate.shape)

    @property
    def _natural_params(self):
        return (-self.rate,)

    def _log_normalizer(self, x):
        return -(-x).log()


def test_an_exponential_family_gets_entropy_and_divergence_with_their_gradients():
    p, q = rl.tensor([2.0], requires_grad=True), rl.tensor([5.0], requires_grad=True)
    entropy, divergence = Waiting(p).entropy(), D.kl_divergence(Waiting(p), Waiting(q))
    assert (entropy.item(), divergence.item()) == pytest.approx((1 - math.log(2), math.log(0.4) + 1.5))
    assert rl.autograd.grad(entropy, p)[0].item() == pytest.approx(-0.5)
    assert [each.item() for each in rl.autograd.grad(divergence, (p, q))] == pytest.approx([-0.75, 0.3])


def test_the_most_specific_registration_wins_and_a_tie_warns(monkeypatch):
    monkeypatch.setattr(kl, "_KL_REGISTRY", dict(kl._KL_REGISTRY))
    monkeypatch.setattr(kl, "_resolved", {})

    class Special(D.Normal):
        pass

    special = Special(0.0, 1.0)
    assert D.kl_divergence(special, special).item() == 0
    D.register_kl(Special, D.Normal)(lambda p, q: "first")
    D.register_kl(D.Normal, Special)(lambda p, q: "second")
    with pytest.warns(RuntimeWarning, match=r"register_kl\(Special, Special\)"):
        assert D.kl_divergence(special, special) == "first"
    assert D.kl_divergence(D.Normal(0.0, 1.0), special) == "second"
    with pytest.raises(NotImplementedError, match="Special and Cauchy"):
        D.kl_divergence(special, D.Cauchy(0.0, 1.0))
