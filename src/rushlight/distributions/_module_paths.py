"""PyTorch keeps each distribution in a module of its own. Libraries import those, and pickles name them."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

# For each of our modules, the modules of PyTorch that it stands for, and what they hold.
_PATHS = {
    "_categorical": {
        "categorical": "Categorical",
        "multinomial": "Multinomial",
        "one_hot_categorical": "OneHotCategorical OneHotCategoricalStraightThrough",
    },
    "_composed": {
        "independent": "Independent",
        "mixture_same_family": "MixtureSameFamily",
        "transformed_distribution": "TransformedDistribution",
    },
    "_derived": {
        "gumbel": "Gumbel",
        "half_cauchy": "HalfCauchy",
        "half_normal": "HalfNormal",
        "inverse_gamma": "InverseGamma",
        "kumaraswamy": "Kumaraswamy",
        "log_normal": "LogNormal",
        "logistic_normal": "LogisticNormal",
        "pareto": "Pareto",
        "weibull": "Weibull",
    },
    "_gamma": {
        "beta": "Beta",
        "chi2": "Chi2",
        "dirichlet": "Dirichlet",
        "exponential": "Exponential",
        "fishersnedecor": "FisherSnedecor",
        "gamma": "Gamma",
    },
    "_location_scale": {
        "cauchy": "Cauchy",
        "generalized_pareto": "GeneralizedPareto",
        "laplace": "Laplace",
        "normal": "Normal",
        "studentT": "StudentT",
        "uniform": "Uniform",
    },
    "_matrix": {"lkj_cholesky": "LKJCholesky", "wishart": "Wishart"},
    "_multivariate": {
        "lowrank_multivariate_normal": "LowRankMultivariateNormal",
        "multivariate_normal": "MultivariateNormal _batch_mahalanobis _batch_mv _precision_to_scale_tril",
    },
    "_relaxed": {
        "continuous_bernoulli": "ContinuousBernoulli",
        "relaxed_bernoulli": "LogitRelaxedBernoulli RelaxedBernoulli",
        "relaxed_categorical": "ExpRelaxedCategorical RelaxedOneHotCategorical",
    },
    "_trials": {
        "bernoulli": "Bernoulli",
        "binomial": "Binomial",
        "geometric": "Geometric",
        "negative_binomial": "NegativeBinomial",
        "poisson": "Poisson",
    },
    "distribution": {"exp_family": "ExponentialFamily"},
}


def install(package: str) -> dict[str, ModuleType]:
    """Make the modules importable below `package`, and return them by name."""
    modules = {}
    # Libraries also import from these modules what PyTorch's happen to import themselves.
    basics = {name: getattr(sys.modules[f"{package}.distribution"], name) for name in ("Distribution", "constraints")}
    for source, paths in _PATHS.items():
        home = sys.modules[f"{package}.{source}"]
        for path, names in paths.items():
            spec = ModuleSpec(f"{package}.{path}", None)
            module = modules[path] = sys.modules[spec.name] = ModuleType(spec.name)
            public = [name for name in names.split() if not name.startswith("_")]
            vars(module).update(__spec__=spec, __package__=package, __all__=public, __file__=home.__file__)
            vars(module).update(basics)
            for name in names.split():
                member = getattr(home, name)
                # From Python 3.13, a class that moves forgets its line, which `inspect.getsource` needs.
                line = vars(member).get("__firstlineno__")
                member.__module__ = spec.name
                if line is not None:
                    member.__firstlineno__ = line
                setattr(module, name, member)
    return modules
