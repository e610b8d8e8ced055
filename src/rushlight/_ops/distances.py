"""Distances and angles between vectors."""

from __future__ import annotations

import math
from collections.abc import Sequence

from rushlight import _native
from rushlight._core import dtypes
from rushlight._core.arguments import check_same_dtype, normalize_dim
from rushlight._core.promotion import broadcast_shape, common_dtype
from rushlight._core.public import FUNCTIONAL, TORCH, public
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._ops.joining import cat
from rushlight._primitives import Unary
from rushlight._primitives.fused import Fused, fusable, fusable_backward, narrowed, pull_back, widened

_COMPUTE_MODES = ("use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist")
# How many differences the twin holds at a time.
_TWIN_BLOCK = 1 << 22


@public(into=FUNCTIONAL, out=True)
def normalize(input: Tensor, p: float = 2.0, dim: Dims | None = 1, eps: float = 1e-12) -> Tensor:
    """Return `input` divided by its `p`-norm along `dim`, or by `eps` if that is larger.

    >>> rl.nn.functional.normalize(rl.tensor([[3.0, 4.0]]))
    tensor([[0.6000, 0.8000]])
    """
    return input / input.norm(p, dim, keepdim=True).clamp(min=eps)


def floored(values: Tensor, least: float) -> Tensor:
    """`values.clamp(min=least)`, with the gradient of `values` itself."""
    return values + (least - values.detach()).clamp(min=0)


@public(into=(TORCH, FUNCTIONAL))
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """Return the cosine of the angle between vectors along `dim`. Each length counts as at least `eps`."""
    dtype = common_dtype((x1, x2))
    if not dtype.is_floating_point:
        raise RuntimeError(f"cosine_similarity: expected floating point inputs, but got {dtype}. Use `.float()`.")
    if eps < 0:
        raise RuntimeError(f"cosine_similarity: eps must be non-negative, but is {eps}.")
    shape = broadcast_shape("cosine_similarity", x1.shape, x2.shape)
    # Scaling before multiplying keeps large vectors from overflowing.
    first, second = (_direction(widened(each.to(dtype)), shape, dim, eps) for each in (x1, x2))
    return (first * second).sum(dim).to(dtype)


def _direction(vectors: Tensor, shape: tuple[int, ...], dim: int, eps: float) -> Tensor:
    if vectors.ndim < len(shape) or (shape and vectors.size(dim) != shape[dim]):
        # Only a broadcast along `dim` changes a length.
        sizes = [*[1] * (len(shape) - vectors.ndim), *vectors.shape]
        sizes[normalize_dim("cosine_similarity", dim, len(shape))] = shape[dim]
        vectors = vectors.expand(sizes)
    return vectors / floored(vectors.norm(2, dim, keepdim=True), eps)


@public(into=(TORCH, FUNCTIONAL))
def pairwise_distance(x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Tensor:
    """Return the `p`-norm of `x1 - x2 + eps` along the last dimension."""
    return (x1 - x2 + float(eps)).norm(p, -1, keepdim)


def _twin(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    height = max(1, _TWIN_BLOCK // max(x2.numel(), 1))
    return cat([(rows.unsqueeze(-2) - x2.unsqueeze(-3)).norm(p, -1) for rows in x1.split(height, -2)], -2)


def _backward(
    grad: Tensor, needs: Sequence[bool], x1: Tensor, x2: Tensor, p: float, result: Tensor
) -> Sequence[Tensor | None]:
    if not fusable_backward(grad):
        return pull_back(_twin, grad, needs, x1, x2, p)
    first = _gradient(grad, result, x1, x2, p) if needs[0] else None
    return first, _gradient(grad.mT, result.mT, x2, x1, p) if needs[1] else None


_gradient = Fused(
    "cdist_backward", lambda xp, grad, result, x1, x2, p: _native.distances_backward(grad, result, x1, x2.mT, p)
)
_fused = Fused("cdist", lambda xp, x1, x2, p: _native.distances(x1, x2.mT, p), backward=_backward)
# Rounding may leave a squared distance below zero.
_root = Unary(
    "distance_root",
    forward=lambda xp, input: xp.sqrt(xp.maximum(input, 0)),
    d_input=lambda grad, result: grad / (2 * result).masked_fill(result == 0, math.inf),
)


def _by_products(x1: Tensor, x2: Tensor) -> Tensor:
    squares = [each.square().sum(-1, keepdim=True) for each in (x1, x2)]
    ones = [each.new_ones(each.shape) for each in squares]
    return _root(cat([x1 * -2, squares[0], ones[0]], -1) @ cat([x2, ones[1], squares[1]], -1).mT)


def _by_differences(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    batch = broadcast_shape("cdist", x1.shape[:-2], x2.shape[:-2])
    if not x1.shape[-1]:
        return x1 @ x2.mT
    if not (fusable(x1, x2) and x1.numel() and x2.numel()):
        return _twin(x1, x2.expand(*batch, -1, -1), p)
    stacks = [each.expand(*batch, -1, -1).reshape(-1, *each.shape[-2:]) for each in (x1, x2)]
    return _fused(*stacks, p).view(*batch, x1.shape[-2], x2.shape[-2])


def _check_points(op: str, points: Tensor, p: float) -> None:
    if points.dtype not in dtypes.REAL_FLOATS:
        raise RuntimeError(f"{op}: expected floating point inputs, but got {points.dtype}. Use `.float()`.")
    if not p >= 0:
        raise RuntimeError(f"{op}: p must be non-negative, but is {p}.")


@public
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    """Return the `p`-norm distance from each row of `x1` to each row of `x2`. Leading dimensions broadcast.

    For `p=2` a matrix product is quicker, but loses accuracy between close points. `compute_mode` can demand it
    ("use_mm_for_euclid_dist") or forbid it ("donot_use_mm_for_euclid_dist"). By default it serves large problems.
    """
    if compute_mode not in _COMPUTE_MODES:
        raise ValueError(f"cdist: {compute_mode!r} is not a valid compute_mode. Use one of {_COMPUTE_MODES}.")
    if min(x1.ndim, x2.ndim) < 2 or x1.shape[-1] != x2.shape[-1]:
        raise RuntimeError(
            f"cdist: got shapes {tuple(x1.shape)} and {tuple(x2.shape)}, but both must be (..., rows, columns) with "
            "the same number of columns."
        )
    _check_points("cdist", x1, p)
    check_same_dtype("cdist", x1, x2)
    first, second = widened(x1), widened(x2)
    large = max(x1.shape[-2], x2.shape[-2]) > 25 and (x1.shape[-1] > 16 or not fusable(first, second))
    if p == 2 and (compute_mode == _COMPUTE_MODES[1] or (compute_mode == _COMPUTE_MODES[0] and large)):
        return narrowed(_by_products(first, second), x1)
    return narrowed(_by_differences(first, second, float(p)), x1)


@public(into=(TORCH, FUNCTIONAL))
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """Return the `p`-norm distances between the rows of a matrix, in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    if input.ndim != 2:
        raise RuntimeError(f"pdist: expected a matrix with a point in each row, but got shape {tuple(input.shape)}.")
    _check_points("pdist", input, p)
    points, count = widened(input), len(input)
    above = input.new_ones(count, count, dtype=dtypes.bool_).triu(1)
    return narrowed(_by_differences(points, points, float(p))[above], input)
