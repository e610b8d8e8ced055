"""Windows of `M` points. They are symmetric, as for filter design, or with `sym=False` periodic, as for spectra.

Each takes the keywords of a factory too: `dtype`, `layout`, `device` and `requires_grad`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypedDict, Unpack

from rushlight._base import dtypes, formats
from rushlight._core.arguments import as_int
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike
from rushlight._ops.base.creation import deliver, requested_kind
from rushlight._ops.signal.window_functions import BLACKMAN, HANN, Profile, bessel, cosine_sum, sampled, triangle

__all__ = [
    "bartlett",
    "blackman",
    "cosine",
    "exponential",
    "gaussian",
    "general_cosine",
    "general_hamming",
    "hamming",
    "hann",
    "kaiser",
    "nuttall",
]


class _Options(TypedDict, total=False):
    dtype: dtypes.DType | None
    layout: formats.layout
    device: DeviceLike
    requires_grad: bool


def _window(op: str, profile: Profile, length: int, sym: bool, options: _Options, lone: float = 1) -> Tensor:
    """`lone` is the value of a window of one point."""
    if unknown := options.keys() - _Options.__annotations__.keys():
        raise TypeError(f"{op}: got the unexpected keywords {sorted(unknown)}.")
    if options.get("layout", formats.strided) is not formats.strided:
        raise ValueError(f"{op}: layout {options['layout']} is not supported. Use torch.strided.")
    kind = requested_kind(op, options.get("dtype"), options.get("device"))
    if as_int(op, "M", length) < 0 or kind.dtype not in (dtypes.float32, dtypes.float64):
        raise ValueError(f"{op}: needs a non-negative M and float32 or float64, but got {length} and {kind.dtype}.")
    window = sampled(profile, int(length), not sym, kind)
    return deliver(op, window if length != 1 else window * lone, options.get("requires_grad", False))


def _check_positive(op: str, name: str, value: float) -> None:
    if value <= 0:
        raise ValueError(f"{op}: {name} must be positive, but is {value}.")


def bartlett(M: int, *, sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return a triangle that rises from 0 to 1 and falls again."""
    return _window("bartlett", triangle, M, sym, options)


def hann(M: int, *, sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return a raised cosine that falls to 0 at the ends."""
    return _window("hann", HANN, M, sym, options)


def hamming(M: int, *, sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return a raised cosine that falls to 0.08 at the ends."""
    return _window("hamming", cosine_sum(0.54, 0.46), M, sym, options)


def general_hamming(M: int, *, alpha: float = 0.54, sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return one period of `alpha - (1 - alpha) * cos`."""
    return _window("general_hamming", cosine_sum(alpha, 1 - alpha), M, sym, options)


def blackman(M: int, *, sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return Blackman's sum of three cosines."""
    return _window("blackman", BLACKMAN, M, sym, options)


def nuttall(M: int, *, sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return Nuttall's sum of four cosines, which has the lowest side lobes of such sums."""
    return _window("nuttall", cosine_sum(0.3635819, 0.4891775, 0.1365995, 0.0106411), M, sym, options)


def general_cosine(M: int, *, a: Sequence[float], sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return the sum of `a[k]` times the `k`-th harmonic, all of which peak in the middle."""
    if not isinstance(a, Sequence):
        raise TypeError(f"general_cosine: a must be a list or a tuple of weights, not {type(a).__name__}.")
    if not a:
        raise ValueError("general_cosine: a is empty. Give at least one weight.")
    return _window("general_cosine", cosine_sum(*a), M, sym, options)


def kaiser(M: int, *, beta: float = 12.0, sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return Kaiser's window, which a larger `beta` makes narrower."""
    if beta < 0:
        raise ValueError(f"kaiser: beta must be non-negative, but is {beta}.")
    return _window("kaiser", bessel(beta), M, sym, options)


def cosine(M: int, *, sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return half a period of a sine, sampled at the middles of equal steps."""
    span = M - bool(sym)
    return _window("cosine", lambda way: (math.pi * (way * span + 0.5) / (span + 1)).sin(), M, sym, options)


def gaussian(M: int, *, std: float = 1.0, sym: bool = True, **options: Unpack[_Options]) -> Tensor:
    """Return a bell curve that peaks at 1, with a standard deviation of `std` points."""
    _check_positive("gaussian", "std", std)
    span = M - bool(sym)
    return _window("gaussian", lambda way: (-0.5 * ((way - 0.5) * span / std) ** 2).exp(), M, sym, options)


def exponential(
    M: int, *, center: float | None = None, tau: float = 1.0, sym: bool = True, **options: Unpack[_Options]
) -> Tensor:
    """Return a peak at `center`, the middle by default, that falls by a factor of e in every `tau` points."""
    _check_positive("exponential", "tau", tau)
    if sym and center is not None:
        raise ValueError(f"exponential: a symmetric window cannot have center={center}. Pass sym=False.")
    span = M - bool(sym)
    peak, lone = span / 2 if center is None else center, math.exp(-abs(center or 0) / tau)
    return _window("exponential", lambda way: (-(way * span - peak).abs() / tau).exp(), M, sym, options, lone)
