"""Distributions that count successes and events: Bernoulli, binomial, geometric and Poisson."""

from __future__ import annotations

from math import nan
from typing import Any

import rushlight as rl
from rushlight import Size, Tensor
from rushlight.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from . import constraints
from ._gamma import Gamma
from .distribution import SCALAR, Distribution, ExponentialFamily, Shape
from .utils import broadcast_all, lazy_property, logits_to_probs, probs_to_logits

Parameter = Tensor | float | None


def one_of(owner: Distribution, probs: Any, logits: Any) -> Any:
    """Return whichever of the two was given."""
    if (probs is None) == (logits is None):
        given = "neither" if probs is None else "both"
        raise ValueError(f"{type(owner).__name__}: give exactly one of probs and logits, not {given}.")
    return logits if probs is None else probs


class BinaryChance(Distribution):
    """A distribution built on a chance of success, which is given as `probs` or as the log-odds `logits`."""

    arg_constraints = {"probs": constraints.unit_interval, "logits": constraints.real}
    _batched: tuple[str, ...] = ("probs", "logits", "_param")
    _shared: tuple[str, ...] = ("_is_logits",)

    def __init__(self, probs: Parameter = None, logits: Parameter = None, validate_args: bool | None = None) -> None:
        self._set_chance(probs, logits)
        super().__init__(self._param.shape, SCALAR, validate_args)

    def _set_chance(self, probs: Parameter, logits: Parameter, *others: Any) -> list[Tensor]:
        """Store the chance, broadcast with the `others`, and return those."""
        self._is_logits = probs is None
        self._param, *rest = broadcast_all(one_of(self, probs, logits), *others)
        setattr(self, "logits" if self._is_logits else "probs", self._param)
        return rest

    @lazy_property
    def logits(self) -> Tensor:
        """The log-odds, `log(probs / (1 - probs))`."""
        return probs_to_logits(self.probs, is_binary=True)

    @lazy_property
    def probs(self) -> Tensor:
        """The parameter as a number from 0 to 1: the sigmoid of `logits`."""
        return logits_to_probs(self.logits, is_binary=True)

    @property
    def param_shape(self) -> Size:
        """The shape of `probs` and `logits`."""
        return self._param.shape

    def _count_to(self, last: int, expand: bool) -> Tensor:
        """Enumerate the outcomes from 0 to `last`."""
        counts = rl.arange(last + 1, dtype=self._param.dtype, device=self._param.device)
        counts = counts.view(-1, *[1] * len(self._batch_shape))
        return counts.expand(-1, *self._batch_shape) if expand else counts


def bernoulli_log_prob(logits: Tensor, value: Tensor) -> Tensor:
    """Return `value * log(p) + (1 - value) * log(1 - p)`."""
    logits, value = broadcast_all(logits, value)
    return -binary_cross_entropy_with_logits(logits, value, reduction="none")


