"""`_C._functorch`, which libraries ask before they read a value that `vmap` may have batched."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from rushlight import Tensor
from rushlight._base.state import current
from rushlight._transforms.batching import Batching
from rushlight._transforms.forward import Forward
from rushlight._transforms.reverse import Reverse
from rushlight.func import debug_unwrap


class TransformType(Enum):
    Vmap, Grad, Jvp = Batching, Reverse, Forward


@dataclass(frozen=True)
class CInterpreter:
    transform: TransformType

    def key(self) -> TransformType:
        return self.transform


def get_interpreter_stack() -> list[CInterpreter] | None:
    """The running transforms, outermost first, or None if there are none."""
    stack: list[CInterpreter] = []
    level = current.state.level
    while level is not None:
        stack[:0] = [CInterpreter(each) for each in TransformType if isinstance(level, each.value)]
        level = level.below
    return stack or None


def is_functorch_wrapped_tensor(tensor: Tensor) -> bool:
    return tensor._wrap is not None


def is_batchedtensor(tensor: Tensor) -> bool:
    return tensor._wrap is not None and isinstance(tensor._wrap.level, Batching)


def is_legacy_batchedtensor(tensor: Tensor) -> bool:
    """PyTorch batches gradients with an older `vmap`. Here one serves for both."""
    return is_batchedtensor(tensor)


def get_unwrapped(tensor: Tensor) -> Tensor:
    return debug_unwrap(tensor, recurse=False)
