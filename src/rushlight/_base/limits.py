"""`finfo` and `iinfo`: the ranges of the dtypes."""

from __future__ import annotations

from typing import Any

import numpy as np

from rushlight._base import dtypes
from rushlight._base.dtypes import DType
from rushlight._base.lazy import load


class _Limits:
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        fields = (f"{name}={value:g}" if type(value) is float else f"{name}={value}" for name, value in self._shown())
        return f"{type(self).__name__}({', '.join(fields)})"

    def _shown(self) -> list[tuple[str, Any]]:
        return [(name, value) for name, value in vars(self).items() if name != "bits"]


class finfo(_Limits):
    """The range and precision of a floating point dtype, or of the default one."""

    def __init__(self, type: DType | type | None = None) -> None:
        dtype = dtypes.default.dtype if type is None else dtypes.as_dtype("finfo", type).to_real()
        if not dtype.is_floating_point:
            raise TypeError(f"finfo: {dtype} is not a floating point dtype. Use torch.iinfo for integers.")
        if dtype.numpy.kind == "f" and dtype.itemsize > 1:
            limits: Any = np.finfo(dtype.numpy)
        else:
            limits = load("ml_dtypes").finfo(dtype.numpy)
        self.resolution = 10.0 ** -int(limits.precision)
        self.min, self.max, self.eps = float(limits.min), float(limits.max), float(limits.eps)
        self.smallest_normal = self.tiny = float(limits.smallest_normal)
        self.dtype, self.bits = dtype.name, dtype.itemsize * 8


class iinfo(_Limits):
    """The range of an integer dtype."""

    def __init__(self, type: DType | type) -> None:
        dtype = type.stored_as if type in dtypes.QUANTIZED_AS.values() else dtypes.as_dtype("iinfo", type)  # type: ignore[union-attr]
        if dtype not in dtypes.INTEGERS:
            raise TypeError(f"iinfo: {dtype} is not an integer dtype. Use torch.finfo for floating point dtypes.")
        limits = np.iinfo(dtype.numpy)
        self.min, self.max = int(limits.min), int(limits.max)
        self.dtype, self.bits = dtype.name, dtype.itemsize * 8
