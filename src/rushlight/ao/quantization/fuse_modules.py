"""Joining a layer with the batch norm and the ReLU after it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any

from rushlight import nn
from rushlight.ao.nn.intrinsic import _FUSED
from rushlight.nn.modules.batchnorm import _BatchNorm
from rushlight.nn.utils.fusion import fuse_conv_bn_eval
from rushlight.nn.utils.parametrize import type_before_parametrizations

_TRANSPOSED = {(getattr(nn, f"ConvTranspose{rank}d"), getattr(nn, f"BatchNorm{rank}d")) for rank in "123"}


def carry_hooks(first: nn.Module, last: nn.Module, to: nn.Module) -> None:
    """Give `to` the hooks that run before `first` and after `last`."""
    for key, hook in list(first._forward_pre_hooks.items()):
        to.register_forward_pre_hook(hook, with_kwargs=key in first._forward_pre_hooks_with_kwargs)
    for key, hook in list(last._forward_hooks.items()):
        to.register_forward_hook(hook, with_kwargs=key in last._forward_hooks_with_kwargs)


def _fused(is_qat: bool, *layers: nn.Module) -> nn.Module:
    types = tuple(map(type_before_parametrizations, layers))
    if types not in _FUSED and (is_qat or types not in _TRANSPOSED):
        raise AssertionError(
            f"fuse_modules: did not find a way to fuse {[each.__name__ for each in types]}. It takes a convolution "
            "with a batch norm, a ReLU or both; a linear layer with either; or a batch norm with a ReLU."
        )
    if is_qat or not isinstance(layers[1], _BatchNorm):
        return _FUSED[types](*layers)
    folded = fuse_conv_bn_eval(layers[0], layers[1], transpose=types in _TRANSPOSED)
    return _fused(False, folded, layers[2]) if len(layers) == 3 else folded


def fuse_known_modules(
    mod_list: Sequence[nn.Module], is_qat: bool, additional_fuser_method_mapping: dict[Any, Any] | None = None
) -> list[nn.Module]:
    """Return the fused layer, and an `Identity` for each of the others."""
    fuse = (additional_fuser_method_mapping or {}).get(tuple(map(type_before_parametrizations, mod_list)), _fused)
    hooks = nn.Identity()
    carry_hooks(mod_list[0], mod_list[-1], hooks)
    mod_list[0]._forward_pre_hooks.clear()
    mod_list[-1]._forward_hooks.clear()
    fused = fuse(is_qat, *mod_list)
    carry_hooks(hooks, hooks, fused)
    return [each.train(mod_list[0].training) for each in (fused, *(nn.Identity() for _ in mod_list[1:]))]


def _fuse(model: nn.Module, groups: Any, is_qat: bool, fuser: Callable[..., Any], options: Any) -> nn.Module:
    for names in [groups] if groups and all(isinstance(name, str) for name in groups) else groups:
        layers = [model.get_submodule(name) for name in names]
        for name, layer in zip(names, fuser(layers, is_qat, (options or {}).get("additional_fuser_method_mapping"))):
            model.set_submodule(name, layer)
    return model


def fuse_modules(
    model: nn.Module,
    modules_to_fuse: Sequence[str] | Sequence[Sequence[str]],
    inplace: bool = False,
    fuser_func: Callable[..., Any] = fuse_known_modules,
    fuse_custom_config_dict: dict[str, Any] | None = None,
) -> nn.Module:
    """Return `model` with each group of named layers as one. Batch norms, in evaluation mode, go into the weights."""
    return _fuse(
        model if inplace else copy.deepcopy(model), modules_to_fuse, False, fuser_func, fuse_custom_config_dict
    )


def fuse_modules_qat(
    model: nn.Module,
    modules_to_fuse: Sequence[str] | Sequence[Sequence[str]],
    inplace: bool = False,
    fuser_func: Callable[..., Any] = fuse_known_modules,
    fuse_custom_config_dict: dict[str, Any] | None = None,
) -> nn.Module:
    """Like `fuse_modules`, but batch norms stay, so that they can be trained."""
    return _fuse(model if inplace else copy.deepcopy(model), modules_to_fuse, True, fuser_func, fuse_custom_config_dict)
