"""`Module`: registration of members, attribute access, calling and printing. Its bases hold the rest."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor, _native
from rushlight._tape.handles import RemovableHandle
from rushlight.nn.modules._conversion import ConvertibleModule
from rushlight.nn.modules._hooks import (
    Hook,
    HookedModule,
    Hooks,
    _global_backward_hooks,
    _global_backward_pre_hooks,
    _global_forward_hooks,
    _global_forward_pre_hooks,
    add_hook,
    register_module_backward_hook,
    register_module_forward_hook,
    register_module_forward_pre_hook,
    register_module_full_backward_hook,
    register_module_full_backward_pre_hook,
)
from rushlight.nn.modules._state import _EXTRA_STATE_KEY_SUFFIX, StatefulModule, _IncompatibleKeys, _WrappedHook
from rushlight.nn.parameter import Buffer, Parameter

__all__ = [
    "_EXTRA_STATE_KEY_SUFFIX",
    "Module",
    "_IncompatibleKeys",
    "_WrappedHook",
    "register_module_backward_hook",
    "register_module_buffer_registration_hook",
    "register_module_forward_hook",
    "register_module_forward_pre_hook",
    "register_module_full_backward_hook",
    "register_module_full_backward_pre_hook",
    "register_module_module_registration_hook",
    "register_module_parameter_registration_hook",
]

_KINDS = {"_parameters": "parameter", "_buffers": "buffer", "_modules": "child module"}
_HOOK_TABLES = (
    "_backward_pre_hooks", "_backward_hooks", "_forward_hooks", "_forward_hooks_with_kwargs",
    "_forward_hooks_always_called", "_forward_pre_hooks", "_forward_pre_hooks_with_kwargs", "_state_dict_hooks",
    "_state_dict_pre_hooks", "_load_state_dict_pre_hooks", "_load_state_dict_post_hooks",
)  # fmt: skip
_registration_hooks: dict[str, Hooks] = {store: OrderedDict() for store in _KINDS}
_global_parameter_registration_hooks = _registration_hooks["_parameters"]  # tensordict runs these itself.


def register_module_parameter_registration_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, name, parameter)` whenever any module registers one. It may return a replacement."""
    return add_hook(_registration_hooks["_parameters"], hook)


def register_module_buffer_registration_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, name, buffer)` whenever any module registers one. It may return a replacement."""
    return add_hook(_registration_hooks["_buffers"], hook)


def register_module_module_registration_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, name, child)` whenever any module registers one. It may return a replacement."""
    return add_hook(_registration_hooks["_modules"], hook)


def _empty_state() -> dict[str, Any]:
    return {
        "training": True,
        "_parameters": {},
        "_buffers": {},
        "_non_persistent_buffers_set": set(),
        "_is_full_backward_hook": None,
        **{table: OrderedDict() for table in _HOOK_TABLES},
        "_modules": {},
    }


def _addindent(text: str, spaces: int) -> str:
    """Indent every line but the first."""
    return text.replace("\n", "\n" + " " * spaces)


def _forward_unimplemented(self: Module, *input: Any) -> Any:
    """Compute the module's output. Subclasses define it; callers call the module itself, so that hooks run."""
    raise NotImplementedError(f'Module [{type(self).__name__}] is missing the required "forward" function')


