"""Weight normalization (Salimans and Kingma, 2016) as a forward pre-hook: the older form, which checkpoints use."""

from __future__ import annotations

import warnings
from typing import Any

from rushlight import Tensor
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter
from rushlight.nn.utils._computed import ComputedTensor


def norm_except_dim(tensor: Tensor, dim: int) -> Tensor:
    """Return the norm of each slice along `dim`, ready to broadcast. -1 stands for the norm of the whole."""
    if dim == -1:
        return tensor.norm()
    others = [other for other in range(tensor.dim()) if other != dim % tensor.dim()]
    return tensor.norm(dim=others, keepdim=True) if others else tensor.abs()


def with_norm(direction: Tensor, length: Tensor, dim: int) -> Tensor:
    """Return `direction`, with each slice along `dim` scaled to its norm in `length`."""
    return direction * (length / norm_except_dim(direction, dim))


class WeightNorm(ComputedTensor):
    """Computes `<name>` from its length `<name>_g` and its direction `<name>_v`."""

    def __init__(self, name: str, dim: int | None) -> None:
        self.name, self.dim = name, -1 if dim is None else dim

    def compute_weight(self, module: Module) -> Tensor:
        """Return the weight that the module's lengths and directions stand for."""
        return with_norm(getattr(module, f"{self.name}_v"), getattr(module, f"{self.name}_g"), self.dim)

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module))

    def remove(self, module: Module) -> None:
        """Make the weight a plain parameter of `module`, and delete its lengths and directions."""
        self._freeze(module, self.compute_weight(module), "_g", "_v")


def weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Module:
    """Train a weight's length, for each slice along `dim`, apart from its direction. See also `parametrizations`."""
    warnings.warn(
        "nn.utils.weight_norm is deprecated; use nn.utils.parametrizations.weight_norm.", FutureWarning, stacklevel=2
    )
    hook = WeightNorm(name, dim)
    weight = hook._take_over(module).detach()
    module.register_parameter(f"{name}_g", Parameter(norm_except_dim(weight, hook.dim)))
    module.register_parameter(f"{name}_v", Parameter(weight))
    hook(module, ())
    return module


def remove_weight_norm(module: Module, name: str = "weight") -> Module:
    """Undo `weight_norm`, keeping the weight's present value."""
    WeightNorm._detach(module, name).remove(module)
    return module
