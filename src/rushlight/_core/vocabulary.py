"""The `xp` of a pointwise expression: NumPy's functions, and the few more that kernels are built from.

An expression is written once, and `xp` decides what it becomes: values on arrays, a CUDA kernel on that back end's
symbols, a row of the CPU's table in `scripts/write_kernels.py`, or ops that can be differentiated on tensors.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any


class Vocabulary:
    """The words below, then those of `library`. `special(name, x)` computes a function that the library lacks."""

    def __init__(self, library: Any, special: Callable[[str, Any], Any]) -> None:
        self.library, self.special = library, special

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(self.library, name))

    def fma(self, a: Any, b: Any, c: Any) -> Any:
        """The CPU's kernels round this once, and fuse no other product."""
        return a * b + c

    def sigmoid(self, x: Any) -> Any:
        return 1 / (1 + self.exp(-x))

    def softplus(self, x: Any) -> Any:
        return self.logaddexp(0, x)

    def xlogy(self, x: Any, y: Any) -> Any:
        return self.where((x == 0) & (y == y), 0, x * self.log(y))

    def normal_cdf(self, x: Any) -> Any:
        return self.special("erfc", x * -math.sqrt(0.5)) / 2

    def normal_density(self, x: Any) -> Any:
        return self.exp(x * x * -0.5) / math.sqrt(math.tau)
