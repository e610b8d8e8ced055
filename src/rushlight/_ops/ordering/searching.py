"""Finding where values belong in sorted sequences, and whether they occur in a set."""

from __future__ import annotations

from functools import reduce
from typing import Any

from rushlight import _native
from rushlight._base import dtypes
from rushlight._core.arguments import check_dtype
from rushlight._core.promotion import as_number, common_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.primitive import Primitive, with_batch
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.outputs import stored
from rushlight._ops.indexing.gathering import check_int64, gathered
from rushlight._ops.ordering.sorting import comparable

_ORDERED = dtypes.REALS - dtypes.BOOLS


def _search_each(self: Primitive, size: int, batched: Any, sequence: Tensor, values: Tensor, right: bool) -> Tensor:
    if not batched[0] and sequence.ndim == 1:
        return self(sequence, values, right)
    return self(*with_batch(size, batched, (sequence, values)), right)


_search = Primitive(
    "searchsorted",
    forward="sequence values right",
    dtypes=_ORDERED,
    exact=True,
    finished=True,
    shape=lambda sequence, values, right: (values.shape, dtypes.int64),
    batch=_search_each,
    operands="sequence values",
)


def _in_common_dtype(op: str, first: Any, second: Any) -> list[Tensor]:
    if isinstance(first, Tensor) and isinstance(second, Tensor) and first._kind is second._kind:
        return [first, second]
    if not isinstance(first, Tensor) and not isinstance(second, Tensor):
        raise TypeError(f"{op}: one operand must be a Tensor, but got {first!r} and {second!r}.")
    operands = [each if isinstance(each, Tensor) else as_number(op, each) for each in (first, second)]
    like, dtype = first if isinstance(first, Tensor) else second, common_dtype(operands)
    if dtype in dtypes.INTEGERS and not all(isinstance(each, Tensor) for each in operands):
        dtype = dtypes.uint64 if dtype is dtypes.uint64 else dtypes.int64  # So that the number does not wrap around.
    return [cast(each, dtype) if isinstance(each, Tensor) else like.new_tensor(each, dtype=dtype) for each in operands]


def _positions(op: str, sequence: Tensor, values: Operand, right: bool, out_int32: bool, out: Any) -> Tensor:
    sequence, sought = _in_common_dtype(op, sequence, values)
    if not sequence.ndim or (sequence.ndim > 1 and sequence.shape[:-1] != sought.shape[:-1]):
        raise RuntimeError(
            f"{op}: the sorted sequence of shape {tuple(sequence.shape)} must be a vector, or match the values of "
            f"shape {tuple(sought.shape)} in all but the last dimension."
        )
    positions = _search(sequence, sought, bool(right))
    return stored(op, out, cast(positions, dtypes.int32) if out_int32 else positions)


@public
def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Return where each of `input` would go in the last dimension of `sorted_sequence` to keep it sorted.

    Args:
        right: Go after equal elements instead of before them. `side="right"` says the same.
        sorter: The indices that sort the sequence, if it is not sorted itself.
    """
    if side not in (None, "left", "right") or (right and side == "left"):
        raise RuntimeError(f"searchsorted: side must be 'left' or 'right' and agree with {right=}, but got {side!r}.")
    if sorter is not None:
        check_int64("searchsorted", sorter)
        if sorter.shape != sorted_sequence.shape or not sorter.ndim:
            raise RuntimeError(
                f"searchsorted: sorter must have the shape {tuple(sorted_sequence.shape)} of the sequence, with at "
                f"least one dimension, but has {tuple(sorter.shape)}."
            )
        sorted_sequence = gathered(sorted_sequence, sorter.ndim - 1, sorter, "searchsorted")
    return _positions("searchsorted", sorted_sequence, input, right or side == "right", out_int32, out)


@public
def bucketize(
    input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False, out: Tensor | None = None
) -> Tensor:
    """Return how many of the sorted `boundaries` lie below each element, or with `right` not above it.

    >>> rl.bucketize(rl.tensor([0.5, 1.0, 9.0]), rl.tensor([1.0, 2.0]))
    tensor([0, 0, 2])
    """
    if boundaries.ndim != 1:
        raise RuntimeError(f"bucketize: boundaries must be a vector, but has shape {tuple(boundaries.shape)}.")
    return _positions("bucketize", boundaries, input, right, out_int32, out)


def _find_members(xp: Any, elements: Array, members: Array) -> Array:
    elements, members = comparable(xp, elements), xp.sort(comparable(xp, members), None)
    if not members.size:
        return xp.zeros(elements.shape, bool)
    if members.size <= 4:
        return reduce(xp.logical_or, [elements == each for each in members])
    return members.take(_native.search(members, elements, False), mode="clip") == elements


def _find_members_each(self: Primitive, size: int, batched: Any, elements: Tensor, members: Tensor) -> Tensor:
    if not batched[1]:
        return self(elements, members)
    elements = elements if batched[0] else elements.expand(size, *elements.shape)
    return (elements[..., None] == members.reshape(size, *[1] * (elements.ndim - 1), members[0].numel())).any(-1)


_isin = Primitive(
    "isin",
    forward=_find_members,
    shape=lambda elements, members: (elements.shape, dtypes.bool_),
    batch=_find_members_each,
    operands="elements members",
)


@public
def isin(
    elements: Operand,
    test_elements: Operand,
    *,
    assume_unique: bool = False,
    invert: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """Return whether each of `elements` is among `test_elements`. `assume_unique` is a hint that is not needed."""
    for each in (elements, test_elements):
        if isinstance(each, Tensor):
            check_dtype("isin", each.dtype, _ORDERED)
    sought, members = _in_common_dtype("isin", elements, test_elements)
    check_dtype("isin", sought.dtype, _ORDERED)
    found = _isin(sought, members)
    return stored("isin", out, ~found if invert else found)
