"""The few names of PyTorch's compiled module that other libraries rely on."""

from __future__ import annotations

from enum import Enum

from rushlight._core.state import current, switched
from rushlight._core.tensor import Tensor, disabled_torch_function

TensorBase = _TensorBase = Tensor
_disabled_torch_function_impl = disabled_torch_function


class DisableTorchFunctionSubclass(switched):
    """Inside this block, ops treat instances of Tensor subclasses as plain tensors."""

    def __init__(self) -> None:
        super().__init__(subclasses_enabled=False)


class DisableTorchFunction(switched):
    """Inside this block, neither subclasses nor modes take ops over."""

    def __init__(self) -> None:
        super().__init__(subclasses_enabled=False, function_modes=())


def _is_torch_function_enabled() -> bool:
    return current.state.subclasses_enabled


def _get_tracing_state() -> None:
    """There is no TorchScript tracer, so none is ever running."""


def _log_api_usage_once(event: str) -> None:
    """No usage is ever logged."""


class DispatchKey(Enum):
    """There is no dispatcher. Libraries with compiled operators name these keys as they are imported."""

    CPU, CUDA, Meta, Autograd, AutocastCPU, AutocastCUDA, AutocastXPU = range(7)


class DispatchKeySet(frozenset[DispatchKey]):
    def __new__(cls, key: DispatchKey) -> DispatchKeySet:
        return super().__new__(cls, [key])
