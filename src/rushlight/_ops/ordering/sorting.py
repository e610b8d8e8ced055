"""Sorting, and picking elements by rank. Equal elements keep their order, and NaN counts as the largest."""

from __future__ import annotations

from typing import Any

from rushlight._backends.cpu import arrays as cpu
from rushlight._base import dtypes
from rushlight._core.arguments import as_int, check_dtype, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive, along_dims
from rushlight._dispatch.public import public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.base.outputs import check_apart, laid_out_like, stored
from rushlight._ops.indexing.gathering import gathered
from rushlight._ops.reductions.extrema import nonempty_dims

_SortResults = named_results("sort", "values", "indices")
_TopkResults = named_results("topk", "values", "indices")
_KthvalueResults = named_results("kthvalue", "values", "indices")
_ModeResults = named_results("mode", "values", "indices")


def comparable(xp: Any, input: Array) -> Array:
    """Numbers in the same order as `input`, of a dtype that the native kernels take."""
    dtype = input.dtype
    if dtype.char in "fd" or dtype == xp.int64:
        return input
    if dtype == xp.uint64:
        return xp.asarray(input.view(xp.int64) ^ xp.iinfo(xp.int64).min)
    return cpu.cast(input, xp.dtype(xp.int64 if dtype.kind in "biu" else xp.float32))


# The positions along `dim` of the elements whose ranks are from `first` up to but without `last`.
ranked = Primitive(
    "rank",
    forward="input dim first last descending",
    exact=True,
    finished=True,
    shape=lambda input, dim, first, last, descending: (
        (*input.shape[:dim], last - first, *input.shape[dim + 1 :]),
        dtypes.int64,
    ),
    batch=along_dims,
)


def _ordered_along(op: str, input: Tensor, dim: int) -> tuple[Tensor, int, int]:
    """`input` with at least one dimension, the dimension to order, and its size."""
    shape = input._shape
    dim = normalize_dim(op, dim, len(shape))
    if input._kind.dtype.is_complex:
        raise NotImplementedError(f"{op}: numbers of {input.dtype} have no order. Order `.abs()` or `.real` instead.")
    return (input, dim, shape[dim]) if shape else (input[None], 0, 1)


def _with_values(op: str, input: Tensor, dim: int, indices: Tensor, keepdim: bool = True) -> tuple[Tensor, Tensor]:
    if not input._ndim:
        return input.clone(), input.new_zeros((), dtype=dtypes.int64)
    values = gathered(input, dim, indices, op)
    return (values, indices) if keepdim else (values.squeeze(dim).clone(), indices.squeeze(dim))


@public(method=True, out=True)
def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = False) -> Tensor:
    """Return the indices that sort `input` along `dim`. The sort is stable whatever `stable` says."""
    rows, dim, size = _ordered_along("argsort", input, dim)
    indices = ranked(rows, dim, 0, size, bool(descending))
    return laid_out_like(indices, input) if rows is input else indices[0]


@public(method=True, out=True)
def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> Any:
    """Return `(values, indices)` sorted along `dim`. The sort is stable whatever `stable` says.

    >>> rl.tensor([3, 1, 2]).sort().indices
    tensor([1, 2, 0])
    """
    rows, dim, size = _ordered_along("sort", input, dim)
    values, indices = _with_values("sort", input, dim, ranked(rows, dim, 0, size, bool(descending)))
    return _SortResults((laid_out_like(values, input), laid_out_like(indices, input)))


@public(method=True, out=True)
def msort(input: Tensor) -> Tensor:
    """Return the values sorted along the first dimension."""
    return sort(input, 0)[0]


@public(method=True, out=True)
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """Return `(values, indices)` of the `k` largest or smallest along `dim`, in order whatever `sorted` says."""
    rows, dim, size = _ordered_along("topk", input, dim)
    check_dtype("topk", input._kind.dtype, dtypes.NUMBERS)
    k = as_int("topk", "k", k)
    if not 0 <= k <= size:
        raise RuntimeError(f"topk: k={k} is out of range for dimension {dim} of size {size}. Use 0 to {size}.")
    return _TopkResults(_with_values("topk", input, dim, ranked(rows, dim, 0, k, bool(largest))))


def _pair_stored(op: str, out: Any, results: Any, input: Tensor) -> Any:
    if out is None:
        return results
    if not isinstance(out, tuple | list) or len(out) != 2:
        raise TypeError(f"{op}: out must be a tuple of 2 tensors.")
    check_apart(op, out[0], input)
    return type(results)([stored(op, each, result) for each, result in zip(out, results)])


@public(method=True)
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False, *, out: Any = None) -> Any:
    """Return `(values, indices)` of the `k`-th smallest along `dim`, counting from 1."""
    rows, dim, size = _ordered_along("kthvalue", input, dim)
    check_dtype("kthvalue", input.dtype, dtypes.NUMBERS)
    nonempty_dims("kthvalue", input, dim)
    k = as_int("kthvalue", "k", k)
    if not 1 <= k <= size:
        raise RuntimeError(f"kthvalue: k={k} is out of range for dimension {dim} of size {size}. Use 1 to {size}.")
    results = _with_values("kthvalue", input, dim, ranked(rows, dim, k - 1, k, False), keepdim)
    return _pair_stored("kthvalue", out, _KthvalueResults(results), input)


_mode = Primitive(
    "mode",
    forward="input dim",
    shape=lambda input, dim: ((*input.shape[:dim], 1, *input.shape[dim + 1 :]), dtypes.int64),
    batch=along_dims,
)


@public(method=True, out=True)
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    """Return `(values, indices)` of the most frequent value along `dim`: the smallest such, where it occurs last."""
    rows, dim, _ = _ordered_along("mode", input, dim)
    nonempty_dims("mode", input, dim)
    return _ModeResults(_with_values("mode", input, dim, _mode(rows, dim), keepdim))
