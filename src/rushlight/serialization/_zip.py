"""PyTorch's zip format: `data.pkl` and one `data/<key>` for each storage, uncompressed, in one top folder."""

from __future__ import annotations

import contextlib
import copy
import os
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import numpy as np

from rushlight._base import system
from rushlight._base.callers import warn
from rushlight._memory.layout import Array, adopt
from rushlight.serialization._container import PIECE_SIZE, Container, flush, write_all
from rushlight.serialization._foreign import describe_zip
from rushlight.serialization._limits import OBJECT_SIZE
from rushlight.serialization._mapped import map_file
from rushlight.serialization._settings import LoadEndianness, loading, saving, this_thread

SIGNATURE = b"PK\x03\x04"
_LARGEST_ALIGNMENT = 1 << 15  # The padding is an extra field, whose length has 16 bits.
_LOCAL_HEADER = struct.Struct("<4s22xHH")  # the signature, and the lengths of the name and of the extra fields
_ZIP64_FIELD_SIZE = 20
_DIRECTORY_SIGNATURE, _DIRECTORY_ENTRY_SIZE = b"PK\x01\x02", 46
_LONGEST_END = 1 << 17  # What follows the directory: three short records and a comment.
_BEST_DEFLATE_RATIO = 1032
_ENCRYPTED = 1
# Writes through a shared mapping outdate the storages' checksums. This value in the first directory entry's internal
# attributes says so, and means nothing to other readers.
_EDITABLE, _INTERNAL_ATTRIBUTES_OFFSET = 0xED00, 36
_NEWEST_VERSION = 10  # that PyTorch 2.13 reads
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError, NotImplementedError)
_ASSUMED_BYTE_ORDERS: dict[Any, str] = {LoadEndianness.NATIVE: sys.byteorder, LoadEndianness.BIG: "big"}


def write_zip(file: IO[bytes], pickled: bytes, blocks: Mapping[str, Array], with_byteorder: bool) -> None:
    records: dict[str, Any] = {"data.pkl": pickled, ".storage_alignment": str(saving.storage_alignment).encode()}
    if with_byteorder:
        records["byteorder"] = sys.byteorder.encode()
    write_records(file, records | {f"data/{key}": block for key, block in blocks.items()} | {"version": b"3\n"})


def write_records(file: IO[bytes], records: Mapping[str, Any]) -> None:
    """Write blocks of bytes by their names, as every archive of PyTorch's holds them."""
    alignment = saving.storage_alignment
    if not (isinstance(alignment, int) and 0 < alignment <= _LARGEST_ALIGNMENT):
        raise ValueError(f"save: storage_alignment must be from 1 to {_LARGEST_ALIGNMENT}, but is {alignment!r}.")
    with_checksums = saving.compute_crc32 and not this_thread.skips_data  # Skipped data is filled in later.
    output: Any = _ForwardOnly(file)
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in records.items():
            entry = zipfile.ZipInfo(f"archive/{name}")
            large = len(data) > zipfile.ZIP64_LIMIT // 2
            unpadded = output.tell() + _LOCAL_HEADER.size + len(entry.filename) + 4 + large * _ZIP64_FIELD_SIZE
            padding = -unpadded % alignment
            entry.extra = b"FB" + struct.pack("<H", padding) + bytes(padding)
            with archive.open(entry, "w", force_zip64=large) as record:
                for start in range(0, len(data), PIECE_SIZE):
                    # A copy, so that the checksum is of the bytes written though others are updating the weights.
                    record.write(bytes(data[start : start + PIECE_SIZE]))
            entry.extra = b""  # The central directory needs no padding.
            if not with_checksums:
                entry.CRC = 0


