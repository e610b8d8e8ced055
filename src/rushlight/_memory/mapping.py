"""Arrays over files, over memory that processes share, and over page-locked memory."""

from __future__ import annotations

import itertools
import os
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base import system
from rushlight._memory.layout import Array, Borrowed, adopt, root_of


class MappedPart(Borrowed):
    """A part of a mapping. Once it `is_alone`, nothing else leads to its memory, and so calls on it can be deferred."""

    is_alone = False
    # That of the tensors over it, if it has been told.
    storage: Callable[[], _native.Storage | None] = staticmethod(lambda: None)

    @property
    def span(self) -> tuple[int, int]:
        start, (size,) = self.__array_interface__["data"][0], self.__array_interface__["shape"]
        return start, start + size


_native.hooks.MappedPart = MappedPart


def _mark_lone_parts(parts: Iterable[MappedPart]) -> None:
    ordered, reached = sorted(parts, key=lambda part: part.span), 0
    for part, following in itertools.zip_longest(ordered, ordered[1:]):
        start, end = part.span
        part.is_alone = reached <= start and (following is None or end <= following.span[0])
        reached = max(reached, end)
        # An old safetensors file may put its tensors at odd addresses, from which every kernel would copy them anew.
        if start % 4 and (storage := part.storage()) is not None and storage.is_private:
            storage.move_to(storage.root.copy(), _native.hooks.cpu_kind)


class Mapping:
    """The first `size` bytes of a file, which `numpy.asarray` makes a writable vector of.

    Args:
        shared: Writes reach the file and other processes. Otherwise they stay here.
        keep_open: Hold a descriptor of the file, to hand to other processes.
    """

    descriptor: int | None = None
    filename: str | None = None
    _parts: weakref.WeakSet[MappedPart] | None = None

    def __init__(self, descriptor: int, size: int, shared: bool, keep_open: bool = False) -> None:
        self._close = os.close  # `__del__` may run at exit, when this module's names are gone.
        self._pages, self.shared = system.Pages(descriptor, size, shared), shared
        data = self._pages.address, False
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,), "data": data}
        if keep_open:
            self.descriptor = os.dup(descriptor)

    def _lend_part(self, interface: dict[str, Any], whole: Array) -> MappedPart:
        """A part that does not hold `whole`, so that it can be told when nobody sees all of the file any more."""
        part = MappedPart(interface, np.asarray(self))
        if not self.shared:
            if self._parts is None:
                self._parts = weakref.WeakSet()
                weakref.finalize(whole, _mark_lone_parts, self._parts).atexit = False
            self._parts.add(part)
        return part

    def detach(self) -> None:
        """Put a temporary copy behind the same addresses, so that the file may change or shrink."""
        import tempfile

        with tempfile.TemporaryFile() as copy:
            copy.write(np.asarray(self).data)
            copy.flush()
            self._pages.move_to(copy.fileno())
            if self.descriptor is not None:
                os.dup2(copy.fileno(), self.descriptor, inheritable=False)
        self.filename = None

    def __del__(self) -> None:
        if self.descriptor is not None:
            self._close(self.descriptor)


def mapping_of(array: Array) -> Mapping | None:
    """The mapping that the storage of `array` is, or is a part of."""
    owner = root_of(array).base
    if isinstance(owner, Borrowed):
        return mapping_of(owner.owner)
    return owner if isinstance(owner, Mapping) else None


def page_out(array: Array) -> None:
    """Offer back the memory of a contiguous array over a mapped file. Reading it brings its values back."""
    if array.flags.c_contiguous:
        system.page_out(array.ctypes.data, array.nbytes)


def copy_in_own_file(memory: Array) -> Array:
    """A copy of a vector of bytes, in memory that can be handed to other processes."""
    with system.memory_file() as file:
        file.write(memory.data)
        file.flush()
        return np.asarray(Mapping(file.fileno(), memory.size, shared=True, keep_open=True))


class Slab:
    """A shared file with equal slots, so that many arrays need one descriptor between them.

    No slot is used twice, as another process may still read it. One that is never used takes no memory.
    """

    def __init__(self, slot_size: int, count: int) -> None:
        with system.memory_file() as file:
            file.truncate(slot_size * count)
            self._memory = np.asarray(Mapping(file.fileno(), slot_size * count, shared=True, keep_open=True))
        self._starts = iter(range(0, slot_size * count, slot_size))

    def copy_in(self, memory: Array) -> Array | None:
        """A copy of a vector of bytes in the next slot, or None if all are taken."""
        if (start := next(self._starts, None)) is None:
            return None
        slot = adopt(self._memory[start : start + memory.size])
        slot[:] = memory
        return slot


class PinnedBlock:
    """Page-locked memory from CuPy, in a form that NumPy can wrap."""

    def __init__(self, allocation: Any, nbytes: int) -> None:
        self.allocation = allocation
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (nbytes,), "data": (allocation.ptr, False)}
