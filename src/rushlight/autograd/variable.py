"""`Variable`, the old name for a tensor that takes part in autograd."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._native import current_pass
from rushlight._ops.base.creation import empty


class _MatchesTensors(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class _Engine:
    """What hooks can ask of the running backward pass."""

    def queue_callback(self, callback: Callable[[], Any]) -> None:
        """Call `callback()` when the running pass has finished."""
        if (running := current_pass()) is None:
            raise RuntimeError("queue_callback: no backward pass is running. Call it from a hook or a `backward`.")
        running.callbacks.append(callback)

    def is_checkpoint_valid(self) -> bool:
        """Return whether every running pass fills all leaves, as a reentrant checkpoint needs."""
        running = current_pass()
        while running is not None and not running.has_targets:
            running = running.outer
        return running is None


class Variable(metaclass=_MatchesTensors):
    """`Variable(data, requires_grad)` returns a new leaf that shares the memory of `data`."""

    _execution_engine = _Engine()

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = False, volatile: bool = False) -> Any:
        if volatile:
            warnings.warn("Variable: volatile has no effect. Use `with torch.no_grad():`.", stacklevel=2)
        if data is not None and not isinstance(data, Tensor):
            raise TypeError(f"Variable: data has to be a tensor, but got {type(data).__name__}.")
        return (empty(0) if data is None else data.detach()).requires_grad_(bool(requires_grad))
