"""Distributions built from other distributions: regrouped, transformed or mixed."""

from __future__ import annotations

import math
from typing import Any, Generic, TypeVar

import rushlight as rl
from rushlight import Size, Tensor

from . import constraints
from ._categorical import Categorical
from .distribution import SCALAR, Distribution, Shape
from .transforms import ComposeTransform, Transform
from .utils import _sum_rightmost

Base = TypeVar("Base", bound=Distribution)


class Independent(Distribution, Generic[Base]):
    """Counts the last `reinterpreted_batch_ndims` batch dimensions of a distribution into its events.

    Draws stay the same, and `log_prob` and `entropy` are summed over those dimensions.
    """

    arg_constraints: dict[str, Any] = {}
    _batched = ("base_dist",)
    _shared = ("reinterpreted_batch_ndims",)

    def __init__(
        self, base_distribution: Base, reinterpreted_batch_ndims: int, validate_args: bool | None = None
    ) -> None:
        batch = base_distribution.batch_shape
        kept = len(batch) - reinterpreted_batch_ndims
        if not 0 <= kept <= len(batch):
            raise ValueError(
                f"Independent: cannot take {reinterpreted_batch_ndims} dimensions from the batch shape {tuple(batch)}."
            )
        self.base_dist = base_distribution
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims
        super().__init__(batch[:kept], batch[kept:] + base_distribution.event_shape, validate_args)

    @property
    def has_rsample(self) -> bool:
        return self.base_dist.has_rsample

    @property
    def has_enumerate_support(self) -> bool:
        return not self.reinterpreted_batch_ndims and self.base_dist.has_enumerate_support

    @constraints.dependent_property
    def support(self) -> constraints.Constraint:
        support, extra = self.base_dist.support, self.reinterpreted_batch_ndims
        return constraints.independent(support, extra) if extra else support

    @property
    def mean(self) -> Tensor:
        return self.base_dist.mean

    @property
    def mode(self) -> Tensor:
        return self.base_dist.mode

    @property
    def variance(self) -> Tensor:
        return self.base_dist.variance

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return _sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return _sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        if self.reinterpreted_batch_ndims:
            raise NotImplementedError("Independent: cannot list every combination of outcomes. Enumerate base_dist.")
        return self.base_dist.enumerate_support(expand)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_dist!r}, {self.reinterpreted_batch_ndims})"


