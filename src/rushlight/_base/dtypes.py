"""Element types, and the sets of them that ops accept."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from rushlight import _native
from rushlight._base.lazy import load

# NumPy has no complex type made of float16s.
COMPLEX_HALF = np.dtype([("real", np.float16), ("imag", np.float16)])

# Categories, in the order in which they promote.
BOOLEAN, INTEGER, FLOATING, COMPLEX = range(4)

BY_NAME: dict[str, DType] = {}


class DType:
    """The type of a tensor's elements, such as `float32`. There is one object for each."""

    def __init__(self, name: str, category: int, itemsize: int, signed: bool = True) -> None:
        self.name, self.category, self.itemsize, self.is_signed = name, category, itemsize, signed
        self.is_floating_point = category == FLOATING
        self.is_complex = category == COMPLEX
        # `DType` in native/core/array.h has the same order.
        self.number, BY_NAME[name] = len(BY_NAME), self
        self.stored_as = self

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """The NumPy dtype that stores these elements."""
        if self.name == "complex32":
            return COMPLEX_HALF
        if self.name.startswith(("bfloat", "float8")):
            # Importing it takes up to a second, so only on demand.
            return np.dtype(getattr(load("ml_dtypes"), self.name))
        return np.dtype(self.name)

    def to_real(self) -> DType:
        """The dtype of a complex number's parts; any other dtype is its own."""
        return BY_NAME[f"float{self.itemsize * 4}"] if self.is_complex else self

    def to_complex(self) -> DType:
        """The complex dtype with parts of this dtype."""
        if self.is_complex:
            return self
        if self is bfloat16:
            return complex64
        if not self.is_floating_point or self.itemsize == 1:
            raise RuntimeError(f"to_complex: {self} has no complex counterpart. Use a floating point dtype.")
        return BY_NAME[f"complex{self.itemsize * 16}"]

    def __repr__(self) -> str:
        return f"torch.{self.name}"

    def __reduce__(self) -> str:
        return self.name


DType.__name__ = DType.__qualname__ = "dtype"
DType.__module__ = "rushlight"

bool_ = DType("bool", BOOLEAN, 1, signed=False)
uint8 = DType("uint8", INTEGER, 1, signed=False)
uint16 = DType("uint16", INTEGER, 2, signed=False)
uint32 = DType("uint32", INTEGER, 4, signed=False)
uint64 = DType("uint64", INTEGER, 8, signed=False)
int8 = DType("int8", INTEGER, 1)
int16 = DType("int16", INTEGER, 2)
int32 = DType("int32", INTEGER, 4)
int64 = DType("int64", INTEGER, 8)
float8_e4m3fn = DType("float8_e4m3fn", FLOATING, 1)
float8_e4m3fnuz = DType("float8_e4m3fnuz", FLOATING, 1)
float8_e5m2 = DType("float8_e5m2", FLOATING, 1)
float8_e5m2fnuz = DType("float8_e5m2fnuz", FLOATING, 1)
float8_e8m0fnu = DType("float8_e8m0fnu", FLOATING, 1, signed=False)
float16 = DType("float16", FLOATING, 2)
bfloat16 = DType("bfloat16", FLOATING, 2)
float32 = DType("float32", FLOATING, 4)
float64 = DType("float64", FLOATING, 8)
complex32 = DType("complex32", COMPLEX, 4)
complex64 = DType("complex64", COMPLEX, 8)
complex128 = DType("complex128", COMPLEX, 16)


class QuantizedDType(DType):
    """The dtype of a quantized tensor, whose codes are integers of another. No op takes it as its `dtype=`."""

    is_floating_point = is_complex = False

    def __init__(self, name: str, stored_as: DType) -> None:
        self.name, self.stored_as, self.numpy = name, stored_as, stored_as.numpy
        self.category, self.itemsize, self.number = INTEGER, stored_as.itemsize, stored_as.number

    @property
    def is_signed(self) -> bool:  # type: ignore[override]
        raise RuntimeError(f"is_signed is not supported for quantized dtypes such as {self}.")

    def refuse(self, op: str) -> NoReturn:
        raise NotImplementedError(
            f"{op}: {self} is not supported here, as it needs a scale. Use `quantize_per_tensor` or `dequantize`."
        )


class _SubByteDType(DType):
    """No tensor has it. Libraries that pack such numbers themselves use it as a label, in their checkpoints too."""

    __module__ = "rushlight"

    def __init__(self, name: str) -> None:
        self.name, self.itemsize, self.is_signed, self.is_complex = name, 1, name[0] != "u", False
        self.is_floating_point, self._absent = name.startswith("float"), True
        self.category = FLOATING if self.is_floating_point else INTEGER


QuantizedDType.__name__ = _SubByteDType.__name__ = "dtype"
_SUB_BYTE_NAMES = *[f"{sign}int{bits}" for sign in ("", "u") for bits in range(1, 8)], "float4_e2m1fn_x2"
NARROWER_THAN_A_BYTE = {name: _SubByteDType(name) for name in _SUB_BYTE_NAMES}

quint8, qint8, qint32 = QuantizedDType("quint8", uint8), QuantizedDType("qint8", int8), QuantizedDType("qint32", int32)
# There are storages of these two, and no tensors.
quint4x2, quint2x4 = QuantizedDType("quint4x2", uint8), QuantizedDType("quint2x4", uint8)
QUANTIZED_AS = {dtype.stored_as: dtype for dtype in (quint8, qint8, qint32)}

ALL = frozenset(BY_NAME.values())
BOOLS = frozenset({bool_})
INTEGERS = frozenset(dtype for dtype in ALL if dtype.category == INTEGER)
REAL_FLOATS = frozenset(dtype for dtype in ALL if dtype.is_floating_point)
COMPLEXES = frozenset(dtype for dtype in ALL if dtype.is_complex)
FLOATS = REAL_FLOATS | COMPLEXES
REALS = ALL - COMPLEXES
NUMBERS = ALL - BOOLS


class _Default:
    dtype = float32


default = _Default()


def get_default_dtype() -> DType:
    """Return the dtype that Python floats and factories such as `zeros` get."""
    return default.dtype


def set_default_dtype(d: DType, /) -> None:
    """Set the dtype that Python floats and factories such as `zeros` get, for every thread."""
    if not isinstance(d, DType) or not d.is_floating_point or d.itemsize == 1:
        raise TypeError(f"set_default_dtype: got {d!r}, but only float16, bfloat16, float32 and float64 will do.")
    default.dtype = d
    _native.set_default_dtype(d.number)


def as_dtype(op: str, dtype: Any) -> DType:
    """Check a `dtype=` argument. Python's number types stand for the widest dtype of their category."""
    if type(dtype) is DType:
        return dtype
    for python_type, widest in ((bool, bool_), (int, int64), (float, float64), (complex, complex128)):
        if dtype is python_type:
            return widest
    if isinstance(dtype, QuantizedDType):
        dtype.refuse(op)
    if isinstance(dtype, _SubByteDType):
        raise NotImplementedError(f"{op}: there are no tensors of {dtype}. Pack the numbers in torch.uint8.")
    raise TypeError(f"{op}: dtype must be a torch.dtype such as torch.float32, but got {dtype!r}.")


def computed_in(dtype: DType) -> DType:
    """Types narrower than 32 bits are only stored as such."""
    if dtype is complex32:
        return complex64
    return float32 if dtype.is_floating_point and dtype.itemsize < 4 else dtype
