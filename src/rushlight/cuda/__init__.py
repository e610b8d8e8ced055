"""NVIDIA GPUs. This build has no CUDA back end, and says so to programs that ask."""

from __future__ import annotations

import rushlight
from rushlight._absent import absent
from rushlight._lazy import lazy_attributes
from rushlight._ops.namespaces import offer

offer(globals(), "cuda", lazy_attributes(__name__, {}))


def is_available() -> bool:
    """Return whether a GPU can be used."""
    return False


def is_initialized() -> bool:
    """Return whether a GPU has been used."""
    return False


def device_count() -> int:
    """Return how many GPUs can be used."""
    return 0


def manual_seed(seed: int) -> None:
    """Seed the current GPU's generator, if there is a GPU."""


def manual_seed_all(seed: int) -> None:
    """Seed the generator of every GPU that there is."""


def empty_cache() -> None:
    """Give cached GPU memory back, if there is any."""


def is_current_stream_capturing() -> bool:
    """Return whether a CUDA graph is being captured."""
    return False


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Return whether there is a GPU that computes in bfloat16."""
    return False


CUDAGraph, Event, MemPool, Stream, StreamContext, current_device, graph, synchronize = absent(
    "cuda",
    "CUDAGraph Event MemPool Stream StreamContext current_device graph synchronize",
    "there is no CUDA back end. Check `is_available()` first",
)
OutOfMemoryError = rushlight.OutOfMemoryError
