"""DLPack capsules on the CPU, with the dtypes that NumPy's own exchange lacks.

Those cross NumPy as unsigned integers of the same width, and the capsule's type code is rewritten on the way.
"""

from __future__ import annotations

import ctypes
from typing import Any

import ml_dtypes
import numpy as np

from rushlight._memory.layout import Array

_UNSIGNED = 1
_DTYPES_BY_CODE = {
    4: np.dtype(ml_dtypes.bfloat16),
    10: np.dtype(ml_dtypes.float8_e4m3fn),
    11: np.dtype(ml_dtypes.float8_e4m3fnuz),
    12: np.dtype(ml_dtypes.float8_e5m2),
    13: np.dtype(ml_dtypes.float8_e5m2fnuz),
    14: np.dtype(ml_dtypes.float8_e8m0fnu),
}
_CODES = {dtype: code for code, dtype in _DTYPES_BY_CODE.items()}
_HEADER_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}
_is_capsule = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Header(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_index", ctypes.c_int32),
        ("dimensions", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
    )


class Capsule:
    """A capsule, as an object that offers it: NumPy and CuPy take it in no other form."""

    def __init__(self, capsule: Any) -> None:
        name = next((name for name in _HEADER_OFFSETS if _is_capsule(capsule, name)), None)
        if name is None:
            raise RuntimeError("from_dlpack: this is no DLPack capsule, or it has been consumed. Make a new one.")
        self._capsule, self._is_versioned = capsule, name != b"dltensor"
        self.header = _Header.from_address(_pointer_in(capsule, name) + _HEADER_OFFSETS[name])

    def __dlpack__(self, **options: Any) -> Any:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.header.device_type, self.header.device_index

    def consume(self) -> tuple[Array, np.dtype[Any]]:
        """Return an array over the memory, and the dtype to view it as."""
        code = self.header.code
        dtype = _DTYPES_BY_CODE.get(code)
        if dtype is not None and dtype.itemsize * 8 == self.header.bits:
            self.header.code = _UNSIGNED
        try:
            array = np.from_dlpack(self)
        except Exception:
            self.header.code = code  # The capsule is still its owner's to offer elsewhere.
            raise
        return array if self._is_versioned else _writable(array), dtype or array.dtype


def capsule_from(producer: Any) -> Capsule:
    """Ask for a versioned capsule, which can say that its memory is read-only, or else for a plain one."""
    try:
        return Capsule(producer.__dlpack__(max_version=(1, 0)))
    except TypeError:
        return Capsule(producer.__dlpack__())


def export(array: Array, **options: Any) -> Any:
    """Return a capsule that shares the memory of `array`."""
    if array.dtype not in _CODES:
        return array.__dlpack__(**options)
    capsule = array.view(f"u{array.itemsize}").__dlpack__(**options)
    Capsule(capsule).header.code = _CODES[array.dtype]
    return capsule


def _writable(array: Array) -> Array:
    """An unversioned capsule cannot say that its memory is writable, though by DLPack's convention it is."""
    interface = {**array.__array_interface__, "data": (array.__array_interface__["data"][0], False)}
    return np.asarray(_Owner(array, interface))


class _Owner:
    def __init__(self, array: Array, interface: dict[str, Any]) -> None:
        self.array, self.__array_interface__ = array, interface
