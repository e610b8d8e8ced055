"""Seeding, saving and restoring the default generators."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, SupportsInt

from rushlight._base.devices import Device
from rushlight._base.dtypes import uint8
from rushlight._core.backends import is_usable
from rushlight._core.generators import Generator, default_generator, gpu_generators
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import Tensor

__all__ = [
    "fork_rng",
    "get_rng_state",
    "initial_seed",
    "manual_seed",
    "seed",
    "set_rng_state",
    "thread_safe_generator",
]


def manual_seed(seed: SupportsInt) -> Generator:
    """Seed every device's default generator, and return the CPU's, whose draws are then those of PyTorch."""
    default_generator.manual_seed(int(seed))
    gpu_generators.seed_all(int(seed))
    return default_generator


def seed() -> int:
    """Seed every device's default generator from the operating system, and return the seed."""
    return manual_seed(default_generator.seed()).initial_seed()


def initial_seed() -> int:
    """Return the default generator's last seed."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """Return the default generator's position, as a tensor of bytes."""
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    """Put the default generator at a position that `get_rng_state` returned, here or in PyTorch."""
    default_generator.set_state(new_state)


@contextmanager
def fork_rng(
    devices: Iterable[Any] | None = None,
    enabled: bool = True,
    _caller: str = "fork_rng",
    _devices_kw: str = "devices",
    device_type: str | None = None,
) -> Iterator[None]:
    """Put the default generators back where they were when the `with` block ends, unless `enabled` is false.

    Those are the CPU's, and those of the GPUs in `devices`, which by default are all.
    """
    if not enabled or device_type == "meta":
        yield
        return
    named = [] if device_type == "cpu" else None if devices is None else list(devices)
    if named and (device_type not in (None, "cuda") or not is_usable("cuda")):
        raise RuntimeError(f"{_caller}: there are no generators for the devices {named}. Pass {_devices_kw}=[].")
    positions = Positions(named and [kind_of(uint8, Device(each)).device.index or 0 for each in named])
    try:
        yield
    finally:
        positions.restore()


class Positions:
    """Where the default generators are now: the CPU's, and those of `gpus` or else of all. It does not start CUDA."""

    def __init__(self, gpus: list[int] | None = None) -> None:
        self.cpu, self.common_seed = get_rng_state(), gpu_generators.common_seed if gpus is None else None
        self.gpus = {index: gpu_generators[index].get_state() for index in (gpu_generators if gpus is None else gpus)}

    def restore(self) -> None:
        set_rng_state(self.cpu)
        if self.common_seed is not None:
            gpu_generators.seed_all(self.common_seed)
        for index, state in self.gpus.items():
            gpu_generators[index].set_state(state)


def thread_safe_generator() -> Generator | None:
    """Return None, which stands for the default generator: data loaders' workers are processes, each with its own."""
    return None
