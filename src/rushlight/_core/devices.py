"""Devices, and kinds: a dtype on a device."""

from __future__ import annotations

import operator
import threading
from typing import Any

import numpy as np

from rushlight._arrays import cpu, meta
from rushlight._core import dtypes
from rushlight._core.dtypes import DType
from rushlight._core.state import current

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
        key = _parse(type, index)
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
# A GPU is added at its first use, with a `Backend` from `_gpu/backend.py`.
_BACKENDS: dict[Device, Any] = {CPU: cpu, META: meta}


def is_usable(device_type: str) -> bool:
    if device_type != "cuda":
        return device_type in ("cpu", "meta")
    from rushlight._gpu.driver import device_count

    return device_count() > 0


def get_default_device() -> Device:
    """Return the device on which this thread's factories make tensors."""
    return current.state.default_device or CPU


def set_default_device(device: Device | str | int | None) -> None:
    """Set the device on which this thread's factories make tensors; `None` goes back to the CPU."""
    current.state.default_device = None if device is None else Device(device)


class Kind:
    """A dtype on a device. There is one object for each pair, so that one `is` compares both."""

    __slots__ = (
        "backend", "device", "differentiable", "dtype", "is_cpu", "is_cuda", "is_meta", "numpy", "siblings", "wide",
        "xp",
    )  # fmt: skip

    def __init__(self, dtype: DType, device: Device) -> None:
        self.dtype, self.device, self.numpy = dtype, device, dtype.numpy
        self.backend, self.xp = _BACKENDS[device], np
        self.is_cpu, self.is_cuda, self.is_meta = device is CPU, device.type == "cuda", device is META
        self.differentiable = dtype in dtypes.FLOATS
        # The kinds of this device, by NumPy dtype.
        self.siblings: _KindsByNumpy = _BY_NUMPY[device]
        wide = dtypes.computed_in(dtype)
        self.wide: Kind = self if wide is dtype else kind_of(wide, device)

    def with_dtype(self, dtype: DType) -> Kind:
        return self if dtype is self.dtype else kind_of(dtype, self.device)

    def __repr__(self) -> str:
        return f"{self.dtype} on {self.device}"


class _KindsByNumpy(dict[Any, Kind]):
    def __init__(self, device: Device) -> None:
        self.device = device

    def __missing__(self, numpy_dtype: np.dtype[Any]) -> Kind:
        name = "complex32" if numpy_dtype == cpu.COMPLEX_HALF else numpy_dtype.name
        if name not in dtypes.BY_NAME:
            raise TypeError(f"Cannot make a tensor of NumPy's dtype {numpy_dtype}. Use a bool or number dtype.")
        if not numpy_dtype.isnative:
            raise ValueError(f"Cannot make a tensor of {numpy_dtype}, with a foreign byte order. Use `.astype` first.")
        return self.setdefault(numpy_dtype, kind_of(dtypes.BY_NAME[name], self.device))


_BY_NUMPY = {device: _KindsByNumpy(device) for device in (CPU, META)}
_KINDS: dict[tuple[DType, Device], Kind] = {}


def kind_of(dtype: DType, device: Device = CPU) -> Kind:
    kind = _KINDS.get((dtype, device))
    if kind is not None:
        return kind
    if device.type not in ("cpu", "cuda", "meta"):
        raise RuntimeError(
            f"Cannot put a tensor on '{device}': this build has no {device.type.upper()} support. Use 'cpu' or 'cuda'."
        )
    # "cpu:0" is "cpu".
    device = _started_gpu(device) if device.type == "cuda" else Device(device.type)
    return _KINDS.setdefault((dtype, device), _KINDS.get((dtype, device)) or Kind(dtype, device))


def _started_gpu(asked: Device) -> Device:
    """The GPU that `asked` means now, with its number."""
    from rushlight._gpu.driver import checked_index

    index = checked_index("Cannot put a tensor on 'cuda'", asked.index)
    device = Device("cuda", index)
    if device not in _BACKENDS:
        from rushlight._gpu.backend import Backend

        _BY_NUMPY.setdefault(device, _KindsByNumpy(device))
        _BACKENDS.setdefault(device, Backend(index))
    return device


def copier(destination: Kind, source: Kind) -> Any:
    """The back end whose `assign` copies between these two."""
    return source.backend if destination.is_cpu and source.is_cuda else destination.backend


CPU_KINDS = _BY_NUMPY[CPU]
CPU_FLOAT32 = kind_of(dtypes.float32)
CPU_FLOAT64 = kind_of(dtypes.float64)
