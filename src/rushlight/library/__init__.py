"""Operators defined in Python, with their own meta and gradient rules. Schemas only inform the compiler."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight._base.trees import leaves

Function = Callable[..., Any]
OPERATORS: dict[str, CustomOpDef] = {}
_ANY_DEVICE = ("default", "compositeexplicitautograd", "compositeimplicitautograd", "")


def _decorator(register: Callable[[Function], Any], function: Function | None) -> Any:
    """Register `function` and return it, or without one return a decorator that does."""
    if function is None:
        return functools.partial(_decorator, register)
    register(function)
    return function


class CustomOpDef:
    """An operator: a function for each type of device, and perhaps a derivative."""

    def __init__(self, name: str) -> None:
        self._name, self._kernels = name, dict[str, Function]()
        self._differentiable: Any = None
        self.default = self

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        device = next((each.device.type for each in leaves((args, kwargs)) if rl.is_tensor(each)), "cpu")
        kernel = self._kernels.get(device) or self._kernels.get("default")
        if kernel is None:
            raise NotImplementedError(f"{self._name} has no implementation in Python for the device '{device}'.")
        return kernel(*args, **kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return (self._run if self._differentiable is None else self._differentiable.apply)(*args, **kwargs)

    def register_kernel(self, device_types: Any, fn: Function | None = None, /) -> Any:
        named = [device_types or ""] if isinstance(device_types, str | None) else device_types
        keys = ["default" if each.lower() in _ANY_DEVICE else each.lower() for each in named]
        return _decorator(lambda kernel: self._kernels.update(dict.fromkeys(keys, kernel)), fn)

    def register_fake(self, fn: Function | None = None, /) -> Any:
        return self.register_kernel("meta", fn)

    def register_autograd(self, backward: Function, /, *, setup_context: Function | None = None) -> None:
        def setup(ctx: Any, inputs: Any, output: Any) -> None:
            if setup_context is not None:
                setup_context(ctx, inputs, output)

        # `apply` fills in defaults and keywords from the signature of `forward`.
        model = self._kernels.get("default") or next(iter(self._kernels.values()), self._run)
        forward = functools.wraps(model)(lambda *args: self._run(*args))
        forward.__defaults__ = getattr(model, "__defaults__", None)  # type: ignore[attr-defined]
        rules: dict[str, Function] = {"forward": forward, "setup_context": setup, "backward": backward}
        members = {name: staticmethod(rule) for name, rule in rules.items()}
        self._differentiable = type(self._name, (rl.autograd.Function,), {**members, "generate_vmap_rule": True})


def _operator(op: str | CustomOpDef) -> CustomOpDef:
    """A library may add rules to an operator whose compiled part did not load, so an unknown name is no error."""
    if isinstance(op, CustomOpDef):
        return op
    name = op.partition(".")[0]
    return OPERATORS.setdefault(name, CustomOpDef(name))


def custom_op(
    name: str, fn: Function | None = None, /, *, mutates_args: Any, device_types: Any = None, **for_compiler: Any
) -> Any:
    """Make `fn` the operator `namespace::name`. As a decorator it takes the function's place."""
    if fn is None:
        return functools.partial(custom_op, name, mutates_args=mutates_args, device_types=device_types)
    OPERATORS[name] = CustomOpDef(name)
    OPERATORS[name].register_kernel(device_types, fn)
    return OPERATORS[name]


def define(qualname: str, schema: str, *, lib: Any = None, tags: Any = ()) -> None:
    _operator(qualname)


def impl(qualname: str, types: Any, func: Function | None = None, *, lib: Any = None) -> Any:
    return _operator(qualname).register_kernel(types, func)


register_kernel = impl


def register_fake(op: Any, func: Function | None = None, /, *, lib: Any = None) -> Any:
    return _operator(op).register_fake(func)


def register_autograd(op: Any, backward: Function, /, *, setup_context: Any = None, lib: Any = None) -> None:
    _operator(op).register_autograd(backward, setup_context=setup_context)


class Library:
    """The older way to define the operators of one namespace."""

    def __init__(self, ns: str, kind: str, dispatch_key: str = "") -> None:
        self.ns, self.kind, self.dispatch_key = ns, kind, dispatch_key

    def define(self, schema: str, alias_analysis: str = "", *, tags: Any = ()) -> str:
        name = schema.partition("(")[0]
        _operator(f"{self.ns}::{name}")
        return name

    def impl(self, op_name: Any, fn: Function, dispatch_key: str = "") -> None:
        operator = _operator(f"{self.ns}::{op_name}" if isinstance(op_name, str) and "::" not in op_name else op_name)
        operator.register_kernel(dispatch_key or self.dispatch_key, fn)
