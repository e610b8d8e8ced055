"""Weighted sums of chosen rows: the one primitive under embedding gradients, bags and grid sampling.

Entry `i` adds `weights[i] * rows[sources[i]]` to row `targets[i]` of the result. An entry with a negative source or
target is left out. Swapping sources and targets transposes the op, so it is its own derivative.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight import _native
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, with_batch
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.ranges import arange


def mix_along(xp: Any, input: Array, dim: int, sources: Array, targets: Array, weights: Any, count: int) -> Array:
    """The op on arrays, with the rows along `dim`. The weights are real."""
    if input.dtype.kind != "c":
        return _native.mix_rows(input, dim, sources, targets, weights, count)
    parts = xp.ascontiguousarray(input)[..., None].view(input.real.dtype)
    return _native.mix_rows(parts, dim, sources, targets, weights, count).view(input.dtype)[..., 0]


def numbered(entries: Tensor) -> Tensor:
    """0, 1, 2 and so on: one number for each element of `entries`."""
    return arange(entries._numel, device=entries.device)


def _by_weights(grad: Tensor, rows: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    each = numbered(sources)
    # An entry that is left out has no gradient, even if its other row is not finite.
    each = each.where((sources >= 0) & (targets >= 0), -1)
    return (mixed(grad, None, targets, each, len(each)) * mixed(rows, None, sources, each, len(each))).sum(1)


def _by_rows(grad: Tensor, rows_shape: Shape, weights: Tensor | None, sources: Tensor, targets: Tensor) -> Tensor:
    return mixed(grad, weights, targets, sources, rows_shape[0])


def _mix_each(self: Primitive, size: int, batched: Sequence[bool], *args: Any) -> Tensor:
    rows, weights, sources, targets, count = args
    if not any(batched[1:]):
        side_by_side = self(rows.transpose(0, 1).flatten(1), weights, sources, targets, count)
        return side_by_side.view(count, size, rows.shape[2]).transpose(0, 1)

    def end_to_end(numbers: Tensor, step: int) -> Tensor:
        return (numbers + arange(size, device=numbers.device)[:, None] * step).where(numbers >= 0, -1).flatten()

    weights, sources, targets = with_batch(size, batched[1:4], args[1:4])
    sources = end_to_end(sources, rows.shape[1] if batched[0] else 0)
    weights = None if weights is None else weights.flatten()
    return self(rows.flatten(0, -2), weights, sources, end_to_end(targets, count), size * count).unflatten(
        0, (size, count)
    )


def _mix_tangent(tangents: Sequence[Any], result: Tensor, rows: Tensor, weights: Any, *entries: Any) -> Tensor:
    if tangents[1] is None:
        return mixed(tangents[0], weights, *entries)
    by_weights = mixed(rows, tangents[1], *entries)
    return by_weights if tangents[0] is None else by_weights + mixed(tangents[0], weights, *entries)


mixed: Primitive = Primitive(
    "mix_rows",
    forward=lambda xp, rows, weights, sources, targets, count: mix_along(xp, rows, 0, sources, targets, weights, count),
    finished=True,
    d_rows=_by_rows,
    d_weights=_by_weights,
    shape=lambda rows, weights, sources, targets, count: ((count, rows.shape[1]), rows.dtype),
    batch=_mix_each,
    tangent=_mix_tangent,
    operands="rows weights? sources targets",
)
