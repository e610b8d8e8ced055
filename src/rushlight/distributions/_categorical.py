"""Distributions over a finite set of classes: as an index, a one-hot vector, or counts."""

from __future__ import annotations

from math import nan

import rushlight as rl
from rushlight import Size, Tensor

from . import constraints
from ._trials import Binomial, one_of
from .distribution import SCALAR, Distribution, Shape
from .utils import broadcast_all, lazy_property, logits_to_probs, probs_to_logits

_CLASS_CONSTRAINTS = {"probs": constraints.simplex, "logits": constraints.real_vector}


class Categorical(Distribution):
    """An index into the last dimension of `probs` or `logits`, neither of which need be normalized."""

    arg_constraints = _CLASS_CONSTRAINTS
    has_enumerate_support = True
    _batched = ("probs", "logits", "_param")
    _shared = ("_num_events",)

    def __init__(
        self, probs: Tensor | None = None, logits: Tensor | None = None, validate_args: bool | None = None
    ) -> None:
        weights = one_of(self, probs, logits)
        shape = weights.shape
        if not shape:
            raise ValueError(f"{type(self).__name__}: probs or logits needs a last dimension with one entry per class.")
        if probs is None:
            self.logits = self._param = (weights if weights.is_floating_point() else weights * 1.0).log_softmax(-1)
        else:
            self.probs = self._param = weights / weights.sum(-1, True)
        self._num_events = shape[-1]
        super().__init__(shape[:-1], SCALAR, validate_args)

    def _enforce_parameter(self, name: str, constraint: constraints.Constraint) -> None:
        # The weights have just been divided by their sum, so adding them up again could only catch rounding.
        super()._enforce_parameter(name, constraints.unit_interval if constraint is constraints.simplex else constraint)

    @lazy_property
    def logits(self) -> Tensor:
        """The logarithms of `probs`."""
        return probs_to_logits(self.probs)

    @lazy_property
    def probs(self) -> Tensor:
        """The probability of each category, along the last dimension."""
        return logits_to_probs(self.logits)

    @property
    def param_shape(self) -> Size:
        """The shape of `probs` and `logits`."""
        return self._param.shape

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self._num_events - 1)

    @property
    def mean(self) -> Tensor:
        """NaN: classes are not quantities."""
        return self._param.new_full(self._batch_shape, nan)

    variance = mean

    @property
    def mode(self) -> Tensor:
        return self.probs.argmax(-1)

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        rows = self.probs.detach()
        if rows.ndim > 2:
            rows = rows.reshape(-1, self._num_events)
        if not sample_shape:
            return rl.multinomial(rows, 1).view(self._batch_shape)
        count = Size(sample_shape).numel()
        return rl.multinomial(rows, count, True).t().reshape(self._extended_shape(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        index, logits = value if value.dtype is rl.int64 else value.long(), self.logits
        if index.shape != self._batch_shape:
            shape = rl.broadcast_shapes(index.shape, self._batch_shape)
            index, logits = index.expand(shape), logits.expand(*shape, self._num_events)
        if not index.ndim:
            return logits.gather(0, index)
        return logits.gather(-1, index.unsqueeze(-1)).squeeze(-1)

    def entropy(self) -> Tensor:
        # A masked class has a logit of -inf, which would turn its zero probability into NaN.
        return -(self.probs * self.logits.clamp(min=rl.finfo(self.logits.dtype).min)).sum(-1)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        indices = rl.arange(self._num_events, device=self._param.device).view(-1, *[1] * len(self._batch_shape))
        return indices.expand(-1, *self._batch_shape) if expand else indices


class ClassVector(Distribution):
    """A distribution of vectors that have one entry per class of an underlying `Categorical`."""

    arg_constraints = _CLASS_CONSTRAINTS
    _batched = ("_categorical",)

    def __init__(
        self, probs: Tensor | None = None, logits: Tensor | None = None, validate_args: bool | None = None
    ) -> None:
        one_of(self, probs, logits)
        self._categorical = Categorical(probs, logits, self._validate_args if validate_args is None else validate_args)
        super().__init__(self._categorical.batch_shape, self.param_shape[-1:], validate_args)

    def _enforce_parameter(self, name: str, constraint: constraints.Constraint) -> None:
        if _CLASS_CONSTRAINTS.get(name) is not constraint:  # the Categorical has checked those
            super()._enforce_parameter(name, constraint)

    @property
    def probs(self) -> Tensor:
        """The probability of each category, along the last dimension."""
        return self._categorical.probs

    @property
    def logits(self) -> Tensor:
        """The logarithms of `probs`."""
        return self._categorical.logits

    @property
    def _param(self) -> Tensor:
        return self._categorical._param

    @property
    def param_shape(self) -> Size:
        """The shape of `probs` and `logits`."""
        return self._param.shape

    def _one_hot(self, index: Tensor) -> Tensor:
        return (index.unsqueeze(-1) == rl.arange(self._event_shape[0], device=index.device)).to(self._param.dtype)


class OneHotCategorical(ClassVector):
    """A vector of zeros with a 1 at an index drawn from `Categorical(probs, logits)`."""

    support = constraints.one_hot
    has_enumerate_support = True

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return self._one_hot(self._categorical.mode)

    @property
    def variance(self) -> Tensor:
        return (1 - self.probs) * self.probs

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self._one_hot(self._categorical.sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        return self._categorical.log_prob(value.max(-1)[1])

    def entropy(self) -> Tensor:
        return self._categorical.entropy()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        vectors = self._one_hot(self._categorical.enumerate_support(expand=False))
        return vectors.expand(-1, *self._batch_shape, -1) if expand else vectors


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """A `OneHotCategorical` whose `rsample` passes gradients on as if it had returned `probs`."""

    has_rsample = True

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self.probs - self.probs.detach() + self.sample(sample_shape)


class Multinomial(ClassVector):
    """How often each class comes up in `total_count` draws.

    `log_prob` takes the number of draws from the counts that it is given, so it also serves for fewer draws.
    """

    _batched = ClassVector._batched
    _shared = ("total_count",)

    def __init__(
        self,
        total_count: int = 1,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(total_count, int):
            raise NotImplementedError(
                f"Multinomial: total_count must be one int for the whole batch, not a {type(total_count).__name__}."
            )
        self.total_count = total_count
        super().__init__(probs, logits, validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> constraints.Constraint:
        return constraints.multinomial(self.total_count)

    @property
    def mean(self) -> Tensor:
        return self.probs * self.total_count

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        counts = rl.zeros(self._extended_shape(sample_shape), dtype=rl.int64, device=self._param.device)
        if self.total_count:
            classes = self._categorical.sample((self.total_count, *sample_shape)).movedim(0, -1)
            counts = counts.scatter_add(-1, classes, rl.ones_like(classes))
        return counts.to(self._param.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        logits, counts = broadcast_all(self.logits, value)
        logits = logits.masked_fill(logits.isinf() & (counts == 0), 0)  # an impossible class that never came up
        return (counts.sum(-1) + 1).lgamma() + (counts * logits - (counts + 1).lgamma()).sum(-1)

    def entropy(self) -> Tensor:
        # Each class's count is binomial, which gives the mean of its log-factorial as a finite sum.
        count = Binomial(self.total_count, self.probs, validate_args=False)
        outcomes = count.enumerate_support(expand=False)
        log_factorials = (outcomes + 1).lgamma()
        mean_log_factorials = (count.log_prob(outcomes).exp() * log_factorials).sum((0, -1))
        return self._categorical.entropy() * self.total_count + mean_log_factorials - log_factorials[-1].sum(-1)
