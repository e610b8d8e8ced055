"""Distances and angles between vectors."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.quiet import quietly
from rushlight._core.arguments import check_same_dtype, normalize_dim
from rushlight._core.promotion import broadcast_shape, common_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch import Pointwise
from rushlight._dispatch.fused import Fused, fusable, fusable_backward, narrowed, pull_back, widened
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._dispatch.recomputed import Recomputed
from rushlight._dispatch.schemas import like_arguments
from rushlight._memory.layout import Array
from rushlight._ops.base.joining import cat
from rushlight._ops.reductions.vector_norms import vector_norm
from rushlight._ops.shapes.diagonals import triu_indices

_COMPUTE_MODES = ("use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist")
# How many differences, or spare distances, exist at a time.
_BLOCK, _GPU_BLOCK = 1 << 19, 1 << 22


@public(into=FUNCTIONAL, out="cast", autocast="float32 on gpu")
def normalize(input: Tensor, p: float = 2.0, dim: Dims | None = 1, eps: float = 1e-12) -> Tensor:
    """Return `input` divided by its `p`-norm along `dim`, or by `eps` if that is larger.

    >>> rl.nn.functional.normalize(rl.tensor([[3.0, 4.0]]))
    tensor([[0.6000, 0.8000]])
    """
    return input / input.norm(p, dim, keepdim=True).clamp(min=eps)


# Like `clamp(min=least)`, but the gradient passes through unchanged.
floored = Pointwise(
    "floored", forward=lambda xp, input, least: xp.maximum(input, least), d_input=lambda grad: grad, numbers=True
)


@public(into=(TORCH, FUNCTIONAL), autocast="float32 on gpu")
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """Return the cosine of the angle between vectors along `dim`. Each length counts as at least `eps`."""
    dtype = common_dtype((x1, x2))
    if not dtype.is_floating_point:
        raise RuntimeError(f"cosine_similarity: expected floating point inputs, but got {dtype}. Use `.float()`.")
    if eps < 0:
        raise RuntimeError(f"cosine_similarity: eps must be non-negative, but is {eps}.")
    first, second = (widened(each if each._kind.dtype is dtype else each.to(dtype)) for each in (x1, x2))
    if first._shape != second._shape:
        first, second = _along_same_length(first, second, dim)
    lengths = [floored(vector_norm(each, 2, dim), eps) for each in (first, second)]
    return ((first * second).sum(dim) / lengths[0] / lengths[1]).to(dtype)


def _along_same_length(x1: Tensor, x2: Tensor, dim: int) -> list[Tensor]:
    """Both with the same rank, and broadcast only along `dim`: no other broadcast changes a vector's length."""
    shape = broadcast_shape("cosine_similarity", x1.shape, x2.shape)
    dim = normalize_dim("cosine_similarity", dim, len(shape))
    sizes = [(*[1] * (len(shape) - each.ndim), *each.shape) for each in (x1, x2)]
    return [each.expand(*own[:dim], shape[dim], *own[dim + 1 :]) for each, own in zip((x1, x2), sizes)]


