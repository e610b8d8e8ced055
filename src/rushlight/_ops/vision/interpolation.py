"""Resizing signals, images and volumes, one dimension at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._core.arguments import as_int, check_dtype, check_sizes
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.fused import narrowed, widened
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.layout import Shape
from rushlight._memory.taps import Plan
from rushlight._native import is_channels_last
from rushlight._ops.vision.interpolation_primitive import resampled
from rushlight._ops.vision.pooling import adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d

_OP = "interpolate"
_NEAREST = ("nearest", "nearest-exact")
# The number of spatial dimensions that each of the other modes, but "area", is for.
_SMOOTH = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}
_AREA = (adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d)

Factors = float | Sequence[float] | None


def _for_each_dim(name: str, value: Any, spatial: Shape) -> Sequence[Any]:
    if not isinstance(value, tuple | list):
        return (value,) * len(spatial)
    if len(value) != len(spatial):
        raise ValueError(
            f"{_OP}: {name}={value} does not match the spatial sizes {spatial} of an input of shape "
            "(batch, channels, ...). Give one value, or one for each."
        )
    return value


def _sizes_and_factors(
    spatial: Shape, size: Dims | None, scale_factor: Factors, recompute: bool | None
) -> tuple[Shape, Sequence[float | None]]:
    if (size is None) == (scale_factor is None) or (recompute and size is not None):
        raise ValueError(
            f"{_OP}: give either size, or scale_factor and perhaps recompute_scale_factor, but got {size=}, "
            f"{scale_factor=} and recompute_scale_factor={recompute}."
        )
    unknown = (None,) * len(spatial)
    if size is not None:
        return tuple([as_int(_OP, "size", each) for each in _for_each_dim("size", size, spatial)]), unknown
    factors = [float(each) for each in _for_each_dim("scale_factor", scale_factor, spatial)]
    sizes = [int(old * factor) if math.isfinite(factor) else 0 for old, factor in zip(spatial, factors)]
    return tuple(sizes), unknown if recompute else factors


def _check_mode(mode: str, dims: int, align_corners: bool | None, antialias: bool) -> None:
    if align_corners is not None and mode in (*_NEAREST, "area"):
        raise ValueError(f"{_OP}: align_corners has no meaning in mode {mode!r}. Leave it out.")
    if antialias and not _SMOOTH.get(mode) == dims == 2:
        raise ValueError(f"{_OP}: antialias needs a 4-D input and mode 'bilinear', 'bicubic' or 'lanczos'.")
    if dims not in (1, 2, 3) or (mode not in (*_NEAREST, "area") and _SMOOTH.get(mode) != dims):
        raise NotImplementedError(
            f"{_OP}: mode {mode!r} cannot resize a {dims + 2}-D input. 'linear' takes 3-D; 'bilinear', 'bicubic' and "
            "'lanczos' 4-D; 'trilinear' 5-D; and 'nearest', 'nearest-exact' and 'area' any of these."
        )
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError(f"{_OP}: mode 'lanczos' requires antialias=True, and does not take align_corners=True.")


def _snaps_to_whole_factors(input: Tensor, sizes: Shape) -> bool:
    """Whether PyTorch would run the "nearest" kernel that disregards the factor if a size is kept or doubled."""
    return (len(sizes) == 2 and sum(sizes) <= 128) or (input.shape[1] > 3 and is_channels_last(input))


def _resize_bytes(input: Tensor, rows: Plan, columns: Plan) -> Tensor:
    """Images of bytes are rounded after each pass, the horizontal one first, as in PyTorch and Pillow."""
    image = input.to(dtypes.float64)
    for plans in ((None, columns), (rows, None)):
        image = (resampled(image, plans) + 0.5).floor().clamp(0, 255)
    return image.to(dtypes.uint8)


@public(into=FUNCTIONAL, autocast="float32 on gpu")
def interpolate(
    input: Tensor,
    size: Dims | None = None,
    scale_factor: Factors = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize the dimensions after `(batch, channels)` to `size`, or by `scale_factor`.

    Args:
        mode: "nearest", "nearest-exact" (which measures from the centres of elements), "area", "linear", "bilinear",
            "trilinear", "bicubic" or "lanczos".
        align_corners: Line up the centres of the first and last elements, rather than their outer edges.
        recompute_scale_factor: Sample by the ratio of the rounded sizes, rather than by `scale_factor`.
        antialias: Widen the filter when shrinking an image, as Pillow does.

    >>> F.interpolate(rl.tensor([[[0.0, 4.0]]]), 5, mode="linear", align_corners=True)
    tensor([[[0., 1., 2., 3., 4.]]])
    """
    shape, dtype = input._shape, input._kind.dtype
    spatial = shape[2:]
    sizes, factors = _sizes_and_factors(spatial, size, scale_factor, recompute_scale_factor)
    _check_mode(mode, len(shape) - 2, align_corners, antialias)
    if mode == "area":
        return _AREA[len(sizes) - 1](input, sizes)
    if min(*shape[1:], *sizes) < 1:
        raise RuntimeError(f"{_OP}: sizes must be greater than 0, but for the batch. Got shape {shape} and {sizes}.")
    check_sizes(_OP, (*shape[:2], *sizes))
    if dtype is not dtypes.uint8 or _SMOOTH.get(mode, 2) != 2:
        check_dtype(_OP, dtype, dtypes.REAL_FLOATS)
    if mode == "nearest" and _snaps_to_whole_factors(input, sizes):
        factors = [None if new in (old, 2 * old) else factor for old, new, factor in zip(spatial, sizes, factors)]
    options = (bool(align_corners), bool(antialias), dtype)
    plans = [(mode, *each, *options) for each in zip(spatial, sizes, factors)]
    if dtype is dtypes.uint8 and mode in _SMOOTH:
        return _resize_bytes(input, *plans)
    return narrowed(resampled(widened(input), plans), input)


def _warn_of_deprecation(op: str) -> None:
    warn(f"`nn.functional.{op}` is deprecated. Call `interpolate`, with a mode.")


@public(into=FUNCTIONAL)
def upsample(
    input: Tensor,
    size: Dims | None = None,
    scale_factor: Factors = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """A deprecated name of `interpolate`."""
    _warn_of_deprecation("upsample")
    return interpolate(input, size, scale_factor, mode, align_corners)


@public(into=FUNCTIONAL)
def upsample_nearest(input: Tensor, size: Dims | None = None, scale_factor: Factors = None) -> Tensor:
    """Deprecated: `interpolate` in mode "nearest"."""
    _warn_of_deprecation("upsample_nearest")
    return interpolate(input, size, scale_factor)


@public(into=FUNCTIONAL)
def upsample_bilinear(input: Tensor, size: Dims | None = None, scale_factor: Factors = None) -> Tensor:
    """Deprecated: `interpolate` in mode "bilinear" with `align_corners`."""
    _warn_of_deprecation("upsample_bilinear")
    return interpolate(input, size, scale_factor, "bilinear", True)
