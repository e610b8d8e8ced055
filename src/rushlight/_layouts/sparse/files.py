"""Sparse tensors in pickles and checkpoints, under the name and in the form that PyTorch's files have."""

from __future__ import annotations

from typing import Any

from rushlight._base import formats
from rushlight._base.lazy import known_as_in
from rushlight._core.tensor import Tensor
from rushlight._layouts.sparse.construction import checked, compressed_pattern
from rushlight._layouts.sparse.pattern import COO, Pattern
from rushlight._layouts.sparse.tensor import function, pattern_of


@known_as_in("_utils")
def _rebuild_sparse_tensor(layout: formats.layout, data: Any) -> Tensor:
    match data:
        case (Tensor() as indices, Tensor() as values, tuple(size), *flags) if layout is COO and indices.ndim == 2:
            pattern = Pattern(COO, tuple(map(int, size)), (indices,), flags == [True])
        case (Tensor() as offsets, Tensor() as plain, Tensor() as values, tuple(size)):
            pattern = compressed_pattern("load", layout, offsets, plain, values, size)
        case _:
            raise RuntimeError(
                f"load: the file's {layout} tensor lacks its indices, values or size. It may be corrupt."
            )
    return checked("load", pattern, values)


@function("__reduce_ex__")
def _reduced(tensor: Tensor) -> tuple[Any, ...]:
    pattern = pattern_of(tensor)
    data = (*[each.detach() for each in pattern.indices], tensor._values(), tensor.shape)
    return _rebuild_sparse_tensor, (pattern.layout, (*data, pattern.coalesced) if tensor.is_sparse else data)
