"""Bad parameters and values, and the parts of `distributions` that other libraries build on."""

import importlib
import inspect
import math
import pickle

import pytest

import rushlight as rl
from rushlight import distributions as D
from rushlight.distributions import constraints


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: D.Normal(0.0, rl.tensor([1.0, -2.0, 0.0])), r"Normal: parameter scale .* -2.0 and 1 more"),
        (lambda: D.Normal(math.nan, 1.0), "parameter loc .* nan"),
        (lambda: D.Normal(rl.zeros(2, dtype=rl.bfloat16), 0.0), "parameter scale"),
        (lambda: D.Normal([0.0], 1.0), "list"),
        (lambda: D.Uniform(1.0, 1.0), "parameter low"),
        (lambda: D.Bernoulli(1.5), "parameter probs"),
        (lambda: D.Bernoulli(), "neither"),
        (lambda: D.Bernoulli(0.5, 0.0), "both"),
        (lambda: D.Geometric(0.0), "parameter probs"),
        (lambda: D.Binomial(2.5, 0.5), "parameter total_count"),
        (lambda: D.Categorical(rl.tensor([-1.0, 3.0])), "parameter probs"),
        (lambda: D.Categorical(rl.zeros(2)), "parameter probs"),
        (lambda: D.Categorical(logits=rl.full((2,), -math.inf)), "parameter logits"),
        (lambda: D.OneHotCategorical(logits=rl.tensor([math.nan, 0])), "parameter logits"),
        (lambda: D.Categorical(rl.tensor(1.0)), "last dimension"),
        (lambda: D.LogNormal(0.0, -1.0), "parameter scale"),
        (lambda: D.HalfNormal(-1.0), "parameter scale"),
        (lambda: D.Chi2(-1.0), "parameter df"),
        (lambda: D.MultivariateNormal(rl.zeros(2), rl.ones(2, 2)), "parameter covariance_matrix"),
        (lambda: D.MultivariateNormal(rl.zeros(2), scale_tril=rl.ones(2, 2)), "parameter scale_tril"),
        (lambda: D.MultivariateNormal(rl.zeros(3), rl.eye(2)), "length 3"),
        (lambda: D.Wishart(0.5, rl.eye(2)), "parameter df"),
        (lambda: D.Wishart(0.5, rl.eye(2), validate_args=False), "df"),
        (lambda: D.Independent(D.Normal(0.0, 1.0), 1), "batch shape"),
        (lambda: D.MixtureSameFamily(D.Categorical(rl.ones(2)), D.Normal(rl.zeros(3), 1)), "do not fit"),
        (lambda: D.Normal(0.0, 1.0).log_prob(0.5), "must be a Tensor"),
        (lambda: D.Normal(rl.zeros(3), 1.0).log_prob(rl.zeros(2)), "broadcast"),
        (lambda: D.Gamma(1.0, 1.0).log_prob(rl.tensor(-1.0)), "support .* -1.0"),
        (lambda: D.Poisson(1.0).log_prob(rl.tensor(0.5)), "support"),
        (lambda: D.Uniform(0.0, 1.0).log_prob(rl.tensor([0.5, 2.0])), "support"),
        (lambda: D.Categorical(rl.ones(3)).log_prob(rl.tensor(3)), "support"),
        (lambda: D.Categorical(rl.ones(3)).log_prob(rl.tensor(-1)), "support"),
        (lambda: D.Dirichlet(rl.ones(2)).log_prob(rl.ones(2)), "support"),
        (lambda: D.Dirichlet(rl.ones(2)).log_prob(rl.ones(1)), "event shape"),
        (lambda: D.Dirichlet(rl.ones(2)).log_prob(rl.tensor(1.0)), "event shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_validation_can_be_turned_off_for_one_or_for_all(monkeypatch):
    assert D.Uniform(0.0, 1.0, validate_args=False).expand((1,)).log_prob(rl.tensor(2.0)).item() == -math.inf
    monkeypatch.setattr(D.Distribution, "_validate_args", True)
    D.Distribution.set_default_validate_args(False)
    assert D.Normal(0.0, -1.0).entropy().isnan()
    with pytest.raises(ValueError, match="scale"):
        D.Normal(0.0, -1.0, validate_args=True)


@pytest.mark.parametrize("entropy", [lambda x: D.Normal(0.0, x).entropy(), lambda x: D.Uniform(0.0, x).entropy()])
def test_checks_run_under_transforms_and_when_compiled(entropy):
    captured = rl.capture(entropy)
    for scale in rl.arange(1.0, 6.0):
        rl.testing.assert_close(captured(scale.clone()), entropy(scale))
    bad = rl.tensor(-1.0)
    for run in (captured, rl.func.grad(entropy), lambda x: rl.vmap(entropy)(rl.stack([-x, x]))):
        with pytest.raises(ValueError, match="parameter"):
            run(bad)
    assert entropy(bad.to("meta")).is_meta


def test_a_subclass_of_a_constraint_is_validated_by_its_own_check():
    class Even(constraints.integer_interval):
        def check(self, value):
            return value % 2 == 0

    class EvenPoisson(D.Poisson):
        support = Even(0, 9)

    with pytest.raises(ValueError, match="Even"):
        EvenPoisson(1.0).log_prob(rl.tensor(3.0))


def test_a_subclass_with_its_own_attributes_must_say_how_to_expand():
    class Labelled(D.Normal):
        def __init__(self, label):
            self.label = label
            super().__init__(0.0, 1.0)

    class Expandable(Labelled):
        def expand(self, batch_shape, _instance=None):
            new = self._get_checked_instance(Expandable, _instance)
            new.label = self.label
            return super().expand(batch_shape, new)

    with pytest.raises(NotImplementedError, match="expand method"):
        Labelled("a").expand((2,))
    wider = Expandable("a").expand((2,))
    assert (wider.label, wider.loc.shape) == ("a", (2,))


def test_a_lazy_property_read_without_gradients_still_has_them():
    probs = rl.tensor([0.25], requires_grad=True)
    coin = D.Bernoulli(probs)
    with rl.no_grad():
        logits = coin.logits
    assert coin.logits is logits and rl.autograd.grad(logits, probs)[0].item() == pytest.approx(1 / (0.25 * 0.75))


def test_classes_live_in_pytorchs_modules():
    assert importlib.import_module("rushlight.distributions.studentT").StudentT is D.StudentT
    assert inspect.getsource(D.Normal).startswith("class Normal(")
    assert pickle.loads(pickle.dumps(D.LogNormal(1.0, 2.0))).scale.item() == 2
