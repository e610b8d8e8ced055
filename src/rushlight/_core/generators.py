"""Sources of random numbers."""

from __future__ import annotations

import operator
import os
import struct
import threading
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.devices import CPU, Device
from rushlight._core import stream
from rushlight._core.backends import is_usable
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._core.types import DeviceLike
from rushlight._memory.layout import Array

_FIRST_SEED = 67280421310721


class Generator:
    """A stream of random numbers. After the same `manual_seed`, it gives the numbers that PyTorch's does.

    >>> rl.rand(2, generator=rl.Generator().manual_seed(3))
    tensor([0.0043, 0.1056])
    """

    __module__ = "rushlight"

    def __new__(cls, device: DeviceLike = "cpu", *others: Any, **named: Any) -> Generator:
        if cls is not Generator or device is None or Device(device).type == "cpu":
            return super().__new__(cls)
        if Device(device).type != "cuda" or not is_usable("cuda"):
            raise RuntimeError(f"Generator: there is no device '{device}' here to draw numbers on. Use 'cpu'.")
        return super().__new__(GpuGenerator)

    def __init__(self, device: DeviceLike = "cpu") -> None:
        if device is not None and Device(device).type != "cpu":
            raise RuntimeError(f"Generator: a subclass can draw only on the CPU, not on '{device}'.")
        self._state = stream.new_state(_FIRST_SEED)

    @property
    def device(self) -> Device:
        """The device whose draws this generator makes."""
        return CPU

    def manual_seed(self, seed: int) -> Generator:
        """Restart the stream from `seed`, of which the low 32 bits matter, and return this generator."""
        if isinstance(seed, bool) or not hasattr(seed, "__index__"):
            raise RuntimeError(f"manual_seed: the seed must be an int, but got {seed!r}.")
        seed = operator.index(seed)
        if not -(2**63) <= seed < 2**64:
            raise ValueError(f"manual_seed: the seed {seed} would overflow 64 bits. Use `seed % 2**64`.")
        self._restart(seed % 2**64)
        return self

    def _restart(self, seed: int) -> None:
        _native.random_seed(self._state, seed)

    def seed(self) -> int:
        """Restart the stream from a seed that the operating system picks, and return that seed."""
        return self.manual_seed(int.from_bytes(os.urandom(8), "little")).initial_seed()

    def initial_seed(self) -> int:
        """Return the seed that the stream started from."""
        return stream.seed_of(self._state)

    def get_state(self) -> Tensor:
        """Return the position in the stream, as a tensor of bytes that PyTorch can load too."""
        return new_tensor(stream.save_state(self._state), kind_of(dtypes.uint8))

    def set_state(self, new_state: Tensor) -> Generator:
        """Go to a position that `get_state` returned, and return this generator."""
        state = stream.load_state(_bytes_of(new_state, stream.SAVED_STATE.itemsize))
        if state is None:
            raise RuntimeError("set_state: these bytes are not a valid RNG state. Use `get_state`'s result unchanged.")
        self._state = state
        return self

    def clone_state(self) -> Generator:
        """Return another generator at the same position."""
        return Generator(self.device).set_state(self.get_state())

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
        return Generator, (self.device,), (self.initial_seed(), None, self.get_state())

    def __setstate__(self, state: tuple[int, None, Tensor]) -> None:
        self.set_state(state[2])


def _bytes_of(state: Tensor, size: int) -> Array:
    if not isinstance(state, Tensor) or state._kind is not kind_of(dtypes.uint8):
        found = state._kind if isinstance(state, Tensor) else type(state).__name__
        raise TypeError(f"set_state: the RNG state must be a torch.ByteTensor on the CPU, but got {found}.")
    if state.numel() != size:
        raise RuntimeError(f"set_state: an RNG state has {size} bytes, not {state.numel()}. Use `get_state`'s result.")
    return state._array.ravel()


class GpuGenerator(Generator):
    """What `Generator("cuda")` makes: a seed, and an offset that each op which draws moves on."""

    def __init__(self, device: DeviceLike = "cuda") -> None:
        self._device, self._seed, self._offset = Device(device or "cuda"), _FIRST_SEED, 0

    @property
    def _state(self) -> Array:  # type: ignore[override]
        raise RuntimeError("Expected a 'cpu' device type for generator but found 'cuda'. Draw with device='cuda'.")

    @property
    def device(self) -> Device:
        return self._device

    def _restart(self, seed: int) -> None:
        self._seed, self._offset = seed, 0

    def initial_seed(self) -> int:
        return self._seed

    def get_state(self) -> Tensor:
        data = np.frombuffer(struct.pack("<QQ", self._seed, self._offset), np.uint8).copy()
        return new_tensor(data, kind_of(dtypes.uint8))

    def set_state(self, new_state: Tensor) -> Generator:
        self._seed, self._offset = struct.unpack("<QQ", _bytes_of(new_state, 16).tobytes())
        return self

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> Generator:
        if offset % 4 or not 0 <= offset < 2**64:
            raise RuntimeError(f"set_offset: the offset must be a multiple of 4 that fits in 64 bits, but is {offset}.")
        self._offset = offset
        return self


class _GpuGenerators(dict[int, Generator]):
    """Each GPU's default generator. They can be seeded before CUDA has started, and where it never will."""

    def __init__(self) -> None:
        self.common_seed = int.from_bytes(os.urandom(8), "little")

    def __missing__(self, index: int) -> Generator:
        return self.setdefault(index, GpuGenerator(Device("cuda", index)).manual_seed(self.common_seed))

    def seed_all(self, seed: int) -> None:
        self.common_seed = GpuGenerator().manual_seed(seed).initial_seed()
        for generator in self.values():
            generator.manual_seed(seed)


default_generator, gpu_generators = Generator(), _GpuGenerators()
default_generator.seed()
_drawing = threading.Lock()


def gpu_stream(generator: Generator, index: int) -> tuple[int, int]:
    """The seed and the offset for one op's draws on GPU `index`. The CPU's default generator stands for that GPU's."""
    chosen = gpu_generators[index] if generator is default_generator else generator
    if not isinstance(chosen, GpuGenerator):
        raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'. Use `Generator('cuda')`.")
    with _drawing:
        offset, chosen._offset = chosen._offset, (chosen._offset + 4) % 2**64
    return chosen._seed, offset


def generator_or_default(op: str, generator: Generator | None) -> Generator:
    if generator is None:
        return default_generator
    if not isinstance(generator, Generator):
        raise TypeError(f"{op}: generator must be a torch.Generator or None, but got {type(generator).__name__}.")
    return generator
