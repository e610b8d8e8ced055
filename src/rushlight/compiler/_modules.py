"""What `compile` returns for a module."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight import nn
from rushlight.compiler._functions import CompiledFunction


class OptimizedModule(nn.Module):
    """Stands in for a module. As in PyTorch, the keys of its state dict begin with `_orig_mod.`."""

    _orig_mod: nn.Module

    def __init__(self, module: nn.Module, forward: Callable[..., Any] | None = None) -> None:
        super().__init__()
        self.forward = forward or CompiledFunction(module)
        self.add_module("_orig_mod", module)

    def explain(self) -> str:
        """Say what a recent call ran, and which line made each program run."""
        return str(self.forward.explain())  # type: ignore[attr-defined]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if not isinstance(vars(self).get("forward"), CompiledFunction):
            self.forward = CompiledFunction(self._orig_mod)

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
            if wrapped is not None and name == "_orig_mod":
                self.forward = CompiledFunction(value)
        else:
            setattr(wrapped, name, value)

    @property
    def training(self) -> bool:
        return self._orig_mod.training

    @training.setter
    def training(self, mode: bool) -> None:
        if (wrapped := self._wrapped()) is not None:
            wrapped.training = mode