class _ForwardOnly:
    """Hides `seek` from zipfile, as it does not work on pipes, gzip streams or files opened for appending."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def write(self, data: bytes) -> int:
        write_all(self._file, data)
        self._position += len(data)
        return len(data)

    def tell(self) -> int:
        return self._position

    def flush(self) -> None:
        flush(self._file)


class ScriptArchiveError(RuntimeError):
    """The file is for `jit.load`."""


class ZipContainer(Container):
    def __init__(self, file: IO[bytes], name: str, limited: bool, mapped: bool, strict: bool) -> None:
        super().__init__(file, name, limited)
        self._strict = strict
        self._damaged: list[str] = []
        with self._reading():
            self._count_records()
            self._archive = zipfile.ZipFile(file)
        names = self._archive.namelist()
        self._folder = names[0].partition("/")[0] if names else ""
        self._entries = {entry.filename.removeprefix(f"{self._folder}/"): entry for entry in self._archive.infolist()}
        self.check_kind(names)
        # A zip archive is read from its end, so this would silently be another checkpoint than the one asked for.
        if min(entry.header_offset for entry in self._entries.values()) != self.start:
            raise self.corrupt("more was written after the checkpoint, perhaps a second one")
        for name_in_folder, entry in self._entries.items():
            self._check_sizes(name_in_folder, entry)
        # Records may overlap, so even an archive without compression can hold more than its size.
        self.limits.spend(sum(entry.file_size for entry in self._entries.values()))
        pickled = self._entries["data.pkl"]
        self.limits.spend(max(pickled.file_size - pickled.compress_size, 0) * OBJECT_SIZE)
        self._mapping: Array | None = None
        # A file saved with checksums turned off has zeros for all of them.
        self._has_checksums = any(entry.CRC for entry in self._entries.values())
        self._is_editable = self._archive.infolist()[0].internal_attr == _EDITABLE
        for record in self._entries.keys() & {"version", ".data/version"}:
            version = self._record(record).tobytes().strip()
            if not version.isdigit() or len(version) > 9 or int(version) > _NEWEST_VERSION:
                raise RuntimeError(f"load: {name} has format version {version[:20]!r}. Upgrade rushlight to read it.")
        self.byteorder = _ASSUMED_BYTE_ORDERS.get(loading.endianness, "little")
        if "byteorder" in self._entries:
            self.byteorder = self._record("byteorder").tobytes().decode("latin-1")
            if self.byteorder not in ("little", "big"):
                raise self.corrupt(f"its byte order is {self.byteorder[:20]!r}")
        self._pickled = self._record("data.pkl").tobytes()
        self._is_shared = mapped and loading.mmap_flags == system.MAP_SHARED and self.byteorder == sys.byteorder
        if self._is_shared:
            with self._reopened() as writable:
                self._mapping = map_file(writable, self.size, shared=True)
        elif mapped:
            self._mapping = map_file(file, self.size, shared=False)

    def check_kind(self, names: list[str]) -> None:
        if f"{self._folder}/data.pkl" not in names or "constants.pkl" in self._entries:
            error = ScriptArchiveError if "constants.pkl" in self._entries else RuntimeError
            raise error(f"load: {self.name} is not a checkpoint: it is {describe_zip(names)}.")

    def _count_records(self) -> None:
        """Parsing a huge directory takes too long, and the count at its end may lie. So count its signatures."""
        end = vars(zipfile)["_EndRecData"](self.file)
        size = end[vars(zipfile)["_ECD_SIZE"]] if end else 0
        if size < self.limits.records * _DIRECTORY_ENTRY_SIZE:
            return
        count, overlap = 0, len(_DIRECTORY_SIGNATURE) - 1
        for start in range(max(self.size - size - _LONGEST_END, 0), self.size, PIECE_SIZE):
            self.file.seek(start)
            count += self.file.read(PIECE_SIZE + overlap).count(_DIRECTORY_SIGNATURE)
            if count > self.limits.records:
                raise self.limits.exceeded(f"has more than {self.limits.records:,} records")

    def _reopened(self) -> IO[bytes]:
        try:
            file = open(self.name, "r+b")  # noqa: SIM115
        except OSError as error:
            raise RuntimeError(f"load: MAP_SHARED needs to write to {self.name}: {error.strerror}.") from error
        if not os.path.sameopenfile(file.fileno(), self.file.fileno()):
            file.close()
            raise RuntimeError(f"load: a save to {self.name} is under way or was killed. Load it without MAP_SHARED.")
        return file

    def finish(self) -> None:
        super().finish()
        if self._damaged:
            records = ", ".join(self._damaged[:5]) + ", ..." * (len(self._damaged) > 5)
            warn(f"load: in {self.name}, checksums do not match, so values may be wrong in: {records}")
        if self._is_shared and self._has_checksums and not self._is_editable:
            with self._reopened() as file:
                file.seek(self._archive.start_dir + _INTERNAL_ATTRIBUTES_OFFSET)
                file.write(_EDITABLE.to_bytes(2, "little"))

    def pickle(self) -> bytes:
        return self._pickled

    def block(self, key: str, size: int) -> Array:
        entry = self._entries.get(f"data/{key}")
        if entry is None or entry.file_size != size:
            found = "is missing" if entry is None else f"has {entry.file_size}"
            raise self.corrupt(f"storage {key!r} should have {size} bytes, but {found}")
        return self._record(f"data/{key}")

    def _check_sizes(self, name: str, entry: zipfile.ZipInfo) -> None:
        self.check_range(entry.header_offset, entry.compress_size)
        stored = entry.compress_type == zipfile.ZIP_STORED
        # zipfile inflates the other methods without bound, and PyTorch reads none of them.
        if not stored and (entry.compress_type != zipfile.ZIP_DEFLATED or entry.flag_bits & _ENCRYPTED):
            raise self.corrupt(f"record {name!r} is encrypted, or compressed by another method than deflate")
        if entry.file_size > entry.compress_size * (1 if stored else _BEST_DEFLATE_RATIO):
            raise self.corrupt(f"record {name!r} claims {entry.file_size} bytes, but takes up {entry.compress_size}")

    def _record(self, name: str) -> Array:
        entry = self._entries[name]
        size, start = entry.file_size, self._data_offset(entry)
        self.check_range(start, entry.compress_size)
        stored = entry.compress_type == zipfile.ZIP_STORED
        self.file.seek(start)
        # Kernels need aligned elements, which an archive that other tools have repacked may not have.
        if self._mapping is not None and stored and start % 16 == 0:
            if self._is_checked(entry):  # Read past the mapping, so that its pages stay out of this process until used.
                self._verify(entry, (self.file.read(min(left, PIECE_SIZE)) for left in range(size, 0, -PIECE_SIZE)))
            return adopt(self._mapping[start : start + size])
        block = np.empty(size, np.uint8)
        if stored:
            self._verify(entry, self.fill(block, self.file))
        else:
            unchecked = copy.copy(entry)
            del unchecked.CRC  # Or zipfile would verify it too, and allow no salvage.
            with self._reading(), self._archive.open(unchecked) as stream:
                self._verify(entry, self.fill(block, stream))
        return block

    def _data_offset(self, entry: zipfile.ZipInfo) -> int:
        self.check_range(entry.header_offset, _LOCAL_HEADER.size)
        self.file.seek(entry.header_offset)
        signature, name_size, extra_size = _LOCAL_HEADER.unpack(self.file.read(_LOCAL_HEADER.size))
        if signature != SIGNATURE:
            raise self.corrupt(f"record {entry.filename!r} is not where the directory says")
        return entry.header_offset + _LOCAL_HEADER.size + name_size + extra_size

    def _is_checked(self, entry: zipfile.ZipInfo) -> bool:
        return self._has_checksums and not (self._is_editable and entry.filename.startswith(f"{self._folder}/data/"))

    def _verify(self, entry: zipfile.ZipInfo, pieces: Iterable[Any]) -> None:
        checksum, is_checked = 0, self._is_checked(entry)
        for piece in pieces:
            checksum = zlib.crc32(piece, checksum) if is_checked else 0
        if not is_checked or checksum == entry.CRC:
            return
        if self._strict:
            raise RuntimeError(
                f"load: {self.name} is corrupt: the checksum of record {entry.filename!r} does not match. Copy or "
                "download it again, or pass salvage=True to take the values as they are. That also opens a file that "
                "rushlight 0.1.0 saved while its tensors were being updated."
            )
        self._damaged.append(entry.filename)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _ZIP_ERRORS as error:
            raise self.corrupt(f"its zip structure cannot be read ({error})") from error
