"""Memory formats and layouts."""

from __future__ import annotations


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


def check_strided(op: str, wanted: layout | None) -> None:
    if wanted is not None and wanted is not strided:
        error = NotImplementedError if isinstance(wanted, layout) else TypeError
        raise error(f"{op}: layout {wanted!r} is not supported, as there are no sparse tensors. Use torch.strided.")
