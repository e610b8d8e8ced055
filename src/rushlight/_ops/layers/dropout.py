"""Dropout: zeroing elements or whole channels at random."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._core.kinds import CPU_FLOAT32
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.formats import strides_for_copy
from rushlight._memory.layout import Shape
from rushlight._ops.random.fills import MASK, as_real

# Minus the value that SELU tends to on the left, at which alpha dropout puts what it drops.
_SELU_FLOOR = 1.7580993408473766


def _checked(op: str, p: float, error: type[Exception] = RuntimeError) -> float:
    chance = as_real(op, "p", p)
    if not 0 <= chance <= 1:
        raise error(f"{op}: the dropout probability has to be between 0 and 1, but got {p}.")
    return chance


def _mask(op: str, input: Tensor, p: float, value: float, channel_dims: int | None) -> Tensor:
    """Zero with the chance `p`, and else `value`. One draw serves all dimensions after the first `channel_dims`."""
    if not input._kind.differentiable:
        raise RuntimeError(f"{op}: cannot rescale a tensor of {input.dtype}. Convert it, as with `.float()`.")
    if channel_dims is None:
        return MASK.like(op, input, None, 1 - p, value)
    shape: Shape = input._shape
    if len(shape) < channel_dims:
        raise RuntimeError(f"{op}: needs at least 2 dimensions, for the batch and the channels, but got shape {shape}.")
    shape = shape[:channel_dims] + (1,) * (len(shape) - channel_dims)
    return MASK.new(op, input._kind, shape, None, None, 1 - p, value)


def _drop(op: str, input: Tensor, p: float, train: bool, inplace: bool, channel_dims: int | None = None) -> Tensor:
    if not (input._numel and train and p):
        return input
    if p == 1:
        factor = input.new_zeros(())
    else:
        # PyTorch divides in the input's precision, which can change the last bit.
        scale = float(1 / np.float32(1 - p)) if input._kind.wide is CPU_FLOAT32 else 1 / (1 - p)
        factor = _mask(op, input, p, scale, channel_dims)
    return input.mul_(factor) if inplace else input * factor


def _drop_alpha(
    op: str, input: Tensor, p: float, train: bool, inplace: bool, channel_dims: int | None = None
) -> Tensor:
    if not (input._numel and train and 0 < p < 1):
        return _drop(op, input, p, train, inplace)
    # This scale and shift bring the mean back to 0 and the variance to 1.
    scale = ((1 - p) * (1 + p * _SELU_FLOOR**2)) ** -0.5
    kept = _mask(op, input, p, 1.0, channel_dims)
    shift = (kept - 1) * (scale * _SELU_FLOOR) + scale * _SELU_FLOOR * p
    return input.mul_(kept * scale).add_(shift) if inplace else input * (kept * scale) + shift


@public(into=FUNCTIONAL)
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """While `training`, zero each element with the chance `p`, and divide the others by `1 - p`."""
    return _drop("dropout", input, _checked("dropout", p, ValueError), training, inplace)


@public(into=FUNCTIONAL)
def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Apply `dropout` to whole channels of a tensor of shape (N, C, L) or (C, L)."""
    p = _checked("dropout1d", p, ValueError)
    if input.ndim not in (2, 3):
        raise RuntimeError(f"dropout1d: expected a 2D or 3D input, (C, L) or (N, C, L), but got {tuple(input.shape)}.")
    return _drop("dropout1d", input, p, training, inplace, input.ndim - 1)


@public(into=FUNCTIONAL)
def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Apply `dropout` to whole channels of a tensor of shape (N, C, H, W). Three dimensions are read as (N, C, L)."""
    p = _checked("dropout2d", p, ValueError)
    if input.ndim != 4:
        warn(
            f"dropout2d: expected (N, C, H, W) but got {tuple(input.shape)}, and takes dimension 1 as the channels. "
            "Use dropout1d or dropout for fewer dimensions."
        )
    return _drop("dropout2d", input, p, training, inplace, 2)


@public(into=FUNCTIONAL)
def dropout3d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Apply `dropout` to whole channels of a tensor of shape (N, C, D, H, W) or (C, D, H, W)."""
    p = _checked("dropout3d", p, ValueError)
    if input.ndim not in (4, 5):
        warn(
            f"dropout3d: expected 4 or 5 dimensions but got {tuple(input.shape)}, and takes dimension 0 as the "
            "channels. Use dropout2d, dropout1d or dropout for fewer dimensions."
        )
    return _drop("dropout3d", input, p, training, inplace, 2 if input.ndim == 5 else 1)


@public(into=FUNCTIONAL)
def alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    """Apply the dropout for SELU networks, which keeps a mean of 0 and a variance of 1."""
    return _drop_alpha("alpha_dropout", input, _checked("alpha_dropout", p, ValueError), training, inplace)


@public(into=FUNCTIONAL)
def feature_alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    """Apply `alpha_dropout` to whole channels of a tensor of shape (N, C, ...)."""
    p = _checked("feature_alpha_dropout", p, ValueError)
    return _drop_alpha("feature_alpha_dropout", input, p, training, inplace, 2)


def _offer_in_torch(name: str, drop: Callable[..., Tensor], inplace: bool, channel_dims: int | None) -> None:
    def function(input: Tensor, p: float, train: bool) -> Tensor:
        """While `train`, drop with the chance `p`: see the dropout functions of `nn.functional`."""
        return drop(name, input, _checked(name, p), train, inplace, channel_dims)

    public(name=name)(function)


for _suffix in ("", "_"):
    _offer_in_torch(f"dropout{_suffix}", _drop, bool(_suffix), None)
    _offer_in_torch(f"feature_dropout{_suffix}", _drop, bool(_suffix), 2)
    _offer_in_torch(f"alpha_dropout{_suffix}", _drop_alpha, bool(_suffix), None)
    _offer_in_torch(f"feature_alpha_dropout{_suffix}", _drop_alpha, bool(_suffix), 2)


@public
def native_dropout(input: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    """Return the result of `dropout`, and the mask of the elements that it kept. A `train` of None counts as true."""
    kind = input._kind.with_dtype(dtypes.bool_)
    p, strides = _checked("native_dropout", p), strides_for_copy("native_dropout", input, None)
    if train is not None and not train:
        return input.clone(), input.new_ones(input._shape, dtype=dtypes.bool_)
    kept = MASK.new("native_dropout", kind, input._shape, strides, None, 1 - p, 1.0)
    return (input * kept).mul_(1 / (1 - p) if p < 1 else 0.0), kept
