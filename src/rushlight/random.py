"""Seeding, saving and restoring the default generator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, SupportsInt

from rushlight._core.generators import Generator, default_generator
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
    """Seed the default generator and return it. The draws that follow are those of PyTorch on a CPU."""
    return default_generator.manual_seed(int(seed))


def seed() -> int:
    """Seed the default generator from the operating system, and return the seed."""
    return default_generator.seed()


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
    """Put the default generator back where it was when the `with` block ends, unless `enabled` is false.

    The CPU's generator is the only one, so `devices` can name no accelerator.
    """
    if not enabled or device_type == "meta":
        yield
        return
    named = list(devices or ())
    if named and device_type != "cpu":
        raise RuntimeError(f"{_caller}: there are no generators for the devices {named}. Pass {_devices_kw}=[].")
    state = get_rng_state()
    try:
        yield
    finally:
        set_rng_state(state)


def thread_safe_generator() -> Generator | None:
    """Return None, which stands for the default generator: data loaders' workers are processes, each with its own."""
    return None
