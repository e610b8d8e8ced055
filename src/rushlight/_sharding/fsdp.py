"""`fully_shard`: data parallelism in which each rank keeps only its share of parameters, gradients and optimizer."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import rushlight as rl
from rushlight import Tensor, distributed, nn
from rushlight._sharding.dtensor import on_device_of
from rushlight._sharding.placements import Shard
from rushlight._sharding.units import NAME, MixedPrecisionPolicy, Sharded, Slot, Unit
from rushlight.distributed.device_mesh import DeviceMesh, init_device_mesh


@dataclass(frozen=True)
class OffloadPolicy:
    """Shards stay on the mesh's devices."""


@dataclass(frozen=True)
class CPUOffloadPolicy(OffloadPolicy):
    """Shards stay in main memory. That is available only for a mesh of CPUs."""

    pin_memory: bool = True


class UnshardHandle:
    """What `unshard(async_op=True)` returns."""

    def wait(self) -> None:
        """Return at once, since the parameters have been gathered already."""


class FSDPModule:
    """The methods that `fully_shard` gives a module. With `recurse`, a setting reaches sharded submodules too."""

    _unit: Unit

    def _units(self: Any, recurse: bool) -> list[Unit]:
        return [each._unit for each in (self.modules() if recurse else [self]) if isinstance(each, FSDPModule)]

    def unshard(self, async_op: bool = False) -> UnshardHandle | None:
        """Gather this module's own parameters, and put them in place of the shards."""
        self._unit.unshard()
        return UnshardHandle() if async_op else None

    def reshard(self) -> None:
        """Free the gathered parameters, and put the shards back."""
        self._unit.reshard()

    def set_requires_gradient_sync(self, requires_gradient_sync: bool, *, recurse: bool = True) -> None:
        """With False, whole gradients add up on each rank until a backward pass with True reduces them."""
        for unit in self._units(recurse):
            unit.reduces = requires_gradient_sync

    def set_reshard_after_forward(self, reshard_after_forward: bool, recurse: bool = True) -> None:
        """Change the argument of that name of `fully_shard`."""
        for unit in self._units(recurse):
            unit.reshards_after_forward = reshard_after_forward

    def set_reshard_after_backward(self, reshard_after_backward: bool, *, recurse: bool = True) -> None:
        """With False, the parameters stay gathered for the next forward pass."""
        for unit in self._units(recurse):
            unit.reshards_after_backward = reshard_after_backward

    def set_gradient_divide_factor(self, factor: float) -> None:
        """Divide the sum of the ranks' gradients by `factor`, in place of the number of ranks."""
        self._unit.divisor = factor

    def set_modules_to_forward_prefetch(self, modules: Sequence[FSDPModule]) -> None:
        """Has no effect: parameters are gathered when they are needed."""

    def set_modules_to_backward_prefetch(self, modules: Sequence[FSDPModule]) -> None:
        """Has no effect: parameters are gathered when they are needed."""

    def set_is_last_backward(self, is_last_backward: bool) -> None:
        """Has no effect: every backward pass finishes its own reductions."""

    def _apply(self, *args: Any, **kwargs: Any) -> Self:
        self.reshard()
        super()._apply(*args, **kwargs)  # type: ignore[misc]
        self.reshard()  # This ties again what `to_empty` has parted.
        return self

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise AssertionError(f"A module under {NAME} cannot be copied or pickled. Use its state dict.")


@functools.cache
def _sharded_class(cls: type) -> type:
    def new(sharded: type, *args: Any, **kwargs: Any) -> Any:
        return cls(*args, **kwargs)  # A slice of a `Sequential` is a plain one.

    return type(f"FSDP{cls.__name__}", (FSDPModule, cls), {"__new__": new})


def _own_modules(module: nn.Module) -> list[nn.Module]:
    """`module`, and all below it that no earlier call has taken."""
    return [
        module,
        *(it for child in module.children() if not isinstance(child, FSDPModule) for it in _own_modules(child)),
    ]


def _default_mesh() -> DeviceMesh:
    if not distributed.is_initialized():
        distributed.init_process_group()
    return init_device_mesh("cuda" if rl.cuda.is_available() else "cpu", (distributed.get_world_size(),))


