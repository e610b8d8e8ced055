"""`tensor[index]` and assignment to it, as ATen's views, `index` and `index_put_`."""

from __future__ import annotations

from typing import Any

import numpy as np

import rushlight as rl
from rushlight import Tensor
from rushlight._base.symbols import Symbolic, are_same
from rushlight.export._operators import aten
from rushlight.export._shapes import END


def number(value: Any) -> Any:
    """A tensor that stands for a number is read when the graph runs."""
    return aten.item(value) if isinstance(value, Tensor) else value.item() if isinstance(value, np.generic) else value


def _entries(input: Tensor, index: Any) -> list[Any]:
    nested = Tensor | slice | list | tuple | np.ndarray | type(...) | None
    is_several = isinstance(index, list) and len(index) < 32 and any(isinstance(each, nested) for each in index)
    entries = []
    for entry in index if isinstance(index, tuple) or is_several else [index]:
        if isinstance(entry, list | tuple | range | np.ndarray | bool | np.bool_):
            entry = rl.tensor(entry, device=input.device)
            entry = entry if entry.numel() else entry.long()
        is_number = isinstance(entry, Tensor) and not entry.ndim and not _is_mask(entry)
        entries.append(number(entry) if is_number or isinstance(entry, np.generic) else entry)
    return entries


def _is_mask(entry: Any) -> bool:
    return isinstance(entry, Tensor) and entry.dtype in (rl.bool, rl.uint8)


def _view_and_indices(input: Tensor, index: Any) -> tuple[Tensor, list[Tensor | None]]:
    entries = _entries(input, index)
    taken = sum(each.ndim if _is_mask(each) else each is not None and each is not ... for each in entries)
    if taken > input.ndim:
        raise IndexError(f"too many indices for tensor of dimension {input.ndim}: got {taken}.")
    view, dim, indices, covered = input, 0, list[Any](), 0
    for entry in entries:
        if entry is ...:
            dim += input.ndim - taken
        elif entry is None:
            view, dim = aten.unsqueeze(view, dim), dim + 1
        elif isinstance(entry, slice):
            start, stop, step = map(number, (entry.start, entry.stop, entry.step))
            bounds = [0 if start is None else start, END if stop is None else stop, 1 if step is None else step]
            view, dim = view if are_same(bounds, [0, END, 1]) else aten.slice(view, dim, *bounds), dim + 1
        elif isinstance(entry, Tensor):
            if _is_mask(entry) and not entry.ndim:
                view, entry = aten.unsqueeze(view, dim), aten.unsqueeze(entry, 0)
            indices += [None] * (dim - covered) + [entry]
            dim = covered = dim + (entry.ndim if _is_mask(entry) else 1)
        elif isinstance(entry, Symbolic) or hasattr(entry, "__index__"):
            view = aten.select(view, dim, entry if isinstance(entry, Symbolic) else entry.__index__())
        else:
            raise IndexError(f"Index with ints, slices, None, ... and tensors, not with {type(entry).__name__}.")
    return view, indices


def get(input: Tensor, index: Any) -> Tensor:
    view, indices = _view_and_indices(input, index)
    return aten.index(view, indices) if indices else aten.alias(view) if view is input else view


def put(input: Tensor, index: Any, value: Any) -> None:
    view, indices = _view_and_indices(input, index)
    if not isinstance(value, Tensor):
        if not indices and isinstance(value, int | float | complex | Symbolic):
            aten.fill_.Scalar(view, value)
            return
        value = rl.tensor(value, dtype=input.dtype, device=input.device)
    if value.ndim > view.ndim and not indices:
        value = aten.squeeze.dims(value, [*range(value.ndim - view.ndim)])
    aten.index_put_(view, indices, value) if indices else aten.copy_(view, value)
