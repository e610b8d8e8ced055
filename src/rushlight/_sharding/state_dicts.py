"""State dicts that are the same however a model is wrapped or spread: parameters go by their names."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import rushlight as rl
from rushlight import Tensor, distributed, nn
from rushlight._base.trees import leaves, map_leaves, rebuild
from rushlight._sharding.dtensor import DTensor, on_device_of, packed, spec_of
from rushlight._sharding.fsdp import FSDPModule
from rushlight.optim import Optimizer

Optimizers = Optimizer | Iterable[Optimizer]
State = dict[str, Any]


@dataclass
class StateDictOptions:
    """How to get or set a state dict.

    Args:
        full_state_dict: It has whole tensors, not DTensors.
        cpu_offload: It is in main memory. If it is also full, only rank 0 gets it.
        ignore_frozen_params: Leave out the parameters that need no gradient.
        keep_submodule_prefixes: Has no effect.
        broadcast_from_rank0: Only rank 0 has the full state dict that is to be set.
    """

    full_state_dict: bool = False
    cpu_offload: bool = False
    ignore_frozen_params: bool = False
    keep_submodule_prefixes: bool = True
    strict: bool = True
    broadcast_from_rank0: bool = False


def _plain_name(model: Any, name: str) -> str:
    kept, owner = [], model
    for word in name.split("."):
        if word != "_orig_mod" and not (word == "module" and isinstance(owner, nn.parallel.DistributedDataParallel)):
            kept.append(word)
        owner = getattr(owner, "_modules", {}).get(word)
    return ".".join(kept)


def _names(model: nn.Module) -> dict[Tensor, str]:
    for each in model.modules():
        if isinstance(each, FSDPModule):
            each.reshard()
    return {parameter: _plain_name(model, name) for name, parameter in model.named_parameters()}


def _exported(state: State, options: StateDictOptions) -> State:
    is_left_out = (
        options.full_state_dict and options.cpu_offload and distributed.is_initialized() and distributed.get_rank()
    )

    def export(value: Any) -> Any:
        if options.full_state_dict and isinstance(value, DTensor):
            value = value.full_tensor().detach()
        return None if is_left_out else value.cpu() if options.cpu_offload and isinstance(value, Tensor) else value

    exported = map_leaves(export, state)
    return {} if is_left_out else exported


def _arrivals(state: State, options: StateDictOptions) -> tuple[State, Any]:
    """The state dict on every rank, and a function that fills its tensors, to be called on each in turn."""
    if not options.broadcast_from_rank0:
        return state, lambda tensor: tensor
    if not options.full_state_dict:
        raise ValueError("StateDictOptions: broadcast_from_rank0 is for whole tensors. Set full_state_dict too.")
    is_first = distributed.get_rank() == 0
    outline = [rebuild(state, [each.to("meta") if isinstance(each, Tensor) else each for each in leaves(state)])]
    distributed.broadcast_object_list(outline, 0)

    def receive(tensor: Tensor) -> Tensor:
        distributed.broadcast(tensor := tensor.cpu() if is_first else rl.empty_like(tensor, device="cpu"), 0)
        return tensor

    return state if is_first else outline[0], receive


def _spread_like(own: Any, value: Any, receive: Any) -> Any:
    if not isinstance(value, Tensor) or isinstance(value, DTensor):
        return value
    value = receive(value)
    if not isinstance(own, DTensor) or own.shape != value.shape:
        return value
    return packed(on_device_of(own.device_mesh, spec_of(own).piece_of(value.detach()).clone()), spec_of(own))


def get_model_state_dict(model: nn.Module, *, options: StateDictOptions | None = None) -> State:
    """Return the model's state dict, without the prefixes of wrappers."""
    options = options or StateDictOptions()
    state = {_plain_name(model, name): value for name, value in model.state_dict().items()}
    for name, parameter in model.named_parameters(remove_duplicate=False) if options.ignore_frozen_params else ():
        if not parameter.requires_grad:
            state.pop(_plain_name(model, name), None)
    return _exported(state, options)


def set_model_state_dict(model: nn.Module, model_state_dict: State, *, options: StateDictOptions | None = None) -> Any:
    """Load what `get_model_state_dict` gives, and return the keys that did not match. Meta tensors are replaced."""
    options, own = options or StateDictOptions(), model.state_dict()
    names = {_plain_name(model, name): name for name in own}
    given, receive = _arrivals(dict(model_state_dict), options)
    state = {
        names.get(name, name): _spread_like(own.get(names.get(name, name)), given[name], receive) for name in given
    }
    return model.load_state_dict(state, options.strict, any(getattr(each, "is_meta", False) for each in own.values()))


