"""Sources of random numbers."""

from __future__ import annotations

import operator
import os
from typing import Any

from rushlight import _native
from rushlight._arrays import stream
from rushlight._core import dtypes
from rushlight._core.devices import CPU, Device, kind_of
from rushlight._core.state import current
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._core.types import DeviceLike

_FIRST_SEED = 67280421310721


class Generator:
    """A stream of random numbers. After the same `manual_seed`, it gives the numbers that PyTorch's does.

    >>> rl.rand(2, generator=rl.Generator().manual_seed(3))
    tensor([0.0043, 0.1056])
    """

    __module__ = "rushlight"

    def __init__(self, device: DeviceLike = "cpu") -> None:
        if device is not None and Device(device).type != "cpu":
            raise RuntimeError(f"Generator: there is no generator for the device '{device}'. Use 'cpu'.")
        self._state = stream.new_state(_FIRST_SEED)

    @property
    def device(self) -> Device:
        return CPU

    def manual_seed(self, seed: int) -> Generator:
        """Restart the stream from `seed`, of which the low 32 bits matter, and return this generator."""
        if isinstance(seed, bool) or not hasattr(seed, "__index__"):
            raise RuntimeError(f"manual_seed: the seed must be an int, but got {seed!r}.")
        seed = operator.index(seed)
        if not -(2**63) <= seed < 2**64:
            raise ValueError(f"manual_seed: the seed {seed} would overflow 64 bits. Use `seed % 2**64`.")
        _native.random_seed(self._state, seed % 2**64)
        return self

    def seed(self) -> int:
        """Restart the stream from a seed that the operating system picks, and return that seed."""
        return self.manual_seed(int.from_bytes(os.urandom(8), "little")).initial_seed()

    def initial_seed(self) -> int:
        """Return the seed that the stream started from."""
        return stream.seed_of(self._state)

    def get_state(self) -> Tensor:
        """Return the position in the stream, as a tensor of bytes that PyTorch can load too."""
        return new_tensor(stream.save_state(self._state), kind_of(dtypes.uint8), current.state.counter)

    def set_state(self, new_state: Tensor) -> Generator:
        """Go to a position that `get_state` returned, and return this generator."""
        if not isinstance(new_state, Tensor) or new_state._kind is not kind_of(dtypes.uint8):
            found = new_state._kind if isinstance(new_state, Tensor) else type(new_state).__name__
            raise TypeError(f"set_state: the RNG state must be a torch.ByteTensor on the CPU, but got {found}.")
        data, size = new_state._array.ravel(), stream.SAVED_STATE.itemsize
        if data.size != size:
            raise RuntimeError(f"set_state: an RNG state has {size} bytes, not {data.size}. Use `get_state`'s result.")
        state = stream.load_state(data)
        if state is None:
            raise RuntimeError("set_state: these bytes are not a valid RNG state. Use `get_state`'s result unchanged.")
        self._state = state
        return self

    def clone_state(self) -> Generator:
        """Return another generator at the same position."""
        return Generator().set_state(self.get_state())

    def get_offset(self) -> int:
        """Refuse: only GPU generators count their position as an offset."""
        raise RuntimeError("get_offset: a CPU generator has no offset. Use `get_state`.")

    def set_offset(self, offset: int) -> Generator:
        """Refuse: only GPU generators count their position as an offset."""
        raise RuntimeError("set_offset: a CPU generator has no offset. Use `set_state`.")

    def graphsafe_get_state(self) -> Generator:
        """Refuse: only GPU generators share their state with CUDA graphs."""
        raise NotImplementedError("graphsafe_get_state: not supported by a CPU generator. Use `clone_state`.")

    def graphsafe_set_state(self, state: Generator) -> Generator:
        """Refuse: only GPU generators share their state with CUDA graphs."""
        raise NotImplementedError("graphsafe_set_state: not supported by a CPU generator. Use `set_state`.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (CPU,), (self.initial_seed(), None, self.get_state())

    def __setstate__(self, state: tuple[int, None, Tensor]) -> None:
        self.set_state(state[2])


default_generator = Generator()
default_generator.seed()


def generator_or_default(op: str, generator: Generator | None) -> Generator:
    if generator is None:
        return default_generator
    if not isinstance(generator, Generator):
        raise TypeError(f"{op}: generator must be a torch.Generator or None, but got {type(generator).__name__}.")
    return generator
