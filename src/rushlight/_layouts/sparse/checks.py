"""Whether the parts that a program or a file gives make up a sparse tensor."""

from __future__ import annotations

import math
from types import SimpleNamespace

from rushlight._base import dtypes
from rushlight._core.tensor import Tensor
from rushlight._layouts.sparse.pattern import BY_ROWS, COO, INDEX_NAMES, Pattern, raveled, rises

# Indices are always checked against the shape. This adds the check that they are in order, where they must be.
SETTINGS = SimpleNamespace(checks_order=False)


def check_shapes(op: str, pattern: Pattern, values: Tensor) -> None:
    shape, names, first, last = pattern.shape, INDEX_NAMES[pattern.layout], pattern.indices[0], pattern.indices[-1]
    if min(shape, default=0) < 0 or math.prod([size or 1 for size in shape]) * values.itemsize >= 1 << 63:
        raise RuntimeError(f"{op}: size {shape} is negative, or has more elements than 64 bits can number.")
    allowed = (dtypes.int64,) if pattern.layout is COO else (dtypes.int64, dtypes.int32)
    if first.dtype not in allowed or last.dtype is not first.dtype or {first.device, last.device} != {values.device}:
        raise RuntimeError(
            f"{op}: {' and '.join(names)} must be {' or '.join(map(str, allowed))} alike, and on the device of the "
            f"values, {values.device}. Got {' and '.join([str(each._kind) for each in pattern.indices])}."
        )
    fits = len(shape) >= pattern.dims and values._shape == pattern.entry_shape + shape[pattern.dims :]
    if fits and pattern.layout is not COO:
        batch, (lines, _) = shape[: pattern.dims - 2], _sides(pattern)
        divides = not any([size % side for size, side in zip(shape[len(batch) :], pattern.block)])
        fits = divides and first._shape == (*batch, lines + 1) and last._shape[:-1] == batch
    if not fits:
        given = ", ".join([f"{name} of shape {each._shape}" for name, each in zip(names, pattern.indices)])
        raise RuntimeError(
            f"{op}: {given} and values of shape {values._shape} do not make a tensor of size {shape}. There must be "
            "one value for each index, and an index for each sparse dimension."
        )


def _sides(pattern: Pattern) -> tuple[int, ...]:
    """How many lines, of elements or blocks, are compressed, and how long each is."""
    sizes = pattern.shape[pattern.dims - 2 : pattern.dims]
    counts = [size // side for size, side in zip(sizes, pattern.block or (1, 1))]
    return tuple(counts if pattern.layout in BY_ROWS else counts[::-1])


def _check_range(op: str, what: str, indices: Tensor, size: int) -> None:
    low, high = map(int, indices.aminmax()) if indices.numel() else (0, -1)
    if low < 0 or high >= size:
        raise RuntimeError(
            f"{op}: size is inconsistent with indices: for {what}, size is {size} but found index "
            f"{low if low < 0 else high}. Indices must be from 0 to {size - 1}."
        )


def check_indices(op: str, pattern: Pattern, checks_order: bool | None = None) -> None:
    if pattern.indices[0].is_meta:
        return
    checks_order = SETTINGS.checks_order if checks_order is None else checks_order
    if pattern.layout is COO:
        for dim, indices in enumerate(pattern.coordinates()):
            _check_range(op, f"dim {dim}", indices, pattern.shape[dim])
        if checks_order and pattern.coalesced and not rises(pattern.keys()):
            raise RuntimeError(f"{op}: is_coalesced is set, but the indices repeat or are out of order. Leave it out.")
        return
    (offsets, plain), (name, plain_name) = pattern.indices, INDEX_NAMES[pattern.layout]
    for rule, holds in (
        (f"{name}[..., 0] == 0", offsets[..., 0] == 0),
        (f"{name}[..., -1] == nnz", offsets[..., -1] == plain.shape[-1]),
        (f"{name}[..., :-1] <= {name}[..., 1:]", offsets[..., :-1] <= offsets[..., 1:]),
    ):
        if not holds.all():
            raise RuntimeError(f"{op}: `{rule}` is not satisfied. With nnz={plain.shape[-1]}, got {offsets}.")
    _check_range(op, plain_name, plain, _sides(pattern)[1])
    if checks_order:
        line = offsets.long().diff().flatten().repeat_interleave()
        if not rises(raveled([line, plain.flatten().long()], [0, _sides(pattern)[1]])):
            raise RuntimeError(f"{op}: {plain_name} must be sorted and distinct within each line. Build it from COO.")