class Module(HookedModule, StatefulModule, ConvertibleModule):
    """The base of layers and models. Assigning a `Parameter`, `Buffer` or `Module` to an attribute registers it.

    >>> class Scale(rl.nn.Module):
    ...     def __init__(self):
    ...         super().__init__()
    ...         self.factor = rl.nn.Parameter(rl.tensor(2.0))
    ...
    ...     def forward(self, input):
    ...         return input * self.factor
    >>> Scale()(3).item(), list(Scale().state_dict())
    (6.0, ['factor'])
    """

    dump_patches = False
    call_super_init = False  # whether `__init__` goes on to the bases after Module
    forward: Callable[..., Any] = _forward_unimplemented

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.__dict__.update(_empty_state())
        if self.call_super_init:
            super().__init__(*args, **kwargs)
        elif args or kwargs:
            given = ", ".join([*map(repr, args), *(f"{name}={value!r}" for name, value in kwargs.items())])
            raise TypeError(f"{type(self).__name__}.__init__() takes no arguments, but got {given}.")

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Models pickled by earlier versions of PyTorch lack some of the tables.
        self.__dict__.update({**_empty_state(), **self.__dict__, **state})

    def __getstate__(self) -> dict[str, Any]:
        state = self.__dict__.copy()
        # What `compile` made is tied to this module, so a copy goes without it, as in PyTorch.
        compiled, own = state.pop("_compiled", (None, None))
        if compiled is not None and state.get("forward") is compiled:
            del state["forward"]
            state.update({"forward": own} if own else {})
        # A weight that a hook computes before each call, as in pruning, is copied without the graph behind it.
        for hook in state.get("_forward_pre_hooks", {}).values():
            name = getattr(hook, "_tensor_name", "")
            if getattr(state.get(name), "grad_fn", None) is not None:
                state[name] = state[name].detach().requires_grad_()
        return state

    if TYPE_CHECKING:  # These two are native.

        def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
        def __getattr__(self, name: str) -> Any: ...

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Compile this module's `forward` in place, with the options of `torch.compile`."""
        own = vars(self).get("forward")
        forward = own or wraps(self.forward)(lambda *inputs, **named: type(self).forward(self, *inputs, **named))
        compiled = rl.compile(forward, *args, **kwargs)
        vars(self).update(forward=compiled, _compiled=(compiled, own))

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter. None keeps the name without a value, as for an absent bias."""
        _check_member(self, "_parameters", name, param, Parameter)
        if param is not None and param.grad_fn is not None:
            raise ValueError(f"Cannot assign non-leaf Tensor to parameter '{name}'. Compute it in forward() instead.")
        self._parameters[name] = None if param is None else _after_hooks(self, "_parameters", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that moves with the module but is not trained. A `persistent` one is in the state dict."""
        _check_member(self, "_buffers", name, tensor, Tensor)
        self._buffers[name] = _after_hooks(self, "_buffers", name, tensor)
        transient = self._non_persistent_buffers_set
        (transient.discard if persistent else transient.add)(name)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a child module."""
        _check_member(self, "_modules", name, module, Module)
        self._modules[name] = _after_hooks(self, "_modules", name, module)

    def register_module(self, name: str, module: Module | None) -> None:
        """Add a child module, as `add_module` does."""
        self.add_module(name, module)

    def __setattr__(self, name: str, value: Any) -> None:
        state = self.__dict__
        if isinstance(value, Tensor) and isinstance(value, Parameter):
            _vacate(self, name, keep="_parameters")
            self.register_parameter(name, value)
        elif name in state.get("_parameters", ()):
            self.register_parameter(name, value)
        elif isinstance(value, Module) or name in state.get("_modules", ()):
            _check_kind("_modules", name, value, Module)
            _vacate(self, name, keep="_modules")
            self._modules[name] = _after_hooks(self, "_modules", name, value)
        elif isinstance(value, Tensor) and isinstance(value, Buffer):
            self.register_buffer(name, value, value.persistent)
        elif name in state.get("_buffers", ()):
            _check_kind("_buffers", name, value, Tensor)
            self._buffers[name] = _after_hooks(self, "_buffers", name, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        for store in _KINDS:
            if name in self.__dict__.get(store, ()):
                del self.__dict__[store][name]
                self._non_persistent_buffers_set.discard(name)
                return
        super().__delattr__(name)

    def __dir__(self) -> list[str]:
        names = {*dir(type(self)), *self.__dict__, *self._parameters, *self._buffers, *self._modules}
        return sorted(name for name in names if not name[0].isdigit())

    def extra_repr(self) -> str:
        """Return the settings to print between the module's parentheses."""
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        extra, children = self.extra_repr(), self._child_lines()
        if not children and "\n" not in extra:
            return f"{self._get_name()}({extra})"
        body = "\n".join([extra, *children] if extra else children)
        return f"{self._get_name()}(\n  {_addindent(body, 2)}\n)"


_native.equip_module_class(
    Module, (_global_forward_hooks, _global_forward_pre_hooks, _global_backward_hooks, _global_backward_pre_hooks)
)


def _require_init(module: Module, store: str) -> None:
    if store not in module.__dict__:
        raise AttributeError(f"cannot assign {store[1:]} before Module.__init__() call. Call super().__init__() first.")


def _check_kind(store: str, name: str, value: object, kind: type) -> None:
    if value is not None and not isinstance(value, kind):
        raise TypeError(
            f"cannot assign '{type(value).__name__}' as {_KINDS[store]} '{name}': it must be a {kind.__name__} or None."
        )


def _check_member(module: Module, store: str, name: str, value: object, kind: type) -> None:
    _require_init(module, store)
    if not isinstance(name, str):
        raise TypeError(f"A {_KINDS[store]}'s name must be a string, not {name!r}.")
    if not name or "." in name:
        raise KeyError(f"A {_KINDS[store]}'s name can't be empty or contain \".\", but got {name!r}.")
    if name not in module.__dict__[store] and hasattr(module, name):
        raise KeyError(f"attribute '{name}' already exists. Delete it first, or choose another name.")
    _check_kind(store, name, value, kind)


def _vacate(module: Module, name: str, keep: str) -> None:
    """Remove `name` from everywhere but the store `keep`, where it holds its place in the order."""
    _require_init(module, keep)
    module.__dict__.pop(name, None)
    module._non_persistent_buffers_set.discard(name)
    for store in _KINDS.keys() - {keep}:
        module.__dict__[store].pop(name, None)


def _after_hooks(module: Module, store: str, name: str, value: Any) -> Any:
    for hook in _registration_hooks[store].values():
        if (replaced := hook(module, name, value)) is not None:
            value = replaced
    return value
