"""Everything that a thread can switch on or off."""

from __future__ import annotations

import threading
from typing import Any

from rushlight._base.writes import UNSHARED


class ThreadState:
    __slots__ = (
        "autocast",
        "backward",
        "counter",
        "default_device",
        "function_modes",
        "grad_enabled",
        "level",
        "saved_tensor_hooks",
        "subclasses_enabled",
        "whole_backward",
    )

    def __init__(self) -> None:
        self.grad_enabled = True
        # The innermost running transform or tracer. Every primitive call looks here, and nowhere else.
        self.level: Any = None
        # The write counter that new tensors start with, which marks those made in inference mode.
        self.counter = UNSHARED
        self.default_device: Any = None
        self.saved_tensor_hooks: Any = None
        # The innermost running backward pass.
        self.backward: Any = None
        # False in a backward pass towards chosen inputs, which a nested pass must not add to other leaves from.
        self.whole_backward = True
        # These three act on public functions, and only once `watch.overrides` is set.
        self.autocast: Any = None
        self.function_modes: tuple[Any, ...] = ()
        self.subclasses_enabled = True


class _Current(threading.local):
    def __init__(self) -> None:
        self.state = ThreadState()


current = _Current()


class _Watch:
    """Process-wide switches that stay off until a feature is first used, so that other programs skip its checks."""

    __slots__ = ("anomalies", "overrides", "recording")

    def __init__(self) -> None:
        self.overrides = False  # `__torch_function__` or autocast
        self.recording = False  # saved-tensor hooks, inference tensors or anomaly detection
        self.anomalies: Any = None


watch = _Watch()


class switched:
    """Set fields of this thread's state for the length of a `with` block."""

    __slots__ = ("fields", "previous")

    def __init__(self, **fields: Any) -> None:
        self.fields = fields

    def __enter__(self) -> None:
        state = current.state
        self.previous = [(name, getattr(state, name)) for name in self.fields]
        for name, value in self.fields.items():
            setattr(state, name, value)

    def __exit__(self, *exception: object) -> None:
        state = current.state
        for name, value in self.previous:
            setattr(state, name, value)
