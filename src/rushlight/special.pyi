# Written by scripts/write_stubs.py.
# mypy: disable-error-code="override, misc"

from rushlight._core.tensor import Tensor
from typing import Any

__all__ = [
    "expit",
]

def expit(input: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
