"""What several families need."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._base.symbols import hint_of
from rushlight.export._operators import aten
from rushlight.export._shapes import RULES, Sizes

Function = Callable[..., Any]


def sizes_by_rule(name: str, input: Tensor, *options: Any) -> Any:
    return RULES[name](Sizes(input.shape), *options)


def real(input: Tensor) -> Tensor:
    return input if input.is_floating_point() or input.is_complex() else input.to(rl.get_default_dtype())


def as_tensor_like(value: Any, input: Tensor) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return aten.scalar_tensor(value, dtype=rl.result_type(input, hint_of(value)), device=input.device)


def dims_of(input: Tensor, dims: Any) -> list[int]:
    return [dims] if isinstance(dims, int) else list(dims or range(input.ndim))


def count_of(input: Tensor, dims: Any) -> Any:
    return math.prod(input.shape[dim] for dim in dims_of(input, dims)) if input.ndim else 1


def along(vector: Tensor, dim: int, rank: int) -> Tensor:
    return vector.reshape(-1, *[1] * (rank - 1 - dim % rank))
