"""Collectives with gradients, which are those of the sum of all ranks' losses. Every rank must run backward."""

from __future__ import annotations

from typing import Any

from rushlight import Tensor, distributed
from rushlight.autograd import Function
from rushlight.distributed import ProcessGroup, ReduceOp

__all__ = ["all_gather", "all_reduce"]


class _AllReduce(Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, op: ReduceOp, group: ProcessGroup | None) -> Tensor:
        ctx.op, ctx.group = op, group
        distributed.all_reduce(result := tensor.clone(), op, group)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        if ctx.op not in (ReduceOp.SUM, ReduceOp.AVG):
            raise NotImplementedError(f"all_reduce: {ctx.op} has no gradient. Reduce the results of all_gather.")
        return _AllReduce.apply(grad, ctx.op, ctx.group), None, None


class _AllGather(Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, group: ProcessGroup | None) -> Tensor:
        ctx.group = group
        stacked = tensor.new_empty(distributed.get_world_size(group), *tensor.shape)
        distributed.all_gather_single(stacked, tensor, group)
        return stacked

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return all_reduce(grad, group=ctx.group)[distributed.get_rank(ctx.group)], None


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: ProcessGroup | None = None) -> Tensor:
    """Return the sum, or other `op`, of all ranks' tensors. Only `SUM` and `AVG` have a gradient."""
    return _AllReduce.apply(tensor, op, group)


def all_gather(tensor: Tensor, group: ProcessGroup | None = None) -> tuple[Tensor, ...]:
    """Return each rank's tensor."""
    return tuple(each.clone() for each in _AllGather.apply(tensor, group))
