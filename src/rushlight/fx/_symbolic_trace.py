"""`Tracer`: runs a model on proxies, with calls of modules and reads of parameters diverted to it.

PyTorch Geometric writes its own `trace` from this module's private names, so those are PyTorch's.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import inspect
import itertools
import math
import sys
import threading
from collections.abc import Callable, Iterable
from types import FunctionType, ModuleType
from typing import Any

from rushlight import Tensor, nn
from rushlight.fx._compatibility import compatibility
from rushlight.fx.graph import Graph
from rushlight.fx.graph_module import GraphModule
from rushlight.fx.node import Argument
from rushlight.fx.proxy import Proxy, TracerBase, proxies_in

__all__ = ["PH", "FunctionType", "Tracer", "compatibility", "is_fx_tracing", "symbolic_trace", "wrap"]

_orig_module_call, _orig_module_getattr = nn.Module.__call__, nn.Module.__getattr__
_wrapped_fns_to_patch: dict[tuple[int, str], dict[str, Any]] = {}
# Tracing replaces methods of `Module` for the whole process, so only one thread may do it at a time.
_one_thread = threading.RLock()
_tracing_threads: list[int] = []


class ScriptObject:
    """Objects of TorchScript's C++ classes, of which there are none."""


class PHBase:
    """In `concrete_args`, marks a part of an argument that is still traced."""

    def __repr__(self) -> str:
        return "PH"


PH = PHBase()


def is_fx_tracing() -> bool:
    """Whether this thread is inside `Tracer.trace`."""
    return threading.get_ident() in _tracing_threads


is_fx_symbolic_tracing = is_fx_tracing


def wrap(fn_or_name: Any) -> Any:
    """Record calls of a global function as single nodes. Call this at the top level of the module that calls it."""
    frame = sys._getframe(1)
    if frame.f_code.co_name != "<module>":
        raise NotImplementedError("wrap must be called at the top level of a module, since it replaces a global.")
    if not isinstance(fn_or_name, str) and not callable(fn_or_name):
        raise RuntimeError(f"wrap: needs a function or its name, not {fn_or_name!r}.")
    name = fn_or_name if isinstance(fn_or_name, str) else fn_or_name.__name__
    _wrapped_fns_to_patch[id(frame.f_globals), name] = frame.f_globals
    return fn_or_name


