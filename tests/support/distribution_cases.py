"""One row or more for every distribution: how to build it, and the same law in SciPy where SciPy has it.

A row's `build` takes a `distributions` module, and the parameters as tensors by name.
Nothing here imports SciPy, so that the rows also run with its import blocked.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

COVARIANCE = [[2.0, 0.6], [0.6, 1.0]]
WEIGHTS = [0.2, 0.5, 0.3]


@dataclass
class Row:
    name: str
    parameters: dict
    law: Callable | None = None  # From `scipy.stats` to the frozen distribution.
    build: Callable | None = None

    def tensors(self, lib, dtype="float64", requires_grad=False):
        options = {"dtype": getattr(lib, dtype), "requires_grad": requires_grad}
        return {name: lib.tensor(value, **options) for name, value in self.parameters.items()}

    def make(self, lib, tensors=None):
        tensors = tensors or self.tensors(lib)
        if self.build:
            return self.build(lib.distributions, **tensors)
        return getattr(lib.distributions, self.name)(**tensors)

    def __repr__(self):
        return f"{self.name}({','.join(f'{name}={value}' for name, value in self.parameters.items())})"[:60]


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def low_rank(factor, diagonal):
    return np.array(factor) @ np.array(factor).T + np.diag(diagonal)


ROWS = [
    Row("Bernoulli", {"probs": 0.3}, lambda s: s.bernoulli(0.3)),
    Row("Bernoulli", {"logits": 1.2}, lambda s: s.bernoulli(sigmoid(1.2))),
    Row("Beta", {"concentration1": 2.5, "concentration0": 1.5}, lambda s: s.beta(2.5, 1.5)),
    Row("Beta", {"concentration1": 0.6, "concentration0": 0.8}, lambda s: s.beta(0.6, 0.8)),
    Row("Binomial", {"probs": 0.3}, lambda s: s.binom(9, 0.3), lambda D, probs: D.Binomial(9, probs)),
    Row("Binomial", {"logits": 0.4}, lambda s: s.binom(90, sigmoid(0.4)), lambda D, **given: D.Binomial(90, **given)),
    Row("Categorical", {"probs": WEIGHTS}, lambda s: s.rv_discrete(values=([0, 1, 2], WEIGHTS))()),
    Row("Categorical", {"logits": [[0.3, -1.0], [2.0, 0.5]]}),
    Row("Cauchy", {"loc": 0.5, "scale": 2.0}, lambda s: s.cauchy(0.5, 2)),
    Row("Chi2", {"df": 3.5}, lambda s: s.chi2(3.5)),
    Row("ContinuousBernoulli", {"logits": -2.0}, lambda s: s.truncexpon(2, scale=1 / 2)),
    Row("ContinuousBernoulli", {"logits": -0.1}, lambda s: s.truncexpon(0.1, scale=10)),
    Row("ContinuousBernoulli", {"probs": 0.8}),
    Row("Dirichlet", {"concentration": [0.7, 2.0, 3.0]}, lambda s: s.dirichlet([0.7, 2, 3])),
    Row("Exponential", {"rate": 1.7}, lambda s: s.expon(scale=1 / 1.7)),
    Row("FisherSnedecor", {"df1": 5.0, "df2": 14.0}, lambda s: s.f(5, 14)),
    Row("Gamma", {"concentration": 3.2, "rate": 1.5}, lambda s: s.gamma(3.2, scale=1 / 1.5)),
    Row("Gamma", {"concentration": 0.4, "rate": 0.5}, lambda s: s.gamma(0.4, scale=2)),
    Row("GeneralizedPareto", {"loc": 1.0, "scale": 2.0, "concentration": 0.1}, lambda s: s.genpareto(0.1, 1, 2)),
    Row("GeneralizedPareto", {"loc": 1.0, "scale": 2.0, "concentration": 0.0}, lambda s: s.genpareto(0, 1, 2)),
    Row("GeneralizedPareto", {"loc": 1.0, "scale": 2.0, "concentration": -0.3}, lambda s: s.genpareto(-0.3, 1, 2)),
    Row("Geometric", {"probs": 0.25}, lambda s: s.geom(0.25, loc=-1)),
    Row("Geometric", {"logits": -0.5}, lambda s: s.geom(sigmoid(-0.5), loc=-1)),
    Row("Gumbel", {"loc": 0.5, "scale": 2.0}, lambda s: s.gumbel_r(0.5, 2)),
    Row("HalfCauchy", {"scale": 2.0}, lambda s: s.halfcauchy(0, 2)),
    Row("HalfNormal", {"scale": 2.0}, lambda s: s.halfnorm(0, 2)),
    Row(
        "Independent",
        {"loc": [0.5, -1.0], "scale": [1.0, 2.0]},
        lambda s: s.multivariate_normal([0.5, -1], [1, 4]),
        lambda D, **given: D.Independent(D.Normal(**given), 1),
    ),
    Row("InverseGamma", {"concentration": 7.0, "rate": 1.5}, lambda s: s.invgamma(7, scale=1.5)),
    Row("Kumaraswamy", {"concentration1": 1.0, "concentration0": 2.5}, lambda s: s.beta(1, 2.5)),
    Row("Kumaraswamy", {"concentration1": 2.5, "concentration0": 1.5}),
    Row("LKJCholesky", {"concentration": 1.5}, None, lambda D, concentration: D.LKJCholesky(4, concentration)),
    Row("Laplace", {"loc": 0.5, "scale": 2.0}, lambda s: s.laplace(0.5, 2)),
    Row("LogNormal", {"loc": 0.5, "scale": 0.4}, lambda s: s.lognorm(0.4, scale=math.exp(0.5))),
    Row("LogisticNormal", {"loc": [0.5, -0.2], "scale": [0.4, 0.8]}),
    Row(
        "LowRankMultivariateNormal",
        {"loc": [0.5, -1.0, 0.0], "cov_factor": [[1.0], [0.5], [-2.0]], "cov_diag": [1.0, 2.0, 0.5]},
        lambda s: s.multivariate_normal([0.5, -1, 0], low_rank([[1], [0.5], [-2]], [1, 2, 0.5])),
    ),
    Row(
        "MixtureSameFamily",
        {"probs": WEIGHTS, "loc": [-2.0, 0.0, 3.0]},
        None,
        lambda D, probs, loc: D.MixtureSameFamily(D.Categorical(probs), D.Normal(loc, 0.7)),
    ),
    Row(
        "Multinomial", {"probs": WEIGHTS}, lambda s: s.multinomial(6, WEIGHTS), lambda D, probs: D.Multinomial(6, probs)
    ),
    Row(
        "MultivariateNormal",
        {"loc": [0.5, -1.0], "root": COVARIANCE},
        lambda s: s.multivariate_normal([0.5, -1], np.linalg.matrix_power(COVARIANCE, 2)),
        lambda D, loc, root: D.MultivariateNormal(loc, root @ root.mT),
    ),
    Row(
        "MultivariateNormal",
        {"root": COVARIANCE, "loc": [0.5, -1.0]},
        lambda s: s.multivariate_normal([0.5, -1], np.linalg.matrix_power(COVARIANCE, -2)),
        lambda D, loc, root: D.MultivariateNormal(loc, precision_matrix=root @ root.mT),
    ),
    Row(
        "MultivariateNormal",
        {"loc": [0.0, 1.0], "root": COVARIANCE},
        lambda s: s.multivariate_normal([0, 1], np.tril(COVARIANCE) @ np.triu(COVARIANCE)),
        lambda D, loc, root: D.MultivariateNormal(loc, scale_tril=root.tril()),
    ),
    Row("NegativeBinomial", {"total_count": 3.5, "probs": 0.4}, lambda s: s.nbinom(3.5, 0.6)),
    Row("Normal", {"loc": 0.5, "scale": 2.0}, lambda s: s.norm(0.5, 2)),
    Row("Normal", {"loc": [[0.5], [-1.0]], "scale": [2.0, 0.1, 1.0]}),
    Row("OneHotCategorical", {"probs": WEIGHTS}, lambda s: s.multinomial(1, WEIGHTS)),
    Row("OneHotCategoricalStraightThrough", {"logits": [0.3, -1.0, 1.0]}),
    Row("Pareto", {"scale": 1.5, "alpha": 7.0}, lambda s: s.pareto(7, scale=1.5)),
    Row("Poisson", {"rate": 2.5}, lambda s: s.poisson(2.5)),
    Row("Poisson", {"rate": 40.0}, lambda s: s.poisson(40)),
    Row("RelaxedBernoulli", {"temperature": 1.0, "probs": 0.5}, lambda s: s.uniform()),
    Row("RelaxedBernoulli", {"temperature": 1.5, "logits": 0.7}),
    Row("RelaxedOneHotCategorical", {"temperature": 1.5, "probs": WEIGHTS}),
    Row("StudentT", {"df": 9.0, "loc": 0.5, "scale": 2.0}, lambda s: s.t(9, 0.5, 2)),
    Row(
        "TransformedDistribution",
        {"loc": 0.5, "scale": -2.0},
        lambda s: s.logistic(0.5, 2),
        lambda D, loc, scale: D.TransformedDistribution(
            D.Uniform(loc.new_zeros(()), 1), [D.SigmoidTransform().inv, D.AffineTransform(loc, scale)]
        ),
    ),
    Row("Uniform", {"low": -1.0, "high": 2.5}, lambda s: s.uniform(-1, 3.5)),
    Row("VonMises", {"loc": 0.0, "concentration": 2.5}, lambda s: s.vonmises(2.5)),
    Row("Weibull", {"scale": 2.0, "concentration": 1.5}, lambda s: s.weibull_min(1.5, scale=2)),
    Row(
        "Wishart",
        {"df": 5.5, "root": COVARIANCE},
        lambda s: s.wishart(5.5, np.linalg.matrix_power(COVARIANCE, 2)),
        lambda D, df, root: D.Wishart(df, root @ root.mT),
    ),
]


def answers(distribution, value):
    """Everything that `distribution` defines, by name."""
    questions = {name: lambda name=name: getattr(distribution, name) for name in ("mean", "mode", "variance", "stddev")}
    questions["log_prob"] = lambda: distribution.log_prob(value)
    questions["cdf"] = lambda: distribution.cdf(value)
    questions["icdf"] = lambda: distribution.icdf(value * 0 + 0.3)
    questions["entropy"] = distribution.entropy
    questions["enumerate_support"] = distribution.enumerate_support
    found = {}
    for name, ask in questions.items():
        try:
            found[name] = ask()
        except NotImplementedError:
            continue
    return found
