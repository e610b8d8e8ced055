"""The largest and smallest elements, and where they are."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.dtypes import REALS
from rushlight._core.arguments import as_int, reduced_dims
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.out_forms import write_out
from rushlight._dispatch.primitive import Primitive, along_dims
from rushlight._dispatch.public import public
from rushlight._dispatch.reduction import Reduction, reduced_shape
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.sums import summed, with_kept_dims
from rushlight._ops.elementwise.comparison import maximum, minimum, where


def share_among_ties(grad: Tensor, input: Tensor, dims: Shape, keepdim: bool, result: Tensor) -> Tensor:
    """The reverse rule of a reduction whose result is one of the elements."""
    shape = input._shape
    chosen = with_kept_dims(result, shape, dims, keepdim)
    winners = (input == chosen) | ((input != input) & (chosen != chosen))
    count = summed(winners.to(grad._kind.wide.dtype), dims, True)
    return where(winners, with_kept_dims(grad, shape, dims, keepdim) / count, 0)


def _extreme(name: str, kernel: Callable[..., Array]) -> Reduction:
    def forward(xp: Any, input: Array, dims: Shape, keepdim: bool) -> Array:
        if input.dtype.kind == "f":
            return kernel(input, dims, keepdim)
        return xp.asarray(getattr(xp, name)(input, dims, keepdims=keepdim), order="C")

    return Reduction(name, forward=forward, d_input=share_among_ties, dtypes=REALS, finished=True)


def _send_to_winner(grad: Tensor, input_shape: Shape, dims: Shape, keepdim: bool, extras: Any) -> Tensor:
    (dim,), (indices,) = dims, extras
    if not keepdim:
        grad, indices = grad.unsqueeze(dim), indices.unsqueeze(dim)
    return grad.new_zeros(input_shape).scatter(dim, indices, grad)


def _extreme_with_index(name: str) -> Primitive:
    def forward(xp: Any, input: Array, dims: Shape, keepdim: bool) -> tuple[Array, ...]:
        (dim,) = dims
        if input.dtype.kind == "f" and input.shape[dim] <= _native.LONGEST_INDEXED_LINE:
            return _native.extremes(input, dims, keepdim, name == "max")
        found = (getattr(input, each)(dim, keepdims=keepdim) for each in (name, f"arg{name}"))
        return tuple([xp.asarray(each, order="C") for each in found])

    def describe(input: Tensor, dims: Shape, keepdim: bool) -> list[Any]:
        shape = reduced_shape(input.shape, dims, keepdim)
        return [(shape, input.dtype), (shape, dtypes.int64)]

    return Primitive(
        name,
        forward=forward,
        d_input=_send_to_winner,
        auxiliary=True,
        dtypes=REALS,
        finished=True,
        shape=describe,
        batch=along_dims,
    )


def _index_of_extreme(name: str, with_index: Primitive) -> Reduction:
    def forward(xp: Any, input: Array, dims: Shape, keepdim: bool) -> Array:
        """Several dimensions, or none, are the last ones, and are indexed as if flattened."""
        if len(dims) == 1:
            return with_index.forward(xp, input, dims, keepdim)[1]
        kept = input.shape[: input.ndim - len(dims)]
        indices = with_index.forward(xp, input.reshape(*kept, -1), (len(kept),), False)[1]
        return indices.reshape(reduced_shape(input.shape, dims, True)) if keepdim else indices

    return Reduction(name, forward=forward, returns=dtypes.int64, dtypes=REALS - dtypes.BOOLS, finished=True)


_amax, _amin = _extreme("amax", _native.amax), _extreme("amin", _native.amin)
_max, _min = _extreme_with_index("max"), _extreme_with_index("min")
_argmax, _argmin = _index_of_extreme("argmax", _max), _index_of_extreme("argmin", _min)
_BothResults = named_results("aminmax", "min", "max")
_MaxResults, _MinResults = named_results("max", "values", "indices"), named_results("min", "values", "indices")


def nonempty_dims(op: str, input: Tensor, dim: Dims | None, whole_error: type[Exception] = RuntimeError) -> Shape:
    """The dimensions to reduce, for an op that has no answer for no elements."""
    shape = input._shape
    dims = reduced_dims(op, dim, len(shape))
    if 0 in shape and any(shape[each] == 0 for each in dims):
        error = whole_error if dim in (None, (), []) else IndexError
        raise error(f"{op}: cannot reduce the empty dimension of shape {shape}. Name a `dim` of non-zero size.")
    return dims


@public(method=True, out=True)
def amax(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    """Return the largest element, overall or along `dim`. Ties share the gradient."""
    return _amax(input, nonempty_dims("amax", input, dim), bool(keepdim))


@public(method=True, out=True)
def amin(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    """Return the smallest element, overall or along `dim`. Ties share the gradient."""
    return _amin(input, nonempty_dims("amin", input, dim), bool(keepdim))


@public(method=True)
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False, out: Any = None) -> Any:
    """Return `(min, max)`, overall or along `dim`."""
    dims = nonempty_dims("aminmax", input, None if dim is None else as_int("aminmax", "dim", dim))
    results = _BothResults((_amin(input, dims, bool(keepdim)), _amax(input, dims, bool(keepdim))))
    if out is None:
        return results
    return write_out("aminmax", out, results, (input,))


def _with_indices(primitive: Primitive, input: Tensor, dim: int, keepdim: bool) -> tuple[Tensor, Tensor]:
    dims = nonempty_dims(primitive.name, input, as_int(primitive.name, "dim", dim))
    return primitive(input, dims, bool(keepdim)) if dims else primitive(input[None], (0,), False)


@public(name="max", method=True)
def max_(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None, out: Any = None) -> Any:
    """Return the largest element; given `dim`, `(values, indices)` along it; given a tensor, `maximum` with it."""
    if other is not None or isinstance(dim, Tensor):
        return maximum(input, dim if other is None else other, out=out)
    if dim is None:
        result = _amax(input, nonempty_dims("max", input, None), bool(keepdim))
    else:
        result = _MaxResults(_with_indices(_max, input, dim, keepdim))
    return result if out is None else write_out("max", out, result, (input,), casts=dim is None)


@public(name="min", method=True)
def min_(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None, out: Any = None) -> Any:
    """Return the smallest element; given `dim`, `(values, indices)` along it; given a tensor, `minimum` with it."""
    if other is not None or isinstance(dim, Tensor):
        return minimum(input, dim if other is None else other, out=out)
    if dim is None:
        result = _amin(input, nonempty_dims("min", input, None), bool(keepdim))
    else:
        result = _MinResults(_with_indices(_min, input, dim, keepdim))
    return result if out is None else write_out("min", out, result, (input,), casts=dim is None)


def _find(primitive: Reduction, input: Tensor, dim: int | None, keepdim: bool) -> Tensor:
    if dim is not None:
        dim = as_int(primitive.name, "dim", dim)
    return primitive(input, nonempty_dims(primitive.name, input, dim, IndexError), bool(keepdim))


@public(method=True, out=True)
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Return the index of the first largest element, along `dim` or in the flattened tensor."""
    return _find(_argmax, input, dim, keepdim)


@public(method=True, out=True)
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Return the index of the first smallest element, along `dim` or in the flattened tensor."""
    return _find(_argmin, input, dim, keepdim)
