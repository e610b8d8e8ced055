"""What third-party optimizers call before the `_foreach_` ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight import Tensor


def _group_tensors_by_device_and_dtype(
    tensorlistlist: Sequence[Sequence[Any]], with_indices: bool = False
) -> dict[Any, tuple[list[list[Tensor | None]], list[int]]]:
    """Split parallel lists by the device and dtype of the tensors in the first. An empty list stays empty."""
    places: dict[Any, list[int]] = {}
    for place, tensor in enumerate(tensorlistlist[0]):
        places.setdefault((tensor.device, tensor.dtype), []).append(place)
    return {
        key: ([[each[at] for at in found] if each else [] for each in tensorlistlist], found if with_indices else [])
        for key, found in places.items()
    }
