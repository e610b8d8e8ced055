"""What the two file formats have in common: one pickle, and blocks of bytes that it refers to by key."""

from __future__ import annotations

import errno
import io
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from rushlight._memory.layout import Array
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

    def finish(self) -> None:
        """Called once everything has been read."""
        self.file.seek(self.end)

    def corrupt(self, reason: object) -> RuntimeError:
        return RuntimeError(f"load: {self.name} is truncated or corrupt: {reason}. Copy or download it again.")

    def check_range(self, start: int, size: int) -> None:
        if not 0 <= start <= start + size <= self.size:
            raise self.corrupt(f"it has {self.size} bytes, but refers to {size} bytes at offset {start}")

    def read_block(self, start: int, size: int) -> Array:
        self.file.seek(start)
        block = np.empty(size, np.uint8)
        for _ in self.fill(block, self.file):
            pass
        return block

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
    """Write every byte. Only an unbuffered file may take just some; what other writers return can mean anything."""
    raw = getattr(file, "file", file)  # Temporary files are wrapped.
    count = file.write(data)
    # The system's files return None where they would block. A subclass may just have left out its `return`.
    while isinstance(raw, io.RawIOBase) and (count is not None or isinstance(raw, io.FileIO)):
        if not (data := data[count or 0 :]):
            return
        if not count:
            raise BlockingIOError(errno.EAGAIN, "save: the file takes no more bytes. Open it in blocking mode")
        count = file.write(data)


def flush(file: IO[bytes]) -> None:
    if hasattr(file, "flush"):
        file.flush()