@public(into=(TORCH, FUNCTIONAL))
def pairwise_distance(x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Tensor:
    """Return the `p`-norm of `x1 - x2 + eps` along the last dimension."""
    return vector_norm(x1 - x2 + float(eps), p, -1, keepdim)


def _rows_in_a_block(others: Tensor) -> int:
    """How many points can be compared with all of `others` at a time."""
    return max(1, (_BLOCK if others._kind.is_cpu else _GPU_BLOCK) // max(others.numel(), 1))


def _all_at_once(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    return vector_norm(x1.unsqueeze(-2) - x2.unsqueeze(-3), p, -1)


_block = Recomputed("cdist", _all_at_once)


def _twin(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    height = _rows_in_a_block(x2)
    if x1.shape[-2] <= height:
        return _all_at_once(x1, x2, p)
    return cat([_block(rows, x2, p) for rows in x1.split(height, -2)], -2)


def _backward(
    grad: Tensor, needs: Sequence[bool], x1: Tensor, x2: Tensor, p: float, result: Tensor
) -> Sequence[Tensor | None]:
    if not fusable_backward(grad, doubles=True):
        return pull_back(_twin, grad, needs, x1, x2, p)
    first = _gradient(grad, result, x1, x2, p) if needs[0] else None
    return first, _gradient(grad.mT, result.mT, x2, x1, p) if needs[1] else None


def _stacked(array: Array) -> Array:
    return array.reshape(-1, *array.shape[-2:])


def _distance_array(xp: Any, x1: Array, x2: Array, p: float) -> Array:
    return _native.distances(_stacked(x1), _stacked(x2.mT), p).reshape(*x1.shape[:-1], -1)


def _gradient_array(xp: Any, grad: Array, result: Array, x1: Array, x2: Array, p: float) -> Array:
    return _native.distances_backward(_stacked(grad), _stacked(result), _stacked(x1), _stacked(x2.mT), p).reshape(
        x1.shape
    )


_gradient = Fused("cdist_backward", _gradient_array, operands="grad result x1 x2", shape=like_arguments(2))
_fused = Fused(
    "fused_cdist",
    _distance_array,
    backward=_backward,
    operands="x1 x2",
    shape=lambda x1, x2, p: ((*x1.shape[:-1], x2.shape[-2]), x1.dtype),
)
# Rounding may leave a squared distance below zero.
_root = Pointwise(
    "distance_root",
    forward=lambda xp, input: xp.sqrt(xp.maximum(input, 0)),
    d_input=lambda grad, result: grad / (2 * result).masked_fill(result == 0, math.inf),
)


def _by_products(x1: Tensor, x2: Tensor) -> Tensor:
    squares = [each.square().sum(-1, keepdim=True) for each in (x1, x2)]
    ones = [each.new_ones(each.shape) for each in squares]
    return _root(cat([x1 * -2, squares[0], ones[0]], -1) @ cat([x2, ones[1], squares[1]], -1).mT)


def _by_differences(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    if x1._shape[:-2] != x2._shape[:-2]:
        batch = broadcast_shape("cdist", x1.shape[:-2], x2.shape[:-2])
        x1, x2 = x1.expand(*batch, -1, -1), x2.expand(*batch, -1, -1)
    if fusable(x1, x2, doubles=True) and x1._numel and x2._numel:
        return _fused(x1, x2, p)
    return _twin(x1, x2, p) if x1.shape[-1] else x1 @ x2.mT


def _check_points(op: str, points: Tensor, p: float) -> None:
    if points.dtype not in dtypes.REAL_FLOATS:
        raise RuntimeError(f"{op}: expected floating point inputs, but got {points.dtype}. Use `.float()`.")
    if not p >= 0:
        raise RuntimeError(f"{op}: p must be non-negative, but is {p}.")


@public(autocast="float32")
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    """Return the `p`-norm distance from each row of `x1` to each row of `x2`. Leading dimensions broadcast.

    For `p=2` a matrix product is quicker, but loses accuracy between close points. `compute_mode` can demand it
    ("use_mm_for_euclid_dist") or forbid it ("donot_use_mm_for_euclid_dist"). By default it serves large problems.
    """
    if compute_mode not in _COMPUTE_MODES:
        raise ValueError(f"cdist: {compute_mode!r} is not a valid compute_mode. Use one of {_COMPUTE_MODES}.")
    left, right = x1._shape, x2._shape
    if min(len(left), len(right)) < 2 or left[-1] != right[-1]:
        raise RuntimeError(
            f"cdist: got shapes {left} and {right}, but both must be (..., rows, columns) with "
            "the same number of columns."
        )
    _check_points("cdist", x1, p)
    check_same_dtype("cdist", x1, x2)
    first, second = widened(x1), widened(x2)
    large = max(left[-2], right[-2]) > 25 and (left[-1] > 16 or not fusable(first, second, doubles=True))
    if p == 2 and (compute_mode == _COMPUTE_MODES[1] or (compute_mode == _COMPUTE_MODES[0] and large)):
        return narrowed(_by_products(first, second), x1)
    return narrowed(_by_differences(first, second, float(p)), x1)


def _first_pairs(points: Tensor, height: int, p: float) -> Tensor:
    """The distances from each of the first `height` points to those after it."""
    rows = points[:height]
    first, second = triu_indices(len(rows), len(points), 1, device=points.device)
    return _by_differences(rows, points, p)[first, second]


_band = Recomputed("pdist", _first_pairs)


def _pairs_twin(points: Tensor, p: float) -> Tensor:
    height = _rows_in_a_block(points)
    if len(points) <= height:
        return _first_pairs(points, height, p)
    return cat([_band(points[start:], height, p) for start in range(0, len(points), height)])


def _bands(count: int) -> Iterator[tuple[slice, Array, slice]]:
    """Runs of points. With each, which of its pairs with the points from its first on count, and where those go."""
    height, done = max(1, _BLOCK // count), 0
    for start in range(0, count, height):
        numbers = np.arange(count - start, dtype=np.int32)
        above = numbers > numbers[:height, None]
        yield slice(start, start + height), above, slice(done, done := done + int(np.count_nonzero(above)))


def _pairs_array(xp: Any, points: Array, p: float) -> Array:
    result = np.empty(math.comb(len(points), 2), np.float32)
    for rows, above, pairs in _bands(len(points)):
        result[pairs] = _distance_array(xp, points[rows], points[rows.start :], p)[above]
    return result


def _pairs_gradient_array(xp: Any, grad: Array, points: Array, p: float) -> Array:
    total = np.zeros(points.shape, np.float32)
    for rows, above, pairs in _bands(len(points)):
        own, later, band = points[rows], points[rows.stop :], np.zeros(above.shape, np.float32)
        band[above] = grad[pairs]
        # Pairs within the run count for both of their points.
        band[:, : len(own)] += band[:, : len(own)].T
        distances = _distance_array(xp, own, points[rows.start :], p)
        total[rows] += _gradient_array(xp, band, distances, own, points[rows.start :], p)
        if len(later):
            total[rows.stop :] += _gradient_array(xp, band.T[len(own) :], distances.T[len(own) :], later, own, p)
    return total


def _pairs_backward(grad: Tensor, needs: Sequence[bool], points: Tensor, p: float) -> Sequence[Tensor | None]:
    if fusable_backward(grad):
        return (_pairs_gradient(grad, points, p),)
    return pull_back(_pairs_twin, grad, needs, points, p)


_pairs_gradient = Fused(
    "pdist_backward",
    lambda xp, *arguments: quietly(_pairs_gradient_array, xp, *arguments),
    operands="grad points",
    shape=like_arguments(1),
)
_fused_pairs = Fused(
    "fused_pdist",
    _pairs_array,
    backward=_pairs_backward,
    shape=lambda points, p: ((math.comb(len(points), 2),), points.dtype),
)


@public(into=(TORCH, FUNCTIONAL), autocast="float32 on gpu")
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """Return the `p`-norm distances between the rows of a matrix, in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    if input.ndim != 2:
        raise RuntimeError(f"pdist: expected a matrix with a point in each row, but got shape {tuple(input.shape)}.")
    _check_points("pdist", input, p)
    points = widened(input)
    run = _fused_pairs if fusable(points) and points._numel else _pairs_twin
    return narrowed(run(points, float(p)), input)
