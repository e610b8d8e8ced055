"""Named distributions that are a transform of a simpler one."""

from __future__ import annotations

import math
from math import inf, nan, pi

import rushlight as rl
from rushlight import Tensor

from . import constraints
from ._composed import TransformedDistribution
from ._gamma import Exponential, Gamma, log_beta
from ._location_scale import Cauchy, Normal, Uniform
from .transforms import AbsTransform, AffineTransform, ExpTransform, PowerTransform, StickBreakingTransform
from .utils import broadcast_all, euler_constant


class _FromNormal(TransformedDistribution):
    arg_constraints = Normal.arg_constraints
    has_rsample = True

    @property
    def loc(self) -> Tensor:
        """The mean of the underlying normal distribution."""
        return self._normal.loc

    @property
    def scale(self) -> Tensor:
        """The standard deviation of the underlying normal distribution."""
        return self._normal.scale

    @property
    def _normal(self) -> Normal:
        return getattr(self.base_dist, "base_dist", self.base_dist)


class LogNormal(_FromNormal):
    """`exp(x)`, where `x` is drawn from `Normal(loc, scale)`."""

    support = constraints.positive
    _batched = ("base_dist",)

    def __init__(self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__(Normal(loc, scale, validate_args), ExpTransform(), validate_args)

    @property
    def mean(self) -> Tensor:
        return (self.scale.square() / 2 + self.loc).exp()

    @property
    def mode(self) -> Tensor:
        return (self.loc - self.scale.square()).exp()

    @property
    def variance(self) -> Tensor:
        return self.mean.square() * self.scale.square().expm1()

    def entropy(self) -> Tensor:
        return self.loc + self.base_dist.entropy()


class LogisticNormal(_FromNormal):
    """Probability vectors made by stick-breaking from `Normal(loc, scale)`, one entry longer than `loc`."""

    support = constraints.simplex
    _batched = ("base_dist",)

    def __init__(self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None) -> None:
        normal = Normal(loc, scale, validate_args)
        super().__init__(normal.expand(normal.batch_shape or (1,)), StickBreakingTransform(), validate_args)


class _Folded(TransformedDistribution):
    """The absolute value of a distribution that is symmetric about 0."""

    arg_constraints = {"scale": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    _batched = ("base_dist",)
    _unfolded: type[Normal | Cauchy]

    def __init__(self, scale: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__(self._unfolded(0, scale, validate_args=False), AbsTransform(), validate_args)

    @property
    def scale(self) -> Tensor:
        """The scale of the distribution before it is folded at zero."""
        return self.base_dist.scale

    @property
    def mode(self) -> Tensor:
        return rl.zeros_like(self.scale)

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        log_prob = self.base_dist.log_prob(value) + math.log(2)
        return log_prob.masked_fill(rl.as_tensor(value) < 0, -inf)

    def cdf(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return self.base_dist.cdf(value) * 2 - 1

    def icdf(self, prob: Tensor) -> Tensor:
        return self.base_dist.icdf(prob / 2 + 0.5)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() - math.log(2)


class HalfNormal(_Folded):
    """`|x|`, where `x` is drawn from `Normal(0, scale)`."""

    _unfolded = Normal

    @property
    def mean(self) -> Tensor:
        return self.scale * math.sqrt(2 / pi)

    @property
    def variance(self) -> Tensor:
        return self.scale.square() * (1 - 2 / pi)


class HalfCauchy(_Folded):
    """`|x|`, where `x` is drawn from `Cauchy(0, scale)`."""

    _unfolded = Cauchy

    @property
    def mean(self) -> Tensor:
        return self.scale.new_full(self._batch_shape, inf)

    variance = mean


class InverseGamma(TransformedDistribution):
    """`1 / x`, where `x` is drawn from `Gamma(concentration, rate)`."""

    arg_constraints = Gamma.arg_constraints
    support = constraints.positive
    has_rsample = True
    _batched = ("base_dist",)

    def __init__(self, concentration: Tensor | float, rate: Tensor | float, validate_args: bool | None = None) -> None:
        gamma = Gamma(concentration, rate, validate_args)
        super().__init__(gamma, PowerTransform(gamma.rate.new_full((), -1)), validate_args)

    @property
    def concentration(self) -> Tensor:
        """The concentration of the Gamma distribution that the reciprocal follows."""
        return self.base_dist.concentration

    @property
    def rate(self) -> Tensor:
        """The rate of the Gamma distribution that the reciprocal follows."""
        return self.base_dist.rate

    @property
    def mean(self) -> Tensor:
        return (self.rate / (self.concentration - 1)).masked_fill(self.concentration <= 1, inf)

    @property
    def mode(self) -> Tensor:
        return self.rate / (self.concentration + 1)

    @property
    def variance(self) -> Tensor:
        shape = self.concentration
        return ((self.rate / (shape - 1)).square() / (shape - 2)).masked_fill(shape <= 2, inf)

    def entropy(self) -> Tensor:
        mean_log_gamma = self.concentration.digamma() - self.rate.log()
        return self.base_dist.entropy() - mean_log_gamma * 2


class Gumbel(TransformedDistribution):
    """The limit law of a maximum, with the cdf `exp(-exp(-(x - loc) / scale))`."""

    arg_constraints = Normal.arg_constraints
    support = constraints.real
    _batched = ("base_dist", "loc", "scale")

    def __init__(self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None) -> None:
        self.loc, self.scale = broadcast_all(loc, scale)
        limits = rl.finfo(self.loc.dtype)
        level = Uniform(rl.full_like(self.loc, limits.tiny), 1 - limits.eps, validate_args=False)
        log = ExpTransform().inv
        super().__init__(
            level, [log, AffineTransform(0, -1), log, AffineTransform(self.loc, -self.scale)], validate_args
        )

    @property
    def mean(self) -> Tensor:
        return self.scale * euler_constant + self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def stddev(self) -> Tensor:
        return self.scale * (pi / math.sqrt(6))

    @property
    def variance(self) -> Tensor:
        return self.stddev.square()

    # These two avoid the base distribution, whose range the far tails leave by rounding.
    def log_prob(self, value: Tensor) -> Tensor:
        log_hazard = self._log_hazard(value)
        return log_hazard - log_hazard.exp() - self.scale.log()

    def cdf(self, value: Tensor) -> Tensor:
        return (-self._log_hazard(value).exp()).exp()

    def _log_hazard(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return (self.loc - value) / self.scale

    def entropy(self) -> Tensor:
        return self.scale.log() + (euler_constant + 1)


class Kumaraswamy(TransformedDistribution):
    """A beta-like distribution with the simple cdf `1 - (1 - x ** concentration1) ** concentration0`."""

    arg_constraints = {"concentration1": constraints.positive, "concentration0": constraints.positive}
    support = constraints.unit_interval
    has_rsample = True
    _batched = ("base_dist", "concentration1", "concentration0")

    def __init__(
        self, concentration1: Tensor | float, concentration0: Tensor | float, validate_args: bool | None = None
    ) -> None:
        a, b = self.concentration1, self.concentration0 = broadcast_all(concentration1, concentration0)
        steps = [PowerTransform(1 / b), AffineTransform(1.0, -1.0), PowerTransform(1 / a)]
        super().__init__(Uniform(rl.zeros_like(a), 1, validate_args=False), steps, validate_args)

    def _moment(self, order: int) -> Tensor:
        return log_beta(order / self.concentration1 + 1, self.concentration0).exp() * self.concentration0

    @property
    def mean(self) -> Tensor:
        return self._moment(1)

    @property
    def mode(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return ((a - 1) / (a * b - 1)).pow(1 / a).masked_fill((a < 1) | (b < 1), nan)

    @property
    def variance(self) -> Tensor:
        return self._moment(2) - self.mean.square()

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        a, b = self.concentration1, self.concentration0
        return (a * b).log() + (a - 1).xlogy(value) + (b - 1).xlogy(1 - value**a)

    def entropy(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        harmonic = (b + 1).digamma() + euler_constant
        return (b - 1) / b + (a - 1) / a * harmonic - (a * b).log()


class Pareto(TransformedDistribution):
    """The power law `P(draw > x) = (scale / x) ** alpha`, for `x` from `scale` up."""

    arg_constraints = {"alpha": constraints.positive, "scale": constraints.positive}
    _batched = ("base_dist", "scale", "alpha")

    def __init__(self, scale: Tensor | float, alpha: Tensor | float, validate_args: bool | None = None) -> None:
        self.scale, self.alpha = broadcast_all(scale, alpha)
        steps = [ExpTransform(), AffineTransform(0, self.scale)]
        super().__init__(Exponential(self.alpha, validate_args=False), steps, validate_args)

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.greater_than_eq(self.scale)

    @property
    def mean(self) -> Tensor:
        return self.scale * self.alpha / (self.alpha - 1).clamp(min=0)

    @property
    def mode(self) -> Tensor:
        return self.scale

    @property
    def variance(self) -> Tensor:
        return self.mean.square() / (self.alpha * (self.alpha - 2).clamp(min=0))

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() + self.scale.log() + self.base_dist.mean


class Weibull(TransformedDistribution):
    """Lifetimes with `P(draw > x) = exp(-(x / scale) ** concentration)`."""

    arg_constraints = {"scale": constraints.positive, "concentration": constraints.positive}
    support = constraints.positive
    _batched = ("base_dist", "scale", "concentration", "concentration_reciprocal")

    def __init__(self, scale: Tensor | float, concentration: Tensor | float, validate_args: bool | None = None) -> None:
        self.scale, self.concentration = broadcast_all(scale, concentration)
        self.concentration_reciprocal = 1 / self.concentration
        steps = [PowerTransform(self.concentration_reciprocal), AffineTransform(0, self.scale)]
        super().__init__(Exponential(rl.ones_like(self.scale), validate_args=False), steps, validate_args)

    def _standard_moment(self, order: int) -> Tensor:
        return (self.concentration_reciprocal * order + 1).lgamma().exp()

    @property
    def mean(self) -> Tensor:
        return self._standard_moment(1) * self.scale

    @property
    def mode(self) -> Tensor:
        return (1 - self.concentration_reciprocal).pow(self.concentration_reciprocal) * self.scale

    @property
    def variance(self) -> Tensor:
        return (self._standard_moment(2) - self._standard_moment(1).square()) * self.scale.square()

    def entropy(self) -> Tensor:
        power = self.concentration_reciprocal
        return (1 - power) * euler_constant + (power * self.scale).log() + 1
