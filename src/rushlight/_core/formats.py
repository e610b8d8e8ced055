"""Memory formats and layouts."""

from __future__ import annotations

from rushlight._arrays.layout import Array, Shape, contiguous_strides, dense_strides_like, strides_in_order


class _Named:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


class memory_format(_Named):
    """The order in which a tensor's dimensions lie in memory."""

    __module__ = "rushlight"


class layout(_Named):
    """How a tensor is stored. Every tensor is `strided`."""

    __module__ = "rushlight"


contiguous_format = memory_format("contiguous_format")
preserve_format = memory_format("preserve_format")
channels_last = memory_format("channels_last")
channels_last_3d = memory_format("channels_last_3d")

strided = layout("strided")
sparse_coo, sparse_csr, sparse_csc = layout("sparse_coo"), layout("sparse_csr"), layout("sparse_csc")
sparse_bsr, sparse_bsc, jagged = layout("sparse_bsr"), layout("sparse_bsc"), layout("jagged")

CHANNELS_LAST_RANK = {channels_last: 4, channels_last_3d: 5}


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


def strides_for_copy(op: str, array: Array, wanted: memory_format | None) -> Shape | None:
    """The strides for a copy of `array` in a format, or None for contiguous ones."""
    if wanted is None or wanted is preserve_format:
        return None if array.flags.c_contiguous else dense_strides_like(array)
    return None if wanted is contiguous_format else format_strides(op, array.shape, wanted)


def check_strided(op: str, wanted: layout | None) -> None:
    if wanted is not None and wanted is not strided:
        error = NotImplementedError if isinstance(wanted, layout) else TypeError
        raise error(f"{op}: layout {wanted!r} is not supported, as there are no sparse tensors. Use torch.strided.")
