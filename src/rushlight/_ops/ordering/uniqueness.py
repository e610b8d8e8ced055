"""The distinct elements or slices of a tensor. No NaN equals another."""

from __future__ import annotations

from typing import Any

from rushlight import _native
from rushlight._base import dtypes
from rushlight._core.arguments import normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.base.nonzero import refuse_batch, refuse_meta
from rushlight._ops.ordering.sorting import comparable


def _find_runs(xp: Any, input: Array, sort: bool, with_inverse: bool) -> tuple[Array, Array, Array]:
    """The first slice of each run of equal ones along dimension 0, the run of each slice, and the runs' lengths."""
    count, order = len(input), None
    if sort and input.ndim == 1 and not with_inverse:
        input = xp.sort(input)
    elif sort and count:
        columns = comparable(xp, input).reshape(count, -1).T
        order = _native.rank(columns[0], 0, count, False) if len(columns) == 1 else xp.lexsort(columns[::-1])
        input = input.take(order, 0)
    differs = input[1:] != input[:-1]
    begins = xp.ones(count, bool)
    begins[1:] = differs if input.ndim == 1 else differs.any(tuple(range(1, input.ndim)))
    starts = begins.nonzero()[0]
    counts = xp.append(starts[1:], count)[: len(starts)] - starts
    inverse = xp.arange(len(starts)).repeat(counts) if with_inverse else xp.empty(0, xp.int64)
    if with_inverse and order is not None:
        inverse[order] = inverse.copy()
    return input.take(starts, 0), inverse, counts


def _refuse_gradient(grad: Tensor) -> Tensor:
    raise NotImplementedError("unique: the derivative is not implemented. Detach the input.")


_runs = Primitive(
    "unique",
    forward=_find_runs,
    d_input=_refuse_gradient,
    auxiliary=True,
    dtypes=dtypes.REALS,
    shape=refuse_meta("unique"),
    batch=refuse_batch,
)


def _distinct(op: str, input: Tensor, sort: bool, with_inverse: bool, with_counts: bool, dim: int | None) -> Any:
    if dim is None:
        values, inverse, counts = _runs(input.reshape(-1), sort, with_inverse)
        inverse = inverse.view(input.shape) if with_inverse else inverse
    else:
        if not input.ndim:
            raise IndexError(f"{op}: got dim={dim}, but a 0-dim tensor has no dimensions. Leave it out.")
        dim = normalize_dim(op, dim, input.ndim)
        slices = input.movedim(dim, 0)
        if 0 in slices.shape[1:]:
            raise RuntimeError(f"{op}: the slices of shape {tuple(input.shape)} along dimension {dim} are empty.")
        values, inverse, counts = _runs(slices, sort, with_inverse)
        values = values.movedim(0, dim)
    extras = [inverse] * with_inverse + [counts] * with_counts
    return (values, *extras) if extras else values


@public(method=True)
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """Return the distinct elements, or slices along `dim`, in order whatever `sorted` says.

    Args:
        return_inverse: Also return, for each of the input's, its index in the result.
        return_counts: Also return how often each occurs.

    >>> rl.tensor([3, 1, 3]).unique(return_counts=True)
    (tensor([1, 3]), tensor([1, 2]))
    """
    return _distinct("unique", input, True, bool(return_inverse), bool(return_counts), dim)


@public(method=True)
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """Like `unique`, but merge only equal neighbours, and keep the order."""
    return _distinct("unique_consecutive", input, False, bool(return_inverse), bool(return_counts), dim)
