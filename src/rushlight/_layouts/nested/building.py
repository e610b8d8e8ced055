"""Making nested tensors, taking them apart, and saving them. Both layouts share these."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight._base import formats
from rushlight._base.lazy import known_as_in
from rushlight._core.tensor import Tensor
from rushlight._layouts.nested.structure import (
    JAGGED,
    LISTED,
    Jagged,
    Listed,
    Ragged,
    items_of,
    shown,
    structure_of,
    values_of,
    wrap,
    wrap_shared,
)
from rushlight._memory.layout import contiguous_strides
from rushlight._ops.objects.nested import _rebuild_nested_tensor


def nest(op: str, items: Sequence[Tensor], layout: formats.layout | None) -> Tensor:
    """A nested tensor with copies of `items`, and their history."""
    shapes = tuple(tuple(item.shape) for item in items)
    if layout not in (None, formats.strided, formats.jagged) or len(set(map(len, shapes))) > 1:
        raise RuntimeError(
            f"{op}: needs items with as many dimensions, and the layout torch.jagged or torch.strided, "
            f"but got shapes {shapes} and {layout}."
        )
    if layout is not formats.jagged:
        return wrap(rl.cat([item.reshape(-1) for item in items]) if items else rl.empty(0), Listed(shapes))
    differing = [axis for axis, sizes in enumerate(zip(*shapes)) if len(set(sizes)) > 1] or [0]
    if not shapes or not shapes[0] or len(differing) > 1:
        raise RuntimeError(
            f"{op}: the jagged layout needs items that differ in one dimension at most, but got {shapes}."
        )
    return joined(items, Jagged(Ragged([shape[differing[0]] for shape in shapes]), differing[0]))


def joined(items: Sequence[Tensor], structure: Jagged) -> Tensor:
    """The rows come first in memory, so that turning heads back into features needs no copy."""
    rows = rl.cat([item.movedim(structure.axis, 0) for item in items] if structure.axis else items)
    return wrap(rows.movedim(0, structure.axis), structure)


def from_jagged(op: str, values: Tensor, offsets: Tensor | None, lengths: Tensor | None, axis: int) -> Tensor:
    """A view of `values`, unless the items leave rows out."""
    given = [each for each in (offsets, lengths) if each is not None]
    if not given or any(each.ndim != 1 or each.dtype not in (rl.int32, rl.int64) for each in given):
        raise RuntimeError(f"{op}: needs offsets, lengths or both, as vectors of torch.int64 or torch.int32.")
    if not 0 <= axis < values.ndim:
        raise ValueError(f"{op}: jagged_dim must be from 1 to {values.ndim}, but is {axis + 1}.")
    edges = [0, *itertools.accumulate(given[0].tolist())] if offsets is None else offsets.tolist()
    steps = [end - start for start, end in itertools.pairwise(edges)]
    sizes, total = steps if lengths is None else lengths.tolist(), values.shape[axis]
    if len(sizes) != len(edges) - 1 or not all(0 <= at <= at + size <= total for at, size in zip(edges, sizes)):
        raise RuntimeError(f"{op}: items that begin at {edges[:-1]} with lengths {sizes} do not lie in {total} rows.")
    structure = Jagged(Ragged(sizes), axis)
    if sizes == steps and (edges[0], edges[-1]) == (0, total):
        return wrap_shared(values, structure)
    shifts = (rl.tensor(edges, device="cpu") - structure.rows.offsets)[structure.rows.owners]
    return wrap(values.index_select(axis, (shifts + rl.arange(len(shifts), device="cpu")).to(values.device)), structure)


def _unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    if dim not in (0, -input.ndim):
        raise RuntimeError(f"unbind: a nested tensor comes apart only along dimension 0, not {dim}.")
    return tuple(map(shown, items_of(input)))


def _to_padded_tensor(input: Tensor, padding: float, output_size: Sequence[int] | None = None) -> Tensor:
    structure, values = structure_of(input), values_of(input)
    if JAGGED.owns(input):
        rows, longest = structure.rows, max(structure.rows.lengths, default=0)
        places = rows.owners * longest + rl.arange(len(rows.owners), device="cpu") - rows.offsets[rows.owners]
        values = values.movedim(structure.axis, 0)
        padded = values.new_full((len(input) * longest, *values.shape[1:]), padding)
        padded = padded.index_copy(0, places.to(values.device), values).unflatten(0, (len(input), longest))
        padded = padded.movedim(1, structure.axis + 1).contiguous()
    else:
        largest = [max(sizes) for sizes in zip(*structure.shapes)]
        padded = rl.stack([_resized(item, largest, padding) for item in structure.items(values)])
    if output_size is None:
        return padded
    if len(output_size) != input.ndim or (LISTED.owns(input) and min(map(int.__sub__, output_size, padded.shape)) < 0):
        raise RuntimeError(f"to_padded_tensor: output_size {output_size} does not hold {tuple(padded.shape)}.")
    return _resized(padded, output_size, padding)


def _resized(tensor: Tensor, shape: Sequence[int], padding: float) -> Tensor:
    amounts = [amount for old, new in zip(tensor.shape[::-1], shape[::-1]) for amount in (0, new - old)]
    return rl.constant_pad_nd(tensor, amounts, padding) if any(amounts) else tensor


def _is_same_size(input: Tensor, other: Tensor) -> bool:
    if not (input.is_nested and other.is_nested):
        raise RuntimeError("is_same_size: Expected both self and other to be nested tensors.")
    return [item.shape for item in items_of(input)] == [item.shape for item in items_of(other)]


for _layout in (JAGGED, LISTED):
    _layout.functions |= {"unbind": _unbind, "to_padded_tensor": _to_padded_tensor, "is_same_size": _is_same_size}
    _layout.functions["values"] = lambda input: shown(values_of(input))
    _layout.functions["equal"] = lambda a, b: _is_same_size(a, b) and all(map(rl.equal, items_of(a), items_of(b)))


class _DimRange:
    """A note of PyTorch's compiler, which its files keep with a jagged tensor."""

    def __setstate__(self, state: Any) -> None:
        """Nothing here reads it."""


