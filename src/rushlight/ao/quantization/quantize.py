"""Quantizing a model, by adding observers to its layers and then replacing them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Mapping
from typing import Any

import rushlight as rl
from rushlight import nn
from rushlight._base.callers import warn
from rushlight.ao.nn import quantized
from rushlight.ao.nn.intrinsic import _FusedModule
from rushlight.ao.quantization import observer, qconfig
from rushlight.ao.quantization import quantization_mappings as mappings
from rushlight.ao.quantization.fake_quantize import FakeQuantizeBase, FixedQParamsFakeQuantize
from rushlight.ao.quantization.fuse_modules import carry_hooks
from rushlight.ao.quantization.stubs import DeQuantStub, QuantWrapper
from rushlight.nn.utils.parametrize import type_before_parametrizations as type_of

_DYNAMIC_QCONFIGS = {
    rl.qint8: qconfig.default_dynamic_qconfig,
    rl.float16: qconfig.float16_dynamic_qconfig,
    rl.quint8: qconfig.float_qparams_weight_only_qconfig,
}
_DYNAMIC_LAYERS = (nn.Linear, nn.LSTM, nn.GRU, nn.LSTMCell, nn.GRUCell, nn.RNNCell)
# Activations whose quantized results always have the same grid.
_FIXED_GRIDS = {
    **dict.fromkeys((nn.Sigmoid, nn.Hardsigmoid, nn.Softmax), observer.default_fixed_qparams_range_0to1_observer),
    nn.Tanh: observer.default_fixed_qparams_range_neg1to1_observer,
}


def _refuse(op: str, **options: Any) -> None:
    for name, value in options.items():
        if value:
            raise NotImplementedError(f"{op}: {name}={value!r} is not supported. Pass a `mapping` of your own classes.")


def propagate_qconfig_(module: nn.Module, qconfig_dict: Mapping[Any, Any] | None = None) -> None:
    """Give every layer a `qconfig`: its own, that of its name or class in `qconfig_dict`, or else its parent's."""
    chosen = qconfig_dict or {}

    def visit(layer: nn.Module, path: str, inherited: Any) -> None:
        layer.qconfig = getattr(layer, "qconfig", chosen.get(path, chosen.get(type_of(layer), inherited)))
        for name, child in layer.named_children():
            visit(child, f"{path}.{name}" if path else name, layer.qconfig)

    visit(module, "", None)


def add_quant_dequant(module: nn.Module) -> nn.Module:
    """Return `module` with each childless layer that has a `qconfig` in a `QuantWrapper`."""
    if not module._modules and getattr(module, "qconfig", None):
        return QuantWrapper(module)
    for name, child in module.named_children():
        module._modules[name] = add_quant_dequant(child)
    return module


def _observer_forward_hook(module: nn.Module, input: Any, output: Any) -> Any:
    return module.activation_post_process(output)


def _add_observers(module: nn.Module, watched: Collection[type]) -> None:
    kind = type_of(module)
    if kind not in watched and not isinstance(module, _FusedModule):
        for child in list(module.children()):
            _add_observers(child, watched)
    if getattr(module, "qconfig", None) is None or not (kind in watched or kind in _FIXED_GRIDS):
        return
    made = FixedQParamsFakeQuantize(_FIXED_GRIDS[kind]) if kind in _FIXED_GRIDS else module.qconfig.activation()
    device = next((each.device for each in module.parameters()), None)
    module.activation_post_process = made if device is None else made.to(device)
    # A `Sequential` runs it as its last child, and a `FloatFunctional` in each method.
    if not isinstance(module, nn.Sequential | quantized.FloatFunctional):
        module.register_forward_hook(_observer_forward_hook, prepend=True)


def prepare(
    model: nn.Module,
    inplace: bool = False,
    allow_list: Collection[type] | None = None,
    observer_non_leaf_module_list: Collection[type] | None = None,
    prepare_custom_config_dict: dict[str, Any] | None = None,
) -> nn.Module:
    """Return `model` with an observer on the output of each layer that has a `qconfig`. Run it, then `convert` it.

    Args:
        allow_list: The classes to observe, if not all that `convert` replaces.
        observer_non_leaf_module_list: Further classes to observe.
    """
    _refuse("prepare", prepare_custom_config_dict=prepare_custom_config_dict)
    model = model if inplace else copy.deepcopy(model)
    propagate_qconfig_(model)
    if not any(layer.qconfig for layer in model.modules()):
        warn("prepare: no layer has a qconfig, so nothing will be quantized. Set `model.qconfig`.")
    if allow_list is None:
        allow_list = {*mappings.get_default_static_quant_module_mappings(), nn.ReLU6}
    _add_observers(model, {*allow_list, *(observer_non_leaf_module_list or ())} - {DeQuantStub})
    return model


