"""Probability distributions, transforms between them, and their divergences."""

from rushlight._base.lazy import load as _load

from . import _divergences, constraints, transforms, utils  # noqa: F401
from ._categorical import Categorical, Multinomial, OneHotCategorical, OneHotCategoricalStraightThrough
from ._composed import Independent, MixtureSameFamily, TransformedDistribution
from ._derived import (
    Gumbel,
    HalfCauchy,
    HalfNormal,
    InverseGamma,
    Kumaraswamy,
    LogisticNormal,
    LogNormal,
    Pareto,
    Weibull,
)
from ._gamma import Beta, Chi2, Dirichlet, Exponential, FisherSnedecor, Gamma
from ._location_scale import Cauchy, GeneralizedPareto, Laplace, Normal, StudentT, Uniform
from ._matrix import LKJCholesky, Wishart
from ._multivariate import LowRankMultivariateNormal, MultivariateNormal
from ._relaxed import ContinuousBernoulli, RelaxedBernoulli, RelaxedOneHotCategorical
from ._trials import Bernoulli, Binomial, Geometric, NegativeBinomial, Poisson
from .constraint_registry import biject_to, transform_to
from .distribution import Distribution, ExponentialFamily
from .kl import kl_divergence, register_kl
from .transforms import *  # noqa: F403
from .von_mises import VonMises

__all__ = [
    "Bernoulli",
    "Beta",
    "Binomial",
    "Categorical",
    "Cauchy",
    "Chi2",
    "ContinuousBernoulli",
    "Dirichlet",
    "Distribution",
    "Exponential",
    "ExponentialFamily",
    "FisherSnedecor",
    "Gamma",
    "GeneralizedPareto",
    "Geometric",
    "Gumbel",
    "HalfCauchy",
    "HalfNormal",
    "Independent",
    "InverseGamma",
    "Kumaraswamy",
    "LKJCholesky",
    "Laplace",
    "LogNormal",
    "LogisticNormal",
    "LowRankMultivariateNormal",
    "MixtureSameFamily",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "OneHotCategorical",
    "OneHotCategoricalStraightThrough",
    "Pareto",
    "Poisson",
    "RelaxedBernoulli",
    "RelaxedOneHotCategorical",
    "StudentT",
    "TransformedDistribution",
    "Uniform",
    "VonMises",
    "Weibull",
    "Wishart",
    "biject_to",
    "kl_divergence",
    "register_kl",
    "transform_to",
]
__all__ += transforms.__all__

# PyTorch keeps each distribution in a module of its own, which pickles must name.
_load(f"{__name__}._every_module")
