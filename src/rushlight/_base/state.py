"""Everything that a thread can switch on or off."""

from __future__ import annotations

from typing import Any

from rushlight import _native


class ThreadState(_native.ThreadState):
    """The core's switches, which `_native.pyi` lists, and those that only Python reads."""

    __slots__ = ("default_device", "recorder", "saved_tensor_hooks_refusal")

    def __init__(self) -> None:
        self.default_device: Any = None
        # The tracer of `export`, `onnx` or `jit` that is running.
        self.recorder: Any = None
        self.saved_tensor_hooks_refusal: str | None = None


_native.hooks.ThreadState = ThreadState
# `current.state` is the calling thread's.
current = _native.Current()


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