@known_as_in("nested._internal.nested_tensor")
def _rebuild_njt(saved: dict[str, Any]) -> Tensor:
    match saved:
        case {"values": Tensor() as values, "offsets": Tensor() as offsets, "_ragged_idx": int(dim)}:
            lengths = saved.get("lengths")
            # Expanded or overlapping parts could ask for far more memory than the file has.
            if offsets.is_contiguous() and (lengths is None or _is_within(lengths, values)):
                made = from_jagged("load", values.detach(), offsets, lengths, dim - 1)
                return made.requires_grad_(bool(saved.get("requires_grad")))
    raise RuntimeError("load: a jagged tensor has no valid values and offsets. The file is corrupt.")


def _is_within(lengths: Any, values: Tensor) -> bool:
    if not (isinstance(lengths, Tensor) and lengths.is_contiguous() and values.is_contiguous()):
        return False
    return lengths.double().sum().item() <= max(values.shape, default=0)


def rebuild_listed(buffer: Tensor, sizes: Tensor, strides: Tensor, offsets: Tensor) -> Tensor:
    if not all(each.is_contiguous() for each in (buffer, sizes, strides, offsets)) or not sizes.numel():
        raise RuntimeError("load: a nested tensor has no valid sizes. The file is corrupt.")
    items = [buffer.as_strided(*layout) for layout in zip(sizes.tolist(), strides.tolist(), offsets.tolist())]
    if sum(item.numel() for item in items) > buffer.numel():
        raise RuntimeError("load: the items of a nested tensor overlap. Save a clone of it.")
    return nest("load", items, formats.strided)


def reduced(tensor: Any) -> tuple[Any, ...]:
    structure, values = structure_of(tensor), values_of(tensor.detach())
    if JAGGED.owns(tensor):
        parts = {"values": values, "offsets": tensor.offsets(), "lengths": None, "_ragged_idx": structure.axis + 1}
        return _rebuild_njt, ({**parts, "_metadata_cache": {}, "requires_grad": tensor.requires_grad},)
    starts = [0, *itertools.accumulate(map(math.prod, structure.shapes))][:-1]
    tables = structure.shapes, [contiguous_strides(shape) for shape in structure.shapes], starts
    return _rebuild_nested_tensor, (values.clone(), *[rl.tensor(table, device="cpu") for table in tables])
