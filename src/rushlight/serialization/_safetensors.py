"""Reading a .safetensors file: the length of a JSON header, the header, and the bytes of each tensor."""

from __future__ import annotations

import json
import math
from typing import IO

from rushlight._base import dtypes
from rushlight._memory.layout import Array, adopt
from rushlight.serialization._container import Container
from rushlight.serialization._mapped import map_file

_LONGEST_HEADER = 100_000_000  # by the format's rule
_DTYPES = {
    "BOOL": dtypes.bool_, "U8": dtypes.uint8, "U16": dtypes.uint16, "U32": dtypes.uint32, "U64": dtypes.uint64,
    "I8": dtypes.int8, "I16": dtypes.int16, "I32": dtypes.int32, "I64": dtypes.int64, "F16": dtypes.float16,
    "BF16": dtypes.bfloat16, "F32": dtypes.float32, "F64": dtypes.float64, "C64": dtypes.complex64,
    "F8_E4M3": dtypes.float8_e4m3fn, "F8_E4M3FNUZ": dtypes.float8_e4m3fnuz, "F8_E5M2": dtypes.float8_e5m2,
    "F8_E5M2FNUZ": dtypes.float8_e5m2fnuz, "F8_E8M0": dtypes.float8_e8m0fnu,
}  # fmt: skip


def is_safetensors(name: str, start: bytes) -> bool:
    return name.endswith(".safetensors") and start[4:9] == b"\0\0\0\0{"


class SafetensorsContainer(Container):
    """It has no pickle. `layouts` gives each block's dtype and shape instead."""

    def __init__(self, file: IO[bytes], name: str, limited: bool, mapped: bool) -> None:
        super().__init__(file, name, limited)
        length = int.from_bytes(file.read(8), "little")
        self.check_range(8, length)
        if length > _LONGEST_HEADER:
            raise self.corrupt(f"its header has {length} bytes")
        self.layouts: dict[str, tuple[dtypes.DType, list[int]]] = {}
        self._starts: dict[str, int] = {}
        try:
            header = json.loads(file.read(length))
        except (ValueError, RecursionError) as error:
            raise self.corrupt(f"its header is not JSON ({error})") from error
        header.pop("__metadata__", None)
        for key, entry in header.items():
            self._add(key, entry, 8 + length)
        self._mapping = map_file(file, self.size, shared=False) if mapped else None

    def _add(self, key: str, entry: object, data_start: int) -> None:
        match entry:
            case {"dtype": str(code)} if code not in _DTYPES:
                raise RuntimeError(f"load: {key!r} in {self.name} has the dtype {code!r}, which rushlight lacks.")
            case {"dtype": str(code), "shape": list(shape), "data_offsets": [int(first), int(last)]} if (
                len(shape) <= 64
                and all(type(size) is int and size >= 0 for size in (*shape, first))
                and math.prod(shape) * _DTYPES[code].itemsize == last - first
            ):
                self.check_range(data_start + first, last - first)
                self.limits.spend(last - first)
                self.layouts[key], self._starts[key] = (_DTYPES[code], shape), data_start + first
            case _:
                raise self.corrupt(f"the dtype, shape and offsets of {key!r} do not agree")

    def block(self, key: str, size: int) -> Array:
        start = self._starts[key]
        if self._mapping is not None and start % self.layouts[key][0].itemsize == 0:
            return adopt(self._mapping[start : start + size])
        return self.read_block(start, size)
