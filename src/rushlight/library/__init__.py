"""Operators defined in Python, with kernels by device and rules for autograd, `vmap`, autocast and subclasses."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import rushlight as rl
from rushlight._aten.operators import ANY_DEVICE, COMPOSITE, DispatchKey, OpOverload, OpOverloadPacket, find_packet
from rushlight.library._checking import opcheck
from rushlight.library._inference import infer_schema
from rushlight.library._operators import (
    BACKWARD,
    KERNELS,
    OPAQUE,
    VMAP,
    CustomOverload,
    add_operator,
    casting,
    remove_operator,
)

__all__ = [
    "CustomOpDef", "Library", "custom_op", "define", "get_ctx", "impl", "impl_abstract", "infer_schema", "opcheck",
    "register_autocast", "register_autograd", "register_fake", "register_kernel", "register_torch_dispatch",
    "register_vmap",
]  # fmt: skip

Function = Callable[..., Any]
_KEYS = {name.lower(): name for name in DispatchKey.__members__}
_KEYS |= {"": COMPOSITE, "default": ANY_DEVICE, "compositeexplicitautogradnonfunctional": ANY_DEVICE}
# A kernel for one of these would have to be seen by functions of `torch`, which do not go through operators.
_BUILT_IN = {"CPU", "CUDA", "Autograd", "AutogradCPU", "AutogradCUDA", "AutocastCPU", "AutocastCUDA", BACKWARD, VMAP}


def _key(name: str) -> str:
    if name.lower() not in _KEYS:
        raise RuntimeError(f"Could not parse the dispatch key {name!r}. Use one such as 'CPU', 'CUDA' or 'Autograd'.")
    return _KEYS[name.lower()]


def _device_keys(types: str | Sequence[str] | None) -> list[str]:
    return [_key(each or "default") for each in ([types or ""] if isinstance(types, str | None) else types)]


def _name_of(op: Any) -> str:
    if isinstance(op, CustomOpDef):
        return op._qualname
    name = op._name if isinstance(op, OpOverload) else op._qualified_op_name if isinstance(op, OpOverloadPacket) else op
    if not isinstance(name, str) or name.count("::") != 1:
        raise ValueError(f"Expected an operator or a name such as 'namespace::name', but got {op!r}.")
    return name.removesuffix(".default")


def _find(op: Any) -> OpOverload | None:
    namespace, _, rest = _name_of(op).partition("::")
    name, _, overload = rest.partition(".")
    packet = find_packet(namespace, name)
    return None if packet is None else packet.by_name.get(overload or "default")


def _register(op: Any, keys: Iterable[Any], kernel: Any, lib: Library | None = None) -> Any:
    """Enter `kernel` under `keys` and return it, or without one return a decorator that does."""
    if kernel is None:
        return lambda kernel: _register(op, keys, kernel, lib)
    found = _find(op)
    kernels = KERNELS[_name_of(op)] if found is None else found.kernels
    for key in keys:
        if found is not None and not isinstance(found, CustomOverload) and found._implementation and key in _BUILT_IN:
            raise NotImplementedError(f"The {key} kernel of {found} cannot be replaced. Use a `TorchDispatchMode`.")
        kernels[key] = kernel
        if lib is not None:
            lib._registered.append((kernels, key))
    return kernel


class Library:
    """Defines the operators of one namespace, and their kernels. They last until `_destroy`."""

    def __init__(self, ns: str, kind: str, dispatch_key: str = "") -> None:
        if kind not in ("DEF", "IMPL", "FRAGMENT"):
            raise ValueError(f"Library: kind must be 'DEF', 'IMPL' or 'FRAGMENT', but is {kind!r}.")
        self.ns, self.kind, self.dispatch_key = ns, kind, dispatch_key
        self._defined: list[OpOverload] = []
        self._registered: list[tuple[dict[Any, Any], Any]] = []

    def _qualified(self, op: Any) -> Any:
        return f"{self.ns}::{op}" if isinstance(op, str) and "::" not in op else op

    def define(self, schema: str, alias_analysis: str = "", *, tags: Any = ()) -> str:
        """Add an operator, and return its name. Its schema alone says what it writes, whatever `alias_analysis` is."""
        self._defined.append(add_operator(self.ns, schema, tags if isinstance(tags, Sequence) else [tags]))
        return self._defined[-1]._name.partition("::")[2]

    def impl(
        self,
        op_name: Any,
        fn: Function,
        dispatch_key: str = "",
        *,
        with_keyset: bool = False,
        allow_override: bool = False,
    ) -> None:
        """Give an operator a kernel. Without a key it is a composite, which the tape and transforms see into."""
        key, op = _key(dispatch_key or self.dispatch_key), self._qualified(op_name)
        if not allow_override and key in KERNELS.get(_name_of(op), ()):
            raise RuntimeError(
                f"{_name_of(op)} already has a kernel for {key}. Pass allow_override=True to replace it."
            )
        _register(op, [key], functools.partial(fn, rl._C.DispatchKeySet(DispatchKey[key])) if with_keyset else fn, self)

    def _register_fake(self, op_name: Any, fn: Function, _stacklevel: int = 1, *, allow_override: bool = False) -> None:
        self.impl(op_name, fn, "Meta", allow_override=allow_override)

    def _destroy(self) -> None:
        for kernels, key in self._registered:
            kernels.pop(key, None)
        for op in self._defined:
            remove_operator(op)
        self._defined, self._registered = [], []


def define(qualname: str, schema: str, *, lib: Library | None = None, tags: Any = ()) -> None:
    """Add the operator `namespace::name`. The schema begins at its parenthesis."""
    namespace, _, name = _name_of(qualname).partition("::")
    if not schema.startswith("("):
        raise ValueError(f"define: the schema must begin with '(', without a name, but is {schema!r}.")
    (lib or Library(namespace, "FRAGMENT")).define(name + schema, tags=tags)


def impl(qualname: Any, types: Any, func: Any = None, *, lib: Library | None = None) -> Any:
    """Give an operator a kernel for some device types or dispatch keys. `impl(library, name, key)` is a decorator."""
    if isinstance(qualname, Library):
        return _register(qualname._qualified(types), [_key(func or qualname.dispatch_key)], None, qualname)
    return _register(qualname, _device_keys(types), func, lib)


def register_kernel(op: Any, device_types: Any, func: Function | None = None, /, *, lib: Library | None = None) -> Any:
    """Give an operator a kernel for some device types, or with None for all."""
    return _register(op, _device_keys(device_types), func, lib)


def register_fake(
    op: Any,
    func: Function | None = None,
    /,
    *,
    lib: Library | None = None,
    _stacklevel: int = 1,
    allow_override: bool = True,
) -> Any:
    """Give an operator its kernel for meta tensors, which only describes the results."""
    if not allow_override and "Meta" in KERNELS.get(_name_of(op), ()):
        raise RuntimeError(f"{_name_of(op)} already has a fake kernel. Pass allow_override=True to replace it.")
    return _register(op, ["Meta"], func, lib)


impl_abstract = register_fake


def get_ctx() -> Any:
    """Refuse: a fake kernel runs on meta tensors, whose sizes cannot be unknown."""
    raise RuntimeError(
        "get_ctx: a result whose size depends on data has no meta tensor. Call the operator on real ones."
    )


def register_autograd(
    op: Any, backward: Function, /, *, setup_context: Function | None = None, lib: Library | None = None
) -> None:
    """Give an operator a derivative, with `backward(ctx, *grads)` and `setup_context(ctx, inputs, output)`."""
    if (found := _find(op)) is not None and found._schema.is_mutable:
        raise RuntimeError(f"Cannot register an autograd formula for {found}, which writes. Have it return a copy.")
    _register(op, [BACKWARD], (backward, setup_context), lib)


def register_vmap(op: Any, func: Function | None = None, /, *, lib: Library | None = None) -> Any:
    """Give an operator the rule `func(info, in_dims, *args)`, which returns `(output, out_dims)`. Else `vmap` loops."""
    return _register(op, [VMAP], func, lib)


def register_torch_dispatch(
    op: Any, torch_dispatch_class: type, func: Function | None = None, /, *, lib: Library | None = None
) -> Any:
    """Have `func(mode or class, op, types, args, kwargs)` stand in for that class's `__torch_dispatch__`."""
    return _register(op, [torch_dispatch_class], func, lib)


