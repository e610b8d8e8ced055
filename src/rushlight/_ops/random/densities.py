"""The log-densities that models evaluate most, each as one primitive where the formula would take six to nine."""

from __future__ import annotations

import math
from typing import Any

from rushlight._base.state import current
from rushlight._core.kinds import CPU_FLOAT32, CPU_FLOAT64
from rushlight._core.tensor import Tensor
from rushlight._dispatch.expressions import ON_TENSORS, Gradient
from rushlight._dispatch.levels import transforming
from rushlight._dispatch.overrides import overriding
from rushlight._dispatch.pointwise import Pointwise
from rushlight._ops.elementwise.comparison import where

LOG_SQRT_TAU = math.log(math.tau) / 2


def _fusable(value: Any, first: Any, second: Any) -> bool:
    """Whether a kernel can take the three as they are. Subclasses and transforms get the formula's own ops."""
    if not type(value) is type(first) is type(second) is Tensor:
        operands = value, first, second
        if not all([isinstance(each, Tensor) for each in operands]) or overriding(operands):
            return False
    kind = value._kind
    same = first._kind is kind and second._kind is kind
    return (
        same and (kind is CPU_FLOAT32 or kind is CPU_FLOAT64) and not (current.state.function_modes or transforming())
    )


def _by_scale(xp: Any, grad: Any, value: Any, loc: Any, scale: Any) -> Any:
    z = (value - loc) / scale
    return (grad * z * z - grad) / scale


_by_loc = Gradient("normal_by_loc", lambda xp, grad, value, loc, scale: grad * ((value - loc) / scale) / scale)
_normal = Pointwise(
    "normal_log_density",
    forward=lambda xp, value, loc, scale: xp.square((value - loc) / scale) * -0.5 - xp.log(scale) - LOG_SQRT_TAU,
    d_value=lambda grad, value, loc, scale: _by_loc(grad, loc, value, scale),
    d_loc=_by_loc,
    d_scale=Gradient("normal_by_scale", _by_scale),
)


def normal_log_density(value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
    if _fusable(value, loc, scale):
        return _normal(value, loc, scale)
    return _normal.forward(ON_TENSORS, value, loc, scale)


def _by_concentration(grad: Tensor, value: Tensor, concentration: Tensor, rate: Tensor) -> Tensor:
    by_power = where((concentration == 1) & (value <= 0), 0, grad.xlogy(value))
    return by_power + grad * (rate.log() - concentration.digamma())


_gamma = Pointwise(
    "gamma_log_density",
    forward=lambda xp, value, concentration, rate: (
        xp.xlogy(concentration - 1, value)
        - value * rate
        + (concentration * xp.log(rate) - xp.special("lgamma", concentration))
    ),
    d_value=lambda grad, value, concentration, rate: grad * ((concentration - 1) / value - rate),
    d_concentration=_by_concentration,
    d_rate=lambda grad, value, concentration, rate: grad * (concentration / rate - value),
)


def gamma_log_density(value: Tensor, concentration: Tensor, rate: Tensor) -> Tensor:
    if _fusable(value, concentration, rate):
        return _gamma(value, concentration, rate)
    return _gamma.forward(ON_TENSORS, value, concentration, rate)
