"""Makes a module's tensor a function of other tensors, which are the ones stored and trained.

The module moves to a subclass of its own, on which the tensor's name is a property. The functions and the stored
tensors live in `module.parametrizations[name]`.
"""

from __future__ import annotations

import copy
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.modules.container import ModuleDict, ModuleList
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter


class _Cache(threading.local):
    values: dict[tuple[Module, str], Tensor] | None = None


_computed_values = _Cache()
# bitsandbytes counts up here to save time. Its values are computed again, and are the same.
_cache_enabled = 0


@contextmanager
def cached() -> Iterator[None]:
    """Compute each parametrized tensor once within this block, rather than on every access."""
    outer = _computed_values.values
    _computed_values.values = {} if outer is None else outer
    try:
        yield
    finally:
        _computed_values.values = outer


def _store(module: Module, name: str, tensor: Tensor) -> None:
    if isinstance(tensor, Parameter):
        module.register_parameter(name, tensor)
    else:
        module.register_buffer(name, tensor)


def _overwrite(stored: Tensor, value: Tensor) -> None:
    """Give `stored` new values, and perhaps a new shape, while optimizers keep their reference to it."""
    if not isinstance(value, Tensor) or value.dtype != stored.dtype:
        kind = value.dtype if isinstance(value, Tensor) else type(value).__name__
        raise ValueError(f"A parametrization's right_inverse must give a tensor of {stored.dtype}, not {kind}.")
    if value is not stored:
        with rl.no_grad():
            stored.set_(value.detach())


def _require_alike(before: Tensor, after: Any, maker: str = "A parametrization") -> None:
    if not isinstance(after, Tensor):
        raise ValueError(f"{maker} must return a tensor, not {type(after).__name__}.")
    for trait in ("dtype", "shape"):
        if getattr(before, trait) != getattr(after, trait):
            raise ValueError(
                f"{maker} may not change the {trait} of the tensor, here from {getattr(before, trait)} to "
                f"{getattr(after, trait)}, unless it is registered with unsafe=True."
            )


class ParametrizationList(ModuleList):
    """The functions that make one tensor, and their input: `original`, or `original0`, `original1` and so on."""

    def __init__(self, modules: Sequence[Module], original: Tensor, unsafe: bool = False) -> None:
        super().__init__(modules)
        if not modules:
            raise ValueError("ParametrizationList requires one or more modules.")
        before, inputs = original.detach(), self._invert(original, optional=True)
        self.unsafe, self.is_tensor = unsafe, isinstance(inputs, Tensor)
        if not self.is_tensor and not (
            isinstance(inputs, Sequence) and all(isinstance(part, Tensor) for part in inputs)
        ):
            raise ValueError(f"right_inverse must return a Tensor or a sequence of them, not {inputs!r}.")
        self.ntensors = 1 if self.is_tensor else len(inputs)
        if self.is_tensor:
            _overwrite(original, inputs)
            _store(self, "original", original)
        else:
            for name, part in zip(self._names(), inputs):
                _store(self, name, Parameter(part, original.requires_grad) if isinstance(original, Parameter) else part)
        if not unsafe:
            _require_alike(before, self())

    def _names(self) -> list[str]:
        return ["original"] if self.is_tensor else [f"original{number}" for number in range(self.ntensors)]

    def _invert(self, value: Any, optional: bool) -> Any:
        for step in reversed(list(self)):
            try:
                with rl.no_grad():
                    value = getattr(step, "right_inverse", _no_inverse)(value)
            except NotImplementedError as error:
                if not optional:
                    raise RuntimeError(
                        f"Cannot assign: parametrization {step._get_name()} does not implement right_inverse."
                    ) from error
        return value

    def right_inverse(self, value: Tensor) -> None:
        """Set the stored tensors so that the result is `value`."""
        inputs, names = self._invert(value, optional=False), self._names()
        parts = [inputs] if self.is_tensor else inputs
        if not isinstance(parts, Sequence) or len(parts) != len(names):
            raise ValueError(f"right_inverse must return a sequence of {len(names)} tensors, as it did at first.")
        for name, part in zip(names, parts):
            _overwrite(getattr(self, name), part)

    def forward(self) -> Tensor:
        values = [getattr(self, name) for name in self._names()]
        for step in self:
            values = [step(*values)]
        return values[0]


def _no_inverse(value: Tensor) -> Tensor:
    raise NotImplementedError


