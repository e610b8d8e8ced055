"""Moving a batch's tensors to page-locked memory."""

from __future__ import annotations

import copy
from collections.abc import Mapping, MutableMapping
from typing import Any


def pin_memory(data: Any, device: Any = None) -> Any:
    """Return `data` with everything in it pinned that has a method `pin_memory`. Containers keep their types."""
    if hasattr(data, "pin_memory"):
        return data.pin_memory()
    if isinstance(data, Mapping):
        pinned = copy.copy(data) if isinstance(data, MutableMapping) else {}
        pinned.update({key: pin_memory(value) for key, value in data.items()})
        return pinned
    if isinstance(data, tuple) and hasattr(data, "_fields"):
        return type(data)(*map(pin_memory, data))
    # As in PyTorch, a plain tuple becomes a list.
    return [pin_memory(each) for each in data] if isinstance(data, tuple | list) else data
