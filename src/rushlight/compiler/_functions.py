"""Compiled functions, and what steers them from outside."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import types
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from rushlight import _native
from rushlight._base import system
from rushlight._base.callers import PACKAGE_FOLDER
from rushlight._base.state import current
from rushlight._core.tensor import Tensor
from rushlight.compiler._report import Report
from rushlight.overrides import TorchFunctionMode

_STANCES = ("default", "force_eager")
_stance = "default"
_forbids_breaks = ContextVar("forbids_breaks", default=False)


def _optimize(*trace: Any) -> Any:
    from rushlight._graph.traces import optimize  # A function that is called only once never needs it.

    return optimize(*trace)


_native.hooks.optimize = _optimize
# A child has none of the other threads, so it could never finish what they have begun.
system.register_at_fork(before=_native.flush_all)


class CompiledFunction(_native.Deferring):
    """Calls a function with its ops deferred. It holds no programs: all compiled functions share one cache."""

    def __init__(self, function: Callable[..., Any], *, fullgraph: bool = False, defers: bool = True) -> None:
        functools.update_wrapper(self, function, updated=("__dict__",) * isinstance(function, types.FunctionType))
        self._function, self._fullgraph, self._defers = function, fullgraph, defers
        self._is_watched = fullgraph or not defers
        self._report = Report()

    def explain(self) -> str:
        """Say what a recent call ran, and which line made each program run."""
        return self._report.text(self._calls, self._rests)

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        """The way of the first calls, and of one now and then, which are reported; and of all with an option."""
        body = functools.partial(self._function, *args, **kwargs)
        if _stance == "force_eager":
            return body()
        if self._fullgraph:
            body = functools.partial(_without_breaks, body)
        if not self._defers:
            return body()
        turn = self._calls + 1
        if turn > 8 and turn & (turn - 1):
            return self._defer(None, body)
        report = self._report = Report(turn)
        return self._defer(report, body)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> Any:
        """By name if it has taken the place of its function, as a decorator does."""
        name = getattr(self, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return functools.partial(CompiledFunction, fullgraph=self._fullgraph, defers=self._defers), (self._function,)


def CapturedStep(function: Callable[..., Any], warn: bool) -> CompiledFunction:
    """The name under which 0.1 pickled a compiled function."""
    return CompiledFunction(function)


def _refuse_break(cause: str) -> None:
    if _forbids_breaks.get():
        raise RuntimeError(
            f"compile: fullgraph=True allows no break, but {cause}. Remove that, or leave fullgraph out."
        )


class _NoBranches(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # Our own checks of arguments are no branches of the model.
        if func is Tensor.__bool__ and not _branching_file().startswith(PACKAGE_FOLDER):
            _refuse_break("the function branches on a tensor's value, where `torch.where` would not")
        return func(*args, **(kwargs or {}))


def _branching_file() -> str:
    frame = sys._getframe(2)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(os.path.join(PACKAGE_FOLDER, "_dispatch")):
        frame = frame.f_back
    return frame.f_code.co_filename


def _without_breaks(body: Callable[[], Any]) -> Any:
    token = _forbids_breaks.set(True)
    try:
        with _NoBranches():
            return body()
    finally:
        _forbids_breaks.reset(token)


def is_exporting() -> bool:
    """Return whether `export` or `onnx.export` is tracing the call."""
    return getattr(current.state.recorder, "purpose", "jit") != "jit"


def is_compiling() -> bool:
    """Return whether a function compiled with `fullgraph=True` is running, or an export."""
    return _forbids_breaks.get() or (current.state.recorder is not None and is_exporting())


def graph_break(msg: str = "") -> None:
    """Run the ops that are waiting."""
    _refuse_break("graph_break() was called")
    _native.flush("graph_break() was called")


def running_eagerly(cause: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def disabled(*args: Any, **kwargs: Any) -> Any:
        _refuse_break(cause)
        return _native.run_eagerly(cause, functools.partial(function, *args, **kwargs))

    return disabled


class set_stance(contextlib.ContextDecorator):
    """With "force_eager", run compiled functions eagerly: from now on, or in a block, or in a decorated function."""

    def __init__(
        self, stance: str = "default", *, skip_guard_eval_unsafe: bool = False, force_backend: Any = None
    ) -> None:
        if stance not in _STANCES or force_backend not in (None, "inductor", "eager"):
            raise NotImplementedError(
                f"set_stance: nothing is ever recompiled, so the stance must be one of {_STANCES} and force_backend "
                f"'inductor' or 'eager', but they are {stance!r} and {force_backend!r}."
            )
        self._stance = "force_eager" if force_backend == "eager" else stance
        self._outer = [_take_stance(self._stance)]
        self._is_fresh = True

    def __call__(self, func: Any) -> Any:
        self.__exit__()
        self._is_fresh = False
        return super().__call__(func)

    def __enter__(self) -> None:
        if not self._is_fresh:
            self._outer.append(_take_stance(self._stance))
        self._is_fresh = False

    def __exit__(self, *exception: object) -> None:
        _take_stance(self._outer.pop())


def _take_stance(stance: str) -> str:
    global _stance
    outer, _stance = _stance, stance
    _native.set_has_stance(stance != "default")
    return outer
