"""Continuous stand-ins for discrete choices, through which gradients can flow."""

from __future__ import annotations

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.functional import logsigmoid

from . import constraints
from ._categorical import ClassVector
from ._composed import TransformedDistribution
from ._trials import BinaryChance, Parameter
from .distribution import SCALAR, ExponentialFamily, Shape
from .transforms import ExpTransform, SigmoidTransform
from .utils import clamp_probs, lazy_property, logits_to_probs, probs_to_logits


def _levels(shape: Shape, like: Tensor) -> Tensor:
    return rl.rand(shape, dtype=like.dtype, device=like.device)


def _log(temperature: Tensor | float) -> Any:
    return temperature.log() if isinstance(temperature, Tensor) else math.log(temperature)


class LogitRelaxedBernoulli(BinaryChance):
    """The logit of a `RelaxedBernoulli` draw: `(logits + logistic noise) / temperature`."""

    support = constraints.real
    has_rsample = True
    _batched = BinaryChance._batched
    _shared = (*BinaryChance._shared, "temperature")

    def __init__(
        self, temperature: Tensor, probs: Parameter = None, logits: Parameter = None, validate_args: bool | None = None
    ) -> None:
        self.temperature = temperature
        super().__init__(probs, logits, validate_args)

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        noise = probs_to_logits(_levels(self._extended_shape(sample_shape), self._param), is_binary=True)
        return (noise + self.logits) / self.temperature

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        noise = value * self.temperature - self.logits
        return logsigmoid(noise) * 2 - noise + _log(self.temperature)


class ExpRelaxedCategorical(ClassVector):
    """The logarithm of a `RelaxedOneHotCategorical` draw, which does not underflow at low temperatures."""

    support = constraints.real_vector
    has_rsample = True
    _batched = ClassVector._batched
    _shared = ("temperature",)

    def __init__(
        self,
        temperature: Tensor,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self.temperature = temperature
        super().__init__(probs, logits, validate_args)

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        waits = -probs_to_logits(_levels(self._extended_shape(sample_shape), self._param))
        return ((self.logits - waits.log()) / self.temperature).log_softmax(-1)

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        classes = self._event_shape[0]
        constant = math.lgamma(classes) + (classes - 1) * _log(self.temperature)
        return (self.logits - value * self.temperature).log_softmax(-1).sum(-1) + constant


class _Relaxed(TransformedDistribution):
    has_rsample = True

    @property
    def temperature(self) -> Tensor:
        """How smooth the draws are. Near 0 they are almost discrete."""
        return self.base_dist.temperature

    @property
    def logits(self) -> Tensor:
        """The logits of the discrete distribution that is relaxed."""
        return self.base_dist.logits

    @property
    def probs(self) -> Tensor:
        """The probabilities of the discrete distribution that is relaxed."""
        return self.base_dist.probs


class RelaxedBernoulli(_Relaxed):
    """Numbers between 0 and 1 that approach `Bernoulli` draws as `temperature` falls to 0."""

    arg_constraints = BinaryChance.arg_constraints
    support = constraints.unit_interval
    _batched = ("base_dist",)

    def __init__(
        self, temperature: Tensor, probs: Parameter = None, logits: Parameter = None, validate_args: bool | None = None
    ) -> None:
        base = LogitRelaxedBernoulli(temperature, probs, logits, validate_args)
        super().__init__(base, SigmoidTransform(), validate_args)


class RelaxedOneHotCategorical(_Relaxed):
    """Probability vectors that approach `OneHotCategorical` draws as `temperature` falls to 0 (Gumbel-softmax)."""

    arg_constraints = ClassVector.arg_constraints
    support = constraints.simplex
    _batched = ("base_dist",)

    def __init__(
        self,
        temperature: Tensor,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(
            ExpRelaxedCategorical(temperature, probs, logits, validate_args), ExpTransform(), validate_args
        )


# log(sinh(x / 2) / (x / 2)) is the sum of coefficient * x ** power.
_SERIES = {2: 1 / 24, 4: -1 / 2880, 6: 1 / 181440, 8: -1 / 9676800, 10: 1 / 479001600}


def _split_at_zero(logits: Tensor, derivative: int) -> tuple[Tensor, Any, Tensor]:
    """Return where the closed forms would cancel, a derivative of the series for use there, and logits for the rest."""
    near = logits.abs() < 0.25
    small = logits.masked_fill(~near, 0)
    terms = (math.perm(power, derivative) * factor * small ** (power - derivative) for power, factor in _SERIES.items())
    return near, sum(terms), logits.masked_fill(near, 1)


class ContinuousBernoulli(BinaryChance, ExponentialFamily):
    """The density on [0, 1] proportional to `probs ** x * (1 - probs) ** (1 - x)`.

    For `probs` within `lims`, draws, `cdf` and `icdf` treat it as uniform.
    """

    support = constraints.unit_interval
    has_rsample = True
    _mean_carrier_measure = 0
    _batched = BinaryChance._batched
    _shared = (*BinaryChance._shared, "_lims")

    def __init__(
        self,
        probs: Parameter = None,
        logits: Parameter = None,
        lims: tuple[float, float] = (0.499, 0.501),
        validate_args: bool | None = None,
    ) -> None:
        self._lims = lims
        super().__init__(probs, logits, validate_args)
        if not self._is_logits:
            self.probs = self._param = clamp_probs(self._param)

    @lazy_property
    def probs(self) -> Tensor:
        """The sigmoid of `logits`, kept a little away from 0 and 1."""
        return clamp_probs(logits_to_probs(self.logits, is_binary=True))

    @property
    def mean(self) -> Tensor:
        near, series, logits = _split_at_zero(self.logits, 1)
        return rl.where(near, series, 0.5 / (logits / 2).tanh() - 1 / logits) + 0.5

    @property
    def variance(self) -> Tensor:
        near, series, logits = _split_at_zero(self.logits, 2)
        fall = -logits.abs()
        return rl.where(near, series, logits.pow(-2) - fall.exp() / fall.expm1().square())

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self.icdf(_levels(self._extended_shape(sample_shape), self._param))

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return value * self.logits - self._log_normalizer(self.logits)

    def cdf(self, value: Tensor) -> Tensor:
        self._check_value(value)
        flat, logits = self._flat_or_logits()
        value, fall = value.clamp(0, 1), -logits.abs()
        return rl.where(flat, value, (fall * value).expm1() / fall.expm1() * (logits.clamp(min=0) * (value - 1)).exp())

    def icdf(self, value: Tensor) -> Tensor:
        flat, logits = self._flat_or_logits()
        # A rising density is the mirror image of a falling one, whose exponentials cannot overflow.
        rising, fall = logits > 0, -logits.abs()
        distance = (rl.where(rising, 1 - value, value) * fall.expm1()).log1p() / fall
        return rl.where(flat, value, rl.where(rising, 1 - distance, distance).clamp(0, 1))

    def _flat_or_logits(self) -> tuple[Tensor, Tensor]:
        flat = (self.probs > self._lims[0]) & (self.probs <= self._lims[1]) | (self.logits == 0)
        return flat, self.logits.masked_fill(flat, 1)

    def entropy(self) -> Tensor:
        return self._log_normalizer(self.logits) - self.mean * self.logits

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        return (self.logits,)

    def _log_normalizer(self, x: Tensor) -> Tensor:
        near, series, logits = _split_at_zero(x, 0)
        fall = -logits.abs()
        return rl.where(near, series + x / 2, logits.clamp(min=0) + (fall.expm1() / fall).log())
