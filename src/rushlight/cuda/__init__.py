"""NVIDIA GPUs. CUDA starts at the first call that needs it; asking whether it is available never fails."""

# ruff: noqa: F401
from __future__ import annotations

import rushlight
from rushlight._base.absent import absent
from rushlight._base.lazy import lazy_attributes
from rushlight._dispatch.namespaces import offer
from rushlight.cuda._devices import (
    current_device,
    device,
    device_count,
    device_of,
    get_device_capability,
    get_device_name,
    get_device_properties,
    init,
    is_available,
    is_bf16_supported,
    is_initialized,
    is_tf32_supported,
    set_device,
    synchronize,
)
from rushlight.cuda.memory import (
    empty_cache,
    max_memory_allocated,
    max_memory_reserved,
    mem_get_info,
    memory_allocated,
    memory_reserved,
    memory_stats,
    memory_summary,
    reset_max_memory_allocated,
    reset_peak_memory_stats,
    set_per_process_memory_fraction,
)
from rushlight.cuda.random import (
    get_rng_state,
    get_rng_state_all,
    initial_seed,
    manual_seed,
    manual_seed_all,
    seed,
    seed_all,
    set_rng_state,
    set_rng_state_all,
)
from rushlight.cuda.streams import (
    Event,
    Stream,
    StreamContext,
    current_stream,
    default_stream,
    is_current_stream_capturing,
    set_stream,
    stream,
)

offer(globals(), "cuda", lazy_attributes(__name__, {}))

CUDAGraph, graph = absent("cuda", "CUDAGraph graph", "CUDA graphs are not supported. Call the step as it is")
MemPool = absent("cuda", "MemPool", "all GPU memory comes from CuPy's pool")
OutOfMemoryError = rushlight.OutOfMemoryError
