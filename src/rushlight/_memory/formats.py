"""The strides that a memory format stands for."""

from __future__ import annotations

from rushlight import _native
from rushlight._base.formats import CHANNELS_LAST_RANK, contiguous_format, memory_format, preserve_format
from rushlight._memory.layout import Shape, contiguous_strides, strides_in_order


def format_strides(op: str, shape: Shape, wanted: memory_format) -> Shape:
    if wanted is contiguous_format:
        return contiguous_strides(shape)
    if not isinstance(wanted, memory_format):
        raise TypeError(f"{op}: memory_format must be a torch.memory_format, but got {wanted!r}.")
    if wanted is preserve_format:
        raise RuntimeError(f"{op}: there is no format to preserve here. Use torch.contiguous_format.")
    if len(shape) != CHANNELS_LAST_RANK[wanted]:
        raise RuntimeError(
            f"{op}: {wanted} needs a tensor of rank {CHANNELS_LAST_RANK[wanted]}, but got shape {shape}."
        )
    return strides_in_order(shape, (0, *range(2, len(shape)), 1))


def strides_for_copy(op: str, tensor: _native.TensorBase, wanted: memory_format | None) -> Shape | None:
    """The strides for a copy of `tensor` in a format, or None for contiguous ones."""
    if wanted is None or wanted is preserve_format:
        return None if tensor._contiguous else _native.dense_strides(tensor)
    return None if wanted is contiguous_format else format_strides(op, tensor._shape, wanted)
