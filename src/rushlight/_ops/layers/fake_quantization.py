"""Rounding floats to the grid of a quantized tensor while they stay floats, and choosing that grid."""

from __future__ import annotations

import math
from typing import Any

from rushlight._base import dtypes
from rushlight._core.arguments import check_dtype, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import narrowed, widened
from rushlight._dispatch.public import public

# The smallest normal float16, as float32 holds it. PyTorch chooses no finer grid from data.
_FINEST_SCALE = 6.0999998822808266e-05
_SCALE_OF_ZEROS = 0.1


def along(op: str, numbers: Tensor, shape: tuple[int, ...], axis: int) -> Tensor:
    """`numbers`, one for each channel, in the shape that broadcasts along `axis`."""
    if not 0 <= axis < len(shape) or numbers._shape != (shape[axis],):
        raise RuntimeError(
            f"{op}: scales and zero points must be vectors with a number for each channel along axis {axis} of "
            f"shape {tuple(shape)}, but one has shape {tuple(numbers._shape)}."
        )
    return numbers.view(-1, *[1] * (len(shape) - axis - 1))


def grid_for(op: str, input: Tensor, lowest: int, highest: int) -> tuple[float, int]:
    """The scale and zero point with which the codes from `lowest` to `highest` span `input` and zero."""
    low, high = (min(input.amin().item(), 0.0), max(input.amax().item(), 0.0)) if input._numel else (0.0, 0.0)
    if not math.isfinite(high - low):
        raise RuntimeError(f"{op}: no scale fits values from {low} to {high}. Remove NaNs and infinities first.")
    scale = (high - low) / (highest - lowest) or _SCALE_OF_ZEROS
    return max(scale, _FINEST_SCALE), round(lowest - low / scale)


def _check_codes(op: str, input: Tensor, zero_point: Any, lowest: int, highest: int) -> None:
    check_dtype(op, input.dtype, dtypes.REAL_FLOATS)
    if lowest > highest:
        raise RuntimeError(f"{op}: `quant_min` ({lowest}) should be less than or equal to `quant_max` ({highest}).")
    if isinstance(zero_point, Tensor):
        if zero_point.is_floating_point() or not zero_point.is_cpu:  # Looking would make a GPU wait.
            return
        fits = bool(((zero_point >= lowest) & (zero_point <= highest)).all())
    else:
        fits = lowest <= zero_point <= highest
    if not fits:
        raise RuntimeError(f"{op}: `zero_point` must be between {lowest} and {highest}, but is {zero_point}.")


def _on_grid(input: Tensor, scale: Tensor, zero_point: Any, lowest: int, highest: int) -> Tensor:
    wide = widened(input)
    values, scale = wide.detach(), scale.detach()
    steps = values * scale.reciprocal()
    if isinstance(zero_point, Tensor) and zero_point.is_floating_point():
        codes = (steps + (zero_point := zero_point.detach())).round()
    else:
        codes = steps.round() + zero_point
    kept = codes.clamp(lowest, highest)
    # The added term is zero, and carries the gradient straight through wherever nothing was clipped.
    return narrowed((kept - zero_point) * scale + (wide - values).where(kept == codes, 0), input)


@public
def fake_quantize_per_tensor_affine(
    input: Tensor, scale: float | Tensor, zero_point: int | Tensor, quant_min: int, quant_max: int
) -> Tensor:
    """Return `input` quantized and dequantized. The gradient passes unchanged, but for elements that are clipped.

    >>> rl.fake_quantize_per_tensor_affine(rl.tensor([0.26, 9.0]), 0.1, 0, 0, 15)
    tensor([0.3000, 1.5000])
    """
    _check_codes("fake_quantize_per_tensor_affine", input, zero_point, quant_min, quant_max)
    step = scale.reshape(()) if isinstance(scale, Tensor) else input.new_full((), scale, dtype=dtypes.float32)
    zero = zero_point.reshape(()) if isinstance(zero_point, Tensor) else zero_point
    return _on_grid(input, step.float(), zero, quant_min, quant_max)


@public
def fake_quantize_per_channel_affine(
    input: Tensor, scale: Tensor, zero_point: Tensor, axis: int, quant_min: int, quant_max: int
) -> Tensor:
    """Like `fake_quantize_per_tensor_affine`, with a scale and a zero point for each slice along `axis`."""
    op = "fake_quantize_per_channel_affine"
    _check_codes(op, input, zero_point, quant_min, quant_max)
    step, zero = (along(op, each, input._shape, axis) for each in (scale.float(), zero_point))
    return _on_grid(input, step, zero, quant_min, quant_max)


def channel_ranges(op: str, input: Tensor, axis: int | None) -> tuple[Tensor, Tensor]:
    """The least and greatest value of each slice along `axis`, or of everything."""
    values = input.detach()
    if axis is None:
        return values.amin(), values.amax()
    rows = values.movedim(normalize_dim(op, axis, input._ndim), 0).reshape(input._shape[axis], -1)
    return rows.amin(1), rows.amax(1)


def _grids(low: Tensor, high: Tensor, lowest: int, highest: int, symmetric: bool) -> tuple[Tensor, Tensor]:
    """`grid_for` for many ranges. A symmetric grid, of a range with both signs, has zero in its middle."""
    low, high, half = low.double().clamp(max=0), high.double().clamp(min=0), (highest - lowest) // 2
    scale = ((high - low) / (highest - lowest)).where(high > low, _SCALE_OF_ZEROS)
    zero_point = (lowest - low / scale).round()
    if symmetric:
        one_sign = (low == 0) | (high == 0)
        scale = scale.where(one_sign, (low / -(half + 1)).maximum(high / half))
        zero_point = zero_point.where(one_sign, round((lowest + highest) / 2))
    return scale.clamp(min=_FINEST_SCALE), zero_point


@public
def fused_moving_avg_obs_fake_quant(
    input: Tensor,
    observer_on: Tensor,
    fake_quant_on: Tensor,
    running_min: Tensor,
    running_max: Tensor,
    scale: Tensor,
    zero_point: Tensor,
    averaging_const: float,
    quant_min: int,
    quant_max: int,
    ch_axis: int,
    per_row_fake_quant: bool = False,
    symmetric_quant: bool = False,
) -> Tensor:
    """Move the running range towards that of `input`, store its scale and zero point, and fake-quantize with those."""
    op = "fused_moving_avg_obs_fake_quant"
    axis = normalize_dim(op, ch_axis, input._ndim) if per_row_fake_quant else None
    if axis is not None and not running_min._numel:
        for state, start in ((running_min, math.inf), (running_max, -math.inf), (scale, 1), (zero_point, 0)):
            state.resize_(input._shape[axis]).fill_(start)
    if observer_on:
        for running, seen in zip((running_min, running_max), channel_ranges(op, input, axis)):
            running.copy_(seen.where(running.isinf(), running + averaging_const * (seen - running)))
    if not fake_quant_on:
        return input.clone()
    for state, chosen in zip(
        (scale, zero_point), _grids(running_min, running_max, quant_min, quant_max, symmetric_quant)
    ):
        state.copy_(chosen)
    if axis is None:
        return fake_quantize_per_tensor_affine(input, scale, zero_point, quant_min, quant_max)
    return fake_quantize_per_channel_affine(input, scale, zero_point, axis, quant_min, quant_max)
