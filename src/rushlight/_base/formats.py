"""Memory formats and layouts."""

from __future__ import annotations

from typing import Any

from rushlight._base.lazy import known_as_in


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
    """How a tensor is stored."""

    __module__ = "rushlight"

    def __reduce__(self) -> Any:
        return _get_layout, (repr(self),)


@known_as_in("serialization")
def _get_layout(name: str) -> layout:
    """What a file calls for a layout such as "torch.strided"."""
    return {repr(each): each for each in globals().values() if isinstance(each, layout)}[name]


class qscheme(_Named):
    """How a quantized tensor's scales and zero points are chosen."""

    __module__ = "rushlight"


per_tensor_affine, per_tensor_symmetric = qscheme("per_tensor_affine"), qscheme("per_tensor_symmetric")
per_channel_affine, per_channel_symmetric = qscheme("per_channel_affine"), qscheme("per_channel_symmetric")
per_channel_affine_float_qparams = qscheme("per_channel_affine_float_qparams")

contiguous_format = memory_format("contiguous_format")
preserve_format = memory_format("preserve_format")
channels_last = memory_format("channels_last")
channels_last_3d = memory_format("channels_last_3d")

strided = layout("strided")
sparse_coo, sparse_csr, sparse_csc = layout("sparse_coo"), layout("sparse_csr"), layout("sparse_csc")
sparse_bsr, sparse_bsc, jagged = layout("sparse_bsr"), layout("sparse_bsc"), layout("jagged")

SPARSE = (sparse_coo, sparse_csr, sparse_csc, sparse_bsr, sparse_bsc)

CHANNELS_LAST_RANK = {channels_last: 4, channels_last_3d: 5}


def check_strided(op: str, wanted: layout | None) -> None:
    if wanted is not None and wanted is not strided:
        error = NotImplementedError if isinstance(wanted, layout) else TypeError
        raise error(
            f"{op}: is not implemented for sparse types or others, but got layout {wanted!r}. Convert its result."
        )
