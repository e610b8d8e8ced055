"""Private functions of PyTorch that widely used models call."""

from __future__ import annotations

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.base.conversion import parse_destination


def _shape_as_tensor(input: Tensor) -> Tensor:
    return rl.tensor(input.shape, dtype=rl.int64, device="cpu")


def _softmax_backward_data(grad_output: Tensor, output: Tensor, dim: int, input_dtype: rl.dtype) -> Tensor:
    return (output * (grad_output - (grad_output * output).sum(dim, keepdim=True))).to(input_dtype)


def _parse_to(*args: Any, memory_format: rl.memory_format | None = None, **named: Any) -> tuple[Any, ...]:
    """The device, dtype, `non_blocking` and memory format that the arguments of `to` name."""
    return *parse_destination(*args, **named)[:3], memory_format
