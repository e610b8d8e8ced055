"""A fixed linear map along one dimension: the primitive under interpolation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, along_dims
from rushlight._memory.layout import Array
from rushlight._ops.base.spatial import is_channels_last
from rushlight._ops.indexing.weighted_rows import mix_along


class Taps(NamedTuple):
    """Tap `i` adds `weights[i]` times element `sources[i]` of the input to element `targets[i]` of the result."""

    input_size: int
    result_size: int
    sources: Array
    targets: Array
    weights: Array | None  # None is for ones.

    def transposed(self) -> Taps:
        return Taps(self.result_size, self.input_size, self.targets, self.sources, self.weights)


def _apply_taps(xp: Any, input: Array, dim: int, taps: Taps) -> Array:
    if input.dtype.kind not in "fc":
        # Integers have no gradient and no weights, so each element of the result has one tap.
        return input.take(taps.sources, dim)
    weights = None if taps.weights is None else taps.weights.astype(input.real.dtype, copy=False)
    return mix_along(xp, input, dim, taps.sources, taps.targets, weights, taps.result_size)


_resample: Primitive = Primitive(
    "resample",
    forward=_apply_taps,
    finished=True,
    d_input=lambda grad, dim, taps: _resample(grad, dim, taps.transposed()),
    shape=lambda input, dim, taps: ((*input.shape[:dim], taps.result_size, *input.shape[dim + 1 :]), input.dtype),
    batch=along_dims,
    linear=True,
)


def resampled(input: Tensor, taps: Sequence[Taps | None]) -> Tensor:
    """`input` with one set of taps applied to each spatial dimension, or None for one that stays."""
    channels_last = input.ndim > 3 and is_channels_last(input)
    if channels_last:
        input = input.movedim(1, -1)
    passes = [(dim, each) for dim, each in enumerate(taps, 1 if channels_last else 2) if each]
    last = passes[-1][1]
    # The last dimension is the slow one, without vectors, so it goes while the tensor is smallest.
    for dim, each in passes[::-1] if last.result_size > last.input_size else passes:
        input = _resample(input, dim, each)
    return input.movedim(-1, 1) if channels_last else input
