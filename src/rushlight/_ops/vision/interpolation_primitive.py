"""A fixed linear map along one dimension: the primitive under interpolation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, along_dims
from rushlight._memory.layout import Array
from rushlight._memory.taps import Plan, taps_of
from rushlight._native import is_channels_last
from rushlight._ops.indexing.weighted_rows import mix_along


def _apply_taps(xp: Any, input: Array, dim: int, plan: Plan, transposed: bool) -> Array:
    taps, size = taps_of(plan, transposed)
    if input.dtype.kind not in "fc":
        # Integers have no gradient and no weights, so each element of the result has one tap.
        return input.take(taps.sources, dim)
    weights = None if taps.weights is None else taps.weights.astype(input.real.dtype, copy=False)
    return mix_along(xp, input, dim, taps.sources, taps.targets, weights, size)


_resample: Primitive = Primitive(
    "resample",
    forward=_apply_taps,
    finished=True,
    d_input=lambda grad, dim, plan, transposed: _resample(grad, dim, plan, not transposed),
    shape=lambda input, dim, plan, back: ((*input.shape[:dim], plan[2 - back], *input.shape[dim + 1 :]), input.dtype),
    batch=along_dims,
    linear=True,
)


def resampled(input: Tensor, plans: Sequence[Plan | None]) -> Tensor:
    """`input` with one set of taps applied to each spatial dimension, or None for one that stays."""
    channels_last = input.ndim > 3 and is_channels_last(input)
    if channels_last:
        input = input.movedim(1, -1)
    passes = [(dim, each) for dim, each in enumerate(plans, 1 if channels_last else 2) if each]
    size, count = passes[-1][1][1:3]
    # The last dimension is the slow one, without vectors, so it goes while the tensor is smallest.
    for dim, each in passes[::-1] if count > size else passes:
        input = _resample(input, dim, each, False)
    return input.movedim(-1, 1) if channels_last else input
