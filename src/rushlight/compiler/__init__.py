"""`torch.compile` promises the results of eager execution, and here it keeps that promise by running eagerly."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight import nn

_MODES = (None, "default", "lite", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs")


class OptimizedModule(nn.Module):
    """Stands in for a module. As in PyTorch, the keys of its state dict begin with `_orig_mod.`."""

    _orig_mod: nn.Module

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.add_module("_orig_mod", module)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._orig_mod(*args, **kwargs)

    def _wrapped(self) -> nn.Module | None:
        return vars(self).get("_modules", {}).get("_orig_mod")

    def __getattr__(self, name: str) -> Any:
        wrapped = self._wrapped()
        if name == "_orig_mod" or wrapped is None or name.startswith("__"):
            return super().__getattr__(name)
        return getattr(wrapped, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if (wrapped := self._wrapped()) is None or name == "_orig_mod" or hasattr(type(self), name):
            super().__setattr__(name, value)
        else:
            setattr(wrapped, name, value)

    @property
    def training(self) -> bool:
        return self._orig_mod.training

    @training.setter
    def training(self, mode: bool) -> None:
        if (wrapped := self._wrapped()) is not None:
            wrapped.training = mode


def compile(
    model: Callable[..., Any] | None = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: Any = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    disable: bool = False,
) -> Any:
    """Return something that is used as `model` is, and runs it eagerly. Without `model`, return a decorator.

    The options only steer PyTorch's compiler, so they have no effect. A `backend` of your own is refused.
    """
    if callable(backend):
        raise NotImplementedError("compile: there is no FX graph to give to a custom backend. Leave `backend` out.")
    if mode not in _MODES:
        raise RuntimeError(f"compile: mode must be one of {_MODES}, but is {mode!r}.")
    if model is None:
        return lambda model: compile(model, disable=disable)
    if not callable(model):
        raise TypeError(f"compile: expected a module or a function, but got {type(model).__name__}.")
    return OptimizedModule(model) if isinstance(model, nn.Module) and not disable else model


def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    """Mark a function to run eagerly, as all do. Without `fn`, return a decorator."""
    return disable if fn is None else fn


def allow_in_graph(fn: Any) -> Any:
    """Return `fn`, as no graph is built that could refuse it."""
    return fn


def is_compiling() -> bool:
    """Return False, as code always runs eagerly."""
    return False


is_dynamo_compiling = is_exporting = is_compiling


def assume_constant_result(fn: Any) -> Any:
    """Return `fn`, which is called every time."""
    return fn


def reset() -> None:
    """Forget all compiled code, of which there is none."""


def cudagraph_mark_step_begin() -> None:
    """There are no CUDA graphs whose memory this would release."""
