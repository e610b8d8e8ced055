"""Collectives by MPI, in main memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from rushlight._base.quiet import quietly
from rushlight._memory.layout import Array
from rushlight.distributed._reductions import ReduceOp
from rushlight.distributed._transport import Transport


@cache
def _operator(mpi: Any, op: ReduceOp, dtype: np.dtype[Any]) -> Any:
    if op not in (ReduceOp.MIN, ReduceOp.MAX):
        return getattr(mpi, "PROD" if op is ReduceOp.PRODUCT else op.name)
    # MPI's own would keep or drop a NaN according to the rank that holds it.
    choose = np.minimum if op is ReduceOp.MIN else np.maximum

    def merge(incoming: Any, kept: Any, datatype: Any) -> None:
        result = np.frombuffer(kept, dtype)
        quietly(lambda: choose(np.frombuffer(incoming, dtype), result, out=result))

    return mpi.Op.Create(merge, commute=True)


class MpiTransport(Transport):
    device = "cpu"

    def __init__(self, mpi: Any, communicator: Any) -> None:
        self.mpi, self.communicator = mpi, communicator
        self.rank, self.size = communicator.rank, communicator.size

    def reduce(self, array: Array, op: ReduceOp, root: int | None) -> None:
        operator = _operator(self.mpi, op, array.dtype)
        if root is None:
            self.communicator.Allreduce(self.mpi.IN_PLACE, array, operator)
        elif root == self.rank:
            self.communicator.Reduce(self.mpi.IN_PLACE, array, operator, root)
        else:
            self.communicator.Reduce(array, None, operator, root)

    def reduce_scatter(self, output: Array, input: Array, op: ReduceOp) -> None:
        self.communicator.Reduce_scatter_block(input, output, _operator(self.mpi, op, input.dtype))

    def broadcast(self, array: Array, root: int) -> None:
        self.communicator.Bcast(array.view(np.uint8), root)

    def all_gather(self, array: Array) -> None:
        self.communicator.Allgather(self.mpi.IN_PLACE, array.view(np.uint8))

    def all_to_all(self, output: Array, received: Sequence[int], input: Array, sent: Sequence[int]) -> None:
        self.communicator.Alltoallv(
            [input.view(np.uint8), [count * input.itemsize for count in sent]],
            [output.view(np.uint8), [count * output.itemsize for count in received]],
        )
