"""What a device's back end must offer, and how it is found: by the device's name, in `_backends`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np

from rushlight._base.devices import Device
from rushlight._base.lazy import load
from rushlight._memory.layout import Array

# Whether a machine can have several. The package of such a type has a `driver` module, which counts them.
_IS_NUMBERED = {"cpu": False, "meta": False, "cuda": True}


class Backend(Protocol):
    """`_backends/<type>/backend.py` has a class of this name, which is made once for each device, from its index."""

    def empty(self, shape: Sequence[int], dtype: np.dtype[Any], strides: Sequence[int] | None = None) -> Array:
        """An array with memory of its own, contiguous unless `strides` are given."""

    def fill(self, array: Array, value: complex) -> None: ...

    def assign(self, destination: Array, source: Array) -> None:
        """Copy, broadcast and cast. Either array may be the CPU's."""

    def has_kernel(self, primitive: Any) -> bool:
        """Whether it can run a fused primitive. If not, the op takes its composite twin."""

    def run(self, primitive: Any, kind: Any, args: Sequence[Any]) -> Any:
        """A primitive's result as a fresh array, or a tuple of them. `kind` has its first operand's dtype."""

    def mutate(self, primitive: Any, forward: Callable[..., None], arrays: Sequence[Any]) -> None:
        """Run a primitive that writes into its arrays. `forward` is how it does so on the CPU."""

    def pointwise_kernel(self, primitive: Any, kind: Any, result_kind: Any) -> Callable[..., Array]:
        """A function from `(*operands, out)` to the result. An operand may be a number, and `out` None."""


def _module(device_type: str, name: str) -> Any:
    return load(f"rushlight._backends.{device_type}.{name}")


@cache
def backend_of(device: Device) -> Backend:
    return _module(device.type, "backend").Backend(device.index)


def is_usable(device_type: str) -> bool:
    if _IS_NUMBERED.get(device_type):
        return _module(device_type, "driver").device_count() > 0
    return device_type in _IS_NUMBERED


def placed(asked: Device) -> Device:
    """The device that `asked` means now: "cpu:0" is "cpu", and "cuda" the current GPU."""
    if asked.type not in _IS_NUMBERED:
        raise RuntimeError(
            f"Cannot put a tensor on '{asked}': this build has no {asked.type.upper()} support. Use 'cpu' or 'cuda'."
        )
    if not _IS_NUMBERED[asked.type]:
        return Device(asked.type)
    index = _module(asked.type, "driver").checked_index(f"Cannot put a tensor on '{asked.type}'", asked.index)
    return Device(asked.type, index)
