"""The base classes of all distributions: shapes, validation and `expand`."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, Self

import rushlight as rl
from rushlight import Size, Tensor

from . import constraints
from .utils import _sum_rightmost, lazy_property

__all__ = ["Distribution"]

Shape = Sequence[int]
SCALAR = Size()


class Distribution:
    """A batch of probability distributions.

    A draw has the shape `sample_shape + batch_shape + event_shape`. Members of the batch are independent and have
    their own parameters; `log_prob` gives one number per event.

    Args:
        batch_shape: The shape of the batch.
        event_shape: The shape of one outcome.
        validate_args: Whether to check parameters and values. None follows `set_default_validate_args`.
    """

    has_rsample: Any = False
    has_enumerate_support: Any = False
    _validate_args = __debug__

    # Declaring `_batched` gives a class its `expand`. It names the tensors and distributions whose leading dimensions
    # are the batch; `_shared` names the attributes that carry over unchanged.
    _batched: tuple[str, ...]
    _shared: tuple[str, ...] = ()

    def __init__(
        self, batch_shape: Size = SCALAR, event_shape: Size = SCALAR, validate_args: bool | None = None
    ) -> None:
        self._batch_shape = batch_shape
        self._event_shape = event_shape
        if validate_args is not None:
            self._validate_args = validate_args
        if self._validate_args:
            self._validate_parameters()
        # A subclass may also be an `nn.Module`.
        super().__init__()

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Choose whether distributions built without `validate_args` check their parameters and values."""
        if value not in (True, False):
            raise ValueError(f"set_default_validate_args: takes True or False, not {value!r}.")
        Distribution._validate_args = value

    @property
    def batch_shape(self) -> Size:
        """The shape of the batch of distributions that the parameters describe."""
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        """The shape of one draw from one distribution of the batch."""
        return self._event_shape

    @property
    def arg_constraints(self) -> dict[str, Any]:
        """The constraint on each parameter, by name."""
        raise self._undefined("arg_constraints")

    @property
    def support(self) -> Any:
        """The constraint that outcomes satisfy."""
        raise self._undefined("support")

    @property
    def mean(self) -> Tensor:
        """The expected value of a draw."""
        raise self._undefined("mean")

    @property
    def mode(self) -> Tensor:
        """The value with the highest density or probability."""
        raise self._undefined("mode")

    @property
    def variance(self) -> Tensor:
        """The variance of each element of a draw."""
        raise self._undefined("variance")

    @property
    def stddev(self) -> Tensor:
        """The square root of `variance`."""
        return self.variance.sqrt()

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        """Return `sample_shape` draws from each member of the batch, without a gradient."""
        with rl.no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        """Return draws through which gradients reach the parameters."""
        raise self._undefined("rsample")

    def sample_n(self, n: int) -> Tensor:
        """Return `sample((n,))`. Deprecated."""
        warnings.warn("sample_n(n) is deprecated: write sample((n,)).", FutureWarning, stacklevel=2)
        return self.sample(Size((n,)))

    def log_prob(self, value: Tensor) -> Tensor:
        """Return the logarithm of the density, or of the mass, at `value`."""
        raise self._undefined("log_prob")

    def cdf(self, value: Tensor) -> Tensor:
        """Return the probability of a draw at or below `value`."""
        raise self._undefined("cdf")

    def icdf(self, value: Tensor) -> Tensor:
        """Return the quantile at the probability `value`."""
        raise self._undefined("icdf")

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Return every possible outcome along a new first dimension; the batch has size 1 unless `expand`."""
        raise self._undefined("enumerate_support")

    def entropy(self) -> Tensor:
        """Return the entropy of each member of the batch, in nats."""
        raise self._undefined("entropy")

    def perplexity(self) -> Tensor:
        """Return `exp(entropy)`."""
        return self.entropy().exp()

    def expand(self, batch_shape: Shape, _instance: Any = None) -> Self:
        """Return the same distribution over a larger batch, without copying or checking its parameters.

        A subclass with its own `__init__` overrides this, and passes the object to fill in as `_instance`.
        """
        family = next((cls for cls in type(self).__mro__ if "_batched" in vars(cls)), None)
        if family is None:
            raise self._undefined("expand")
        expanded = self._get_checked_instance(family, _instance)
        batch_shape, rank, present = Size(batch_shape), len(self._batch_shape), vars(self)
        for name in self._batched:
            if name in present:  # a lazy property may not have been read yet
                part = present[name]
                shape = part.batch_shape if isinstance(part, Distribution) else part.shape
                setattr(expanded, name, part.expand(batch_shape + shape[rank:]))
        for name in self._shared:
            setattr(expanded, name, present[name])
        Distribution.__init__(expanded, batch_shape, self._event_shape, validate_args=False)
        expanded._validate_args = self._validate_args
        return expanded

    def _get_checked_instance(self, cls: type, _instance: Any = None) -> Any:
        """Return the blank object that the `expand` of class `cls` fills in."""
        if _instance is not None:
            return _instance
        if type(self).__init__ != cls.__init__:  # type: ignore[misc]
            raise NotImplementedError(
                f"expand: {type(self).__name__} has its own __init__, whose attributes {cls.__name__}.expand cannot "
                "know. Give it an expand method too."
            )
        return self.__new__(type(self))

    def _extended_shape(self, sample_shape: Shape = SCALAR) -> Size:
        """Return the shape of `sample(sample_shape)`."""
        return Size((*sample_shape, *self._batch_shape, *self._event_shape))

    def _per_draw(self, parameter: Tensor, sample_shape: Shape) -> Tensor:
        """Return `parameter`, which has the shape of one draw, repeated for each."""
        return parameter.expand(self._extended_shape(sample_shape)) if sample_shape else parameter

    def _validate_parameters(self) -> None:
        try:
            rules = self.arg_constraints
        except NotImplementedError:
            self._warn_of_missing("arg_constraints")
            return
        present = self.__dict__
        for name, constraint in rules.items():
            if name not in present and isinstance(getattr(type(self), name, None), lazy_property):
                continue  # it will be derived from a parameter that is checked
            if not isinstance(constraint, constraints._Dependent):
                self._enforce_parameter(name, constraint)

    def _enforce_parameter(self, name: str, constraint: constraints.Constraint) -> None:
        constraint._enforce(
            getattr(self, name), ("ValueError", _INVALID_PARAMETER, type(self).__name__, name, constraint)
        )

    def _check_value(self, value: Tensor) -> None:
        if self._validate_args:
            self._validate_sample(value)

    def _validate_sample(self, value: Tensor) -> None:
        """Raise ValueError unless `value` is a tensor of outcomes that broadcasts with the batch."""
        if not isinstance(value, Tensor):
            raise ValueError(f"{type(self).__name__}: value must be a Tensor, not a {type(value).__name__}.")
        if value._shape != (*self._batch_shape, *self._event_shape):
            self._validate_shape(value._shape)
        try:
            support = self.support
        except NotImplementedError:
            self._warn_of_missing("support")
            return
        support._enforce(value, ("ValueError", _OUTSIDE_SUPPORT, type(self).__name__, support))

    def _validate_shape(self, shape: tuple[int, ...]) -> None:
        batch, event = tuple(self._batch_shape), tuple(self._event_shape)
        split = len(shape) - len(event)
        fits = shape[split:] == event
        for size, wanted in zip(reversed(shape[:split]), reversed(batch)):
            if size != wanted and size != 1 and wanted != 1:
                fits = False
        if not fits:
            raise ValueError(
                f"{type(self).__name__}: a value of shape {shape} must end in the event shape {event}, and what comes "
                f"before must broadcast with the batch shape {batch}."
            )

    def _warn_of_missing(self, attribute: str) -> None:
        message = (
            f"{type(self).__name__} cannot be validated without `{attribute}`. Define it, or pass validate_args=False."
        )
        warnings.warn(message, stacklevel=4)

    def _undefined(self, name: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} does not provide {name}.")

    def __repr__(self) -> str:
        present = vars(self)
        given = [(name, present[name]) for name in self.arg_constraints if name in present]
        fields = ", ".join(f"{name}: {value if value.numel() == 1 else value.size()}" for name, value in given)
        return f"{type(self).__name__}({fields})"


_INVALID_PARAMETER = "{}: parameter {} must satisfy the constraint {}, but has {found}."
_OUTSIDE_SUPPORT = "{}: value must be within the support {}, but has {found}."


class ExponentialFamily(Distribution):
    """Densities of the form `exp(natural_params . statistics(x) - log_normalizer + carrier(x))`.

    A subclass that describes itself in these terms gets `entropy` and `kl_divergence` by differentiation.
    """

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        raise self._undefined("_natural_params")

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        raise self._undefined("_log_normalizer")

    @property
    def _mean_carrier_measure(self) -> Any:
        raise self._undefined("_mean_carrier_measure")

    def entropy(self) -> Tensor:
        carrier = self._mean_carrier_measure
        natural, normalizer, statistics = self._mean_statistics()
        return normalizer - self._pair(natural, statistics) - carrier

    def _mean_statistics(self) -> tuple[list[Tensor], Tensor, tuple[Tensor, ...]]:
        """Return the natural parameters, the log-normalizer, and its gradient, which is the statistics' mean."""
        recording = rl.is_grad_enabled()
        with rl.enable_grad():
            # Clones keep the link to the user's parameters, but give partial derivatives even if two are related.
            given = self._natural_params
            natural = [part.clone() if part.requires_grad else part.detach().requires_grad_() for part in given]
            normalizer = self._log_normalizer(*natural)
            statistics = rl.autograd.grad(normalizer.sum(), natural, create_graph=recording)
        return natural, normalizer, statistics

    def _pair(self, natural: Sequence[Tensor], statistics: Sequence[Tensor]) -> Any:
        """Return the inner product for each member of the batch."""
        rank = len(self._batch_shape)
        return sum(_sum_rightmost(part * mean, max(mean.ndim - rank, 0)) for part, mean in zip(natural, statistics))
