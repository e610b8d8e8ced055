"""The taps of each kind of interpolation along one dimension.

Each function takes `step`, the distance in the input between two elements of the result, in the precision that the
positions are to have. It gives matrices of sources and weights, with a row for each element of the result.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rushlight._base import dtypes
from rushlight._memory.layout import Array

# Taps as plain data: the arguments of `_taps`.
Plan: TypeAlias = tuple[Any, ...]


def nearest(size: int, count: int, step: Any, exact: bool) -> Array:
    # PyTorch rounds each position to float32 before it takes the floor.
    positions = ((np.arange(count) + (0.5 if exact else 0)) * step).astype(np.float32)
    return np.minimum(positions.astype(np.int64), size - 1)[:, None]


def near_cubic(distance: Any, sharpness: float) -> Any:
    """Keys' cubic kernel at distances up to 1."""
    return ((sharpness + 2) * distance - (sharpness + 3)) * distance * distance + 1


def far_cubic(distance: Any, sharpness: float) -> Any:
    """Keys' cubic kernel at distances from 1 to 2."""
    return sharpness * (distance - 1) * (distance - 2) * (distance - 2)


def cubic_weights(fraction: Any) -> list[Any]:
    """The weights of the four elements around a position that lies `fraction` past the second. Tensors will do too."""
    a = -0.75
    return [
        far_cubic(fraction + 1, a),
        near_cubic(fraction, a),
        near_cubic(1 - fraction, a),
        far_cubic(2 - fraction, a),
    ]


def interpolating(size: int, count: int, step: Any, align_corners: bool, cubic: bool) -> tuple[Array, Array]:
    """Two or four neighbours of each position. The edges repeat."""
    half = 0 if align_corners else 0.5
    positions = ((np.arange(count) + half) * step - half).astype(step.dtype)
    positions = positions if cubic else np.maximum(positions, 0)
    before = np.minimum(np.floor(positions), size - 1)
    fractions = (positions - before).clip(0, 1)
    sources = before.astype(np.int64)[:, None] + ([-1, 0, 1, 2] if cubic else [0, 1])
    return sources.clip(0, size - 1), np.stack(cubic_weights(fractions) if cubic else [1 - fractions, fractions], 1)


# How far each window reaches, and its value at distances within that.
_WINDOWS: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "bilinear": (1, lambda distance: 1 - distance),
    "bicubic": (2, lambda distance: np.where(distance < 1, near_cubic(distance, -0.5), far_cubic(distance, -0.5))),
    "lanczos": (3, lambda distance: np.sinc(distance) * np.sinc(distance / 3)),
}


def smoothing(size: int, count: int, step: Any, mode: str) -> tuple[Array, Array]:
    """A window that widens with the step, so that no element is skipped. Past the edges the sources are -1."""
    reach, window = _WINDOWS[mode]
    stretch = max(float(step), 1.0)
    centres = ((np.arange(count)[:, None] + 0.5) * step).astype(step.dtype).astype(np.float64)
    first, end = ((centres + side * reach * stretch + 0.5).astype(np.int64).clip(0, size) for side in (-1, 1))
    sources = first + np.arange((end - first).max())
    distances = abs(sources + 0.5 - centres) / stretch
    weights = np.where((sources < end) & (distances < reach), window(distances), 0)
    totals = weights.sum(1, keepdims=True)
    return np.where(sources < end, sources, -1), weights / np.where(totals, totals, 1)


def fixed_point(sources: Array, weights: Array) -> Array:
    """The weights as 16-bit image code has them: one for each source, rounded to as many bits as the largest allows."""
    weights = weights.astype(np.float64)
    for tap in range(sources.shape[1] - 1, 0, -1):
        repeats = sources[:, tap] == sources[:, tap - 1]
        weights[repeats, tap - 1] += weights[repeats, tap]
        weights[repeats, tap] = 0
    unit = 2.0 ** next((bits for bits in range(22) if weights.max() * 2 ** (bits + 1) + 0.5 >= 2**15), 22)
    return np.trunc(weights * unit + np.copysign(0.5, weights)) / unit


class Taps(NamedTuple):
    """Tap `i` adds `weights[i]` times element `sources[i]` of the input to element `targets[i]` of the result."""

    sources: Array
    targets: Array
    weights: Array | None  # None is for ones.


def _taps(
    mode: str, size: int, count: int, factor: float | None, align_corners: bool, antialias: bool, dtype: dtypes.DType
) -> Taps:
    real = (
        np.float64
        if dtype is dtypes.float64 or (dtype is dtypes.uint8 and not mode.startswith("nearest"))
        else np.float32
    )
    if align_corners:
        step = real((size - 1) / (count - 1) if count > 1 else 0)
    else:
        step = real(1 / factor if factor else size / count)
    weights = None
    if mode.startswith("nearest"):
        sources = nearest(size, count, step, mode == "nearest-exact")
    elif size == count and (mode != "bicubic" or antialias or dtype is dtypes.uint8):
        sources = np.arange(size)[:, None]
    elif antialias:
        sources, weights = smoothing(size, count, step, mode)
    else:
        sources, weights = interpolating(size, count, step, align_corners, mode == "bicubic")
    if weights is not None:
        weights = (fixed_point(sources, weights) if dtype is dtypes.uint8 else weights).ravel()
    return Taps(sources.ravel(), np.arange(count).repeat(sources.shape[1]), weights)


_cached_taps = lru_cache(maxsize=64)(_taps)


def taps_of(plan: Plan, transposed: bool) -> tuple[Taps, int]:
    """The taps, or those of the gradient, and the size of their result."""
    # The taps of a long signal would hold on to megabytes.
    taps = (_cached_taps if max(plan[1:3]) <= 4096 else _taps)(*plan)
    return (Taps(taps.targets, taps.sources, taps.weights), plan[1]) if transposed else (taps, plan[2])
