"""Devices, by name."""

from __future__ import annotations

import operator
import threading
from typing import Any

import numpy as np

from rushlight._base.state import current

_TYPES = ("cpu", "cuda", "meta", "mps", "xpu", "xla", "hpu", "mtia", "ipu", "hip", "vulkan", "lazy")
_DEVICES: dict[tuple[str, int | None], Device] = {}


class Device:
    """Where a tensor lives: `device("cpu")`, `device("cuda", 1)` or `device("cuda:1")`.

    In a `with` block it is the device on which factories such as `zeros` make tensors.
    """

    __slots__ = ("index", "type")
    type: str
    index: int | None

    def __new__(cls, type: Device | str | int, index: int | None = None) -> Device:
        if isinstance(type, Device) and index is None:
            return type
        key = ("cpu", None) if index is None and type == "cpu" else _parse(type, index)
        if key not in _DEVICES:
            device = super().__new__(cls)
            device.type, device.index = key
            _DEVICES.setdefault(key, device)
        return _DEVICES[key]

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"device(type={self.type!r}{'' if self.index is None else f', index={self.index}'})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Device, (self.type,) if self.index is None else (self.type, self.index)

    def __enter__(self) -> Device:
        _outer.devices.append(current.state.default_device)
        current.state.default_device = self
        return self

    def __exit__(self, *exception: object) -> None:
        current.state.default_device = _outer.devices.pop()


class _Outer(threading.local):
    def __init__(self) -> None:
        self.devices: list[Device | None] = []


_outer = _Outer()
Device.__name__ = Device.__qualname__ = "device"
Device.__module__ = "rushlight"


def _parse(name: Any, index: int | None) -> tuple[str, int | None]:
    if isinstance(name, int | np.integer) and not isinstance(name, bool) and index is None:
        name, index = "cuda", int(name)
    if not isinstance(name, str):
        raise TypeError(f"device: expected a string such as 'cpu' or 'cuda:0', but got {name!r}.")
    kind, colon, digits = name.partition(":")
    if kind not in _TYPES or (colon and (index is not None or not digits.isdecimal())):
        raise RuntimeError(
            f"device: cannot read {name!r} as a device. Write a type and maybe an index, as in 'cuda:0'."
        )
    if index is not None and operator.index(index) < 0:
        raise RuntimeError(f"device: the index must not be negative, but is {index}.")
    return kind, int(digits) if colon else index


CPU, META = Device("cpu"), Device("meta")


def get_default_device() -> Device:
    """Return the device on which this thread's factories make tensors."""
    return current.state.default_device or CPU


def set_default_device(device: Device | str | int | None) -> None:
    """Set the device on which this thread's factories make tensors; `None` goes back to the CPU."""
    current.state.default_device = None if device is None else Device(device)
