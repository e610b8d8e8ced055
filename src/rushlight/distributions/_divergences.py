"""The Kullback-Leibler divergences that have a closed form.

Between two families, KL(p, q) is `-E[log q(x)] - entropy(p)` for x drawn from p. The first term needs only a few
of p's moments, so one formula per q and one per moment serve every pair.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from math import inf, pi
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.base.checks import check_true
from rushlight.nn.functional import logsigmoid

from ._categorical import Categorical, OneHotCategorical
from ._composed import Independent, TransformedDistribution
from ._derived import Gumbel, HalfNormal, Pareto
from ._gamma import Beta, Dirichlet, Exponential, Gamma, log_beta, log_multivariate_beta
from ._location_scale import LOG_SQRT_TAU, Cauchy, Laplace, Normal, Uniform
from ._multivariate import LowRankMultivariateNormal, MultivariateNormal, solve_lower
from ._relaxed import ContinuousBernoulli
from ._trials import Bernoulli, Binomial, Geometric, Poisson
from .distribution import Distribution, ExponentialFamily
from .kl import kl_divergence, register_kl, unknown_pair
from .utils import _sum_rightmost, euler_constant

Formula = Callable[..., Any]


def _for(formulas: dict[type, Formula], distribution: Distribution) -> Formula:
    return next(formulas[cls] for cls in type(distribution).__mro__ if cls in formulas)


def _uniform_mean_log(low: Tensor, high: Tensor) -> Tensor:
    return (high.xlogy(high) - low.xlogy(low)) / (high - low) - 1


def _normal_mean_distance(p: Normal, point: Tensor) -> Tensor:
    z = (p.loc - point) / (p.scale * math.sqrt(2))
    return (p.loc - point) * z.erf() + p.scale * math.sqrt(2 / pi) * (-z.square()).exp()


# The ends of the support.
_ENDS: dict[type, Formula] = {
    **dict.fromkeys((Normal, Laplace, Gumbel), lambda p: (-inf, inf)),
    **dict.fromkeys((Exponential, Gamma), lambda p: (0, inf)),
    **dict.fromkeys((Beta, ContinuousBernoulli), lambda p: (0, 1)),
    Pareto: lambda p: (p.scale, inf),
    Uniform: lambda p: (p.low, p.high),
}
# E[log(x)]
_MEAN_LOG: dict[type, Formula] = {
    Beta: lambda p: p.concentration1.digamma() - (p.concentration1 + p.concentration0).digamma(),
    Exponential: lambda p: -(p.rate.log() + euler_constant),
    Gamma: lambda p: p.concentration.digamma() - p.rate.log(),
    Pareto: lambda p: p.scale.log() + 1 / p.alpha,
    Uniform: lambda p: _uniform_mean_log(p.low, p.high),
}
# E[log(1 - x)]
_MEAN_LOG_COMPLEMENT: dict[type, Formula] = {
    Beta: lambda p: p.concentration0.digamma() - (p.concentration1 + p.concentration0).digamma(),
    Uniform: lambda p: _uniform_mean_log(1 - p.high, 1 - p.low),
}
# log E[exp(-x / scale)]
_LOG_MEAN_DECAY: dict[type, Formula] = {
    Exponential: lambda p, scale: -(1 / (p.rate * scale)).log1p(),
    Gamma: lambda p, scale: -p.concentration * (1 / (p.rate * scale)).log1p(),
    Gumbel: lambda p, scale: (p.scale / scale + 1).lgamma() - p.loc / scale,
    Normal: lambda p, scale: (p.scale / scale).square() / 2 - p.loc / scale,
    Uniform: lambda p, scale: (((p.low - p.high) / scale).expm1() * scale / (p.low - p.high)).log() - p.low / scale,
}
# E[|x - point|]
_MEAN_DISTANCE: dict[type, Formula] = {
    Laplace: lambda p, point: (p.loc - point).abs() + p.scale * ((p.loc - point).abs() / -p.scale).exp(),
    Normal: _normal_mean_distance,
}


def _moment(formulas: dict[type, Formula], p: Distribution, *args: Any) -> Tensor:
    return _for(formulas, p)(p, *args)


# -E[log q(x)], where p's support lies within q's.
_CROSS_ENTROPY: dict[type, Formula] = {
    Beta: lambda p, q: (
        log_beta(q.concentration1, q.concentration0)
        - (q.concentration1 - 1) * _moment(_MEAN_LOG, p)
        - (q.concentration0 - 1) * _moment(_MEAN_LOG_COMPLEMENT, p)
    ),
    ContinuousBernoulli: lambda p, q: q._log_normalizer(q.logits) - q.logits * p.mean,
    Exponential: lambda p, q: q.rate * p.mean - q.rate.log(),
    Gamma: lambda p, q: (
        q.concentration.lgamma()
        - q.concentration * q.rate.log()
        - (q.concentration - 1) * _moment(_MEAN_LOG, p)
        + q.rate * p.mean
    ),
    Gumbel: lambda p, q: (
        q.scale.log() + (p.mean - q.loc) / q.scale + (_moment(_LOG_MEAN_DECAY, p, q.scale) + q.loc / q.scale).exp()
    ),
    Laplace: lambda p, q: (q.scale * 2).log() + _moment(_MEAN_DISTANCE, p, q.loc) / q.scale,
    Normal: lambda p, q: q.scale.log() + LOG_SQRT_TAU + (p.variance + (p.mean - q.loc).square()) / (q.variance * 2),
    Pareto: lambda p, q: (q.alpha + 1) * _moment(_MEAN_LOG, p) - q.alpha.log() - q.alpha * q.scale.log(),
    Uniform: lambda p, q: q.entropy(),
}


def _by_cross_entropy(p: Distribution, q: Distribution) -> Tensor:
    divergence = _for(_CROSS_ENTROPY, q)(p, q) - p.entropy()
    (p_low, p_high), (q_low, q_high) = _moment(_ENDS, p), _moment(_ENDS, q)
    beyond = (p_low < q_low) | (p_high > q_high)
    return divergence.masked_fill(beyond, inf) if isinstance(beyond, Tensor) else divergence


def _infinite(p: Distribution, q: Distribution) -> Tensor:
    """Return the divergence of a pair in which p always has mass where q has none."""
    return p.mean.new_full(rl.broadcast_shapes(p.batch_shape, q.batch_shape), inf)


_BOUNDED = (Beta, ContinuousBernoulli, Uniform)
_BOUNDED_BELOW = (*_BOUNDED, Exponential, Gamma, Pareto)
# For each p, the families q with a formula, and those that can never cover its support.
_PAIRS: dict[type, tuple[tuple[type, ...], tuple[type, ...]]] = {
    Beta: ((*_BOUNDED, Exponential, Gamma, Normal), (Pareto,)),
    ContinuousBernoulli: ((ContinuousBernoulli, Uniform, Exponential, Normal), (Pareto,)),
    Exponential: ((Exponential, Gamma, Gumbel, Normal), (*_BOUNDED, Pareto)),
    Gamma: ((Exponential, Gamma, Gumbel, Normal), (*_BOUNDED, Pareto)),
    Gumbel: ((Gumbel, Normal), _BOUNDED_BELOW),
    Laplace: ((Laplace, Normal), _BOUNDED_BELOW),
    Normal: ((Gumbel, Laplace), _BOUNDED_BELOW),
    Pareto: ((Exponential, Gamma, Normal, Pareto), _BOUNDED),
    Poisson: ((), (Bernoulli, Binomial)),
    Uniform: ((*_BOUNDED_BELOW, Gumbel, Normal), ()),
}
for _p, (_covering, _too_narrow) in _PAIRS.items():
    for _q in _covering + _too_narrow:
        register_kl(_p, _q)(_by_cross_entropy if _q in _covering else _infinite)


@register_kl(Normal, Normal)
def _normals(p: Normal, q: Normal) -> Tensor:
    ratio = p.scale / q.scale
    return (ratio.square() + ((p.loc - q.loc) / q.scale).square() - 1) * 0.5 - ratio.log()


@register_kl(HalfNormal, HalfNormal)
def _half_normals(p: HalfNormal, q: HalfNormal) -> Tensor:
    return _normals(p.base_dist, q.base_dist)


@register_kl(Cauchy, Cauchy)
def _cauchys(p: Cauchy, q: Cauchy) -> Tensor:
    return (((p.loc - q.loc).square() + (p.scale - q.scale).square()) / (p.scale * q.scale * 4)).log1p()


@register_kl(Dirichlet, Dirichlet)
def _dirichlets(p: Dirichlet, q: Dirichlet) -> Tensor:
    normalizers = log_multivariate_beta(q.concentration) - log_multivariate_beta(p.concentration)
    return normalizers + ((p.concentration - q.concentration) * p._mean_log()).sum(-1)


def _mass_terms(p_mass: Tensor, p_log: Tensor, q_log: Tensor, q_mass: Tensor) -> Tensor:
    """Return `p * log(p / q)`, which is 0 where p is 0 and otherwise infinite where q is."""
    impossible = p_mass == 0
    terms = p_mass * (p_log - q_log).masked_fill(impossible, 0)
    return terms.masked_fill((q_mass == 0) & ~impossible, inf)


def _outcomes(coin: Any) -> tuple[tuple[Tensor, Tensor], tuple[Tensor, Tensor]]:
    """Return the probability and log-probability of success, and of failure."""
    failure = (-coin.logits).sigmoid() if coin._is_logits else 1 - coin.probs
    return (coin.probs, logsigmoid(coin.logits)), (failure, logsigmoid(-coin.logits))


@register_kl(Bernoulli, Bernoulli)
def _coins(p: Any, q: Any) -> Tensor:
    success, failure = (
        _mass_terms(p_mass, p_log, q_log, q_mass)
        for (p_mass, p_log), (q_mass, q_log) in zip(_outcomes(p), _outcomes(q))
    )
    return success + failure


@register_kl(Geometric, Geometric)
def _geometrics(p: Geometric, q: Geometric) -> Tensor:
    return _coins(p, q) / p.probs  # times the mean number of trials


_MORE_TRIALS_IN_Q = ("NotImplementedError", "kl_divergence: q's total_count must not exceed p's, but has {found}.")


@register_kl(Binomial, Binomial)
def _binomials(p: Binomial, q: Binomial) -> Tensor:
    check_true(p.total_count >= q.total_count, q.total_count, _MORE_TRIALS_IN_Q)
    return (_coins(p, q) * p.total_count).masked_fill(p.total_count > q.total_count, inf)


@register_kl(Poisson, Poisson)
def _poissons(p: Poisson, q: Poisson) -> Tensor:
    return p.rate.xlogy(p.rate / q.rate) + q.rate - p.rate


@register_kl(Bernoulli, Poisson)
def _coin_and_poisson(p: Bernoulli, q: Poisson) -> Tensor:
    return q.rate - p.probs.xlogy(q.rate) - p.entropy()


@register_kl(OneHotCategorical, OneHotCategorical)
@register_kl(Categorical, Categorical)
def _classes(p: Categorical, q: Categorical) -> Tensor:
    return _mass_terms(p.probs, p.logits, q.logits, q.probs).sum(-1)


def _covariance_parts(p: Any) -> tuple[Tensor, Tensor | None]:
    """Return F and d for which the covariance is `F @ F.mT + diag(d)`."""
    if isinstance(p, MultivariateNormal):
        return p._unbroadcasted_scale_tril, None
    return p._unbroadcasted_cov_factor, p._unbroadcasted_cov_diag


def _relative_trace(p: Any, q: Any) -> Tensor:
    """Return the trace of q's precision times p's covariance, without a full matrix if both have low rank."""
    factor, diagonal = _covariance_parts(p)
    if isinstance(q, MultivariateNormal):
        root = factor if diagonal is None else p.scale_tril
        return solve_lower(q._unbroadcasted_scale_tril, root).square().sum((-2, -1))
    correction, q_diagonal = q._precision_correction(), q._unbroadcasted_cov_diag
    trace = (factor.square().sum(-1) / q_diagonal).sum(-1) - (correction @ factor).square().sum((-2, -1))
    return trace if diagonal is None else trace + (diagonal * (1 / q_diagonal - correction.square().sum(-2))).sum(-1)


@register_kl(MultivariateNormal, MultivariateNormal)
@register_kl(MultivariateNormal, LowRankMultivariateNormal)
@register_kl(LowRankMultivariateNormal, MultivariateNormal)
@register_kl(LowRankMultivariateNormal, LowRankMultivariateNormal)
def _gaussians(p: Any, q: Any) -> Tensor:
    if p.event_shape != q.event_shape:
        raise ValueError(f"kl_divergence: p draws vectors of length {p.event_shape[0]}, but q of {q.event_shape[0]}.")
    spread = _relative_trace(p, q) + q._squared_distance(p.loc - q.loc) - p.event_shape[0]
    return spread / 2 + q._half_log_det() - p._half_log_det()


@register_kl(Independent, Independent)
def _independents(p: Independent[Any], q: Independent[Any]) -> Tensor:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise NotImplementedError("kl_divergence: two Independents must have the same reinterpreted_batch_ndims.")
    return _sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@register_kl(TransformedDistribution, TransformedDistribution)
def _transformed(p: TransformedDistribution, q: TransformedDistribution) -> Tensor:
    if p.transforms != q.transforms or p.event_shape != q.event_shape:
        raise NotImplementedError(
            f"kl_divergence: a {type(p).__name__} and a {type(q).__name__} must have equal transforms and event shapes."
        )
    return kl_divergence(p.base_dist, q.base_dist)


@register_kl(ExponentialFamily, ExponentialFamily)
def _same_family(p: ExponentialFamily, q: ExponentialFamily) -> Tensor:
    if type(p) is not type(q):
        raise unknown_pair(type(p), type(q))
    natural, normalizer, statistics = p._mean_statistics()
    others = q._natural_params
    return (
        q._log_normalizer(*others)
        - normalizer
        + p._pair([own - other for own, other in zip(natural, others)], statistics)
    )