class TransformedDistribution(Distribution):
    """The distribution of a draw from `base_distribution` after it has passed through `transforms`, in order."""

    arg_constraints: dict[str, Any] = {}
    _batched: tuple[str, ...] = ("base_dist",)
    _shared: tuple[str, ...] = ("transforms",)
    base_dist: Any

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | list[Transform],
        validate_args: bool | None = None,
    ) -> None:
        self.transforms = [transforms] if isinstance(transforms, Transform) else transforms
        if not isinstance(self.transforms, list) or not all(isinstance(part, Transform) for part in self.transforms):
            raise ValueError(
                f"{type(self).__name__}: transforms must be a Transform or a list of them: {transforms!r}."
            )

        whole, base = ComposeTransform(self.transforms), base_distribution
        event_dim_in, event_dim_out = whole._event_dims()
        base_shape = base.batch_shape + base.event_shape
        if len(base_shape) < event_dim_in:
            raise ValueError(
                f"{type(self).__name__}: the transforms take events of {event_dim_in} dimensions, but the base "
                f"distribution draws only the shape {tuple(base_shape)}."
            )
        shape = Size(whole.forward_shape(base_shape))
        # Where the transforms' parameters broadcast the batch, each new member needs a draw of its own.
        needed = Size(whole.inverse_shape(shape))
        if needed != base_shape:
            base = base.expand(needed[: len(needed) - len(base.event_shape)])
        if event_dim_in > len(base.event_shape):
            base = Independent(base, event_dim_in - len(base.event_shape))
        self.base_dist = base
        batch_dims = len(shape) - (len(base.event_shape) - event_dim_in + event_dim_out)
        super().__init__(shape[:batch_dims], shape[batch_dims:], validate_args)

    @property
    def has_rsample(self) -> bool:
        return self.base_dist.has_rsample

    @constraints.dependent_property(is_discrete=False)
    def support(self) -> constraints.Constraint:
        if not self.transforms:
            return self.base_dist.support
        codomain = self.transforms[-1].codomain
        extra = len(self._event_shape) - codomain.event_dim
        return constraints.independent(codomain, extra) if extra > 0 else codomain

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        with rl.no_grad():
            return self._push_forward(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self._push_forward(self.base_dist.rsample(sample_shape))

    def _push_forward(self, value: Tensor) -> Tensor:
        for transform in self.transforms:
            value = transform(value)
        return value

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        event_dim, stretches = len(self._event_shape), []
        for transform in reversed(self.transforms):
            before = transform.inv(value)
            batch_dims_in_event = event_dim - transform.codomain.event_dim
            stretches.append(_sum_rightmost(transform.log_abs_det_jacobian(before, value), batch_dims_in_event))
            value, event_dim = before, batch_dims_in_event + transform.domain.event_dim
        log_prob = _sum_rightmost(self.base_dist.log_prob(value), event_dim - len(self.base_dist.event_shape))
        for stretch in stretches:
            log_prob = log_prob - stretch
        return log_prob

    def cdf(self, value: Tensor) -> Tensor:
        for transform in reversed(self.transforms):
            value = transform.inv(value)
        if self._validate_args:
            self.base_dist._validate_sample(value)
        return self._monotonize_cdf(self.base_dist.cdf(value))

    def icdf(self, value: Tensor) -> Tensor:
        return self._push_forward(self.base_dist.icdf(self._monotonize_cdf(value)))

    def _monotonize_cdf(self, value: Tensor) -> Tensor:
        """Return `1 - value` where the transforms reverse the order of numbers, else `value`."""
        sign = math.prod(transform.sign for transform in self.transforms)
        return value if isinstance(sign, int) and sign == 1 else value * sign + (1 - sign) / 2


class MixtureSameFamily(Distribution):
    """Picks a member along the last batch dimension of `component_distribution`, then draws from it.

    Args:
        mixture_distribution: A `Categorical` with one class per component.
        component_distribution: The components, as a batch.
    """

    arg_constraints: dict[str, Any] = {}
    _batched = ("_mixture_distribution", "_component_distribution")
    _shared = ("_num_component", "_event_ndims")

    def __init__(
        self, mixture_distribution: Categorical, component_distribution: Distribution, validate_args: bool | None = None
    ) -> None:
        weights, components = mixture_distribution, component_distribution
        if not isinstance(weights, Categorical) or not isinstance(components, Distribution):
            raise ValueError(
                "MixtureSameFamily: takes a Categorical and a Distribution, not a "
                f"{type(weights).__name__} and a {type(components).__name__}."
            )
        try:
            full = rl.broadcast_shapes(weights.param_shape, components.batch_shape)
        except RuntimeError:
            full = None
        if full is None or weights.param_shape[-1:] != components.batch_shape[-1:]:
            raise ValueError(
                f"MixtureSameFamily: weights of shape {tuple(weights.param_shape)} do not fit components with the "
                f"batch shape {tuple(components.batch_shape)}. The last sizes must be equal, and the others broadcast."
            )
        self._mixture_distribution = weights
        self._component_distribution = components if components.batch_shape == full else components.expand(full)
        self._num_component = full[-1]
        self._event_ndims = len(components.event_shape)
        super().__init__(full[:-1], components.event_shape, validate_args)

    @property
    def mixture_distribution(self) -> Categorical:
        """The `Categorical` that picks a component."""
        return self._mixture_distribution

    @property
    def component_distribution(self) -> Distribution:
        """The components, along the last dimension of its batch."""
        return self._component_distribution

    @constraints.dependent_property
    def support(self) -> constraints.Constraint:
        return constraints.MixtureSameFamilyConstraint(self._component_distribution.support)

    @property
    def mean(self) -> Tensor:
        return self._average(self._component_distribution.mean)

    @property
    def variance(self) -> Tensor:
        components = self._component_distribution
        return self._average(components.variance + (components.mean - self._pad(self.mean)).square())

    def cdf(self, x: Tensor) -> Tensor:
        return (self._component_distribution.cdf(self._pad(x)) * self._mixture_distribution.probs).sum(-1)

    def log_prob(self, x: Tensor) -> Tensor:
        if self._validate_args:
            self._validate_sample(x)
        log_weights = self._mixture_distribution.logits.log_softmax(-1)  # logits made from probs were clamped
        return (self._component_distribution.log_prob(self._pad(x)) + log_weights).logsumexp(-1)

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        weights = self._mixture_distribution
        if weights.batch_shape != self._batch_shape:
            weights = weights.expand(self._batch_shape)
        choice = weights.sample(sample_shape)
        index = choice.reshape(*choice.shape, 1, *[1] * self._event_ndims).expand(*choice.shape, 1, *self._event_shape)
        return self._component_distribution.sample(sample_shape).gather(choice.ndim, index).squeeze(choice.ndim)

    def _pad(self, x: Tensor) -> Tensor:
        """Give events a dimension that broadcasts over the components."""
        return x.unsqueeze(-1 - self._event_ndims)

    def _average(self, per_component: Tensor) -> Tensor:
        weights = self._mixture_distribution.probs
        return (per_component * weights.reshape(*weights.shape, *[1] * self._event_ndims)).sum(-1 - self._event_ndims)

    def __repr__(self) -> str:
        return f"MixtureSameFamily(\n  {self._mixture_distribution!r},\n  {self._component_distribution!r})"
