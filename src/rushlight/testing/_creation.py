"""`make_tensor`."""

from __future__ import annotations

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor


def make_tensor(
    *shape: Any,
    dtype: rl.dtype,
    device: Any,
    low: float | None = None,
    high: float | None = None,
    requires_grad: bool = False,
    noncontiguous: bool = False,
    exclude_zero: bool = False,
    memory_format: rl.memory_format | None = None,
) -> Tensor:
    """Return uniform random values from `low` up to `high`, by default within 9 of zero."""
    size = tuple(shape[0]) if len(shape) == 1 and not isinstance(shape[0], int) else shape
    floating = dtype.is_floating_point or dtype.is_complex
    if (noncontiguous and memory_format is not None) or (requires_grad and not floating):
        raise ValueError("make_tensor: noncontiguous excludes memory_format, and requires_grad needs a floating dtype.")
    least, most = (-9, 9) if floating else (-9 * dtype.is_signed, 2 if dtype is rl.bool else 10)
    low, high = least if low is None else low, most if high is None else high
    if not low <= high:
        raise ValueError(f"make_tensor: low must be less than high, but got {low} and {high}.")
    # Nothing is drawn in 8 bits, so those floats are rounded from wider ones.
    result = rl.empty(size, dtype=rl.float32 if floating and dtype.itemsize == 1 else dtype, device=device)
    if floating:
        limit = rl.finfo(dtype).max / 2
        (rl.view_as_real(result) if dtype.is_complex else result).uniform_(max(low, -limit), min(high, limit))
        result = result.to(dtype)
    else:
        first, last = (0, 1) if dtype is rl.bool else (rl.iinfo(dtype).min, rl.iinfo(dtype).max)
        result.random_(math.ceil(max(low, first)), math.ceil(min(high, last + (dtype.itemsize < 8))))
    if exclude_zero:
        result[result == 0] = rl.finfo(dtype).tiny if floating else 1
    if noncontiguous and result.numel() > 1:
        result = rl.stack([result, result], -1)[..., 0].detach()
    elif memory_format is not None:
        result = result.contiguous(memory_format)
    return result.requires_grad_(requires_grad)
