"""Distributions of real numbers that are a fixed shape, shifted and stretched."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from math import inf, nan, pi
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.random.densities import LOG_SQRT_TAU, normal_log_density

from . import constraints
from ._gamma import Chi2, log_beta
from .distribution import SCALAR, Distribution, ExponentialFamily, Shape
from .utils import broadcast_all


class _LocationScale(Distribution):
    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    support = constraints.real
    has_rsample = True
    _batched = ("loc", "scale")

    def __init__(self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None) -> None:
        self.loc, self.scale = broadcast_all(loc, scale)
        super().__init__(self.loc.shape, SCALAR, validate_args)

    @property
    def mode(self) -> Tensor:
        return self.loc

    def _standardize(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return (value - self.loc) / self.scale


class Normal(_LocationScale, ExponentialFamily):
    """The Gaussian distribution with mean `loc` and standard deviation `scale`."""

    _mean_carrier_measure = 0

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def stddev(self) -> Tensor:
        return self.scale

    @property
    def variance(self) -> Tensor:
        return self.scale.square()

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self._noise(sample_shape) * self.scale.detach().to(self.loc.dtype) + self.loc.detach()

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self._noise(sample_shape) * self.scale + self.loc

    def _noise(self, sample_shape: Shape) -> Tensor:
        return rl.randn((*sample_shape, *self._batch_shape), dtype=self.loc.dtype, device=self.loc.device)

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return normal_log_density(value, self.loc, self.scale)

    def cdf(self, value: Tensor) -> Tensor:
        return (self._standardize(value) * -math.sqrt(0.5)).erfc() * 0.5  # erfc keeps the left tail's precision

    def icdf(self, value: Tensor) -> Tensor:
        return (value * 2 - 1).erfinv() * math.sqrt(2) * self.scale + self.loc

    def entropy(self) -> Tensor:
        return self.scale.log() + (LOG_SQRT_TAU + 0.5)

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        precision = self.variance.reciprocal()
        return self.loc * precision, precision * -0.5

    def _log_normalizer(self, x: Tensor, y: Tensor) -> Tensor:
        return (y / -pi).log() * -0.5 - x.square() / (y * 4)


class Laplace(_LocationScale):
    """The density proportional to `exp(-|x - loc| / scale)`."""

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def stddev(self) -> Tensor:
        return self.scale * math.sqrt(2)

    @property
    def variance(self) -> Tensor:
        return self.scale.square() * 2

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        above_minus_one = rl.finfo(self.loc.dtype).eps - 1
        return self._quantile(self.loc.new_empty(self._extended_shape(sample_shape)).uniform_(above_minus_one, 1))

    def log_prob(self, value: Tensor) -> Tensor:
        return -(self._standardize(value).abs() + (self.scale * 2).log())

    def cdf(self, value: Tensor) -> Tensor:
        z = self._standardize(value)
        side = _side(z)
        return (1 - side * (-side * z).expm1()) * 0.5

    def icdf(self, value: Tensor) -> Tensor:
        return self._quantile(value * 2 - 1)

    def _quantile(self, centred: Tensor) -> Tensor:
        """Return the quantile at a level that is given from -1 to 1."""
        side = _side(centred)
        return self.loc - side * (-side * centred).log1p() * self.scale

    def entropy(self) -> Tensor:
        return (self.scale * 2).log() + 1


def _side(value: Tensor) -> Tensor:
    """Return -1 or 1. Unlike `sign`, it is never 0, which would lose the derivative at the centre."""
    return 1 - (value < 0).to(value.dtype) * 2


class Cauchy(_LocationScale):
    """The bell curve with median `loc` and half-width `scale`, whose tails are too heavy for a mean."""

    @property
    def mean(self) -> Tensor:
        return self.loc.new_full(self._batch_shape, nan)

    @property
    def variance(self) -> Tensor:
        return self.loc.new_full(self._batch_shape, inf)

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        # The numbers of `cauchy_`, without a write in place, which vmap refuses unless the target is batched.
        levels = rl.rand(self._extended_shape(sample_shape), dtype=rl.float64, device=self.loc.device)
        return ((levels - 0.5) * pi).tan().to(self.loc.dtype) * self.scale + self.loc

    def log_prob(self, value: Tensor) -> Tensor:
        return -(self._standardize(value).square().log1p() + (self.scale * pi).log())

    def cdf(self, value: Tensor) -> Tensor:
        return self._standardize(value).atan() / pi + 0.5

    def icdf(self, value: Tensor) -> Tensor:
        return ((value - 0.5) * pi).tan() * self.scale + self.loc

    def entropy(self) -> Tensor:
        return (self.scale * (4 * pi)).log()


class StudentT(_LocationScale):
    """Student's t distribution with `df` degrees of freedom."""

    arg_constraints = {"df": constraints.positive, **_LocationScale.arg_constraints}
    _batched = ("df", "loc", "scale")  # type: ignore[assignment]

    def __init__(
        self,
        df: Tensor | float,
        loc: Tensor | float = 0.0,
        scale: Tensor | float = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        self.df, loc, scale = broadcast_all(df, loc, scale)
        super().__init__(loc, scale, validate_args)

    @property
    def mean(self) -> Tensor:
        return self.loc.masked_fill(self.df <= 1, nan)

    @property
    def variance(self) -> Tensor:
        df = self.df.masked_fill(self.df <= 2, 3)  # a stand-in that keeps NaN out of the gradient
        finite = self.scale.square() * df / (df - 2)
        return finite.masked_fill(self.df <= 2, inf).masked_fill(self.df <= 1, nan)

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        noise = rl.randn(self._extended_shape(sample_shape), dtype=self.df.dtype, device=self.df.device)
        precision = Chi2(self.df, validate_args=False).rsample(sample_shape) / self.df
        return noise * precision.rsqrt() * self.scale + self.loc

    def log_prob(self, value: Tensor) -> Tensor:
        return (self._standardize(value).square() / self.df).log1p() * (self.df + 1) * -0.5 - self._log_width()

    def entropy(self) -> Tensor:
        power = (self.df + 1) / 2
        return power * (power.digamma() - (self.df / 2).digamma()) + self._log_width()

    def _log_width(self) -> Tensor:
        """Return minus the log-density at the mode."""
        return (self.df.sqrt() * self.scale).log() + log_beta(self.df / 2, self.df.new_full((), 0.5))


class Uniform(Distribution):
    """Equal density from `low` up to, but without, `high`."""

    has_rsample = True
    _batched = ("low", "high")

    def __init__(self, low: Tensor | float, high: Tensor | float, validate_args: bool | None = None) -> None:
        self.low, self.high = broadcast_all(low, high)
        super().__init__(self.low.shape, SCALAR, validate_args)

    @property
    def arg_constraints(self) -> dict[str, Any]:
        return {"low": constraints.less_than(self.high), "high": constraints.greater_than(self.low)}

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.interval(self.low, self.high)

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def mode(self) -> Tensor:
        return self.low * nan

    @property
    def stddev(self) -> Tensor:
        return (self.high - self.low) / math.sqrt(12)

    @property
    def variance(self) -> Tensor:
        return (self.high - self.low).square() / 12

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self.icdf(rl.rand(self._extended_shape(sample_shape), dtype=self.low.dtype, device=self.low.device))

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        inside = (value >= self.low) & (value < self.high)
        return inside.to(self.low.dtype).log() - self.entropy()

    def cdf(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return ((value - self.low) / (self.high - self.low)).clamp(0, 1)

    def icdf(self, value: Tensor) -> Tensor:
        return value * (self.high - self.low) + self.low

    def entropy(self) -> Tensor:
        return (self.high - self.low).log()


# The coefficients of t, t**2... in log1p(t) / t and expm1(t) / t.
_LOG1P_SERIES = [(-1) ** power / (power + 1) for power in range(1, 8)]
_EXPM1_SERIES = [1 / math.factorial(power + 1) for power in range(1, 7)]


class GeneralizedPareto(_LocationScale):
    """The law of excesses over the threshold `loc`.

    The tail is heavy for a positive `concentration`, exponential for 0, and ends at `loc - scale / concentration`
    for a negative one.
    """

    arg_constraints = {**_LocationScale.arg_constraints, "concentration": constraints.real}
    _batched = ("loc", "scale", "concentration")  # type: ignore[assignment]

    def __init__(
        self,
        loc: Tensor | float,
        scale: Tensor | float,
        concentration: Tensor | float,
        validate_args: bool | None = None,
    ) -> None:
        loc, scale, self.concentration = broadcast_all(loc, scale, concentration)
        super().__init__(loc, scale, validate_args)

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> constraints.Constraint:
        end = self.loc - self.scale / self.concentration
        return constraints.interval(self.loc, end.masked_fill(self.concentration >= 0, inf))

    @property
    def mean(self) -> Tensor:
        missing = self.concentration >= 1
        return (self.loc + self.scale / (1 - self.concentration.masked_fill(missing, 0))).masked_fill(missing, nan)

    @property
    def variance(self) -> Tensor:
        missing = self.concentration >= 0.5
        tail = self.concentration.masked_fill(missing, 0)
        return ((self.scale / (1 - tail)).square() / (1 - tail * 2)).masked_fill(missing, nan)

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self.icdf(rl.rand(self._extended_shape(sample_shape), dtype=self.loc.dtype, device=self.loc.device))

    def log_survival_function(self, value: Tensor) -> Tensor:
        """Return `log(1 - cdf(value))`."""
        return -self._bent(self._standardize(value), Tensor.log1p, _LOG1P_SERIES)

    def log_cdf(self, value: Tensor) -> Tensor:
        """Return `log(cdf(value))`."""
        return self.cdf(value).log()

    def log_prob(self, value: Tensor) -> Tensor:
        return self.log_survival_function(value) * (self.concentration + 1) - self.scale.log()

    def cdf(self, value: Tensor) -> Tensor:
        return -self.log_survival_function(value).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return self._bent(-(-value).log1p(), Tensor.expm1, _EXPM1_SERIES) * self.scale + self.loc

    def _bent(self, x: Tensor, function: Callable[[Tensor], Tensor], series: Sequence[float]) -> Tensor:
        """Return `function(concentration * x) / concentration`. Near 0, where its slope cancels, a series serves."""
        product = self.concentration * x
        far = product.abs() > 0.01
        small = product.masked_fill(far | x.isinf(), 0)
        total = sum(coefficient * small**power for power, coefficient in enumerate(series, 1)) + 1
        return rl.where(far, function(product) / rl.where(far, self.concentration, 1), x * total)

    def entropy(self) -> Tensor:
        return self.scale.log() + self.concentration + 1
