"""Determinants and their logarithms, from the LU factorization."""

from __future__ import annotations

import math
from typing import Any

from rushlight._backends.cpu.elimination import lu_factor, lu_invert
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, like_input, over_leading_dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.linalg.matrices import check_square, diagonals
from rushlight._ops.linalg.solvers import inverted


def _diagonal_and_parity(xp: Any, factors: Array, pivots: Array) -> tuple[Array, Array]:
    """The diagonal of U in double precision, where its product is slow to overflow, and the determinant of P."""
    swaps = xp.add.reduce(pivots != xp.arange(1, pivots.shape[-1] + 1), -1)
    return diagonals(factors).astype(xp.promote_types(factors.dtype, xp.float64)), 1 - swaps % 2 * 2


def _wide_determinants(xp: Any, factors: Array, pivots: Array) -> Array:
    diagonal, parity = _diagonal_and_parity(xp, factors, pivots)
    return xp.multiply.reduce(diagonal, -1) * parity


def _determinants(xp: Any, matrices: Array) -> Array:
    return xp.asarray(_wide_determinants(xp, *lu_factor(matrices)), matrices.dtype)


def _adjugates(xp: Any, matrices: Array) -> Array:
    """The determinant times the inverse, continued to singular matrices by way of their singular values."""
    factors, pivots = lu_factor(matrices)
    inverses = lu_invert(factors, pivots)
    adjugates = (_wide_determinants(xp, factors, pivots)[..., None, None] * inverses).astype(matrices.dtype)
    singular = ~xp.isfinite(inverses).all((-2, -1)) & xp.isfinite(matrices).all((-2, -1))
    if singular.any():
        left, values, right = xp.linalg.svd(matrices[singular])
        others = xp.where(xp.eye(values.shape[-1], dtype=bool), 1, values[..., None, :]).prod(-1)
        scales = _determinants(xp, left @ right)[..., None] * others
        adjugates[singular] = ((left * scales.conj()[..., None, :]) @ right).mT.conj()
    return adjugates


def _adjugate_rule(grad: Tensor, matrices: Tensor, result: Tensor) -> Tensor:
    inverse = inverted(matrices, None)[0].mH
    return (result.conj() * grad).sum((-2, -1), True) * inverse - inverse @ grad @ result.mH


_adjugate = Primitive(
    "adjugate", forward=_adjugates, d_matrices=_adjugate_rule, shape=like_input, batch=over_leading_dims
)
_det = Primitive(
    "linalg_det",
    forward=_determinants,
    d_matrices=lambda grad, matrices: grad[..., None, None] * _adjugate(matrices).mH,
    shape=lambda matrices: (matrices.shape[:-2], matrices.dtype),
    batch=over_leading_dims,
)


def _signs_and_logs(xp: Any, matrices: Array) -> tuple[Array, Array]:
    diagonal, parity = _diagonal_and_parity(xp, *lu_factor(matrices))
    sign, log = xp.multiply.reduce(xp.sign(diagonal), -1) * parity, xp.add.reduce(xp.log(xp.abs(diagonal)), -1)
    return xp.asarray(sign, matrices.dtype), xp.asarray(log, matrices.real.dtype)


def _slogdet_rule(grad: Any, matrices: Tensor, result: Any) -> Tensor:
    (by_sign, by_log), sign = grad, result[0]
    weight = sign.new_zeros(sign.shape) if by_log is None else by_log
    if by_sign is not None and sign.is_complex():
        # The angle of the sign is the imaginary part of the determinant's logarithm.
        weight = weight + 1j * (by_sign * sign.conj()).imag
    return weight[..., None, None] * inverted(matrices, None)[0].mH


_slogdet = Primitive(
    "linalg_slogdet",
    forward=_signs_and_logs,
    d_matrices=_slogdet_rule,
    shape=lambda matrices: [(matrices.shape[:-2], matrices.dtype), (matrices.shape[:-2], matrices.dtype.to_real())],
    batch=over_leading_dims,
)
_Results, _OlderResults = (named_results(name, "sign", "logabsdet") for name in ("linalg_slogdet", "slogdet"))


@public(into=LINALG, out=True)
def det(A: Tensor) -> Tensor:
    """Return the determinant of each matrix.

    >>> rl.linalg.det(rl.tensor([[1.0, 2.0], [4.0, 4.0]]))
    tensor(-4.)
    """
    check_square("linalg.det", A)
    return _det(A)


@public(name="det", method=True)
def older_det(input: Tensor) -> Tensor:
    """An older spelling of `linalg.det`."""
    return det(input)


@public(into=LINALG, out=True)
def slogdet(A: Tensor) -> Any:
    """Return `(sign, logabsdet)` of each determinant, which stay finite where the determinant would overflow."""
    check_square("linalg.slogdet", A)
    return _Results(_slogdet(A))


@public(name="slogdet", method=True, out=True)
def older_slogdet(input: Tensor) -> Any:
    """An older spelling of `linalg.slogdet`."""
    return _OlderResults(slogdet(input))


@public(method=True)
def logdet(input: Tensor) -> Tensor:
    """Return the logarithm of each determinant: NaN for a negative one of a real matrix."""
    check_square("logdet", input)
    sign, log = _slogdet(input)
    return sign.log() + log if sign.is_complex() else log.masked_fill(sign < 0, math.nan)
