"""Medians and quantiles."""

from __future__ import annotations

import math
from typing import Any

from rushlight._base import dtypes
from rushlight._base.limits import iinfo
from rushlight._core.arguments import as_int, check_dtype, check_same_dtype, normalize_dim
from rushlight._core.promotion import as_number
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import public
from rushlight._dispatch.reduction import Reduction
from rushlight._dispatch.results import named_results
from rushlight._ops.base.checks import check_range, refusal
from rushlight._ops.elementwise.comparison import where
from rushlight._ops.reductions.extrema import nonempty_dims, share_among_ties

_ORDERED = dtypes.REALS - dtypes.BOOLS
_INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")


_value = Reduction("median", forward="input dims keepdim skip_nan", d_input=share_among_ties)
_index = Reduction("median_index", forward="input dims keepdim skip_nan", returns=dtypes.int64)
_RESULTS = {name: named_results(name, "values", "indices") for name in ("median", "nanmedian")}


def _median(op: str, input: Tensor, dim: int | None, keepdim: bool) -> Any:
    check_dtype(op, input.dtype, _ORDERED)
    skip_nan = op == "nanmedian"
    if dim is None:
        if keepdim:
            raise TypeError(f"{op}: keepdim needs a dim to keep. Name one.")
        if not input.numel():
            return input.new_full((), math.nan if input.is_floating_point() else iinfo(input.dtype).min)
        return _value(input, tuple(range(input.ndim)), False, skip_nan)
    dims = nonempty_dims(op, input, as_int(op, "dim", dim))
    if not dims:
        return _median(op, input[None], 0, False)
    indices = _index(input, dims, True, skip_nan)
    found = (input.gather(dim, indices), indices)
    return _RESULTS[op](found if keepdim else [each.squeeze(dim) for each in found])


@public(method=True, out=True)
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """Return the middle element, or the lower of the middle two; given `dim`, `(values, indices)` along it.

    >>> rl.tensor([4, 1, 3, 2]).median()
    tensor(2)
    """
    return _median("median", input, dim, keepdim)


@public(method=True, out=True)
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """Like `median`, among the elements that are not NaN."""
    return _median("nanmedian", input, dim, keepdim)


_BAD_FRACTION = ("RuntimeError", "{}: q must be in the range [0, 1], but got {found}.")


def _fractions(op: str, input: Tensor, q: Tensor | float) -> Tensor:
    if not isinstance(q, Tensor):
        if not 0 <= as_number(op, q).real <= 1:
            raise refusal((*_BAD_FRACTION, op), str(q))
        return input.new_full((), q)
    if q.ndim > 1:
        raise RuntimeError(f"{op}: q must be a number or a vector, but has shape {tuple(q.shape)}.")
    check_same_dtype(op, input, q)
    check_range(q, 0, 1, False, False, False, (*_BAD_FRACTION, op))
    return q


def _quantile(op: str, input: Tensor, q: Tensor | float, dim: int | None, keepdim: bool, interpolation: str) -> Tensor:
    if input.dtype not in (dtypes.float32, dtypes.float64) or not input.numel():
        raise RuntimeError(
            f"{op}: the input must be a non-empty float32 or float64 tensor, but has shape {tuple(input.shape)} and "
            f"dtype {input.dtype}."
        )
    if interpolation not in _INTERPOLATIONS:
        raise RuntimeError(f"{op}: interpolation must be one of {_INTERPOLATIONS}, but got {interpolation!r}.")
    q = _fractions(op, input, q)
    if dim is not None:
        dim = normalize_dim(op, dim, input.ndim)
    if dim is None or not input.ndim:
        lines = input.reshape(*[1] * (input.ndim if keepdim else 0), -1)
    else:
        lines = input.unsqueeze(-1).transpose(dim, -1) if keepdim else input.movedim(dim, -1)

    count = lines.shape[-1]
    numbers = (lines == lines).sum(-1, True)
    # Beyond this length float32 cannot tell every place from the next.
    fractions = q.reshape(-1) if count <= 1 << 24 else q.reshape(-1).double()
    places = fractions * (numbers - 1).clamp(min=0)
    if op == "quantile":
        places = where(numbers < count, count - 1, places)  # NaN sorts last.
    ordered = lines.sort(-1).values
    if interpolation in ("linear", "midpoint"):
        floor = places.detach().floor()
        below, above = (ordered.gather(-1, each.long()) for each in (floor, places.ceil()))
        found = below.lerp(above, (places - floor).to(input.dtype) if interpolation == "linear" else 0.5)
    else:
        rounded = {"lower": places.floor, "higher": places.ceil, "nearest": places.round}[interpolation]()
        found = ordered.gather(-1, rounded.long())
    return found.movedim(-1, 0).contiguous() if q.ndim else found.squeeze(-1)


@public(method=True, out=True, autocast="float32 on cpu")
def quantile(
    input: Tensor, q: Tensor | float, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    """Return the value that a fraction `q` of the elements lie below, overall or along `dim`.

    For a vector `q` the results are stacked along a new first dimension. `interpolation` says what lies between two
    elements: "linear", "lower", "higher", "midpoint" or "nearest".
    """
    return _quantile("quantile", input, q, dim, keepdim, interpolation)


@public(method=True, out=True, autocast="float32 on cpu")
def nanquantile(
    input: Tensor, q: Tensor | float, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    """Like `quantile`, among the elements that are not NaN."""
    return _quantile("nanquantile", input, q, dim, keepdim, interpolation)
