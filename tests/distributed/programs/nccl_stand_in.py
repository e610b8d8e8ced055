"""Adds an imitation of `cupy.cuda.nccl` to the stand-in for CuPy. It serves groups of all ranks, by way of MPI.

It refuses memory that is not on its own GPU, another stream than the current one, two ranks on one GPU, and the kinds
of overlap that NCCL forbids.
"""

import ctypes
import os
import sys
from collections import Counter

import numpy as np
from cupy_stand_in import runtime

available = True
NCCL_INT8, NCCL_UINT8, NCCL_INT32, NCCL_UINT32, NCCL_INT64, NCCL_UINT64, _, NCCL_FLOAT32, NCCL_FLOAT64 = range(9)
NCCL_SUM, NCCL_PROD, NCCL_MAX, NCCL_MIN = range(4)
_DTYPES, _OPS = "bBiIqQefd", (np.add, np.multiply, np.fmax, np.fmin)
calls = Counter()
_grouped = None


def get_unique_id():
    return os.urandom(128)


def groupStart():
    global _grouped
    _grouped = []


def groupEnd():
    global _grouped
    transfers, _grouped = _grouped, None
    sending = [world.isend(array.copy(), peer) for kind, world, array, peer in transfers if kind == "send"]
    for kind, world, array, peer in transfers:
        if kind == "recv":
            arrived = world.recv(source=peer)
            assert arrived.shape == array.shape
            array[:] = arrived
    for request in sending:
        request.wait()


class NcclCommunicator:
    def __init__(self, ndev, commId, rank):
        self._world, self._device = sys.modules["mpi4py.MPI"].COMM_WORLD.Split(0, rank), runtime.current.device
        names, devices = zip(*self._world.allgather((commId, self._device)))
        assert names == (commId,) * ndev and len(set(devices)) == ndev and rank == self._world.rank

    def _array(self, pointer, count, datatype, stream):
        assert self._device == runtime.current.device and stream == runtime.get_current_stream().ptr
        end = pointer + count * np.dtype(_DTYPES[datatype]).itemsize
        blocks = [each for each in list(runtime.on_devices.values()) if each.device_id == self._device]
        assert any(block.ptr <= pointer < end <= block.ptr + block.size for block in blocks)
        runtime.catch_up()
        return np.frombuffer((ctypes.c_char * (end - pointer)).from_address(pointer), _DTYPES[datatype])

    def _everyone(self, name, *where):
        calls[name] += 1
        return np.stack(self._world.allgather(self._array(*where)))

    def allReduce(self, sendbuf, recvbuf, count, datatype, op, stream):
        result = _OPS[op].reduce(self._everyone("allReduce", sendbuf, count, datatype, stream))
        self._array(recvbuf, count, datatype, stream)[:] = result

    def reduce(self, sendbuf, recvbuf, count, datatype, op, root, stream):
        result = _OPS[op].reduce(self._everyone("reduce", sendbuf, count, datatype, stream))
        if root == self._world.rank:
            self._array(recvbuf, count, datatype, stream)[:] = result

    def broadcast(self, sendbuff, recvbuff, count, datatype, root, stream):
        result = self._everyone("broadcast", sendbuff, count, datatype, stream)[root]
        self._array(recvbuff, count, datatype, stream)[:] = result

    def reduceScatter(self, sendbuf, recvbuf, recvcount, datatype, op, stream):
        whole = sendbuf, recvcount * self._world.size, datatype, stream
        share = self._array(recvbuf, recvcount, datatype, stream)
        self._check_overlap(self._array(*whole), share)
        share[:] = _OPS[op].reduce(self._everyone("reduceScatter", *whole)).reshape(-1, recvcount)[self._world.rank]

    def allGather(self, sendbuf, recvbuf, count, datatype, stream):
        whole = self._array(recvbuf, count * self._world.size, datatype, stream)
        self._check_overlap(whole, self._array(sendbuf, count, datatype, stream))
        whole[:] = self._everyone("allGather", sendbuf, count, datatype, stream).ravel()

    def _check_overlap(self, whole, share):
        in_place = share.ctypes.data == whole.ctypes.data + self._world.rank * share.nbytes
        assert in_place or not np.shares_memory(whole, share)

    def send(self, sendbuf, count, datatype, peer, stream):
        calls["send"] += 1
        _grouped.append(("send", self._world, self._array(sendbuf, count, datatype, stream), peer))

    def recv(self, recvbuf, count, datatype, peer, stream):
        _grouped.append(("recv", self._world, self._array(recvbuf, count, datatype, stream), peer))

    def destroy(self):
        self._world.Free()


sys.modules["cupy.cuda.nccl"] = sys.modules["cupy.cuda"].nccl = sys.modules[__name__]
