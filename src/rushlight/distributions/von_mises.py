"""The von Mises distribution of angles."""

from __future__ import annotations

import math
from math import pi, tau

import rushlight as rl
from rushlight import Tensor

from . import constraints
from .distribution import SCALAR, Distribution, Shape
from .utils import broadcast_all, lazy_property

__all__ = ["VonMises"]


class VonMises(Distribution):
    """The density on the circle proportional to `exp(concentration * cos(x - loc))`. Draws lie in [-pi, pi)."""

    arg_constraints = {"loc": constraints.real, "concentration": constraints.positive}
    support = constraints.real
    _batched = ("loc", "concentration")

    def __init__(self, loc: Tensor | float, concentration: Tensor | float, validate_args: bool | None = None) -> None:
        self.loc, self.concentration = broadcast_all(loc, concentration)
        super().__init__(self.loc.shape, SCALAR, validate_args)

    @property
    def mean(self) -> Tensor:
        """The mean direction."""
        return self.loc

    mode = mean

    @lazy_property
    def variance(self) -> Tensor:
        """The circular variance: 1 minus the length of the mean of the points on the unit circle."""
        return 1 - rl.special.i1e(self.concentration) / rl.special.i0e(self.concentration)

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        drop = ((value - self.loc) / 2).sin().square() * 2  # 1 - cos, without its cancellation
        return -(drop * self.concentration + rl.special.i0e(self.concentration).log() + math.log(tau))

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        # Best and Fisher (1979): propose from a wrapped Cauchy distribution until every element has been accepted.
        shape, kappa = self._extended_shape(sample_shape), self.concentration.detach().double().clamp(1e-100, 1e14)
        # Their proposal's parameter, times the concentration, simplifies to this.
        reach = 0.5 + (0.25 + kappa.square()).sqrt()
        r = reach / kappa
        angles, pending = kappa.new_zeros(shape), kappa.new_ones(shape, dtype=rl.bool)
        while pending.any():
            turn, level, side = rl.rand((3, *shape), dtype=rl.float64, device=kappa.device).unbind()
            z = (turn * pi).cos()
            cosine = ((r * z + 1) / (r + z)).clamp(-1, 1)
            c = reach / (r + z) / r * (r + 1) * (r - 1)
            rejected = level.log() > c.log() + 1 - c  # NaN is accepted, so that bad parameters cannot loop for ever
            angles = rl.where(rejected, angles, cosine.acos().copysign(side - 0.5))
            pending = pending & rejected
        return ((angles + self.loc.detach() + pi) % tau - pi).to(self.loc.dtype)
