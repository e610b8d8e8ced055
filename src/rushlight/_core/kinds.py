"""Kinds: a dtype on a device, in a layout."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.devices import CPU, META, Device
from rushlight._base.dtypes import DType
from rushlight._core.backends import backend_of, placed


class Kind(_native.Kind):
    """A dtype on a device, in a layout. There is one object for each, so that one `is` compares all three.

    `layout` is None for a strided tensor, and otherwise a `Layout` of `_layouts`. Such a tensor has no elements of its
    own on any device, so `is_cpu`, `is_cuda` and `is_meta` are all false, and the layout stands in for the back end.
    """

    def __new__(cls, dtype: DType, device: Device, layout: Any = None) -> Kind:
        return super().__new__(cls, dtype, device, _kinds_on(device), layout is None)

    def __init__(self, dtype: DType, device: Device, layout: Any = None) -> None:
        self.dtype, self.device, self.numpy, self.layout = dtype, device, dtype.numpy, layout
        self.is_cpu, self.is_cuda, self.is_meta = device is CPU, device.type == "cuda", device is META
        if layout is not None:
            self.is_cpu = self.is_cuda = self.is_meta = False
        # Its elements exist, but not in memory that NumPy can read.
        self.is_accelerator = not (self.is_cpu or self.is_meta)
        self.differentiable = dtype in dtypes.FLOATS
        # The kinds of this device, by NumPy dtype.
        self.siblings = _kinds_on(device)
        wide = dtypes.computed_in(dtype)
        self.wide: Kind = self.with_dtype(wide)

    @cached_property
    def backend(self) -> Any:
        """The device's `Backend`, which may offer more than the protocol."""
        return backend_of(self.device) if self.layout is None else self.layout.backend

    def with_dtype(self, dtype: DType) -> Kind:
        if dtype is self.dtype:
            return self
        return kind_of(dtype, self.device) if self.layout is None else self.layout.kind(dtype, self.device)

    def __repr__(self) -> str:
        return f"{self.dtype} on {self.device}" + ("" if self.layout is None else f", {self.layout.name}")


class _KindsByNumpy(dict[Any, Kind]):
    def __init__(self, device: Device) -> None:
        self.device = device

    def __missing__(self, numpy_dtype: np.dtype[Any]) -> Kind:
        name = "complex32" if numpy_dtype == dtypes.COMPLEX_HALF else numpy_dtype.name
        if name not in dtypes.BY_NAME:
            raise TypeError(f"Cannot make a tensor of NumPy's dtype {numpy_dtype}. Use a bool or number dtype.")
        if not numpy_dtype.isnative:
            raise ValueError(f"Cannot make a tensor of {numpy_dtype}, with a foreign byte order. Use `.astype` first.")
        return self.setdefault(numpy_dtype, kind_of(dtypes.BY_NAME[name], self.device))


_kinds_on = cache(_KindsByNumpy)
_KINDS: dict[tuple[DType, Device], Kind] = {}


def kind_of(dtype: DType, device: Device = CPU) -> Kind:
    kind = _KINDS.get((dtype, device))
    if kind is not None:
        return kind
    if isinstance(dtype, dtypes.QuantizedDType):
        dtype.refuse("A plain tensor")
    device = placed(device)
    return _KINDS.setdefault((dtype, device), _KINDS.get((dtype, device)) or Kind(dtype, device))


def copier(destination: Kind, source: Kind) -> Any:
    """The back end whose `assign` copies between these two."""
    return source.backend if destination.is_cpu else destination.backend


CPU_KINDS = _kinds_on(CPU)
CPU_FLOAT32 = _native.hooks.cpu_kind = kind_of(dtypes.float32)
CPU_FLOAT64 = kind_of(dtypes.float64)
_native.hooks.numbered_kind = lambda numbers: next(kind_of(each) for each in dtypes.ALL if each.number in numbers)