def _stop_observing(layer: nn.Module) -> None:
    for key in [key for key, hook in layer._forward_hooks.items() if hook is _observer_forward_hook]:
        del layer._forward_hooks[key]


def swap_module(mod: nn.Module, mapping: Mapping[Any, Any]) -> nn.Module:
    """Return the counterpart of `mod`, with its hooks; or `mod`, if it has no `qconfig` or no counterpart."""
    if getattr(mod, "qconfig", None) is None or type_of(mod) not in mapping:
        return mod
    made = mapping[type_of(mod)].from_float(mod)
    _stop_observing(mod)
    carry_hooks(mod, mod, made)
    return made


def _swap_children(module: nn.Module, mapping: Mapping[Any, Any], swapped: dict[nn.Module, nn.Module]) -> None:
    for name, child in module._modules.items():
        if child is not None:
            if child not in swapped:
                if type_of(child) not in mapping and not isinstance(child, _FusedModule):
                    _swap_children(child, mapping, swapped)
                swapped[child] = swap_module(child, mapping)
            module._modules[name] = swapped[child]


def convert(
    module: nn.Module,
    mapping: Mapping[Any, Any] | None = None,
    inplace: bool = False,
    remove_qconfig: bool = True,
    is_reference: bool = False,
    convert_custom_config_dict: dict[str, Any] | None = None,
) -> nn.Module:
    """Return `module` with the layers that have a `qconfig` replaced, through `from_float` of a class in `mapping`."""
    _refuse("convert", is_reference=is_reference, convert_custom_config_dict=convert_custom_config_dict)
    module = module if inplace else copy.deepcopy(module)
    _swap_children(module, mappings.get_default_static_quant_module_mappings() if mapping is None else mapping, {})
    for layer in list(module.modules()) if remove_qconfig else ():
        vars(layer).pop("qconfig", None)
        watcher = layer._modules.get("activation_post_process")
        if isinstance(watcher, observer.ObserverBase | FakeQuantizeBase) and not isinstance(layer, FakeQuantizeBase):
            del layer.activation_post_process
            _stop_observing(layer)
    return module


def quantize_dynamic(
    model: nn.Module,
    qconfig_spec: Collection[Any] | None = None,
    dtype: rl.dtype = rl.qint8,
    mapping: Mapping[Any, Any] | None = None,
    inplace: bool = False,
) -> nn.Module:
    """Return `model`, in evaluation mode, with quantized weights in its linear and recurrent layers.

    Args:
        qconfig_spec: A set of the classes and names of the layers to quantize, or a dict from those to a `QConfig`.
        dtype: For a set: qint8, float16, or quint8 for embedding tables.
    """
    if not isinstance(qconfig_spec, Mapping):
        if dtype not in _DYNAMIC_QCONFIGS:
            raise ValueError(f"quantize_dynamic: dtype must be one of {list(_DYNAMIC_QCONFIGS)}, but is {dtype}.")
        usual = (nn.Embedding, nn.EmbeddingBag) if dtype is rl.quint8 else _DYNAMIC_LAYERS
        qconfig_spec = dict.fromkeys(usual if qconfig_spec is None else qconfig_spec, _DYNAMIC_QCONFIGS[dtype])
    model = (model if inplace else copy.deepcopy(model)).eval()
    propagate_qconfig_(model, qconfig_spec)
    return convert(model, mappings.get_default_dynamic_quant_module_mappings() if mapping is None else mapping, True)


def prepare_qat(model: nn.Module, mapping: Mapping[Any, Any] | None = None, inplace: bool = False) -> nn.Module:
    """Return `model` with fake quantizers on the weights and outputs of its layers. Train it, then `convert` it."""
    if not model.training:
        raise AssertionError("prepare_qat: the model must be in training mode. Call `model.train()`.")
    mapping = mappings.get_default_qat_module_mappings() if mapping is None else mapping
    model = model if inplace else copy.deepcopy(model)
    propagate_qconfig_(model)
    return prepare(convert(model, mapping, True, remove_qconfig=False), True, None, set(mapping.values()))


def quantize(
    model: nn.Module, run_fn: Callable[..., Any], run_args: Any, mapping: Any = None, inplace: bool = False
) -> nn.Module:
    """`prepare`, then `run_fn(model, *run_args)`, then `convert`."""
    model = prepare(model if inplace else copy.deepcopy(model), True).eval()
    run_fn(model, *run_args)
    return convert(model, mapping, True)


def quantize_qat(model: nn.Module, run_fn: Callable[..., Any], run_args: Any, inplace: bool = False) -> nn.Module:
    """`prepare_qat`, then `run_fn(model, *run_args)`, then `convert`."""
    model = prepare_qat((model if inplace else copy.deepcopy(model)).train(), inplace=True)
    run_fn(model, *run_args)
    return convert(model, inplace=True)
