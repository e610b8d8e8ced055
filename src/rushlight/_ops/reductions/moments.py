"""Variances, standard deviations, covariances and correlations."""

from __future__ import annotations

import math
from typing import Any

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._core.arguments import reduced_dims
from rushlight._core.promotion import as_number, floating, promote_types
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.public import public
from rushlight._dispatch.reduction import Reduction
from rushlight._memory.layout import Shape
from rushlight._ops.base.checks import check_range, check_true
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.reshaping import view_as_complex, view_as_real
from rushlight._ops.base.sums import averaged, check_floating, count_along, with_kept_dims
from rushlight._ops.reductions.vector_norms import over_nonzero, vector_norm


def _scaled_deviations(scale: Tensor, input: Tensor, dims: Shape, keepdim: bool, freedom: float) -> Tensor:
    scale = with_kept_dims(scale, input._shape, dims, keepdim)
    deviations = input - averaged(input, dims, True)
    # With no degrees of freedom the slope is infinite, and PyTorch drops the deviation's sign.
    return deviations * (scale / freedom) if freedom else deviations.abs() * (scale * math.inf)


_var = Reduction(
    "var",
    forward=lambda xp, input, dims, keepdim, freedom: _native.variance(input, dims, keepdim, freedom, False),
    d_input=lambda grad, input, dims, keepdim, freedom: _scaled_deviations(grad, input, dims, keepdim, freedom / 2),
    finished=True,
)
_std = Reduction(
    "std",
    forward=lambda xp, input, dims, keepdim, freedom: _native.variance(input, dims, keepdim, freedom, True),
    d_input=lambda grad, input, dims, keepdim, freedom, result: _scaled_deviations(
        over_nonzero(grad, result), input, dims, keepdim, freedom
    ),
    finished=True,
)


def _warn_of_no_freedom(op: str, count: Any, correction: Any) -> None:
    warn(
        f"{op}(): degrees of freedom is <= 0: the correction {correction} is not less than the {count} observations. "
        "Pass correction=0, or more data."
    )


def _spread(
    op: str, primitive: Reduction, input: Tensor, dim: Any, unbiased: Any, keepdim: bool, correction: Any
) -> Any:
    """The variance or the deviation, and the dimensions that were reduced."""
    if type(dim) is bool and unbiased is None:
        dim, unbiased = None, dim
    if unbiased is not None:
        if type(unbiased) is not bool or correction is not None:
            raise TypeError(f"{op}: give either unbiased, a bool, or correction; got {unbiased!r} and {correction!r}.")
        correction = unbiased
    kind, shape = input._kind, input._shape
    if not kind.differentiable:
        check_floating(op, kind.dtype)
    dims = reduced_dims(op, dim, len(shape))
    count = count_along(shape, dims)
    freedom: Any = count - (1 if correction is None else as_number(op, correction))
    if freedom <= 0:
        if all(size or place in dims for place, size in enumerate(shape)):
            _warn_of_no_freedom(op, count, count - freedom)
        freedom = 0
    if not kind.dtype.is_complex:
        return primitive(input, dims, bool(keepdim), float(freedom)), dims
    parts = primitive(view_as_real(input.resolve_conj()), dims, bool(keepdim), float(freedom))
    return parts.sum(-1) if primitive is _var else vector_norm(parts, 2, -1), dims