def _listed(optimizers: Optimizers) -> list[Optimizer]:
    return [optimizers] if isinstance(optimizers, Optimizer) else list(optimizers)


def _start(optimizer: Any) -> None:
    """Give an optimizer that has not stepped yet its state, so that a checkpoint has tensors to fill."""
    trained = [(each, group) for group in optimizer.param_groups for each in group["params"] if each.requires_grad]
    if any(optimizer.state.values()):
        return
    with rl.no_grad(), contextlib.suppress(NotImplementedError):
        for parameter, group in trained if hasattr(optimizer, "_new_state") else ():
            optimizer.state[parameter].update(optimizer._new_state(parameter, group))
    if any(optimizer.state.values()):
        return
    # Only a step makes this one's state, so take one that moves nothing.
    grads, settings = [parameter.grad for parameter, _ in trained], [dict(each) for each in optimizer.param_groups]
    try:
        for parameter, group in trained:
            parameter.grad = rl.zeros_like(parameter)
            group.update({name: group[name] * 0 for name in ("lr", "weight_decay") if group.get(name) is not None})
        optimizer.step()
    finally:
        for (parameter, _), grad in zip(trained, grads):
            parameter.grad = grad
        for group, before in zip(optimizer.param_groups, settings):
            group.update(before)


def _names_in(optimizer: Optimizer, names: dict[Tensor, str]) -> list[list[str]]:
    if any(each not in names for group in optimizer.param_groups for each in group["params"]):
        raise RuntimeError("The optimizer has a parameter that the model has not. Make it after sharding the model.")
    return [[names[each] for each in group["params"]] for group in optimizer.param_groups]


def get_optimizer_state_dict(
    model: nn.Module, optimizers: Optimizers, *, options: StateDictOptions | None = None
) -> State:
    """Return the optimizers' state as one dict, in which parameters go by their names in `model`."""
    names, state, groups = _names(model), State(), []
    for optimizer in _listed(optimizers):
        named = _names_in(optimizer, names)
        _start(optimizer)
        own = optimizer.state_dict()
        for group, members in zip(own["param_groups"], named):
            groups.append({**group, "params": members})
            state |= {name: dict(own["state"][it]) for it, name in zip(group["params"], members) if it in own["state"]}
    return _exported({"state": state, "param_groups": groups}, options or StateDictOptions())


def set_optimizer_state_dict(
    model: nn.Module, optimizers: Optimizers, optim_state_dict: State, *, options: StateDictOptions | None = None
) -> None:
    """Load what `get_optimizer_state_dict` gives."""
    names = _names(model)
    parameters = {name: parameter for parameter, name in names.items()}
    given, receive = _arrivals(optim_state_dict, options or StateDictOptions())
    state = {
        name: {key: _spread_like(parameters.get(name), value, receive) for key, value in entries.items()}
        for name, entries in given.get("state", {}).items()
    }
    saved_groups = map_leaves(lambda each: _spread_like(None, each, receive), given["param_groups"])
    for optimizer in _listed(optimizers):
        groups = []
        for own, members in zip(optimizer.param_groups, named := _names_in(optimizer, names)):
            found = [group for group in saved_groups if set(members) <= set(group["params"])] if members else [own]
            if not found:
                raise ValueError(f"set_optimizer_state_dict: no saved group has {members}. Group them as they were.")
            groups.append({**found[0], "params": members})
        kept = {name: state[name] for members in named for name in members if name in state}
        optimizer.load_state_dict({"state": kept, "param_groups": groups})


def get_state_dict(
    model: nn.Module, optimizers: Optimizers, *, options: StateDictOptions | None = None
) -> tuple[State, State]:
    """Return the model's state dict and the optimizers'."""
    return get_model_state_dict(model, options=options), get_optimizer_state_dict(model, optimizers, options=options)


def set_state_dict(
    model: nn.Module,
    optimizers: Optimizers,
    *,
    model_state_dict: State,
    optim_state_dict: State,
    options: StateDictOptions | None = None,
) -> Any:
    """Load both, and return the model's keys that did not match."""
    set_optimizer_state_dict(model, optimizers, optim_state_dict, options=options)
    return set_model_state_dict(model, model_state_dict, options=options)
