"""The grad modes, under the path at which PyTorch defines them."""

import threading
from typing import Any

from rushlight._tape.modes import Mode, enable_grad, inference_mode, no_grad, set_grad_enabled

__all__ = ["enable_grad", "inference_mode", "no_grad", "set_grad_enabled", "set_multithreading_enabled"]

_chosen = threading.local()


def is_multithreading_enabled() -> bool:
    """Return what `set_multithreading_enabled` last chose in this thread."""
    return getattr(_chosen, "multithreading", True)


class set_multithreading_enabled(Mode):
    """Allow a backward pass a thread for each device. It changes nothing: a pass runs in the thread that starts it."""

    def __init__(self, mode: bool) -> None:
        self.mode, self.prev, _chosen.multithreading = mode, is_multithreading_enabled(), mode

    def __enter__(self) -> None:
        _chosen.multithreading = self.mode

    def __exit__(self, *exception: Any) -> None:
        _chosen.multithreading = self.prev

    def clone(self) -> Mode:
        """Return a new mode with the same setting."""
        return type(self)(self.mode)
