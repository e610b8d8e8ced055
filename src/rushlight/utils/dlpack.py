"""Sharing tensors' memory with other array libraries."""

from __future__ import annotations

from typing import Any

from rushlight import Tensor, from_dlpack

__all__ = ["from_dlpack", "to_dlpack"]


def to_dlpack(tensor: Tensor) -> Any:
    """Return a capsule that shares the tensor's memory, and can be consumed once."""
    return tensor.detach().__dlpack__()
