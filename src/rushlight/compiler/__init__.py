"""`torch.compile`. The function's Python runs in every call, and its ops wait to be run together.

native/graph/session.h tells how, and `_graph` optimizes what recurs.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rushlight import _native, nn
from rushlight.compiler._functions import (
    CompiledFunction,
    graph_break,
    is_compiling,
    is_exporting,
    running_eagerly,
    set_stance,
)
from rushlight.compiler._modules import OptimizedModule

__all__ = [
    "OptimizedModule",
    "allow_in_graph",
    "assume_constant_result",
    "compile",
    "cudagraph_mark_step_begin",
    "disable",
    "graph_break",
    "is_compiling",
    "is_dynamo_compiling",
    "is_exporting",
    "list_backends",
    "reset",
    "set_stance",
]

_MODES = (None, "default", "lite", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs")
# PyTorch's names, and whether each defers. The eager ones are for finding out whether the compiler is at fault.
_BACKENDS = {"inductor": True, "cudagraphs": True, "eager": False, "aot_eager": False}


def compile(
    model: Callable[..., Any] | None = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: Any = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    name: str | None = None,
    disable: bool = False,
) -> Any:
    """Return something that does what `model` does, sooner. Without `model`, return a decorator.

    With `fullgraph`, a branch on a tensor's value raises. Sizes may always change, so `dynamic` cannot change a result;
    nor can `mode`, `options` and `name`, which tune and label PyTorch's compiler. A `backend` of your own gets an
    `fx.GraphModule`, its inputs, and `mode` or `options` if given; it returns a callable.

    >>> scaled = rl.compile(lambda x: (x * 2).relu())
    >>> scaled(rl.tensor([-1.0, 1.0]))
    tensor([0., 2.])
    """
    if not callable(backend) and backend not in _BACKENDS:
        raise RuntimeError(f"compile: there is no backend {backend!r}. Use one of {list(_BACKENDS)}.")
    if mode not in _MODES:
        raise RuntimeError(f"compile: mode must be one of {_MODES}, but is {mode!r}.")
    if mode is not None and options is not None:
        raise RuntimeError("compile: pass either `mode` or `options`, not both.")
    if model is None:
        return functools.partial(
            compile, fullgraph=fullgraph, backend=backend, mode=mode, options=options, disable=disable
        )
    if not callable(model):
        raise TypeError(f"compile: expected a module or a function, but got {type(model).__name__}.")
    if disable:
        return model
    if callable(backend):
        from rushlight.fx._backend import with_backend

        settings = {
            key: value for key, value in {"mode": mode, "options": options}.items() if value not in (None, "default")
        }
        wrap: Any = functools.partial(with_backend, backend=functools.partial(backend, **settings))
    else:
        wrap = functools.partial(CompiledFunction, fullgraph=fullgraph, defers=_BACKENDS[backend])
    return OptimizedModule(model, wrap) if isinstance(model, nn.Module) else wrap(model)


def capture(step: Callable[..., Any]) -> CompiledFunction:
    """Return `step` compiled. Unlike `compile`, this gives a plain callable for a module too."""
    if not callable(step):
        raise TypeError(f"capture: expected a function, but got {type(step).__name__}.")
    return CompiledFunction(step)


def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    """Return `fn`, whose ops now run at once inside a compiled function. Without `fn`, return a decorator.

    So do the ops of what it calls, whatever `recursive` is, unless that is compiled itself.
    """
    if fn is None:
        return functools.partial(disable, reason=reason)
    if isinstance(fn, type):
        fn.__call__ = disable(fn.__call__, reason=reason)  # type: ignore[method-assign]
        return fn
    cause = f"{getattr(fn, '__name__', type(fn).__name__)} is disabled" + (f" ({reason})" if reason else "")
    wrap = functools.partial(running_eagerly, cause)
    return OptimizedModule(fn, wrap) if isinstance(fn, nn.Module) else functools.wraps(fn)(wrap(fn))


def allow_in_graph(fn: Any) -> Any:
    """Return `fn`: any function may be called."""
    return fn


def assume_constant_result(fn: Any) -> Any:
    """Return `fn`, which is called every time."""
    return fn


is_dynamo_compiling = is_compiling


def list_backends(exclude_tags: Any = ("debug", "experimental")) -> list[str]:
    """Return the names that `compile` takes as `backend`. Those that defer nothing have the tag "debug"."""
    return sorted(name for name, defers in _BACKENDS.items() if defers or "debug" not in (exclude_tags or ()))


def reset() -> None:
    """Forget every trace and program."""
    _native.forget_traces()


def cudagraph_mark_step_begin() -> None:
    """There are no CUDA graphs whose memory this would release."""