def fully_shard(
    module: Any,
    *,
    mesh: DeviceMesh | None = None,
    reshard_after_forward: bool | int | None = None,
    shard_placement_fn: Callable[[nn.Parameter], Shard | None] | None = None,
    mp_policy: MixedPrecisionPolicy = MixedPrecisionPolicy(),  # noqa: B008
    offload_policy: OffloadPolicy = OffloadPolicy(),
    ignored_params: Collection[nn.Parameter] | None = None,
) -> Any:
    """Cut the parameters of a module, or of a list of modules, along their first dimension, and return `module`.

    They are gathered only while it runs. Shard each layer, then the whole model, and then make the optimizer. Every
    rank must start with the same values.

    Args:
        mesh: The ranks, by default all. With two dimensions, the first replicates and the second shards.
        reshard_after_forward: Free the parameters until backward needs them. By default all but the outermost module
            do. A number counts as True.
        shard_placement_fn: May only return None or `Shard(0)`.
        ignored_params: These stay whole, and their gradients are not averaged.
    """
    modules: list[Any] = [module] if isinstance(module, nn.Module) else list(module)
    for each in modules:
        if isinstance(each, FSDPModule):
            raise AssertionError(f"{NAME}: this {type(each).__name__} is sharded already. Call it once for a module.")
        if isinstance(each, nn.ModuleList | nn.ModuleDict) and type(each).forward is nn.Module.forward:
            raise ValueError(f"{NAME}: a {type(each).__name__} is never called. Shard the modules in it.")
    mesh = _default_mesh() if mesh is None else mesh
    if mesh.ndim > 2:
        raise ValueError(f"{NAME}: needs a mesh of one or two dimensions, but got {mesh}.")
    if isinstance(offload_policy, CPUOffloadPolicy) and mesh.device_type != "cpu":
        raise NotImplementedError(f"{NAME}: shards cannot be offloaded from GPUs. Leave offload_policy out.")
    owned = list(dict.fromkeys(part for each in modules for part in _own_modules(each)))
    slots: dict[Tensor, list[Slot]] = {}
    for part in owned:
        for name, parameter in part._parameters.items():
            if parameter is not None and not any(parameter is each for each in ignored_params or ()):
                _check(name, parameter, shard_placement_fn)
                slots.setdefault(parameter, []).append((part, name))
    for part in owned:
        part._buffers.update({name: on_device_of(mesh, it) for name, it in part._buffers.items() if it is not None})
    members = []
    while slots:  # One at a time, so that each whole is freed before the next shard is made.
        places = slots.pop(parameter := next(iter(slots)))
        members.append(Sharded(parameter, places, mesh))
        vars(parameter)["_has_been_sharded"] = True
    reshards = None if reshard_after_forward is None else bool(reshard_after_forward)
    unit = Unit(members, mesh, mp_policy, reshards)
    for each in modules:
        for part in each.modules():
            if isinstance(part, FSDPModule) and part._unit is not unit:
                part._unit.is_outermost = False
        each.__class__ = _sharded_class(each.__class__)
        each._unit = unit
        each.register_forward_pre_hook(unit.before_forward, prepend=True, with_kwargs=True)
        each.register_forward_hook(unit.after_forward, always_call=True)
    for part in owned:
        part.register_state_dict_pre_hook(lambda *_: unit.reshard())
        part.register_load_state_dict_pre_hook(lambda *_: unit.reshard())
    return module


def _check(name: str, parameter: Any, choose: Callable[[nn.Parameter], Shard | None] | None) -> None:
    if not parameter.ndim:
        raise ValueError(f"{NAME}: {name} has no dimension to cut. Give it the shape (1,).")
    if vars(parameter).get("_has_been_sharded"):
        raise ValueError(f"{NAME}: {name} is tied to a parameter that is sharded already. Shard both in one call.")
    if choose is not None and (chosen := choose(parameter)) not in (None, Shard(0), Shard(-parameter.ndim)):
        raise NotImplementedError(f"{NAME}: parameters are cut along their first dimension, not by {chosen}.")


def register_fsdp_forward_method(module: nn.Module, method_name: str) -> None:
    """Have a method such as `generate` gather the module's parameters, as a call of the module does."""
    if not isinstance(module, FSDPModule):
        return
    method, unit = getattr(module, method_name), module._unit

    @functools.wraps(method)
    def gathered(*args: Any, **kwargs: Any) -> Any:
        result = None
        try:
            args, kwargs = unit.before_forward(module, args, kwargs) or (args, kwargs)
            result = method(*args, **kwargs)
        finally:
            result = unit.after_forward(module, args, result)
        return result

    setattr(module, method_name, gathered)