def register_autocast(op: Any, device_type: str, cast_inputs: rl.dtype, /, *, lib: Library | None = None) -> None:
    """Under autocast on that device type, cast the operator's floating inputs, and run it with autocast off."""
    if device_type not in ("cpu", "cuda") or (found := _find(op)) is None:
        raise ValueError(f"register_autocast: needs a defined operator and 'cpu' or 'cuda', not {op}, {device_type!r}.")
    _register(op, [f"Autocast{device_type.upper()}"], casting(found, device_type, cast_inputs), lib)


class CustomOpDef:
    """What `custom_op` gives. Its methods are this module's functions, for this operator."""

    def __init__(self, op: OpOverload, function: Function) -> None:
        functools.update_wrapper(self, function)
        self._opoverload = self.default = op
        self._qualname, self._namespace, self._name, self._init_fn = op._name, op.namespace, op._opname, function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._opoverload(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<CustomOpDef({self._qualname})>"

    register_kernel, register_fake, register_autograd = register_kernel, register_fake, register_autograd
    register_vmap, register_torch_dispatch, register_autocast = (
        register_vmap,
        register_torch_dispatch,
        register_autocast,
    )


def custom_op(
    name: str,
    fn: Function | None = None,
    /,
    *,
    mutates_args: Iterable[str],
    device_types: Any = None,
    schema: str | None = None,
    tags: Any = None,
) -> Any:
    """Make `fn` the operator `namespace::name`, which the tape does not look into. It replaces one of that name."""
    if fn is None:
        options = {"mutates_args": mutates_args, "device_types": device_types, "schema": schema, "tags": tags}
        return functools.partial(custom_op, name, **options)
    text = schema or infer_schema(fn, mutates_args=mutates_args)
    if isinstance(earlier := _find(name), CustomOverload):
        remove_operator(earlier)
    define(name, text, tags=tags or ())
    op: Any = _find(name)
    declared = {each.name for each in op._schema.arguments if each.is_write}
    if schema is not None and declared != set(mutates_args):
        remove_operator(op)
        raise ValueError(f"custom_op: the schema writes {sorted(declared)}, but mutates_args is {mutates_args!r}.")
    _register(op, [OPAQUE, *_device_keys(device_types)], fn)
    return CustomOpDef(op, fn)
