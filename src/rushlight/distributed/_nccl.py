"""Collectives by NCCL, through CuPy, on the memory of one GPU for each rank.

Calls are queued on the current stream like any other op, so they need no thread and nobody waits for them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import rushlight as rl
from rushlight import Tensor
from rushlight.distributed._errors import DistBackendError
from rushlight.distributed._mpi import MpiTransport
from rushlight.distributed._reductions import BITWISE, ReduceOp
from rushlight.distributed._transport import Transport

OnGpu = Any  # A descriptor: see `_backends/cuda`.


def is_nccl_available() -> bool:
    """Return whether there is a GPU, and NCCL to move its tensors."""
    if not rl.cuda.is_available():
        return False
    from cupy.cuda import nccl

    return nccl.available


class NcclTransport(Transport):
    """Every rank must make it at the same point. `host` carries what NCCL cannot."""

    def __init__(self, host: MpiTransport, gpu: rl.device) -> None:
        if not is_nccl_available():
            raise DistBackendError("CuPy finds no NCCL. Run `pip install nvidia-nccl-cu13`, or use the backend 'gloo'.")
        import cupy
        from cupy.cuda import nccl

        self.host, self.gpu, self.rank, self.size = host, gpu, host.rank, host.size
        self._cuda, self._nccl = cupy.cuda, nccl
        name = host.communicator.bcast(nccl.get_unique_id() if host.rank == 0 else None)
        with rl.cuda.device(gpu):
            self._communicator = nccl.NcclCommunicator(host.size, name, host.rank)

    def close(self) -> None:
        rl.cuda.synchronize(self.gpu)
        self._communicator.destroy()

    def _queue(self, method: str, *arguments: int) -> None:
        with rl.cuda.device(self.gpu):
            getattr(self._communicator, method)(*arguments, self._cuda.get_current_stream().ptr)

    def _numbers(self, array: OnGpu, op: ReduceOp) -> tuple[int, int, int]:
        """NCCL's count, type and op. A complex number is two reals."""
        part = np.empty(0, array.dtype).real.dtype
        names = part.name.upper(), "PROD" if op is ReduceOp.PRODUCT else op.name
        datatype, operator = (getattr(self._nccl, f"NCCL_{name}") for name in names)
        return array.nbytes // part.itemsize, datatype, operator

    def combine(self, tensor: Tensor, op: ReduceOp, root: int | None = None, parts: Tensor | None = None) -> None:
        # NCCL has no ops on bits and no 16-bit integers, and its MIN and MAX drop a NaN.
        drops_nan = op in (ReduceOp.MIN, ReduceOp.MAX) and tensor.is_floating_point()
        if op in BITWISE or drops_nan or tensor.dtype in (rl.int16, rl.uint16) or not tensor.numel():
            self.host.combine(tensor, op, root, parts)
        else:
            super().combine(tensor, op, root, parts)

    def reduce(self, array: OnGpu, op: ReduceOp, root: int | None) -> None:
        if root is None:
            self._queue("allReduce", array.pointer, array.pointer, *self._numbers(array, op))
        else:
            self._queue("reduce", array.pointer, array.pointer, *self._numbers(array, op), root)

    def reduce_scatter(self, output: OnGpu, input: OnGpu, op: ReduceOp) -> None:
        self._queue("reduceScatter", input.pointer, output.pointer, *self._numbers(output, op))

    def broadcast(self, array: OnGpu, root: int) -> None:
        if array.size:
            self._queue("broadcast", array.pointer, array.pointer, array.nbytes, self._nccl.NCCL_UINT8, root)

    def all_gather(self, array: OnGpu) -> None:
        if share := array.nbytes // self.size:
            self._queue("allGather", array.pointer + self.rank * share, array.pointer, share, self._nccl.NCCL_UINT8)

    def all_to_all(self, output: OnGpu, received: Sequence[int], input: OnGpu, sent: Sequence[int]) -> None:
        self._nccl.groupStart()
        try:
            for method, array, counts in (("send", input, sent), ("recv", output, received)):
                offset = 0
                for peer, count in enumerate(counts):
                    if count:
                        self._queue(method, array.pointer + offset, count * array.itemsize, self._nccl.NCCL_UINT8, peer)
                    offset += count * array.itemsize
        finally:
            self._nccl.groupEnd()