class Bernoulli(BinaryChance, ExponentialFamily):
    """1 with probability `probs`, else 0."""

    support = constraints.boolean
    has_enumerate_support = True
    _mean_carrier_measure = 0

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).to(self.probs.dtype).masked_fill(self.probs == 0.5, nan)

    @property
    def variance(self) -> Tensor:
        return (1 - self.probs) * self.probs

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return rl.bernoulli(self._per_draw(self.probs.detach(), sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return bernoulli_log_prob(self.logits, value)

    def entropy(self) -> Tensor:
        return -bernoulli_log_prob(self.logits, self.probs)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._count_to(1, expand)

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        return (self.logits,)

    def _log_normalizer(self, x: Tensor) -> Tensor:
        return -logsigmoid(-x)


class Geometric(BinaryChance):
    """The number of failures before the first success."""

    support = constraints.nonnegative_integer

    def _validate_parameters(self) -> None:
        super()._validate_parameters()
        if not self._is_logits:
            self._enforce_parameter("probs", constraints.positive)  # or the wait would never end

    @property
    def mean(self) -> Tensor:
        return self.probs.reciprocal() - 1

    @property
    def mode(self) -> Tensor:
        return rl.zeros_like(self.probs)

    @property
    def variance(self) -> Tensor:
        return self.mean / self.probs

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        probs = self.probs.detach()
        level = probs.new_empty(self._extended_shape(sample_shape)).uniform_(rl.finfo(probs.dtype).tiny, 1)
        return (level.log() / (-probs).log1p()).floor()

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        if self._is_logits:
            return value * logsigmoid(-self.logits) + logsigmoid(self.logits)
        # No failures cost nothing, even if success is certain.
        per_failure = (-rl.where((value == 0) & (self.probs == 1), 0, self.probs)).log1p()
        return value * per_failure + self.probs.log()

    def entropy(self) -> Tensor:
        return -bernoulli_log_prob(self.logits, self.probs) / self.probs


class _Trials(BinaryChance):
    _batched = (*BinaryChance._batched, "total_count")

    def __init__(
        self, total_count: Tensor | float, probs: Parameter, logits: Parameter, validate_args: bool | None
    ) -> None:
        (total_count,) = self._set_chance(probs, logits, total_count)
        self.total_count = total_count.to(self._param.dtype)
        Distribution.__init__(self, self._param.shape, SCALAR, validate_args)

    def _log_chance_of(self, successes: Tensor, failures: Tensor) -> Tensor:
        """Return the log-probability of one particular order of outcomes."""
        return successes * logsigmoid(self.logits) + failures * logsigmoid(-self.logits)


class Binomial(_Trials):
    """The number of successes in `total_count` trials."""

    arg_constraints = {"total_count": constraints.nonnegative_integer, **BinaryChance.arg_constraints}
    has_enumerate_support = True
    _batched = _Trials._batched

    def __init__(
        self,
        total_count: Tensor | int = 1,
        probs: Parameter = None,
        logits: Parameter = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(total_count, probs, logits, validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self.total_count)

    @property
    def mean(self) -> Tensor:
        return self.probs * self.total_count

    @property
    def mode(self) -> Tensor:
        return (self.mean + self.probs).floor().minimum(self.total_count)

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return rl.binomial(self.total_count.detach().expand(shape), self.probs.detach().expand(shape))

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        failures = self.total_count - value
        orders = (self.total_count + 1).lgamma() - (value + 1).lgamma() - (failures + 1).lgamma()
        return orders + self._log_chance_of(value, failures)

    def entropy(self) -> Tensor:
        log_prob = self.log_prob(self.enumerate_support(expand=False))
        return -(log_prob * log_prob.exp()).sum(0)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        fewest, most = int(self.total_count.min()), int(self.total_count.max())
        if fewest != most:
            raise NotImplementedError(
                f"Binomial: listing the outcomes needs a single total_count, but it runs from {fewest} to {most}."
            )
        return self._count_to(most, expand)


class NegativeBinomial(_Trials):
    """The number of successes before `total_count` failures, which need not be a whole number."""

    arg_constraints = {
        "total_count": constraints.greater_than_eq(0),
        "probs": constraints.half_open_interval(0.0, 1.0),
        "logits": constraints.real,
    }
    support = constraints.nonnegative_integer
    _batched = _Trials._batched

    def __init__(
        self,
        total_count: Tensor | float,
        probs: Parameter = None,
        logits: Parameter = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(total_count, probs, logits, validate_args)

    @property
    def mean(self) -> Tensor:
        return self.logits.exp() * self.total_count

    @property
    def mode(self) -> Tensor:
        return (self.logits.exp() * (self.total_count - 1)).floor().clamp(min=0)

    @property
    def variance(self) -> Tensor:
        return self.mean * (self.logits.exp() + 1)

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return rl.poisson(Gamma(self.total_count, (-self.logits).exp(), validate_args=False).sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        # With no trials at all there is one order, as there is for one failure and no success.
        failures = rl.where(self.total_count + value == 0, 1, self.total_count)
        orders = (failures + value).lgamma() - failures.lgamma() - (value + 1).lgamma()
        return orders + self._log_chance_of(value, self.total_count)


class Poisson(ExponentialFamily):
    """The number of independent events, when `rate` of them are expected."""

    arg_constraints = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer
    _batched = ("rate",)

    def __init__(self, rate: Tensor | float, validate_args: bool | None = None) -> None:
        (self.rate,) = broadcast_all(rate)
        super().__init__(self.rate.shape, SCALAR, validate_args)

    @property
    def mean(self) -> Tensor:
        return self.rate

    variance = mean

    @property
    def mode(self) -> Tensor:
        return self.rate.floor()

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return rl.poisson(self._per_draw(self.rate.detach(), sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        rate, count = broadcast_all(self.rate, value)
        return count.xlogy(rate) - (count + 1).lgamma() - rate

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        return (self.rate.log(),)

    def _log_normalizer(self, x: Tensor) -> Tensor:
        return x.exp()
