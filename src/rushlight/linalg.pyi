# Written by scripts/write_stubs.py.
# mypy: disable-error-code="override, misc"

from rushlight._core.tensor import Tensor
from typing import Any

__all__ = [
    "matmul",
]

def matmul(input: Tensor, other: Tensor, *, out: Any = ...) -> Tensor: ...
