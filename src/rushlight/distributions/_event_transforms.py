"""Transforms that map whole vectors and matrices: onto the simplex, onto Cholesky factors, and between shapes."""

from __future__ import annotations

import math
from typing import Any

import rushlight as rl
from rushlight import Size, Tensor
from rushlight.nn.functional import logsigmoid

from . import constraints
from ._scalar_transforms import TanhTransform, inside_unit_interval
from ._transform import Shape, Transform, _FixedTransform
from .utils import _matrix_size, tril_matrix_to_vec, vec_to_tril_matrix

_REAL_MATRIX = constraints.independent(constraints.real, 2)


def _split_shape(transform: Transform, shape: Shape, event_dim: int) -> tuple[Any, Any]:
    split = len(shape) - event_dim
    if split < 0:
        name = type(transform).__name__
        raise ValueError(f"{name}: events have {event_dim} dimensions, but the shape is only {tuple(shape)}.")
    return shape[:split], shape[split:]


def _shifted_right(value: Tensor, first: float) -> Tensor:
    """Put `first` before the entries of the last dimension."""
    return rl.cat([value.new_full((*value.shape[:-1], 1), first), value], -1)


class SoftmaxTransform(_FixedTransform):
    """`y = softmax(x)`. It is not one-to-one, so it suits optimization but cannot transform a density."""

    domain = constraints.real_vector
    codomain = constraints.simplex

    def _call(self, x: Tensor) -> Tensor:
        return x.softmax(-1)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def forward_shape(self, shape: Shape) -> Any:
        _split_shape(self, shape, 1)
        return shape

    inverse_shape = forward_shape


class StickBreakingTransform(_FixedTransform):
    """Maps n numbers one-to-one to n + 1 probabilities: each number decides what share of the rest to break off.

    Zeros map to equal probabilities.
    """

    domain = constraints.real_vector
    codomain = constraints.simplex
    bijective = True

    def _call(self, x: Tensor) -> Tensor:
        share = inside_unit_interval((x - _log_pieces_after(x)).sigmoid())
        rest = _shifted_right((1 - share).cumprod(-1), 1)
        return rl.cat([share * rest[..., :-1], rest[..., -1:]], -1)

    def _inverse(self, y: Tensor) -> Tensor:
        pieces = y[..., :-1]
        rest = (1 - pieces.cumsum(-1)).clamp(min=rl.finfo(y.dtype).tiny)
        return pieces.log() - rest.log() + _log_pieces_after(pieces)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        # The Jacobian is triangular, with piece * (1 - share) on its diagonal.
        return (y[..., :-1].log() + logsigmoid(_log_pieces_after(x) - x)).sum(-1)

    def forward_shape(self, shape: Shape) -> Any:
        batch, (length,) = _split_shape(self, shape, 1)
        return Size((*batch, length + 1))

    def inverse_shape(self, shape: Shape) -> Any:
        batch, (length,) = _split_shape(self, shape, 1)
        return Size((*batch, length - 1))


def _log_pieces_after(x: Tensor) -> Tensor:
    return rl.arange(x.shape[-1], 0, -1, dtype=x.dtype, device=x.device).log()


