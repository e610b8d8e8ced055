"""PyTorch's format before version 1.6: five pickles in a row, then each storage's element count and bytes."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Mapping
from typing import IO, Any

from rushlight._core.storages import STORAGE_TYPES
from rushlight._memory.layout import Array
from rushlight.serialization._container import Container, flush, write_all
from rushlight.serialization._survey import Survey

_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_VERSION = 1001
_ELEMENT_SIZES = {cls.__name__: dtype.itemsize for dtype, cls in STORAGE_TYPES.items()}


def is_legacy(start: bytes) -> bool:
    spellings = (_MAGIC_NUMBER.to_bytes(10, "little"), b"%d" % _MAGIC_NUMBER)
    return any(spelling in start[:32] for spelling in spellings)


def write_legacy(file: IO[bytes], pickled: bytes, blocks: Mapping[str, Array], counts: Mapping[str, int]) -> None:
    system = {
        "protocol_version": _VERSION,
        "little_endian": sys.byteorder == "little",
        "type_sizes": {"short": 2, "int": 4, "long": 4},
    }
    header = b"".join(pickle.dumps(part, 2) for part in (_MAGIC_NUMBER, _VERSION, system))
    write_all(file, header + pickled + pickle.dumps(list(blocks), 2))
    for key, block in blocks.items():
        write_all(file, counts[key].to_bytes(8, "little"))
        write_all(file, block.data)
    flush(file)


class LegacyContainer(Container):
    """Only the pickle tells the size of each element, so a harmless first reading of it locates the blocks."""

    def __init__(self, file: IO[bytes], name: str, limited: bool) -> None:
        super().__init__(file, name, limited)
        _, version, _ = (Survey(self, file).result for _ in range(3))
        if version != _VERSION:
            raise self.corrupt(f"its format version is not {_VERSION}")
        start = file.tell()
        storage_classes = Survey(self, file).storage_classes
        self._pickle_range = start, file.tell() - start
        keys = Survey(self, file).result
        if not isinstance(keys, list) or {*map(type, keys)} - {str} or sorted(keys) != sorted(storage_classes):
            raise self.corrupt("its list of storages does not match its tensors")

        self._ranges: dict[Any, tuple[int, int]] = {}
        self.end = file.tell()
        for key in keys:
            size = int.from_bytes(self._read(self.end, 8), "little") * _ELEMENT_SIZES.get(storage_classes[key], 1)
            self.check_range(self.end + 8, size)
            self._ranges[key] = self.end + 8, size
            self.end += 8 + size

    def _read(self, start: int, size: int) -> bytes:
        self.check_range(start, size)
        self.file.seek(start)
        return self.file.read(size)

    def pickle(self) -> bytes:
        return self._read(*self._pickle_range)

    def block(self, key: str, size: int) -> Array:
        start, found = self._ranges.get(key, (0, None))
        if found != size:
            raise self.corrupt(f"storage {key!r} should have {size} bytes, but has {found}")
        return self.read_block(start, size)
