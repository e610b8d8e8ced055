"""Batch normalization by the statistics of all ranks' batches together."""

from __future__ import annotations

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor, distributed
from rushlight.autograd.function import Function, once_differentiable
from rushlight.nn import functional as F


def _beside_channels(input: Tensor) -> tuple[int, ...]:
    return (0, *range(2, input.ndim))


def shared_statistics(input: Tensor, group: distributed.ProcessGroup | None) -> tuple[Tensor, Tensor, int]:
    """Each channel's mean and biased variance, in float64, and the number of values behind them."""
    count = len(input) * math.prod(input.shape[2:])
    mine = input.new_zeros(3, input.shape[1], dtype=rl.float64)
    if count:
        wide = input.detach().to(input._kind.wide.dtype)
        mine[0] = count
        mine[1], mine[2] = rl.var_mean(wide, _beside_channels(input), correction=0)
    everyone = mine.new_empty(distributed.get_world_size(group), *mine.shape)
    distributed.all_gather_single(everyone, mine, group)
    counts, variances, means = everyone.unbind(1)
    total = int(counts[:, 0].sum())
    if total < 2:
        raise ValueError(f"SyncBatchNorm: Expected more than 1 value per channel when training, got {total} in all.")
    mean = (counts * means).sum(0) / total
    return mean, (counts * (variances + (means - mean).square())).sum(0) / total, total


class Normalize(Function):
    """The statistics depend on every rank's input, so an input's gradient needs two sums over all ranks."""

    @staticmethod
    def forward(
        ctx: Any,
        input: Tensor,
        weight: Any,
        bias: Any,
        mean: Tensor,
        variance: Tensor,
        eps: float,
        count: int,
        group: Any,
    ) -> Tensor:
        wide = input._kind.wide.dtype
        mean, variance = mean.to(wide), variance.to(wide)
        weight, bias = (None if each is None else each.to(wide) for each in (weight, bias))
        ctx.save_for_backward(input, weight, mean, variance)
        ctx.eps, ctx.count, ctx.group = eps, count, group
        return F.batch_norm(input.to(wide), mean, variance, weight, bias, False, 0.0, eps).to(input.dtype)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        input, weight, mean, variance = ctx.saved_tensors
        dims, channels = _beside_channels(input), (-1, *[1] * (input.ndim - 2))
        grad, grad_input = grad.to(mean.dtype), None
        normalized = F.batch_norm(input.to(mean.dtype), mean, variance, eps=ctx.eps)
        grad_weight, grad_bias = (grad * normalized).sum(dims), grad.sum(dims)
        if ctx.needs_input_grad[0]:
            distributed.all_reduce(sums := rl.stack([grad_weight, grad_bias]), group=ctx.group)
            slope, level = (each.view(channels) for each in sums / ctx.count)
            scale = (variance + ctx.eps).rsqrt() * (1 if weight is None else weight)
            grad_input = normalized.mul_(-slope).add_(grad).sub_(level).mul_(scale.view(channels))
        wanted = zip((grad_input, grad_weight, grad_bias), ctx.needs_input_grad)
        return *(each if needed else None for each, needed in wanted), None, None, None, None, None
