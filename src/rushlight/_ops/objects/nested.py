"""The names of nested tensors that must exist before one does. Their ops are in `_layouts/nested`."""

from __future__ import annotations

from collections.abc import Sequence

from rushlight._base.lazy import known_as_in, load
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import method


@method
def to_padded_tensor(self: Tensor, padding: float, output_size: Sequence[int] | None = None) -> Tensor:
    """Return the items of a nested tensor in one dense batch, filled up with `padding`."""
    raise NotImplementedError("to_padded_tensor: the tensor is not nested. Make one with `nested.nested_tensor`.")


@known_as_in("_utils")
def _rebuild_nested_tensor(buffer: Tensor, sizes: Tensor, strides: Tensor, storage_offsets: Tensor) -> Tensor:
    return load("rushlight._layouts.nested").rebuild_listed(buffer, sizes, strides, storage_offsets)
