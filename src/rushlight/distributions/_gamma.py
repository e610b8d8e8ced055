"""The gamma distribution, its special cases, and its ratios: beta, Dirichlet and F."""

from __future__ import annotations

from math import nan

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.random.densities import gamma_log_density

from . import constraints
from .distribution import SCALAR, Distribution, ExponentialFamily, Shape
from .utils import broadcast_all


def log_beta(a: Tensor, b: Tensor) -> Tensor:
    return a.lgamma() + b.lgamma() - (a + b).lgamma()


def log_multivariate_beta(concentration: Tensor) -> Tensor:
    return concentration.lgamma().sum(-1) - concentration.sum(-1).lgamma()


def _above_zero(draw: Tensor) -> Tensor:
    """Lift draws that underflowed to the least normal number, without changing their gradient."""
    value = draw.detach()
    return draw + (value.clamp(min=rl.finfo(draw.dtype).tiny) - value)


class Exponential(ExponentialFamily):
    """The waiting time until an event that happens `rate` times per unit."""

    arg_constraints = {"rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    _mean_carrier_measure = 0
    _batched = ("rate",)

    def __init__(self, rate: Tensor | float, validate_args: bool | None = None) -> None:
        (self.rate,) = broadcast_all(rate)
        super().__init__(self.rate.shape, SCALAR, validate_args)

    @property
    def mean(self) -> Tensor:
        return self.rate.reciprocal()

    @property
    def mode(self) -> Tensor:
        return rl.zeros_like(self.rate)

    @property
    def stddev(self) -> Tensor:
        return self.mean

    @property
    def variance(self) -> Tensor:
        return self.mean.square()

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self.rate.new_empty(self._extended_shape(sample_shape)).exponential_() / self.rate

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return self.rate.log() - value * self.rate

    def cdf(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return -(value * -self.rate).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return (-value).log1p() / -self.rate

    def entropy(self) -> Tensor:
        return 1 - self.rate.log()

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        return (-self.rate,)

    def _log_normalizer(self, x: Tensor) -> Tensor:
        return -(-x).log()


class Gamma(ExponentialFamily):
    """The density proportional to `x ** (concentration - 1) * exp(-rate * x)`."""

    arg_constraints = {"concentration": constraints.positive, "rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    _mean_carrier_measure = 0
    _batched = ("concentration", "rate")

    def __init__(self, concentration: Tensor | float, rate: Tensor | float, validate_args: bool | None = None) -> None:
        self.concentration, self.rate = broadcast_all(concentration, rate)
        super().__init__(self.rate.shape, SCALAR, validate_args)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def mode(self) -> Tensor:
        return (self.concentration - 1).clamp(min=0) / self.rate

    @property
    def variance(self) -> Tensor:
        return self.mean / self.rate

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return _above_zero(rl._standard_gamma(self._per_draw(self.concentration, sample_shape)) / self.rate)

    def log_prob(self, value: Tensor) -> Tensor:
        rate = self.rate
        if not isinstance(value, Tensor) or value.dtype is not rate.dtype:
            value = rl.as_tensor(value, dtype=rate.dtype, device=rate.device)
        self._check_value(value)
        return gamma_log_density(value, self.concentration, rate)

    def cdf(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return rl.igamma(self.concentration, value * self.rate)

    def entropy(self) -> Tensor:
        shape = self.concentration
        return shape.lgamma() + shape - (shape - 1) * shape.digamma() - self.rate.log()

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        return self.concentration - 1, -self.rate

    def _log_normalizer(self, x: Tensor, y: Tensor) -> Tensor:
        return (x + 1).lgamma() - (x + 1) * (-y).log()


class Chi2(Gamma):
    """The sum of the squares of `df` standard normal numbers."""

    arg_constraints = {"df": constraints.positive}
    _batched = Gamma._batched

    def __init__(self, df: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__(df / 2, 0.5, validate_args)

    @property
    def df(self) -> Tensor:
        """The degrees of freedom."""
        return self.concentration * 2


class FisherSnedecor(Distribution):
    """The F distribution: the ratio of two mean squares with `df1` and `df2` degrees of freedom."""

    arg_constraints = {"df1": constraints.positive, "df2": constraints.positive}
    support = constraints.positive
    has_rsample = True
    _batched = ("df1", "df2")

    def __init__(self, df1: Tensor | float, df2: Tensor | float, validate_args: bool | None = None) -> None:
        self.df1, self.df2 = broadcast_all(df1, df2)
        super().__init__(self.df1.shape, SCALAR, validate_args)

    @property
    def mean(self) -> Tensor:
        df2 = self.df2.masked_fill(self.df2 <= 2, nan)
        return df2 / (df2 - 2)

    @property
    def mode(self) -> Tensor:
        return ((1 - 2 / self.df1) * self.df2 / (self.df2 + 2)).masked_fill(self.df1 <= 2, nan)

    @property
    def variance(self) -> Tensor:
        df2 = self.df2.masked_fill(self.df2 <= 4, nan)
        return (df2 / (df2 - 2)).square() * (self.df1 + df2 - 2) * 2 / (self.df1 * (df2 - 4))

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        above, below = (Gamma(df / 2, df, validate_args=False).rsample(sample_shape) for df in (self.df1, self.df2))
        return _above_zero(above / below)

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        a, b = self.df1 / 2, self.df2 / 2
        odds = value * (a / b)
        return a * odds.log() - (a + b) * odds.log1p() - value.log() - log_beta(a, b)


class Dirichlet(ExponentialFamily):
    """A distribution of probability vectors, with mean `concentration / concentration.sum(-1)`."""

    arg_constraints = {"concentration": constraints.independent(constraints.positive, 1)}
    support = constraints.simplex
    has_rsample = True
    _batched = ("concentration",)

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        shape = concentration.shape
        if not shape:
            raise ValueError("Dirichlet: concentration needs a last dimension with one entry per category.")
        self.concentration = concentration
        super().__init__(shape[:-1], shape[-1:], validate_args)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.concentration.sum(-1, True)

    @property
    def mode(self) -> Tensor:
        excess = (self.concentration - 1).clamp(min=0)
        # With every concentration below 1 each corner is a peak: the first one stands for them.
        corners_only = (self.concentration < 1).all(-1, True)
        first_corner = rl.arange(excess.shape[-1], device=excess.device) == 0
        excess = excess + (corners_only & first_corner)
        return excess / excess.sum(-1, True)

    @property
    def variance(self) -> Tensor:
        total = self.concentration.sum(-1, True)
        return self.mean * (total - self.concentration) / (total * (total + 1))

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return rl._sample_dirichlet(self._per_draw(self.concentration, sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return (self.concentration - 1).xlogy(value).sum(-1) - log_multivariate_beta(self.concentration)

    def entropy(self) -> Tensor:
        return log_multivariate_beta(self.concentration) - ((self.concentration - 1) * self._mean_log()).sum(-1)

    def _mean_log(self) -> Tensor:
        return self.concentration.digamma() - self.concentration.sum(-1, True).digamma()

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        return (self.concentration,)

    def _log_normalizer(self, x: Tensor) -> Tensor:
        return log_multivariate_beta(x)


class Beta(ExponentialFamily):
    """The density proportional to `x ** (concentration1 - 1) * (1 - x) ** (concentration0 - 1)`."""

    arg_constraints = {"concentration1": constraints.positive, "concentration0": constraints.positive}
    support = constraints.unit_interval
    has_rsample = True
    _batched = ("concentration1", "concentration0")

    def __init__(
        self, concentration1: Tensor | float, concentration0: Tensor | float, validate_args: bool | None = None
    ) -> None:
        self.concentration1, self.concentration0 = broadcast_all(concentration1, concentration0)
        super().__init__(self.concentration1.shape, SCALAR, validate_args)

    @property
    def _dirichlet(self) -> Dirichlet:
        return Dirichlet(rl.stack([self.concentration1, self.concentration0], -1), validate_args=False)

    @property
    def mean(self) -> Tensor:
        return self.concentration1 / (self.concentration1 + self.concentration0)

    @property
    def mode(self) -> Tensor:
        return self._dirichlet.mode[..., 0]

    @property
    def variance(self) -> Tensor:
        total = self.concentration1 + self.concentration0
        return self.mean * self.concentration0 / (total * (total + 1))

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self._dirichlet.rsample(sample_shape)[..., 0]

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        a, b = self.concentration1, self.concentration0
        return (a - 1).xlogy(value) + (b - 1).xlogy(1 - value) - log_beta(a, b)

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        return self.concentration1, self.concentration0

    def _log_normalizer(self, x: Tensor, y: Tensor) -> Tensor:
        return log_beta(x, y)
