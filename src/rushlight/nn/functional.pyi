# Written by scripts/write_stubs.py.
# mypy: disable-error-code="override, misc"

from rushlight._core.tensor import Tensor
from typing import Any

__all__ = [
    "linear",
    "relu",
    "relu_",
    "sigmoid",
    "tanh",
]

def linear(input: Tensor, weight: Tensor, bias: Tensor | None = ...) -> Tensor: ...
def relu(input: Tensor, inplace: bool = ...) -> Tensor: ...
def relu_(input: Tensor) -> Tensor: ...
def sigmoid(input: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def tanh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