class CorrCholeskyTransform(Transform):
    """Maps `n * (n - 1) / 2` numbers one-to-one to the Cholesky factor of an n by n correlation matrix.

    Each row starts with length 1. Going right, each entry takes the fraction `tanh(x)` of the length that is left.
    """

    domain = constraints.real_vector
    codomain = constraints.corr_cholesky
    bijective = True

    def _call(self, x: Tensor) -> Tensor:
        limit = 1 - rl.finfo(x.dtype).eps
        fraction = vec_to_tril_matrix(x.tanh().clamp(-limit, limit), -1)
        length_left = _shifted_right((1 - fraction.square()).sqrt().cumprod(-1)[..., :-1], 1)
        return (fraction + rl.eye(fraction.shape[-1], dtype=x.dtype, device=x.device)) * length_left

    def _inverse(self, y: Tensor) -> Tensor:
        return (tril_matrix_to_vec(y, -1) / self._squared_length_left(y).sqrt()).atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor, intermediates: None = None) -> Tensor:
        return (TanhTransform().log_abs_det_jacobian(x, x) + self._squared_length_left(y).log() / 2).sum(-1)

    @staticmethod
    def _squared_length_left(y: Tensor) -> Tensor:
        return tril_matrix_to_vec(_shifted_right(1 - y[..., :-1].square().cumsum(-1), 1), -1)

    def forward_shape(self, shape: Shape) -> Any:
        batch, (length,) = _split_shape(self, shape, 1)
        size = _matrix_size(length, -1)
        return Size((*batch, size, size))

    def inverse_shape(self, shape: Shape) -> Any:
        batch, (rows, columns) = _split_shape(self, shape, 2)
        if rows != columns:
            raise ValueError(f"CorrCholeskyTransform: the matrices must be square, but are {rows} by {columns}.")
        return Size((*batch, rows * (rows - 1) // 2))


def _to_lower_cholesky(x: Tensor) -> Tensor:
    return x.tril(-1) + x.diagonal(0, -2, -1).exp().diag_embed()


def _from_lower_cholesky(y: Tensor) -> Tensor:
    return y.tril(-1) + y.diagonal(0, -2, -1).log().diag_embed()


class LowerCholeskyTransform(_FixedTransform):
    """Keeps a matrix's lower triangle and exponentiates its diagonal."""

    domain = _REAL_MATRIX
    codomain = constraints.lower_cholesky

    def _call(self, x: Tensor) -> Tensor:
        return _to_lower_cholesky(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return _from_lower_cholesky(y)


class PositiveDefiniteTransform(_FixedTransform):
    """`y = L @ L.mT`, where `L` is the `LowerCholeskyTransform` of `x`."""

    domain = _REAL_MATRIX
    codomain = constraints.positive_definite

    def _call(self, x: Tensor) -> Tensor:
        factor = _to_lower_cholesky(x)
        return factor @ factor.mT

    def _inverse(self, y: Tensor) -> Tensor:
        return _from_lower_cholesky(rl.linalg.cholesky(y))


class ReshapeTransform(Transform):
    """Gives events of `in_shape` the shape `out_shape`."""

    bijective = True

    def __init__(self, in_shape: Shape, out_shape: Shape, cache_size: int = 0) -> None:
        if math.prod(in_shape) != math.prod(out_shape):
            raise ValueError(
                f"ReshapeTransform: shapes {tuple(in_shape)} and {tuple(out_shape)} differ in their number of elements."
            )
        super().__init__(cache_size)
        self.in_shape = Size(in_shape)
        self.out_shape = Size(out_shape)

    @constraints.dependent_property
    def domain(self) -> constraints.Constraint:
        return constraints.independent(constraints.real, len(self.in_shape))

    @constraints.dependent_property
    def codomain(self) -> constraints.Constraint:
        return constraints.independent(constraints.real, len(self.out_shape))

    def _call(self, x: Tensor) -> Tensor:
        return x.reshape(_split_shape(self, x.shape, len(self.in_shape))[0] + self.out_shape)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.reshape(_split_shape(self, y.shape, len(self.out_shape))[0] + self.in_shape)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x.new_zeros(_split_shape(self, x.shape, len(self.in_shape))[0])

    def forward_shape(self, shape: Shape) -> Any:
        return self._replace_event(shape, self.in_shape, self.out_shape)

    def inverse_shape(self, shape: Shape) -> Any:
        return self._replace_event(shape, self.out_shape, self.in_shape)

    def _replace_event(self, shape: Shape, old: Size, new: Size) -> Size:
        batch, event = _split_shape(self, shape, len(old))
        if tuple(event) != old:
            raise ValueError(f"ReshapeTransform: shape {tuple(shape)} does not end in {tuple(old)}.")
        return Size((*batch, *new))

    def _rebuilt(self, cache_size: int) -> Transform:
        return ReshapeTransform(self.in_shape, self.out_shape, cache_size)
