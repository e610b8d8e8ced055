"""Copying between arrays in the host's memory, which every back end needs."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base.dtypes import COMPLEX_HALF
from rushlight._memory.layout import Array


@cache
def _converter(first: np.dtype[Any], second: np.dtype[Any]) -> Callable[..., Array] | None:
    """The kernel between float32 and a 16-bit float. NumPy's cast of float16 is ten times slower."""
    others = {first.name, second.name} - {"float32"}
    narrow = others in ({"float16"}, {"bfloat16"}) and first.isnative and second.isnative
    return _native.pointwise_kernel("convert", others.pop()) if narrow else None


def assign(destination: Array, source: Array) -> None:
    """Copy `source` into `destination`, broadcasting and casting as PyTorch does. They may overlap."""
    if destination.dtype == source.dtype:
        _native.copy(destination, source)
    elif (convert := _converter(destination.dtype, source.dtype)) and destination.flags.aligned:
        convert(source, destination)
    elif source.dtype == COMPLEX_HALF:
        assign(destination, source[..., None].view(np.float16).astype(np.float32, "C").view(np.complex64)[..., 0])
    elif destination.dtype == COMPLEX_HALF:
        destination["real"], destination["imag"] = source.real, source.imag
    else:
        if source.dtype.kind == "c" and destination.dtype.kind not in "cb":
            source = source.real
        if source.dtype.kind not in "biufc" or destination.dtype.kind not in "biufc":
            source = source.astype(np.complex64 if source.dtype.kind == "c" else np.float32, copy=False)
        if destination.dtype.kind == "u" and destination.itemsize < 8 and source.dtype.kind == "f":
            # Negative numbers wrap around only when they pass through a signed type.
            source = source.astype(np.int64)
        np.copyto(destination, source, casting="unsafe")
