"""Running sums, products and extremes along a dimension, and `prod`, whose derivative is made of them."""

from __future__ import annotations

from typing import Any

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.dtypes import NUMBERS, REALS, DType
from rushlight._base.quiet import quietly
from rushlight._core.arguments import as_int, normalize_dim, reduced_dims
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, along_dims, like_input
from rushlight._dispatch.public import public
from rushlight._dispatch.reduction import Reduction
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.joining import cat
from rushlight._ops.base.slicing import along
from rushlight._ops.base.sums import accumulated, with_kept_dims


def scan(primitive: Primitive, input: Tensor, dim: int, *options: Any) -> Any:
    """Apply a primitive that takes `(input, dim, *options)`. A 0-d tensor is a line of one element."""
    ndim = input._ndim
    dim = normalize_dim(primitive.name, dim, ndim)
    if ndim:
        return primitive(input, dim, *options)
    lines = primitive(input[None], 0, *options)
    return [line[0] for line in lines] if type(lines) is tuple else lines[0]


def _delayed(input: Tensor, dim: int, first: int) -> Tensor:
    """`input` moved one place along `dim`, with `first` in the gap."""
    start = input[along(dim, slice(1))]
    return cat([start.new_full(start.shape, first), input[along(dim, slice(-1))]], dim)


def _recurrence_rule(grad: Tensor, needs: Any, factors: Tensor, dim: int, reverse: bool, result: Tensor) -> Any:
    by_terms = recurrence(factors.conj(), grad, dim, not reverse)
    if not needs[0]:
        return None, by_terms, None, None
    earlier, later = (by_terms, result.conj()) if reverse else (result.conj(), by_terms)
    return _delayed(earlier, dim, 0) * later, by_terms, None, None


# `result[i] = terms[i] + factors[i] * result[i - 1]`, or with `reverse` the transpose of that map. The derivatives of
# the scans that multiply are such recurrences, which never divide by an element and so hold at zeros too.
recurrence = Primitive(
    "linear_recurrence",
    forward=lambda xp, factors, terms, dim, reverse: _native.linear_recurrence(factors, terms, dim, reverse),
    backward=_recurrence_rule,
    finished=True,
    shape=like_input,
    batch=along_dims,
    operands="factors terms",
)


def _accumulate(xp: Any, ufunc: Any, input: Array, dim: int) -> Array:
    return ufunc.accumulate(input, dim, input.dtype, xp.empty(input.shape, input.dtype))


def _running_sums(xp: Any, input: Array, dim: int, reverse: bool) -> Array:
    # Only derivatives run in reverse, and integers have none.
    return _native.cumsum(input, dim, reverse) if input.dtype.kind in "fc" else _accumulate(xp, xp.add, input, dim)


def _running_products(xp: Any, input: Array, dim: int) -> Array:
    return _native.cumprod(input, dim, False) if input.dtype.kind in "fc" else _accumulate(xp, xp.multiply, input, dim)


def _cumprod_rule(grad: Tensor, input: Tensor, dim: int, result: Tensor) -> Tensor:
    return _delayed(result, dim, 1).conj() * recurrence(input.conj(), grad, dim, True)


_cumsum = Primitive(
    "cumsum",
    forward=_running_sums,
    d_input=lambda grad, dim, reverse: _cumsum(grad, dim, not reverse),
    dtypes=NUMBERS,
    finished=True,
    linear=True,
    shape=like_input,
    batch=along_dims,
)
_cumprod = Primitive(
    "cumprod",
    forward=_running_products,
    d_input=_cumprod_rule,
    dtypes=NUMBERS,
    finished=True,
    shape=like_input,
    batch=along_dims,
)


@public(method=True, inplace=True, out="dtype", autocast="float32 on gpu")
def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """Return the running sums along `dim`.

    >>> rl.tensor([1, 2, 3]).cumsum(0)
    tensor([1, 3, 6])
    """
    return scan(_cumsum, accumulated("cumsum", input, dtype), dim, False)


@public(method=True, inplace=True, out="dtype", autocast="float32 on gpu")
def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """Return the running products along `dim`."""
    return scan(_cumprod, accumulated("cumprod", input, dtype), dim)


def _prod_rule(grad: Tensor, input: Tensor, dims: Shape, keepdim: bool) -> Tensor:
    """Each element's slope is the product of those before it times that of those after it."""
    if not dims:
        return grad
    ends = tuple(range(-len(dims), 0))
    moved = input.movedim(dims, ends)
    lines = moved.flatten(ends[0])
    last = lines.ndim - 1
    before, after = (_delayed(_cumprod(each, last), last, 1) for each in (lines, lines.flip(last)))
    others = (before * after.flip(last)).reshape(moved.shape).movedim(ends, dims)
    return with_kept_dims(grad, input.shape, dims, keepdim) * others.conj()


def _product(xp: Any, input: Array, dims: Shape, keepdim: bool) -> Array:
    if input.dtype.kind == "f":
        return _native.prod(input, dims, keepdim)
    return xp.asarray(quietly(xp.multiply.reduce, input, dims, input.dtype, None, keepdim), order="C")


_prod = Reduction("prod", forward=_product, d_input=_prod_rule, finished=True)


@public(method=True, out="dtype", autocast="float32")
def prod(input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DType | None = None) -> Tensor:
    """Return the product of all elements, or along `dim`."""
    dims = reduced_dims("prod", None if dim is None else as_int("prod", "dim", dim), input._ndim)
    return _prod(accumulated("prod", input, dtype), dims, bool(keepdim))


def _running_extreme(name: str, largest: bool) -> Primitive:
    """The index is that of the latest of equal extremes, or of the latest NaN."""

    def forward(xp: Any, input: Array, dim: int) -> tuple[Array, Array]:
        if input.dtype.kind == "f":
            return _native.running_extremes(input, dim, largest)
        values = _accumulate(xp, xp.maximum if largest else xp.minimum, input, dim)
        places = xp.arange(input.shape[dim]).reshape(-1, *[1] * (input.ndim - dim - 1))
        return values, _accumulate(xp, xp.maximum, (input == values) * places, dim)

    return Primitive(
        name,
        forward=forward,
        d_input=lambda grad, dim, extras: grad.new_zeros(grad.shape).scatter_add(dim, extras[0], grad),
        auxiliary=True,
        dtypes=REALS,
        finished=True,
        shape=lambda input, dim: [(input.shape, input.dtype), (input.shape, dtypes.int64)],
        batch=along_dims,
    )


_cummax, _cummin = _running_extreme("cummax", True), _running_extreme("cummin", False)
_MaxResults, _MinResults = named_results("cummax", "values", "indices"), named_results("cummin", "values", "indices")


@public(method=True, out=True)
def cummax(input: Tensor, dim: int) -> Any:
    """Return `(values, indices)` of the largest element so far along `dim`."""
    return _MaxResults(scan(_cummax, input, dim))


@public(method=True, out=True)
def cummin(input: Tensor, dim: int) -> Any:
    """Return `(values, indices)` of the smallest element so far along `dim`."""
    return _MinResults(scan(_cummin, input, dim))
