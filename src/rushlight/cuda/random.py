"""The default generators of the GPUs. Seeding does nothing, and is no error, where there is none."""

from __future__ import annotations

from collections.abc import Iterable
from typing import SupportsInt

from rushlight._core.generators import GpuGenerator, gpu_generators
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike
from rushlight.cuda._devices import current_device, device_count, index_of, is_available, is_initialized


def manual_seed(seed: SupportsInt) -> None:
    """Seed the current GPU's generator."""
    # Until CUDA starts, nothing can have chosen another GPU than the first.
    gpu_generators[current_device() if is_initialized() else 0].manual_seed(int(seed))


def manual_seed_all(seed: SupportsInt) -> None:
    """Seed every GPU's generator."""
    gpu_generators.seed_all(int(seed))


def seed() -> None:
    """Seed the current GPU's generator from the operating system."""
    manual_seed(GpuGenerator().seed())


def seed_all() -> None:
    """Give every GPU's generator one seed from the operating system."""
    manual_seed_all(GpuGenerator().seed())


def initial_seed() -> int:
    """Return the last seed of the current GPU's generator."""
    return gpu_generators[current_device()].initial_seed()


def get_rng_state(device: DeviceLike = "cuda") -> Tensor:
    """Return the position of a GPU's generator, as a tensor of bytes."""
    return gpu_generators[index_of("get_rng_state", device)].get_state()


def get_rng_state_all() -> list[Tensor]:
    """Return `get_rng_state` of each GPU."""
    return [get_rng_state(index) for index in range(device_count())]


def set_rng_state(new_state: Tensor, device: DeviceLike = "cuda") -> None:
    """Put a GPU's generator at a position that `get_rng_state` returned."""
    if is_available():
        gpu_generators[index_of("set_rng_state", device)].set_state(new_state)


def set_rng_state_all(new_states: Iterable[Tensor]) -> None:
    """Undo the draws since `get_rng_state_all`."""
    for index, state in enumerate(new_states):
        set_rng_state(state, index)
