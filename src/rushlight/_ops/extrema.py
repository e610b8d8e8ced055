"""The largest and smallest elements, and where they are."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight import _native
from rushlight._arrays.layout import Array, Shape
from rushlight._core import dtypes
from rushlight._core.arguments import normalize_dim, reduced_dims
from rushlight._core.dtypes import REALS
from rushlight._core.public import public
from rushlight._core.results import named_results
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._ops.comparison import maximum, minimum, where
from rushlight._ops.ranges import arange
from rushlight._ops.sums import summed, with_kept_dims
from rushlight._primitives.primitive import Primitive, along_dims
from rushlight._primitives.reduction import Reduction, reduced_shape


def _share_among_ties(grad: Tensor, input: Tensor, dims: Shape, keepdim: bool, result: Tensor) -> Tensor:
    shape = input._array.shape
    extreme = with_kept_dims(result, shape, dims, keepdim)
    winners = (input == extreme) + (input != input)
    count = summed(winners.to(grad._kind.wide.dtype), dims, True)
    return where(winners, with_kept_dims(grad, shape, dims, keepdim) / count, 0)


def _extreme(name: str, kernel: Callable[..., Array]) -> Reduction:
    def forward(xp: Any, input: Array, dims: Shape, keepdim: bool) -> Array:
        if input.dtype.kind == "f":
            return kernel(input, dims, keepdim)
        return getattr(xp, name)(input, dims, keepdims=keepdim)

    return Reduction(name, forward=forward, d_input=_share_among_ties, dtypes=REALS)


def _send_to_winner(grad: Tensor, input_shape: Shape, dim: int, keepdim: bool, result: Any) -> Tensor:
    indices = result[1]
    if not keepdim:
        grad, indices = grad.unsqueeze(dim), indices.unsqueeze(dim)
    places = arange(input_shape[dim], device=grad.device).view(-1, *[1] * (len(input_shape) - dim - 1))
    return where(places == indices, grad, 0)


def _extreme_with_index(name: str) -> Primitive:
    def forward(xp: Any, input: Array, dim: int, keepdim: bool) -> tuple[Array, Array]:
        indices = getattr(input, f"arg{name}")(dim, keepdims=True)
        values = xp.take_along_axis(input, indices, dim)
        return (values, indices) if keepdim else (values.squeeze(dim), indices.squeeze(dim))

    def describe(input: Tensor, dim: int, keepdim: bool) -> list[Any]:
        shape = reduced_shape(input.shape, (dim,), keepdim)
        return [(shape, input.dtype), (shape, dtypes.int64)]

    return Primitive(
        name, forward=forward, d_input=_send_to_winner, auxiliary=True, dtypes=REALS, shape=describe, batch=along_dims
    )


def _index_of_extreme(name: str) -> Reduction:
    return Reduction(
        name,
        forward=lambda xp, input, dims, keepdim: getattr(input, name)(dims[0], keepdims=keepdim),
        returns=dtypes.int64,
        dtypes=REALS - dtypes.BOOLS,
    )


_amax, _amin = _extreme("amax", _native.amax), _extreme("amin", _native.amin)
_max, _min = _extreme_with_index("max"), _extreme_with_index("min")
_argmax, _argmin = _index_of_extreme("argmax"), _index_of_extreme("argmin")
_MaxResults, _MinResults = named_results("max", "values", "indices"), named_results("min", "values", "indices")


def nonempty_dims(op: str, input: Tensor, dim: Dims | None, whole_error: type[Exception] = RuntimeError) -> Shape:
    """The dimensions to reduce, for an op that has no answer for no elements."""
    shape = input._array.shape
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


def _with_indices(primitive: Primitive, input: Tensor, dim: int, keepdim: bool) -> tuple[Tensor, Tensor]:
    dim = normalize_dim(primitive.name, dim, input._array.ndim)
    if not nonempty_dims(primitive.name, input, dim):
        return primitive(input[None], 0, False)
    return primitive(input, dim, bool(keepdim))


@public(name="max", method=True, out=True)
def max_(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None) -> Any:
    """Return the largest element; given `dim`, `(values, indices)` along it; given a tensor, `maximum` with it."""
    if other is not None or isinstance(dim, Tensor):
        return maximum(input, dim if other is None else other)
    if dim is None:
        return _amax(input, nonempty_dims("max", input, None), bool(keepdim))
    return _MaxResults(_with_indices(_max, input, dim, keepdim))


@public(name="min", method=True, out=True)
def min_(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None) -> Any:
    """Return the smallest element; given `dim`, `(values, indices)` along it; given a tensor, `minimum` with it."""
    if other is not None or isinstance(dim, Tensor):
        return minimum(input, dim if other is None else other)
    if dim is None:
        return _amin(input, nonempty_dims("min", input, None), bool(keepdim))
    return _MinResults(_with_indices(_min, input, dim, keepdim))


def _find(primitive: Reduction, input: Tensor, dim: int | None, keepdim: bool) -> Tensor:
    if dim is not None:
        dim = normalize_dim(primitive.name, dim, input._array.ndim)
    dims = nonempty_dims(primitive.name, input, dim, IndexError)
    if len(dims) == 1:
        return primitive(input, dims, bool(keepdim))
    index = primitive(input.reshape(-1), (0,), False)
    return index.view((1,) * input.ndim) if keepdim else index


@public(method=True, out=True)
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Return the index of the first largest element, along `dim` or in the flattened tensor."""
    return _find(_argmax, input, dim, keepdim)


@public(method=True, out=True)
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Return the index of the first smallest element, along `dim` or in the flattened tensor."""
    return _find(_argmin, input, dim, keepdim)
