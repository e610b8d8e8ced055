"""What `compile` returns for a module."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight import nn
from rushlight.compiler._functions import CompiledFunction


class OptimizedModule(nn.Module):
    """Stands in for a module. As in PyTorch, the keys of its state dict begin with `_orig_mod.`."""

    _orig_mod: nn.Module
    # Makes `forward` from the module, for a copy too. 0.1 saved none.
    _wrap: Any = CompiledFunction

    def __init__(self, module: nn.Module, wrap: Callable[[nn.Module], Any] = CompiledFunction) -> None:
        super().__init__()
        self._wrap, self.forward = wrap, wrap(module)
        self.add_module("_orig_mod", module)

    def explain(self) -> str:
        """Say what a recent call ran, and which line made each program run."""
        return str(self.forward.explain())  # type: ignore[attr-defined]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "forward"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.forward = self._wrap(self._orig_mod)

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
                self.forward = self._wrap(value)
        else:
            setattr(wrapped, name, value)

    @property
    def training(self) -> bool:
        """The mode of the wrapped module."""
        return self._orig_mod.training

    @training.setter
    def training(self, mode: bool) -> None:
        if (wrapped := self._wrapped()) is not None:
            wrapped.training = mode
