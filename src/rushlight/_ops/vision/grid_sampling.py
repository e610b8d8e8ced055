"""Sampling images and volumes at arbitrary positions, and the grids of affine maps.

A sample is a weighted sum of pixels. The weights are Tensor ops on the grid, so every derivative follows from them.
The common case, bilinear samples of float32 or float64 images, also has a fused kernel.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from rushlight import _native
from rushlight._base.callers import warn
from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.arguments import as_ints, check_dtype, check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import Fused, fusable, fusable_backward, narrowed, pull_back, widened
from rushlight._dispatch.primitive import like_input
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.taps import cubic_weights
from rushlight._ops.base.joining import stack
from rushlight._ops.base.ranges import arange, linspace
from rushlight._ops.indexing.weighted_rows import mixed

_MODES = ("bilinear", "nearest", "bicubic")
_PADDING_MODES = ("zeros", "border", "reflection")
_MOST_PIXELS = 1 << 24  # The kernel counts those of one plane in float32.


def _brought_inside(positions: Tensor, size: int, padding_mode: str, align_corners: bool) -> Tensor:
    if padding_mode == "zeros":
        return positions
    margin, span = (0, size - 1) if align_corners else (0.5, size)
    if padding_mode == "reflection" and span:
        phase = (positions + margin).abs().fmod(2 * span)
        positions = phase.where(phase < span, 2 * span - phase) - margin
    # Unlike `clamp`, this gives no gradient at the edges themselves, and takes NaN to the first pixel.
    positions = positions.where(positions > 0, 0)
    return positions.where(positions < size - 1, size - 1)


def _neighbours(coordinates: Tensor, size: int, mode: str, padding_mode: str, aligned: bool) -> tuple[Tensor, Tensor]:
    """The pixels, as floats, that each coordinate draws on, and their weights. Both have a new first dimension."""
    positions = (coordinates + 1) * ((size - 1) / 2) if aligned else (coordinates + 1) * (size / 2) - 0.5
    if mode != "bicubic":
        positions = _brought_inside(positions, size, padding_mode, aligned)
    if mode == "nearest":
        pixels = positions.round()[None]
        # Ones that depend on the grid, which then has a gradient of zero rather than none.
        return pixels.detach(), pixels * 0 + 1
    before = positions.detach().floor()
    fraction = positions - before
    # A position that is not finite gets NaN weights, and needs a real pixel for them to show.
    before = before.where(fraction == fraction, 0)
    if mode == "bilinear":
        return stack([before, before + 1]), stack([1 - fraction, fraction])
    pixels = stack([before + offset for offset in (-1, 0, 1, 2)])
    return _brought_inside(pixels, size, padding_mode, aligned), stack(cubic_weights(fraction))


def _check_sampling(input: Tensor, grid: Tensor, mode: str, padding_mode: str) -> None:
    op, shape, grid_shape = "grid_sample", input._shape, grid._shape
    if mode not in _MODES or padding_mode not in _PADDING_MODES:
        raise ValueError(
            f"{op}: got {mode=} and {padding_mode=}, but must have one of {_MODES} and one of {_PADDING_MODES}."
        )
    rank = len(shape)
    if rank not in (4, 5) or len(grid_shape) != rank or (grid_shape[0], grid_shape[-1]) != (shape[0], rank - 2):
        raise RuntimeError(
            f"{op}: got input {shape} and grid {grid_shape}, but needs (N, C, H, W) and (N, H', W', 2), "
            "or (N, C, D, H, W) and (N, D', H', W', 3)."
        )
    if 0 in shape[2:]:
        raise RuntimeError(f"{op}: input of shape {shape} has no pixel to sample.")
    if mode == "bicubic" and rank == 5:
        raise RuntimeError(f"{op}: mode 'bicubic' takes only 4-D input, not shape {shape}. Use 'bilinear'.")
    check_same_dtype(op, input, grid)
    check_dtype(op, input.dtype, REAL_FLOATS)


def _twin(input: Tensor, grid: Tensor, padding_mode: str, align_corners: bool, mode: str = "bilinear") -> Tensor:
    batch, channels, *sizes = input.shape
    points, total = math.prod(grid.shape[1:-1]), batch * math.prod(sizes)
    sources, weights = arange(batch, device=input.device).view(1, batch, 1), widened(grid.new_ones(1, 1, 1))
    for size, coordinates in zip(sizes, widened(grid).flatten(1, -2).unbind(2)[::-1]):
        pixels, shares = _neighbours(coordinates, size, mode, padding_mode, align_corners)
        # A pixel outside makes the source negative, whatever the other dimensions add.
        pixels = pixels.where((pixels >= 0) & (pixels < size), -2.0 * total).long()
        sources = (sources[:, None] * size + pixels).flatten(0, 1)
        weights = (weights[:, None] * shares).flatten(0, 1)
    targets = arange(batch * points, device=input.device).expand(len(sources), -1)
    rows = widened(input).movedim(1, -1).reshape(total, channels)
    samples = mixed(rows, weights.flatten(), sources.flatten(), targets.flatten(), batch * points)
    return narrowed(samples.view(*grid.shape[:-1], channels).movedim(-1, 1).contiguous(), input)


def _backward(
    grad: Tensor, needs: Sequence[bool], input: Tensor, grid: Tensor, outside: int, align_corners: bool
) -> Sequence[Tensor | None]:
    if fusable_backward(grad, doubles=True):
        return _gradients(grad, input, grid, outside, align_corners, needs[0])
    return pull_back(_twin, grad, needs, input, grid, _PADDING_MODES[outside], align_corners)


_gradients = Fused(
    "grid_sample_backward",
    lambda xp, *arguments: _native.grid_sample_backward(*arguments),
    operands="grad input grid",
    shape=lambda grad, input, grid, *rest: [(input.shape if rest[-1] else (0,), grad.dtype), like_input(grid)],
)
_fused = Fused(
    "grid_sample",
    lambda xp, input, grid, outside, align_corners: _native.grid_sample(input, grid, outside, align_corners),
    backward=_backward,
    operands="input grid",
    shape=lambda input, grid, *_: ((*input.shape[:2], *grid.shape[1:-1]), input.dtype),
)


def _given_alignment(op: str, align_corners: bool | None) -> bool:
    if align_corners is None:
        warn(f"{op}: align_corners defaults to False, unlike in old code. Pass it explicitly.")
    return bool(align_corners)


@public(into=FUNCTIONAL, autocast="float32 on cpu")
def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = None
) -> Tensor:
    """Sample `input` at the positions `(x, y)` or `(x, y, z)` in `grid`, which run from -1 to 1 across it.

    Args:
        mode: "bilinear" (for volumes too), "nearest" or "bicubic".
        padding_mode: What lies outside: "zeros", the "border", or a "reflection".
        align_corners: -1 and 1 are the centres of the corner pixels, rather than their outer edges.
    """
    _check_sampling(input, grid, mode, padding_mode)
    aligned, shape = _given_alignment("grid_sample", align_corners), input._shape
    fits = len(shape) == 4 and input._numel and grid._numel and shape[2] * shape[3] <= _MOST_PIXELS
    if mode == "bilinear" and fits and fusable(input, grid, doubles=True):
        return _fused(input, grid, _PADDING_MODES.index(padding_mode), aligned)
    return _twin(input, grid, padding_mode, aligned, mode)


@public(aliases=["grid_sampler_2d", "grid_sampler_3d"])
def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tensor:
    """`nn.functional.grid_sample`, with the modes numbered from 0 in the order in which it lists them."""
    if interpolation_mode not in (0, 1, 2) or padding_mode not in (0, 1, 2):
        raise RuntimeError(f"grid_sampler: modes are 0, 1 or 2, but got {interpolation_mode} and {padding_mode}.")
    return grid_sample(input, grid, _MODES[interpolation_mode], _PADDING_MODES[padding_mode], bool(align_corners))


@public
def affine_grid_generator(theta: Tensor, size: Sequence[int], align_corners: bool) -> Tensor:
    """`nn.functional.affine_grid`, without a default for `align_corners`."""
    shape = as_ints("affine_grid", "size", size)
    if len(shape) not in (4, 5):
        raise NotImplementedError(f"affine_grid: size must be (N, C, H, W) or (N, C, D, H, W), but is {shape}.")
    batch, _, *sizes = shape
    dims = len(sizes)
    if not theta.is_floating_point() or theta.shape[1:] != (dims, dims + 1) or min(shape) < 1:
        raise ValueError(
            f"affine_grid: needs positive sizes, and for size {shape} a floating point theta of shape "
            f"{(batch, dims, dims + 1)}, but got {tuple(theta.shape)} in {theta.dtype}."
        )
    if len(theta) != batch:
        raise RuntimeError(f"affine_grid: theta holds {len(theta)} matrices, but size {shape} has a batch of {batch}.")
    matrices = widened(theta)
    columns = [matrices.new_ones(()).expand(sizes)]
    for dim, count in enumerate(sizes):
        end = 1 if align_corners and count > 1 else 1 - 1 / count
        centres = linspace(-end, end, count, dtype=matrices.dtype, device=theta.device)
        columns.insert(0, centres.view(count, *[1] * (dims - 1 - dim)).expand(sizes))
    return narrowed((stack(columns, -1).view(-1, dims + 1) @ matrices.mT).view(batch, *sizes, dims), theta)


@public(into=FUNCTIONAL)
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """Return the grid for `grid_sample` that takes each pixel of a result of shape `size` through the map `theta`."""
    return affine_grid_generator(theta, size, _given_alignment("affine_grid", align_corners))
