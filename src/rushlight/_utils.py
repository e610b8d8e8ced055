"""Names that saved files and other libraries look for in `torch._utils`."""

from __future__ import annotations

from collections.abc import Sequence

import rushlight as rl
from rushlight import Tensor
from rushlight._layouts.sparse.files import _rebuild_sparse_tensor
from rushlight._ops.objects.pickling import (
    _rebuild_meta_tensor_no_storage,
    _rebuild_tensor,
    _rebuild_tensor_v2,
    _rebuild_tensor_v3,
    _rebuild_wrapper_subclass,
)
from rushlight.nn.parameter import _rebuild_parameter, _rebuild_parameter_with_state

__all__ = [
    "_element_size", "_flatten_dense_tensors", "_rebuild_meta_tensor_no_storage", "_rebuild_parameter",
    "_rebuild_parameter_with_state", "_rebuild_sparse_tensor", "_rebuild_tensor", "_rebuild_tensor_v2",
    "_rebuild_tensor_v3", "_rebuild_wrapper_subclass", "_unflatten_dense_tensors",
]  # fmt: skip


def _element_size(dtype: rl.dtype) -> int:
    return dtype.itemsize


def _flatten_dense_tensors(tensors: Sequence[Tensor]) -> Tensor:
    """Return all the elements in one vector."""
    return rl.cat([tensor.reshape(-1) for tensor in tensors])


def _unflatten_dense_tensors(flat: Tensor, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Return views of `flat` with the shapes of `tensors`."""
    pieces = flat.split([tensor.numel() for tensor in tensors])
    return tuple(piece.view(tensor.shape) for piece, tensor in zip(pieces, tensors))
