"""Private functions of PyTorch that widely used models call."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor


def _shape_as_tensor(input: Tensor) -> Tensor:
    return rl.tensor(input.shape, dtype=rl.int64, device="cpu")


def _softmax_backward_data(grad_output: Tensor, output: Tensor, dim: int, input_dtype: rl.dtype) -> Tensor:
    return (output * (grad_output - (grad_output * output).sum(dim, keepdim=True))).to(input_dtype)
