"""Primitives in terms of simpler ones, for a layout that has no kernel of its own for them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._core.tensor import Tensor


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product = input.matmul(weight.t())
    return product if bias is None else product + bias


DECOMPOSITIONS: dict[str, Callable[..., Any]] = {
    "add_scaled": lambda input, other, alpha: input + other * alpha,
    "sub": lambda input, other: input + -other,
    "addcmul": lambda input, first, second, value: input + first * second * value,
    "addcdiv": lambda input, first, second, value: input + first / second * value,
    "lerp": lambda start, end, weight: start + (end - start) * weight,
    "first_power": lambda input: input.clone(),
    "square": lambda input: input * input,
    "cube": lambda input: input * input * input,
    "linear": _linear,
    "mv": lambda rows, vector: rows.matmul(vector.unsqueeze(-1)).squeeze(-1),
}
