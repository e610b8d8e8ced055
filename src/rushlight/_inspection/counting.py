"""Counting the multiply-adds of products and convolutions, into which every heavy layer decomposes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import Level
from rushlight._dispatch.primitive import Primitive
from rushlight.profiler._details import MULTIPLY_ADDS


class OperationCounter(Level):
    """Keeps a `total`, and tells `report` of each call's primitive, count and result.

    As under any transform, fused kernels give way to their twins, whose products can be seen.
    """

    def __init__(self, report: Callable[[str, int, Tensor], None] | None = None) -> None:
        self.total, self.report = 0, report

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        result = primitive(*args)
        if rule := MULTIPLY_ADDS.get(primitive.name):
            count = rule(result, *args)
            self.total += count
            if self.report:
                self.report(primitive.name, count, result)
        return result
