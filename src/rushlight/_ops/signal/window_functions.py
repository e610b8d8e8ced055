"""Tapers for spectral analysis. Each is a *profile*: a function of the way through the window, from 0 to 1."""

from __future__ import annotations

import math
from collections.abc import Callable

from rushlight._base import dtypes, formats
from rushlight._base.dtypes import DType
from rushlight._core.arguments import as_int
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike
from rushlight._dispatch.public import public
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.creation import deliver, filled, requested_kind
from rushlight._ops.base.ranges import arange

Profile = Callable[[Tensor], Tensor]


def cosine_sum(*weights: float) -> Profile:
    """The harmonics, from the constant one on, with alternating signs."""

    def profile(way: Tensor) -> Tensor:
        terms = [(-1) ** order * weight * (2 * math.pi * order * way).cos() for order, weight in enumerate(weights)]
        return sum(terms[1:], terms[0])

    return profile


def triangle(way: Tensor) -> Tensor:
    return 1 - (2 * way - 1).abs()


def bessel(beta: float) -> Profile:
    return lambda way: (2 * beta * (way * (1 - way)).sqrt()).i0() / way.new_full((), beta).i0()


HANN, BLACKMAN = cosine_sum(0.5, 0.5), cosine_sum(0.42, 0.5, 0.08)


def sampled(profile: Profile, length: int, periodic: bool, kind: Kind) -> Tensor:
    """A periodic window is a symmetric one of one more point, without the last."""
    if length <= 1:
        return filled(kind, (length,), 1)
    way = arange(length, dtype=dtypes.float64, device=kind.device) / (length if periodic else length - 1)
    return cast(profile(way), kind.dtype)


def _window(
    op: str, profile: Profile, length: int, periodic: bool, kind: Kind, requires_grad: bool, pin_memory: bool
) -> Tensor:
    if as_int(op, "window_length", length) < 0 or not kind.dtype.is_floating_point:
        raise RuntimeError(
            f"{op}: needs a non-negative length and a floating dtype, but got {length} and {kind.dtype}."
        )
    return deliver(op, sampled(profile, int(length), periodic, kind), requires_grad, None, pin_memory)


@public
def hann_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return a raised cosine that falls to 0 at the ends. A periodic window, as for `stft`, lacks its last end."""
    kind = requested_kind("hann_window", dtype, device, layout)
    return _window("hann_window", HANN, window_length, periodic, kind, requires_grad, pin_memory)


@public
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return one period of `alpha - beta * cos`."""
    kind = requested_kind("hamming_window", dtype, device, layout)
    return _window("hamming_window", cosine_sum(alpha, beta), window_length, periodic, kind, requires_grad, pin_memory)


@public
def blackman_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return Blackman's sum of three cosines."""
    kind = requested_kind("blackman_window", dtype, device, layout)
    return _window("blackman_window", BLACKMAN, window_length, periodic, kind, requires_grad, pin_memory)


@public
def bartlett_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return a triangle that rises from 0 to 1 and falls again."""
    kind = requested_kind("bartlett_window", dtype, device, layout)
    return _window("bartlett_window", triangle, window_length, periodic, kind, requires_grad, pin_memory)


@public
def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return Kaiser's window, which a larger `beta` makes narrower."""
    kind = requested_kind("kaiser_window", dtype, device, layout)
    return _window("kaiser_window", bessel(beta), window_length, periodic, kind, requires_grad, pin_memory)
