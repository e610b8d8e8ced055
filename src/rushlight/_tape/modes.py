"""Grad modes. Each belongs to one thread, and works in a `with` block or as a decorator."""

from __future__ import annotations

import functools
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from rushlight._base.state import current

Function = TypeVar("Function", bound=Callable[..., Any])

_GENERATOR_FLAG = 0x20


class Mode:
    """A context manager that also decorates functions and generators, entering a fresh `clone` for each call."""

    def __enter__(self) -> Any:
        raise NotImplementedError

    def __exit__(self, *exception: Any) -> None:
        raise NotImplementedError

    def clone(self) -> Mode:
        """Return a mode like this one, which has not been entered."""
        return type(self)()

    def __call__(self, function: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self.clone():
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            # The mode holds while the generator runs, not while its consumer does.
            generator = function(*args, **kwargs)
            resume, message = generator.send, None
            while True:
                try:
                    with self.clone():
                        item = resume(message)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, message = generator.send, (yield item)
                except BaseException as error:
                    resume, message = generator.throw, error

        code = getattr(function, "__code__", None)
        wrapper: Any = generate if code is not None and code.co_flags & _GENERATOR_FLAG else call
        return functools.update_wrapper(wrapper, function)  # type: ignore[return-value]


class _FixedGradMode(Mode):
    enabled: bool

    def __new__(cls, function: Any = None) -> Any:
        # `@no_grad` works without parentheses too.
        mode = object.__new__(cls)
        mode.outer = []
        return mode if function is None else mode(function)

    outer: list[bool]

    def __enter__(self) -> None:
        state = current.state
        self.outer.append(state.grad_enabled)
        state.grad_enabled = self.enabled

    def __exit__(self, *exception: Any) -> None:
        current.state.grad_enabled = self.outer.pop()


class no_grad(_FixedGradMode):
    """Record no graph: results need no gradient, and leaves may be written in place."""

    enabled = False


class enable_grad(_FixedGradMode):
    """Record a graph, even inside `no_grad`."""

    enabled = True


class set_grad_enabled(Mode):
    """Switch recording on or off: for good when called as a function, or for a block or a decorated function."""

    def __init__(self, mode: bool) -> None:
        if type(mode) is not bool:
            raise TypeError(f"set_grad_enabled: mode must be a bool, but got {mode!r}.")
        state = current.state
        self.mode, self.prev, state.grad_enabled = mode, state.grad_enabled, mode

    def __enter__(self) -> None:
        current.state.grad_enabled = self.mode

    def __exit__(self, *exception: Any) -> None:
        current.state.grad_enabled = self.prev

    def clone(self) -> Mode:
        """Return a new mode with the same setting."""
        return type(self)(self.mode)

    def __call__(self, function: Function) -> Function:
        current.state.grad_enabled = self.prev
        return super().__call__(function)


class inference_mode(Mode):
    """Like `no_grad`, and tensors made inside can never be saved for a backward pass or written outside."""

    def __new__(cls, mode: Any = True) -> Any:
        return cls()(mode) if callable(mode) else object.__new__(cls)

    def __init__(self, mode: bool = True) -> None:
        self.mode = mode
        self.outer: list[Any] = []

    def __enter__(self) -> None:
        state = current.state
        self.outer.append((state.grad_enabled, state.inference))
        state.grad_enabled, state.inference = not self.mode, self.mode

    def __exit__(self, *exception: Any) -> None:
        current.state.grad_enabled, current.state.inference = self.outer.pop()

    def clone(self) -> Mode:
        """Return a new mode with the same setting."""
        return type(self)(self.mode)


def is_grad_enabled() -> bool:
    """Return whether this thread records a graph."""
    return current.state.grad_enabled


def is_inference_mode_enabled() -> bool:
    """Return whether this thread is inside `inference_mode`."""
    return current.state.inference
