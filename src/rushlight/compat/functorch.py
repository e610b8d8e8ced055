"""The older package `functorch`, which is installed with PyTorch: the transforms, and modules as pure functions."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.func import functional_call, functionalize, grad, grad_and_value, hessian, jacfwd, jacrev, jvp, vjp, vmap

__all__ = [
    "FunctionalModule", "FunctionalModuleWithBuffers", "combine_state_for_ensemble", "functionalize", "grad",
    "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "make_functional", "make_functional_with_buffers", "vjp",
    "vmap",
]  # fmt: skip
__path__: list[str] = []
Tensors = tuple[Tensor, ...]


class FunctionalModuleWithBuffers(nn.Module):
    """A copy of a model that is called with its parameters and buffers."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.names = [name for name, _ in (*model.named_parameters(), *model.named_buffers())]
        self.stateless_model = copy.deepcopy(model).to("meta")

    def forward(self, params: Sequence[Tensor], buffers: Sequence[Tensor], *args: Any, **kwargs: Any) -> Any:
        return functional_call(
            self.stateless_model, dict(zip(self.names, (*params, *buffers), strict=True)), args, kwargs
        )


class FunctionalModule(FunctionalModuleWithBuffers):
    def forward(self, params: Sequence[Tensor], *args: Any, **kwargs: Any) -> Any:
        return super().forward(params, (), *args, **kwargs)


def _state(model: nn.Module, frozen: bool) -> tuple[Tensors, Tensors]:
    parameters = [copy.deepcopy(each).requires_grad_(each.requires_grad and not frozen) for each in model.parameters()]
    return tuple(parameters), tuple(each.clone() for each in model.buffers())


def make_functional(model: nn.Module, disable_autograd_tracking: bool = False) -> tuple[FunctionalModule, Tensors]:
    if list(model.buffers()):
        raise RuntimeError("make_functional: the model has buffers. Use make_functional_with_buffers.")
    return FunctionalModule(model), _state(model, disable_autograd_tracking)[0]


def make_functional_with_buffers(model: nn.Module, disable_autograd_tracking: bool = False) -> tuple[Any, ...]:
    return FunctionalModuleWithBuffers(model), *_state(model, disable_autograd_tracking)


def combine_state_for_ensemble(models: Sequence[nn.Module]) -> tuple[Any, ...]:
    kinds = zip(*[_state(model, False) for model in models])
    return FunctionalModuleWithBuffers(models[0]), *[tuple(map(rl.stack, zip(*each))) for each in kinds]
