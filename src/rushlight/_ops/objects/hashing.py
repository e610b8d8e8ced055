"""Checksums of a tensor's elements."""

from __future__ import annotations

from typing import Any

from rushlight._base import dtypes
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.public import public
from rushlight._dispatch.reduction import Reduction
from rushlight._memory.layout import Array, Shape
from rushlight._ops.reductions.extrema import nonempty_dims


def _fold_bits(xp: Any, input: Array, dims: Shape, keepdim: bool) -> Array:
    words = input.astype(xp.float64).view(xp.uint64) if input.dtype.kind == "f" else input.astype(xp.uint64)
    return xp.bitwise_xor.reduce(words, dims, keepdims=keepdim)


_hash = Reduction("hash_tensor", forward=_fold_bits, returns=dtypes.uint64, dtypes=dtypes.REALS)


@public(method=True, out=True)
def hash_tensor(input: Tensor, dim: Dims | None = None, *, keepdim: bool = False, mode: int = 0) -> Tensor:
    """Return the exclusive or of the elements' bits, each first widened to 64, overall or along `dim`."""
    if mode != 0:
        raise RuntimeError(f"hash_tensor: the only mode is 0, but got {mode}.")
    return _hash(input, nonempty_dims("hash_tensor", input, dim), bool(keepdim))
