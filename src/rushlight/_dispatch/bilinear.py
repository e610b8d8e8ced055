"""Primitives such as matrix products and convolutions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive


class Bilinear(Primitive):
    """It is linear in each of its first two arguments, and adds the third if that is named `bias`."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, tangent=self._product_rule, **options)
        self.operands = " ".join(self.parameters[:2]) + " bias?" * ("bias" in self.parameters)

    def _product_rule(self, tangents: Sequence[Any], result: Tensor, left: Tensor, right: Tensor, *rest: Any) -> Tensor:
        pairs = [pair for pair in ((tangents[0], right), (left, tangents[1])) if all(x is not None for x in pair)]
        with_bias = rest
        if self.parameters[2:3] == ("bias",):
            with_bias, rest = (tangents[2], *rest[1:]), (None, *rest[1:])
        if not pairs:
            return self(left.new_zeros(left.shape), right.new_zeros(right.shape), *with_bias)
        first = self(*pairs[0], *with_bias)
        return first if len(pairs) == 1 else first + self(*pairs[1], *rest)


def conjugated(tensor: Tensor) -> Tensor:
    """The other operand of a product, as a reverse rule needs it."""
    return tensor.conj() if tensor._kind.dtype.is_complex else tensor
