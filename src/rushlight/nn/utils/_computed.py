"""The base of the forward pre-hooks that recompute one of a module's weights before each call."""

from __future__ import annotations

from typing import Any, Self

from rushlight import Tensor
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter, is_lazy


class ComputedTensor:
    """Stands in for the parameter `name`."""

    name: str

    @property
    def _tensor_name(self) -> str:
        """What `Module.__getstate__` looks for."""
        return self.name

    @classmethod
    def _find(cls, module: Module, name: str) -> int | None:
        hooks = module._forward_pre_hooks.items()
        return next((key for key, hook in hooks if isinstance(hook, cls) and hook.name == name), None)

    @classmethod
    def _detach(cls, module: Module, name: str) -> Self:
        if (key := cls._find(module, name)) is None:
            raise ValueError(f"{cls.__name__} of '{name}' not found in {module._get_name()}.")
        return module._forward_pre_hooks.pop(key)

    def _take_over(self: Any, module: Module) -> Parameter:
        """Remove the parameter from `module` and return it; register this hook instead."""
        if self._find(module, self.name) is not None:
            raise RuntimeError(f"Cannot register two {type(self).__name__} hooks on the same parameter {self.name}.")
        parameter = module._parameters.get(self.name)
        if parameter is None or is_lazy(parameter):
            raise ValueError(f"{module._get_name()} has no initialized parameter named '{self.name}'.")
        delattr(module, self.name)
        module.register_forward_pre_hook(self)
        return parameter

    def _freeze(self, module: Module, value: Tensor, *suffixes: str) -> None:
        """Replace the helper tensors by a parameter that holds `value`."""
        for suffix in suffixes:
            delattr(module, self.name + suffix)
        setattr(module, self.name, Parameter(value))