@public(method=True, out="widen")
def var(
    input: Tensor,
    dim: Dims | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """Return the variance: the squared deviations from the mean, summed and divided by their count less `correction`.

    `correction` is 1 unless given. `unbiased=False` is an older way to make it 0.

    >>> rl.tensor([1.0, 2.0, 6.0]).var()
    tensor(7.)
    """
    return _spread("var", _var, input, dim, unbiased, keepdim, correction)[0]


@public(method=True, out="widen")
def std(
    input: Tensor,
    dim: Dims | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """Return the square root of `var`. Where it is zero, so is its gradient."""
    return _spread("std", _std, input, dim, unbiased, keepdim, correction)[0]


@public
def var_mean(
    input: Tensor,
    dim: Dims | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """Return `var` and `mean` along the same dimensions."""
    variance, dims = _spread("var_mean", _var, input, dim, unbiased, keepdim, correction)
    return variance, averaged(input, dims, bool(keepdim))


@public
def std_mean(
    input: Tensor,
    dim: Dims | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """Return `std` and `mean` along the same dimensions."""
    deviation, dims = _spread("std_mean", _std, input, dim, unbiased, keepdim, correction)
    return deviation, averaged(input, dims, bool(keepdim))


_BAD_WEIGHTS = ("RuntimeError", "cov: {}, but got {found}.")


def _check_weights(name: str, weights: Tensor | None, count: int, accepted: frozenset[dtypes.DType], kind: str) -> None:
    if weights is None:
        return
    if weights.ndim > 1 or weights.numel() != count or weights.dtype not in accepted:
        raise RuntimeError(
            f"cov: {name} must be a vector of {kind}, one for each of the {count} observations, but has shape "
            f"{tuple(weights.shape)} and dtype {weights.dtype}."
        )
    check_range(weights, 0, math.inf, False, False, False, (*_BAD_WEIGHTS, f"{name} cannot be negative"))


@public(method=True)
def cov(
    input: Tensor, *, correction: int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """Return the covariance matrix of the rows of `input`, whose columns are observations.

    `fweights` says how many times each observation was made, and `aweights` how much each counts.
    """
    if input.ndim > 2 or input.dtype is dtypes.bool_:
        raise RuntimeError(
            f"cov: needs a vector or a matrix of numbers, but got shape {tuple(input.shape)} and dtype {input.dtype}."
        )
    rows = input if input.ndim == 2 else input.reshape(1, input.numel())
    count = rows.shape[1]
    _check_weights("fweights", fweights, count, dtypes.INTEGERS, "integers")
    _check_weights("aweights", aweights, count, dtypes.REAL_FLOATS, "floats")
    dtype = floating(rows.dtype if aweights is None else promote_types(rows.dtype, aweights.dtype))
    rows = cast(rows, dtypes.computed_in(dtype))

    weights = aweights if fweights is None else fweights if aweights is None else fweights * aweights
    if weights is None:
        if count <= correction and len(rows):
            _warn_of_no_freedom("cov", count, correction)
        deviations = rows - rows.mean(1, True)
        return cast((deviations @ deviations.mH / max(count - correction, 0)).squeeze(), dtype)

    weights = cast(weights, rows.dtype.to_real())
    total = weights.sum()
    if count:
        check_true(total != 0, weights, (*_BAD_WEIGHTS, "the weights must not sum to zero"))
    # Shares that sum to exactly 1 leave a single observation with no deviation at all.
    shares = weights / total
    deviations = rows - (rows * shares).sum(1, True)
    freedom = total - correction * (1 if aweights is None else (shares * aweights).sum())
    # With no freedom the divisor is a zero that does not depend on the weights.
    is_free = freedom > 0
    if not intercepted() and input.is_cpu and len(rows) and not is_free:
        _warn_of_no_freedom("cov", f"{total.item():g} weighted", correction)
    return cast((deviations @ (deviations * weights).mH / freedom.where(is_free, 1) / is_free).squeeze(), dtype)


@public(method=True)
def corrcoef(input: Tensor) -> Tensor:
    """Return the matrix of Pearson correlations between the rows of `input`."""
    covariance = cov(input)
    if not covariance.ndim:
        return covariance / covariance
    deviations = covariance.diagonal().real.sqrt()
    correlation = covariance / deviations[:, None] / deviations
    if correlation.is_complex():
        return view_as_complex(view_as_real(correlation.resolve_conj().contiguous()).clamp(-1, 1))
    return correlation.clamp(-1, 1)
