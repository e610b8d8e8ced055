"""How much GPU memory is in use. Tensors take theirs from CuPy's pool, which keeps what they free."""

from __future__ import annotations

from typing import Any

from rushlight import _native
from rushlight._backends.cuda.driver import started_cupy
from rushlight._core.types import DeviceLike
from rushlight.cuda._devices import index_of, is_initialized, on_device


def _usage(device: DeviceLike) -> tuple[Any, int]:
    """A GPU's `Usage`, brought up to date, and the bytes that its pool holds."""
    with on_device("memory_stats", device) as gpu:
        use, reserved = _native.gpu_usage(gpu.id), started_cupy("memory_stats").get_default_memory_pool().total_bytes()
    # The pool shrinks only in `empty_cache`, which looks here first, and when memory runs out.
    use.most_reserved = max(use.most_reserved, reserved)
    return use, reserved


def memory_stats(device: DeviceLike = None) -> dict[str, int]:
    """Return the bytes that tensors take and that the pool holds, now and at most. Nothing, before CUDA has started."""
    if not is_initialized():
        return {}
    use, reserved = _usage(device)
    return {
        "allocated_bytes.all.current": use.allocated,
        "allocated_bytes.all.peak": use.most_allocated,
        "reserved_bytes.all.current": reserved,
        "reserved_bytes.all.peak": use.most_reserved,
    }


def memory_summary(device: DeviceLike = None, abbreviated: bool = False) -> str:
    """Return `memory_stats` as text. There is no longer form, so `abbreviated` has no effect."""
    return "\n".join(f"{name:<28}{nbytes / 2**20:>12.1f} MiB" for name, nbytes in memory_stats(device).items())


def memory_allocated(device: DeviceLike = None) -> int:
    """Return the bytes that tensors take on a GPU."""
    return memory_stats(device).get("allocated_bytes.all.current", 0)


def max_memory_allocated(device: DeviceLike = None) -> int:
    """Return the most bytes that tensors have taken on a GPU."""
    return memory_stats(device).get("allocated_bytes.all.peak", 0)


def memory_reserved(device: DeviceLike = None) -> int:
    """Return the bytes that the pool holds on a GPU, in use or not."""
    return memory_stats(device).get("reserved_bytes.all.current", 0)


def max_memory_reserved(device: DeviceLike = None) -> int:
    """Return the most bytes that the pool has held on a GPU."""
    return memory_stats(device).get("reserved_bytes.all.peak", 0)


def reset_peak_memory_stats(device: DeviceLike = None) -> None:
    """Start the search for the highest figures again, from the present ones."""
    use, reserved = _usage(device)
    use.most_allocated, use.most_reserved = use.allocated, reserved


reset_max_memory_allocated = reset_peak_memory_stats


def empty_cache() -> None:
    """Give the memory that no tensor uses back to the system and the GPUs."""
    _native.empty_cache()
    if not is_initialized():
        return
    from rushlight._backends.cuda.memory import release_finished

    release_finished()
    # Touching a GPU that holds nothing would start a context on it.
    for index in _native.used_gpus():
        _usage(index)
        with on_device("empty_cache", index):
            started_cupy("empty_cache").get_default_memory_pool().free_all_blocks()


def mem_get_info(device: DeviceLike = None) -> tuple[int, int]:
    """Return a GPU's free and total bytes, as its driver counts them."""
    with on_device("mem_get_info", device):
        return started_cupy("mem_get_info").cuda.runtime.memGetInfo()


def set_per_process_memory_fraction(fraction: float, device: DeviceLike = None) -> None:
    """Let the pool take at most this share of a GPU's memory."""
    op = "set_per_process_memory_fraction"
    if not 0 <= fraction <= 1:
        raise ValueError(f"{op}: Invalid fraction value: {fraction}. It must be between 0 and 1.")
    with on_device(op, index_of(op, device)):
        # To CuPy, a limit of 0 is none.
        started_cupy(op).get_default_memory_pool().set_limit(size=max(int(fraction * mem_get_info()[1]), 1))