def _as_one_node(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def recorded(*args: Any, **kwargs: Any) -> Any:
        if proxies := proxies_in((args, kwargs)):
            proxy = proxies[0].tracer.create_proxy("call_function", function, args, kwargs)
            proxy.node.meta["is_wrapped"] = True
            return proxy
        return function(*args, **kwargs)

    recorded._records_one_node = True  # type: ignore[attr-defined]
    return recorded


class _Patcher(contextlib.ExitStack):
    """Replaces globals and methods until its block ends."""

    def __init__(self) -> None:
        super().__init__()
        self.visited: set[int] = set()

    def patch(self, scope: dict[str, Any], name: str, new: Any) -> None:
        if name in scope:
            self.callback(scope.__setitem__, name, scope[name])
        else:
            self.callback(scope.pop, name)
        scope[name] = new

    def patch_method(self, cls: type, name: str, new: Any, deduplicate: bool = True) -> None:
        if name in vars(cls):
            self.callback(setattr, cls, name, vars(cls)[name])
        else:
            self.callback(delattr, cls, name)
        setattr(cls, name, new)


def _patch_wrapped_functions(patcher: _Patcher) -> None:
    for (_, name), scope in list(_wrapped_fns_to_patch.items()):
        function = scope.get(name, getattr(builtins, name, None))
        if function is not None and not hasattr(function, "_records_one_node"):
            patcher.patch(scope, name, _as_one_node(function))


def _autowrap_check(patcher: _Patcher, scope: dict[str, Any], function_ids: set[int]) -> None:
    if id(scope) not in patcher.visited:
        patcher.visited.add(id(scope))
        for name, value in list(scope.items()):
            if id(value) in function_ids and not name.startswith("_"):
                patcher.patch(scope, name, _as_one_node(value))


def _assert_is(value: Any, expected: Any, message: str) -> None:
    if isinstance(value, Proxy):
        value.tracer.create_proxy("call_function", _assert_is, (value, expected, message), {})
    elif isinstance(value, Tensor) or value != expected:
        raise AssertionError(message)


class Tracer(TracerBase):
    """Records a module or function as a `Graph`. Subclasses choose what stays whole, and how nodes are made.

    Args:
        autowrap_modules: Python modules whose public functions become single nodes, as with `wrap`.
        autowrap_functions: More such functions.
        param_shapes_constant: Give the sizes of parameters as numbers, so that code may branch on them.
    """

    def __init__(
        self,
        autowrap_modules: Iterable[ModuleType] = (math,),
        autowrap_functions: Iterable[Callable[..., Any]] = (),
        param_shapes_constant: bool = False,
    ) -> None:
        self._autowrap_search = list(autowrap_modules)
        members = (item for module in self._autowrap_search for item in vars(module).items())
        public = [value for name, value in members if callable(value) and not name.startswith("_")]
        self._autowrap_function_ids = set(map(id, (*public, *autowrap_functions)))
        self.param_shapes_constant = param_shapes_constant
        self.root = nn.Module()
        self.submodule_paths: dict[nn.Module, str] | None = None
        self.tensor_attrs: dict[Any, str] = {}
        self.module_stack: dict[str, tuple[str, type]] = {}

    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        """Whether a call of `m` becomes one node. By default, those of the layers in `nn` do."""
        is_ours = type(m).__module__.startswith(("rushlight.nn", "rushlight.ao.nn", "torch.nn", "torch.ao.nn"))
        return is_ours and not isinstance(m, nn.Sequential)

    def path_of_module(self, mod: nn.Module) -> str:
        """Return the dotted name of `mod` within the traced module."""
        paths = self.submodule_paths or {module: path for path, module in self.root.named_modules()}
        if mod not in paths:
            raise NameError(f"fx: this {type(mod).__name__} is not installed as a submodule. Make it in __init__.")
        return paths[mod]

    def call_module(
        self, m: nn.Module, forward: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Record a leaf's call, or trace through `forward`."""
        path, outer = self.path_of_module(m), self.module_stack
        self.module_stack = {**outer, path: (path, type(m))}
        try:
            if self.is_leaf_module(m, path):
                return self.create_proxy("call_module", path, args, kwargs)
            return forward(*args, **kwargs)
        finally:
            self.module_stack = outer

    def getattr(self, attr: str, attr_val: Any, parameter_proxy_cache: dict[str, Any]) -> Any:
        """What the traced code gets for a module's member: for a parameter, a proxy."""
        if not isinstance(attr_val, Tensor if self.proxy_buffer_attributes else nn.Parameter):
            return attr_val
        path = self._path_of_member(attr_val)
        if path is None:
            return attr_val
        if path not in parameter_proxy_cache:
            proxy = parameter_proxy_cache[path] = self.create_proxy("get_attr", path, (), {})
            for name in ("shape", "size", "dim", "ndim", "numel", "nelement") * self.param_shapes_constant:
                setattr(proxy, name, builtins.getattr(attr_val, name))
        return parameter_proxy_cache[path]

    def _path_of_member(self, value: Any) -> str | None:
        root = self.root
        members = itertools.chain(root.named_parameters(), root.named_buffers(), root.named_modules())
        return next((path for path, member in members if member is value), None)

    def get_fresh_qualname(self, prefix: str) -> str:
        """Return `prefix` and the first number with which it names no attribute of the traced module."""
        return next(name for count in itertools.count() if not hasattr(self.root, name := f"{prefix}{count}"))

    def create_arg(self, a: Any) -> Argument:
        """Return `a` as a node holds it. A tensor that is no member of the root becomes one."""
        if not isinstance(a, Tensor | nn.Module):
            return super().create_arg(a)
        path = self._path_of_member(a) or self.tensor_attrs.get(a)
        if path is None:
            if isinstance(a, nn.Parameter | nn.Module):
                raise NameError(f"fx: this {type(a).__name__} is not a member of the traced module. Assign it there.")
            path = self.tensor_attrs[a] = self.get_fresh_qualname("_tensor_constant")
            setattr(self.root, path, a)
        return self.create_node("get_attr", path, (), {})

    def _fixed(self, name: str, given: Proxy, value: Any) -> Any:
        """`value`, with proxies for its `PH`s. The graph checks that a later call passes the same plain values."""
        message = f"{name} has been specialized to have value {value!r}, but got another. Trace again with that."
        if value is PH:
            return given
        if type(value) in (bool, int, float, str, type(None)):
            _assert_is(given, value, message)
        elif type(value) is dict:
            return {key: self._fixed(f"{name}[{key!r}]", given[key], item) for key, item in value.items()}
        elif type(value) in (tuple, list):
            return type(value)(self._fixed(f"{name}[{at}]", given[at], item) for at, item in enumerate(value))
        return value

    def create_args_for_root(
        self, root_fn: Callable[..., Any], is_module: bool, concrete_args: Any = None
    ) -> tuple[Callable[..., Any], list[Any]]:
        """Add an input for each parameter. Return a function, and the arguments with which it runs `root_fn`."""
        parameters = list(inspect.signature(root_fn).parameters.values())[is_module:]
        if isinstance(concrete_args, tuple):
            concrete_args = {parameter.name: value for parameter, value in zip(parameters, concrete_args)}
        fixed = concrete_args or {}
        if unknown := fixed.keys() - {parameter.name for parameter in parameters}:
            raise RuntimeError(f"fx: concrete_args names {sorted(unknown)}, which the traced function does not take.")
        values = {}
        for each in parameters:
            stars = "*" * (each.kind is each.VAR_POSITIONAL) + "**" * (each.kind is each.VAR_KEYWORD)
            default = () if each.default is each.empty else (each.default,)
            annotation = None if each.annotation is each.empty else each.annotation
            proxy = self.create_proxy("placeholder", stars + each.name, default, {}, type_expr=annotation)
            if each.kind is each.KEYWORD_ONLY:
                proxy.node.meta["keyword_only"] = True
            values[each.name] = proxy
        values.update({name: self._fixed(name, values[name], value) for name, value in fixed.items()})
        return _without_stars(root_fn, parameters), [self.root] * is_module + list(values.values())

    def trace(self, root: nn.Module | Callable[..., Any], concrete_args: Any = None) -> Graph:
        """Record `root`. The arguments in `concrete_args` have those values instead of being traced."""
        is_module = isinstance(root, nn.Module)
        self.root = root if isinstance(root, nn.Module) else nn.Module()
        function = builtins.getattr(type(root), self.traced_func_name) if is_module else root
        self.graph = Graph(tracer_cls=type(self))
        self.submodule_paths = {module: path for path, module in self.root.named_modules()}
        self.tensor_attrs = {
            value: f"{path}.{name}".lstrip(".")
            for module, path in self.submodule_paths.items()
            for name, value in vars(module).items()
            if isinstance(value, Tensor)
        }
        run, args = self.create_args_for_root(function, is_module, concrete_args)
        proxies: dict[str, Proxy] = {}
        thread = threading.get_ident()

        def autowrap_around(function: Any) -> None:
            _autowrap_check(patcher, builtins.getattr(function, "__globals__", {}), self._autowrap_function_ids)

        def read(module: nn.Module, name: str) -> Any:
            value = _orig_module_getattr(module, name)
            return self.getattr(name, value, proxies) if threading.get_ident() == thread else value

        def call(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
            if threading.get_ident() != thread:
                return _orig_module_call(module, *args, **kwargs)
            autowrap_around(module.forward)
            return self.call_module(module, functools.partial(_orig_module_call, module), args, kwargs)

        with _one_thread, _Patcher() as patcher:
            _tracing_threads.append(thread)
            patcher.callback(_tracing_threads.pop)
            patcher.patch_method(nn.Module, "__getattr__", read)
            patcher.patch_method(nn.Module, "__call__", call)
            _patch_wrapped_functions(patcher)
            autowrap_around(function)
            for module in self._autowrap_search:
                _autowrap_check(patcher, vars(module), self._autowrap_function_ids)
            returns = builtins.getattr(function, "__annotations__", {}).get("return")
            self.create_node("output", "output", (self.create_arg(run(*args)),), {}, type_expr=returns)
        self.submodule_paths = None
        return self.graph


def _without_stars(function: Any, parameters: list[inspect.Parameter]) -> Callable[..., Any]:
    """`function`, taking one value by position for each parameter: a single proxy stands for all of `*args`."""
    if all(each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters):
        return function
    if inspect.ismethod(function):
        return functools.partial(_without_stars(function.__func__, parameters), function.__self__)
    names = [each.name for each in parameters]
    if all(each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters):
        named = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
        plain = functools.wraps(function)
        return plain(lambda *args: function(*args[: -len(named)], **dict(zip(named, args[-len(named) :]))))
    if not isinstance(function, FunctionType) or hasattr(function, "__wrapped__"):
        raise RuntimeError("fx: a decorated function with *args or **kwargs cannot be traced. Name its parameters.")
    code = function.__code__
    stars = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
    count = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & stars).bit_count()
    code = code.replace(co_argcount=count, co_posonlyargcount=0, co_kwonlyargcount=0, co_flags=code.co_flags & ~stars)
    flat = FunctionType(code, function.__globals__, function.__name__, None, function.__closure__)
    return functools.wraps(function)(lambda *args: flat(*args[: -len(names)], **dict(zip(names, args[-len(names) :]))))


def symbolic_trace(root: nn.Module | Callable[..., Any], concrete_args: Any = None) -> GraphModule:
    """Record the calls that `root` makes, without running them, and return a module that makes the same.

    >>> traced = rl.fx.symbolic_trace(lambda x: (x + 1).relu())
    >>> [node.name for node in traced.graph.nodes]
    ['x', 'add', 'relu', 'output']
    """
    tracer = Tracer()
    graph = tracer.trace(root, concrete_args)
    return GraphModule(tracer.root, graph, getattr(root, "__name__", type(root).__name__))
