"""What the two file formats have in common: one pickle, and blocks of bytes that it refers to by key."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO, Any

from rushlight._arrays.layout import Array
from rushlight.serialization._limits import Limits

# Small enough that a piece is still in the cache when its checksum is taken.
PIECE_SIZE = 1 << 20


class Container:
    """An open checkpoint. A subclass finds the pickle and the blocks."""

    byteorder = "little"

    def __init__(self, file: IO[bytes], name: str, limited: bool) -> None:
        self.file, self.name = file, name
        self.start = file.tell()
        file.seek(0, 2)
        self.size = self.end = file.tell()
        file.seek(self.start)
        self.limits = Limits(name, self.size - self.start, limited)

    def pickle(self) -> bytes:
        raise NotImplementedError

    def block(self, key: str, size: int) -> Array:
        """Return the block called `key`, as a writable vector of exactly `size` bytes."""
        raise NotImplementedError

    def corrupt(self, reason: object) -> RuntimeError:
        return RuntimeError(f"load: {self.name} is truncated or corrupt: {reason}. Copy or download it again.")

    def check_range(self, start: int, size: int) -> None:
        if not 0 <= start <= start + size <= self.size:
            raise self.corrupt(f"it has {self.size} bytes, but refers to {size} bytes at offset {start}")

    def fill(self, block: Array, stream: IO[bytes]) -> Iterator[memoryview]:
        """Read from `stream` into `block`, yielding each piece as it arrives."""
        rest, readinto = block.data, getattr(stream, "readinto", None)
        while rest:
            if readinto is not None:
                count = readinto(rest[:PIECE_SIZE])
            else:
                count = len(data := stream.read(min(len(rest), PIECE_SIZE)))
                rest[:count] = data
            if not count:
                raise self.corrupt(f"it ends {len(rest)} bytes before the end of a record")
            yield rest[:count]
            rest = rest[count:]


def write_all(file: IO[bytes], data: Any) -> None:
    """Write every byte, though an unbuffered file may take only some at a time."""
    while (count := file.write(data)) is not None and count < len(data):
        data = data[count:]
