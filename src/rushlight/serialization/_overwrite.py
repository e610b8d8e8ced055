"""Changing a file's content in place, so that the old content survives a failure or a kill at any moment.

The backup is kept in the file itself, where it is found under every name and needs no writable folder:

    1. | old |      |        | note: it is at 0      |
    2. | old |      | backup | note: it is at backup |
    3. | new        | backup | note: it is at backup |
    4. | new        |

Each step is on disk before the next begins. While a file ends in a note, its content is what the note points to.
"""

from __future__ import annotations

import contextlib
import io
import os
import struct
import threading
from collections.abc import Iterator
from typing import IO

from rushlight._base import system
from rushlight.serialization._container import PIECE_SIZE, write_all

_MARK = b"rushlight:unfinished"
_NOTE = struct.Struct(f"<{len(_MARK)}sQQQ")  # the mark, the note's own offset, and the content's offset and size
_SECTOR = 512  # A note within one is written whole or not at all.
_one_thread = threading.RLock()  # A lock on a file belongs to the whole process.


def overwrite(path: str, source: IO[bytes]) -> None:
    """Give the file at `path` the content of `source`."""
    with _one_thread, open(path, "r+b", buffering=0, opener=_open_or_create) as file:
        with contextlib.suppress(OSError):  # Some file systems have no locks.
            system.lock_for_writing(file.fileno())
        _restore(file)
        old_size, new_size = file.seek(0, os.SEEK_END), source.seek(0, os.SEEK_END)
        backup = max(old_size, new_size)
        note = backup + old_size + -(backup + old_size) % _SECTOR
        try:
            _write_note(file, note, 0, old_size)
            if old_size:
                _copy(file, 0, file, backup, old_size)
                os.fsync(file.fileno())
                _write_note(file, note, backup, old_size)
            _copy(source, 0, file, 0, new_size)
            _cut(file, new_size)
        except BaseException:
            with contextlib.suppress(OSError):  # Then the note stays, and the content with it.
                _restore(file)
            raise


def _open_or_create(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o666)


@contextlib.contextmanager
def last_complete(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Yield `file` or, if a save into it was killed, a copy of what it held before."""
    is_whole_file = isinstance(file, io.BufferedReader | io.BufferedRandom | io.FileIO | io.BytesIO) and not file.tell()
    place = _read_note(file) if is_whole_file else None
    if place is None:
        yield file
        return
    import tempfile

    with tempfile.TemporaryFile() as copy:
        _copy(file, place[0], copy, 0, place[1])
        copy.seek(0)
        yield copy


def _restore(file: IO[bytes]) -> None:
    if (place := _read_note(file)) is not None:
        start, size = place
        if start:
            _copy(file, start, file, 0, size)
        _cut(file, size)


def _read_note(file: IO[bytes]) -> tuple[int, int] | None:
    """Return the offset and size of the content, if there is a note. The file is left at its start."""
    offset = file.seek(max(file.seek(0, os.SEEK_END) - _NOTE.size, 0))
    mark, own_offset, start, size = _NOTE.unpack(file.read(_NOTE.size).ljust(_NOTE.size))
    file.seek(0)
    return (start, size) if mark == _MARK and start + size <= own_offset == offset else None


def _write_note(file: IO[bytes], offset: int, start: int, size: int) -> None:
    file.seek(offset)
    write_all(file, _NOTE.pack(_MARK, offset, start, size))
    os.fsync(file.fileno())


def _copy(source: IO[bytes], start: int, target: IO[bytes], destination: int, size: int) -> None:
    for done in range(0, size, PIECE_SIZE):
        source.seek(start + done)
        piece = source.read(min(size - done, PIECE_SIZE))
        target.seek(destination + done)
        write_all(target, piece)


def _cut(file: IO[bytes], size: int) -> None:
    os.fsync(file.fileno())
    file.truncate(size)
    os.fsync(file.fileno())
