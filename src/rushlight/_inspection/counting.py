"""Counting the multiply-adds of products and convolutions, into which every heavy layer decomposes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import Level
from rushlight._dispatch.primitive import Primitive

# For each primitive, from its result and its arguments to the number of products that it sums.
_MULTIPLY_ADDS: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("bmm", "mm", "mv", "linear"), lambda result, input, *_: result.numel() * input.shape[-1]),
    "outer_sum": lambda result, left, right: left.numel() * right.shape[-1],
    "convolution": lambda result, input, weight, *_: result.numel() * math.prod(weight.shape[1:]),
    "transposed_convolution": lambda result, input, weight, *_: input.numel() * math.prod(weight.shape[1:]),
    "convolution_weight_gradient": lambda result, grad, *_: grad.numel() * math.prod(result.shape[1:]),
}


class OperationCounter(Level):
    """Keeps a `total`, and tells `report` of each call's primitive, count and result.

    As under any transform, fused kernels give way to their twins, whose products can be seen.
    """

    def __init__(self, report: Callable[[str, int, Tensor], None] | None = None) -> None:
        self.total, self.report = 0, report

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        result = primitive(*args)
        if rule := _MULTIPLY_ADDS.get(primitive.name):
            count = rule(result, *args)
            self.total += count
            if self.report:
                self.report(primitive.name, count, result)
        return result
