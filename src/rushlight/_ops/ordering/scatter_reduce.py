"""Reducing the elements that an index sends to one position."""

from __future__ import annotations

import math
from typing import Any

from rushlight._backends.cpu.scatter import touches_little
from rushlight._base import dtypes
from rushlight._base.limits import iinfo
from rushlight._base.state import current
from rushlight._core.arguments import check_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.out_forms import IN_PLACE, write_in_place
from rushlight._dispatch.primitive import is_recording
from rushlight._dispatch.public import public
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.creation import filled
from rushlight._ops.base.outputs import check_apart, stored, updated
from rushlight._ops.indexing.gathering import (
    added,
    gathered,
    replaced,
)
from rushlight._ops.indexing.scattering import REDUCERS, checked_elements, checked_slices, chosen_update
from rushlight._ops.ordering.searching import searchsorted


def _neutral(reduce: str, dtype: dtypes.DType) -> Number:
    if reduce not in ("amax", "amin"):
        return int(reduce == "prod")
    if dtype.is_floating_point:
        return math.inf if reduce == "amin" else -math.inf
    if dtype is dtypes.bool_:
        return reduce == "amin"
    return iinfo(dtype).max if reduce == "amin" else iinfo(dtype).min


def _first_alike(index: Tensor, dim: int) -> Tensor:
    """For each entry of `index`, the position along `dim` of one entry that stands for all with its value."""
    lines = index.movedim(dim, -1).contiguous()
    ordered, positions = lines.sort(-1)
    return positions.gather(-1, searchsorted(ordered, lines)).movedim(-1, dim)


def _reduce(op: str, out: Any, input: Tensor, where_and_what: Any, reduce: str, include_self: bool) -> Tensor:
    dim, index, source = where_and_what
    if reduce in ("amax", "amin", "mean"):
        check_dtype(op, input.dtype, dtypes.NUMBERS if reduce == "mean" else dtypes.REALS)
    if include_self and reduce != "mean":
        return updated(op, out, REDUCERS[reduce], input, dim, index, source, op)
    is_plain = input._kind.is_cpu and not intercepted() and not is_recording(current.state, (input, source))
    if is_plain and out is IN_PLACE and touches_little(source._numel, input._numel):
        check_apart(op, input, source)
        slots = _first_alike(index, dim if index.ndim > 1 else 0)
        part = _reduce(op, None, gathered(input, dim, index, op), (dim, slots, source), reduce, include_self)
        return updated(op, out, replaced, input, dim, index, gathered(part, dim, slots, op), op)
    wide = input._kind.wide
    table = cast(input if input.ndim else input[None], wide.dtype).contiguous()
    if not include_self:
        table = replaced(table, dim, index, filled(wide, (), _neutral(reduce, wide.dtype)), op)
    result = REDUCERS[reduce](table, dim, index, cast(source, wide.dtype), op)
    if reduce == "mean":
        counts = added.on_fresh(index.new_full(table.shape, int(include_self)), dim, index, index.new_ones(()), op)
        counts = counts.clamp(min=1)
        result = result / counts if wide.differentiable else result // counts
    result = cast(result if input.ndim else result[0].clone(), input.dtype)
    if out is IN_PLACE:
        check_apart(op, input, index, source)
        return write_in_place(op, input, result)
    return stored(op, out, result, index, source)


@public(method=True, inplace=True)
def scatter_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input` with the elements of `src` reduced into the positions `index` along `dim`.

    Args:
        reduce: "sum", "prod", "mean", "amax" or "amin".
        include_self: Whether the old value at a named position takes part.
    """
    op, reduce = "scatter_reduce", {"max": "amax", "min": "amin"}.get(reduce, reduce)
    chosen_update(op, reduce, REDUCERS)
    return _reduce(op, out, input, checked_elements(op, input, dim, index, src), reduce, include_self)


@public(method=True, inplace=True)
def index_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input` with slice `i` of `source` reduced into slice `index[i]`, by "prod", "mean", "amax" or "amin"."""
    op = "index_reduce"
    chosen_update(op, reduce, {name: update for name, update in REDUCERS.items() if name != "sum"})
    return _reduce(op, out, input, checked_slices(op, input, dim, index, source), reduce, include_self)