def _refuse_pickling(module: Module) -> None:
    raise RuntimeError("Serialization of parametrized modules is only supported through state_dict().")


def _copy_parametrized(module: Module, memo: dict[int, Any]) -> Module:
    # The copy gets a class of its own, so that removing a parametrization from one leaves the other whole.
    twin: Module = object.__new__(_own_class(type_before_parametrizations(module)))
    memo[id(module)] = twin
    twin.__dict__.update(copy.deepcopy(Module.__getstate__(module), memo))
    for name in twin.parametrizations:
        _add_property(twin, name)
    return twin


def _own_class(base: type) -> type:
    methods = {"__getstate__": _refuse_pickling, "__deepcopy__": getattr(base, "__deepcopy__", _copy_parametrized)}
    return type(base)(f"Parametrized{base.__name__}", (base,), methods)


def _add_property(module: Module, name: str) -> None:
    def compute(owner: Module) -> Tensor:
        known = _computed_values.values
        if known is None:
            return owner.parametrizations[name]()
        if (owner, name) not in known:
            known[owner, name] = owner.parametrizations[name]()
        return known[owner, name]

    setattr(
        type(module), name, property(compute, lambda owner, value: owner.parametrizations[name].right_inverse(value))
    )


def register_parametrization(
    module: Module, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> Module:
    """Make `module.<tensor_name>` the result of `parametrization` applied to what it was.

    If `parametrization` has a `right_inverse`, that sets the stored tensors now and on each assignment.
    Unless `unsafe`, the result must keep its shape and dtype.
    """
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        steps = module.parametrizations[tensor_name]
        if not unsafe:
            current = getattr(module, tensor_name)
            result = parametrization(current)
            _require_alike(current, result)
            with suppress(NotImplementedError):
                inverse = getattr(parametrization, "right_inverse", _no_inverse)(result)
                _require_alike(current, inverse, f"The right_inverse of a further parametrization of {tensor_name}")
        steps.append(parametrization).unsafe |= unsafe
        return module
    original = module._parameters.get(tensor_name, module._buffers.get(tensor_name))
    if original is None:
        raise ValueError(f"{module._get_name()} does not have a parameter or a buffer named '{tensor_name}'.")
    steps = ParametrizationList([parametrization], original, unsafe)
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.__class__ = _own_class(type(module))
        module.parametrizations = ModuleDict()
    module.parametrizations[tensor_name] = steps
    _add_property(module, tensor_name)
    return module


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Return whether the named tensor, or else any of the module's own, is parametrized."""
    table = getattr(module, "parametrizations", None)
    return isinstance(table, ModuleDict) and (len(table) > 0 if tensor_name is None else tensor_name in table)


def type_before_parametrizations(module: Module) -> type:
    """Return the class that the module had before it was parametrized."""
    return type(module).__bases__[0] if is_parametrized(module) else type(module)


def remove_parametrizations(module: Module, tensor_name: str, leave_parametrized: bool = True) -> Module:
    """Make the tensor an ordinary one again: with its present value, or else with the stored one."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{module._get_name()} does not have a parametrization on {tensor_name}.")
    steps = module.parametrizations[tensor_name]
    if steps.is_tensor:
        restored = steps.original
        if leave_parametrized:
            restored.data = steps().detach()
    elif leave_parametrized:
        trained = isinstance(steps.original0, Parameter)
        restored = Parameter(steps(), steps.original0.requires_grad) if trained else steps().detach()
    else:
        raise ValueError(f"Cannot leave {tensor_name} unparametrized: it is made from {steps.ntensors} tensors.")
    delattr(type(module), tensor_name)
    if len(module.parametrizations) == 1:
        module.__class__ = type_before_parametrizations(module)
        del module.parametrizations
    else:
        del module.parametrizations[tensor_name]
    _store(module, tensor_name, restored)
    return module


def transfer_parametrizations_and_params(
    from_module: Module, to_module: Module, tensor_name: str | None = None
) -> Module:
    """Give `to_module` the parametrizations of `from_module`, sharing their stored tensors."""
    for name, steps in from_module.parametrizations.items() if is_parametrized(from_module) else ():
        if tensor_name not in (None, name):
            continue
        if not hasattr(to_module, name):
            setattr(to_module, name, Parameter(getattr(from_module, name)))
        for step in steps:
            register_parametrization(to_module, name, step)
        for stored in steps._names():
            setattr(to_module.parametrizations[name], stored, getattr(steps, stored))
    return to_module
