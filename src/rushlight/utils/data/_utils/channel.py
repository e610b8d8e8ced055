"""Messages between a loader and one worker.

A small message goes through a socket. A large one is written to a file that lives in memory and has no name, and the
socket carries only its descriptor: the sender never waits for the reader, the reader maps the batch without a copy,
and the kernel frees the memory however the processes end.
"""

from __future__ import annotations

import contextlib
import io
import mmap
import os
import pickle
import socket
import struct
import weakref
from typing import Any

import numpy as np

from rushlight import Tensor
from rushlight._base import system
from rushlight._base.devices import CPU
from rushlight._base.dtypes import DType
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import new_tensor
from rushlight._memory.layout import memory_order, root_of, strided_view, strides_in_order
from rushlight._ops.objects.pickling import _rebuild_from_type_v2

_LARGEST_INLINE = 32 << 10
_ALIGNMENT = 64
_HEADER = struct.Struct("=QQ")  # the bytes in the message, and the number of its parts

# A mapping holds a descriptor open. A program that keeps all its batches would run out of them, and so gets copies.
_MOST_MAPPINGS = 64
_mappings: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()


class Channel:
    """One end of a connection. `send` and `receive` raise `EOFError` once the other end has gone."""

    def __init__(self, end: socket.socket) -> None:
        self._socket = end

    @classmethod
    def pair(cls) -> tuple[Channel, Channel]:
        one, other = socket.socketpair()
        return cls(one), cls(other)

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def hang_up(self) -> None:
        """Close, and let the other end know even though forked processes hold copies of this one."""
        with self._socket, contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def send(self, message: object) -> None:
        parts = _pickle(message)
        pieces: list[Any] = [struct.pack(f"={len(parts)}Q", *map(len, parts))]
        size = len(pieces[0])
        for part in parts:
            pieces += [bytes(-size % _ALIGNMENT), part]
            size += len(pieces[-2]) + len(part)
        header = _HEADER.pack(size, len(parts))
        self._socket.settimeout(None)  # The program may have set a default for its downloads.
        try:
            if size <= _LARGEST_INLINE:
                system.send_with_file(self._socket, header, None, b"".join(pieces))
                return
            with system.memory_file() as file:
                file.writelines(pieces)
                file.flush()
                system.send_with_file(self._socket, header, file.fileno())
        except ConnectionError:
            raise EOFError from None

    def receive(self) -> Any:
        self._socket.settimeout(None)
        try:
            header, descriptor = system.receive_with_file(self._socket, _HEADER.size, self._read)
            size, count = _HEADER.unpack(header)
            body = memoryview(self._read(size) if size <= _LARGEST_INLINE else _take_file(descriptor, size))
        except ConnectionError:
            raise EOFError from None
        parts, end = [], 8 * count
        for length in struct.unpack_from(f"={count}Q", body):
            start = end + -end % _ALIGNMENT
            parts.append(body[start : (end := start + length)])
        return pickle.loads(parts[0], buffers=parts[1:])

    def _read(self, size: int) -> bytearray:
        rest = memoryview(data := bytearray(size))
        while rest:
            if not (count := self._socket.recv_into(rest)):
                raise EOFError
            rest = rest[count:]
        return data


def _take_file(descriptor: int | None, size: int) -> Any:
    if descriptor is None:
        raise RuntimeError("DataLoader: too many open files to receive a batch. Close some, or raise `ulimit -n`.")
    try:
        mapping = system.map_whole(descriptor, size)
    finally:
        os.close(descriptor)
    if len(_mappings) >= _MOST_MAPPINGS:
        return bytearray(mapping)
    _mappings.add(mapping)
    return mapping


def _pickle(message: object) -> list[memoryview]:
    """Return the pickle, and then the memory of each large array and tensor in it."""
    stream, large = io.BytesIO(), []

    def keep_in_pickle(buffer: pickle.PickleBuffer) -> bool:
        # A label that outlives its batch should not keep the images' memory alive.
        if buffer.raw().nbytes > _LARGEST_INLINE:
            large.append(buffer.raw())
            return False
        return True

    _BatchPickler(stream, 5, buffer_callback=keep_in_pickle).dump(message)
    return [stream.getbuffer(), *large]


class _BatchPickler(pickle.Pickler):
    """Sends a tensor's own elements, where plain pickling would send all of the storage that it views."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Tensor) and value.grad_fn is not None:
            raise RuntimeError("DataLoader: a batch has autograd history, which cannot leave its worker. Detach it.")
        if not isinstance(value, Tensor) or not value._kind.is_cpu:
            return NotImplemented
        cls, array = type(value), value._array
        pickles_itself = cls.__reduce_ex__ is not Tensor.__reduce_ex__
        if pickles_itself and array.nbytes >= root_of(array).nbytes:
            return NotImplemented
        order = memory_order(array)
        elements = np.require(array.transpose(order).ravel(), requirements="W").view(np.uint8)
        layout = value._kind.dtype, array.shape, order, value.requires_grad
        state = Tensor.__getstate__(value)
        if pickles_itself:
            compact = _rebuild_from_type_v2(_tensor_over, cls, (bytearray(elements.data), *layout), None)
            Tensor.__setstate__(compact, state)
            return compact.__reduce_ex__(5)
        arguments = pickle.PickleBuffer(elements.data), *layout
        if cls is Tensor and state is None:
            return _tensor_over, arguments
        return _rebuild_from_type_v2, (_tensor_over, cls, arguments, value.__getstate__())


def _tensor_over(memory: Any, dtype: DType, shape: tuple[int, ...], order: list[int], requires_grad: bool) -> Tensor:
    array = strided_view(np.frombuffer(memory, np.uint8), dtype.numpy, shape, strides_in_order(shape, order), 0)
    tensor = new_tensor(array, kind_of(dtype, CPU))
    return tensor.requires_grad_() if requires_grad else tensor
