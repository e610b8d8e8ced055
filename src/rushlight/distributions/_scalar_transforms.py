"""Transforms that map each number by itself."""

from __future__ import annotations

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.functional import logsigmoid, softplus

from . import constraints
from ._transform import Shape, Transform, _FixedTransform
from .distribution import Distribution
from .utils import _sum_rightmost, broadcast_all, lazy_property


class ExpTransform(_FixedTransform):
    """`y = exp(x)`."""

    domain = constraints.real
    codomain = constraints.positive
    bijective = True
    sign = 1

    def _call(self, x: Tensor) -> Tensor:
        return x.exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x


def inside_unit_interval(probability: Tensor) -> Tensor:
    """Move 0 and 1 just inside the interval, where the logit is finite."""
    limits = rl.finfo(probability.dtype)
    return probability.clamp(limits.tiny, 1 - limits.eps)


class SigmoidTransform(_FixedTransform):
    """`y = 1 / (1 + exp(-x))`, kept strictly between 0 and 1."""

    domain = constraints.real
    codomain = constraints.unit_interval
    bijective = True
    sign = 1

    def _call(self, x: Tensor) -> Tensor:
        return inside_unit_interval(x.sigmoid())

    def _inverse(self, y: Tensor) -> Tensor:
        y = inside_unit_interval(y)
        return y.log() - (-y).log1p()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return logsigmoid(x) + logsigmoid(-x)


class SoftplusTransform(_FixedTransform):
    """`y = log(1 + exp(x))`."""

    domain = constraints.real
    codomain = constraints.positive
    bijective = True
    sign = 1

    def _call(self, x: Tensor) -> Tensor:
        return softplus(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return y + (-(-y).expm1()).log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return logsigmoid(x)


class TanhTransform(_FixedTransform):
    """`y = tanh(x)`. Large inputs round to 1, where the inverse is infinite, so use it with `cache_size=1`."""

    domain = constraints.real
    codomain = constraints.interval(-1.0, 1.0)
    bijective = True
    sign = 1

    def _call(self, x: Tensor) -> Tensor:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        # The slope is 4 sigmoid(2x) sigmoid(-2x). Unlike 1 - y**2, that form survives saturation.
        doubled = x * 2
        return logsigmoid(doubled) * 2 - doubled + math.log(4)


class AbsTransform(_FixedTransform):
    """`y = |x|`. Its inverse picks the non-negative solution."""

    domain = constraints.real
    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return x.abs()

    def _inverse(self, y: Tensor) -> Tensor:
        return y


class PowerTransform(Transform):
    """`y = x ** exponent`, for positive `x`."""

    domain = constraints.positive
    codomain = constraints.positive
    bijective = True

    def __init__(self, exponent: Tensor | float, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        (self.exponent,) = broadcast_all(exponent)

    def _call(self, x: Tensor) -> Tensor:
        return x.pow(self.exponent)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.pow(self.exponent.reciprocal())

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return (y / x * self.exponent).abs().log()

    @lazy_property
    def sign(self) -> Tensor:
        return self.exponent.sign()

    def forward_shape(self, shape: Shape) -> Any:
        return rl.broadcast_shapes(shape, self.exponent.shape)

    inverse_shape = forward_shape

    def _rebuilt(self, cache_size: int) -> Transform:
        return PowerTransform(self.exponent, cache_size)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PowerTransform) and _all_equal(self.exponent, other.exponent)


class AffineTransform(Transform):
    """`y = loc + scale * x`. The last `event_dim` dimensions count as one event."""

    bijective = True

    def __init__(self, loc: Tensor | float, scale: Tensor | float, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc = loc
        self.scale = scale
        self._event_dim = event_dim

    def _call(self, x: Tensor) -> Tensor:
        return x * self.scale + self.loc

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        scale = self.scale
        log_slope = scale.abs().log() if isinstance(scale, Tensor) else rl.full_like(x, math.log(abs(scale)))
        # Broadcast first: a scale shared by the entries of an event stretches each of them.
        return _sum_rightmost(log_slope.expand(rl.broadcast_shapes(log_slope.shape, x.shape)), self._event_dim)

    @constraints.dependent_property(is_discrete=False)
    def domain(self) -> constraints.Constraint:
        return constraints.independent(constraints.real, self._event_dim) if self._event_dim else constraints.real

    codomain = domain

    @property
    def event_dim(self) -> int:
        return self._event_dim

    @property
    def sign(self) -> Any:
        scale = self.scale
        return scale.sign() if isinstance(scale, Tensor) else int(scale > 0) - int(scale < 0)

    def forward_shape(self, shape: Shape) -> Any:
        return rl.broadcast_shapes(shape, *(part.shape for part in (self.loc, self.scale) if isinstance(part, Tensor)))

    inverse_shape = forward_shape

    def _rebuilt(self, cache_size: int) -> Transform:
        return AffineTransform(self.loc, self.scale, self._event_dim, cache_size)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, AffineTransform)
            and _all_equal(self.loc, other.loc)
            and _all_equal(self.scale, other.scale)
        )


def _all_equal(first: Any, second: Any) -> bool:
    if first is second:
        return True
    equal = first == second
    return bool(equal.all() if isinstance(equal, Tensor) else equal)


class CumulativeDistributionTransform(Transform):
    """`y = distribution.cdf(x)`, which makes draws of `distribution` uniform. Copulas are built from it."""

    codomain = constraints.unit_interval
    bijective = True
    sign = 1

    def __init__(self, distribution: Distribution, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.distribution = distribution

    @property
    def domain(self) -> constraints.Constraint:
        return self.distribution.support

    def _call(self, x: Tensor) -> Tensor:
        return self.distribution.cdf(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self.distribution.icdf(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return self.distribution.log_prob(x)

    def _rebuilt(self, cache_size: int) -> Transform:
        return CumulativeDistributionTransform(self.distribution, cache_size)
