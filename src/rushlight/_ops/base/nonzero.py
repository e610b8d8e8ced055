"""The positions of the elements that are not zero."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._base import dtypes
from rushlight._core.arguments import as_int, check_sizes, fitted_number, reduced_dims
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import public
from rushlight._dispatch.reduction import Reduction
from rushlight._memory.layout import Array


def refuse_batch(primitive: Primitive, *arguments: Any) -> Any:
    """The batch rule of an op whose result's shape depends on the values."""
    raise RuntimeError(
        f"{primitive.name}: vmap cannot batch an op whose result's shape depends on the values, such as indexing with "
        "a batched mask. Use `torch.where`."
    )


def refuse_meta(op: str) -> Callable[..., Any]:
    """The shape rule of such an op."""

    def refuse(*arguments: Any) -> Any:
        raise NotImplementedError(f"{op}: the result's shape depends on the values, which a meta tensor lacks.")

    return refuse


def _find_some(xp: Any, input: Array, size: int, fill_value: int) -> Array:
    result = xp.full((size, input.ndim), fill_value)
    for column, found in zip(result.T, (input != 0).nonzero() if input.ndim else ()):
        column[: len(found)] = found[:size]
    return result


nonzero_indices = Primitive(
    "nonzero_indices", forward=lambda xp, input: input.nonzero(), shape=refuse_meta("nonzero"), batch=refuse_batch
)
_nonzero = Primitive(
    "nonzero",
    forward=lambda xp, input: xp.ascontiguousarray(xp.argwhere(input)),
    shape=refuse_meta("nonzero"),
    batch=refuse_batch,
)
_nonzero_static = Primitive(
    "nonzero_static", forward=_find_some, shape=lambda input, size, fill_value: ((size, input.ndim), dtypes.int64)
)
_count_nonzero = Reduction(
    "count_nonzero",
    forward=lambda xp, input, dims, keepdim: (input != 0).sum(dims),
    returns=dtypes.int64,
)


@public(method=True, out=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """Return the indices of the nonzero elements: a row for each, or with `as_tuple` a vector for each dimension."""
    return nonzero_indices(input if input._ndim else input[None]) if as_tuple else _nonzero(input)


@public(method=True)
def argwhere(input: Tensor) -> Tensor:
    """Return a row of indices for each nonzero element."""
    return nonzero(input)


@public(method=True, out=True)
def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    """Return the first `size` rows of `nonzero`, with rows of `fill_value` for those that it lacks."""
    op = "nonzero_static"
    rows = check_sizes(op, (as_int(op, "size", size), input.ndim))[0]
    return _nonzero_static(input, rows, fitted_number(op, as_int(op, "fill_value", fill_value), dtypes.int64))


@public(method=True)
def count_nonzero(input: Tensor, dim: Dims | None = None) -> Tensor:
    """Return how many elements are not zero, overall or along `dim`."""
    return _count_nonzero(input, reduced_dims("count_nonzero", dim, input._ndim), False)
