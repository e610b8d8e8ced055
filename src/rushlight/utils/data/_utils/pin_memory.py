"""Moving a batch's tensors to page-locked memory."""

from __future__ import annotations

import copy
import queue
from collections.abc import Mapping, MutableMapping
from typing import Any

from rushlight._utils import ExceptionWrapper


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


def _pin_memory_loop(in_queue: Any, out_queue: Any, device_id: Any, done_event: Any, device: Any) -> None:
    """A thread of other libraries' loaders: pass on each `(index, batch)`, pinned."""
    while not done_event.is_set():
        try:
            index, data = in_queue.get(timeout=1)
        except queue.Empty:
            continue
        try:
            data = pin_memory(data)
        except Exception:
            data = ExceptionWrapper(where="in the thread that pins memory")
        out_queue.put((index, data))
