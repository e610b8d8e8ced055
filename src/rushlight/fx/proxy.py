"""`Proxy`: stands for a value that is not known yet, and adds a node for whatever is done with it."""

from __future__ import annotations

import dataclasses
import dis
import functools
import operator
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from rushlight import Tensor
from rushlight.fx._codegen import BINARY, COMPARISONS, UNARY
from rushlight.fx.graph import Graph
from rushlight.fx.node import Argument, Node, Target, map_aggregate

__all__ = ["Attribute", "GraphAppendingTracer", "Proxy", "TraceError", "TracerBase"]

_WAYS_OUT = "Fix the argument with concrete_args=, or keep this code whole with fx.wrap or Tracer.is_leaf_module."


class TraceError(ValueError):
    """The traced code needs a value that only a real call would give."""


class TracerBase:
    """Turns calls on proxies into nodes of `graph`."""

    graph: Graph
    record_stack_traces = False
    proxy_buffer_attributes = False
    traced_func_name = "forward"

    def create_node(
        self,
        kind: str,
        target: Target,
        args: tuple[Argument, ...],
        kwargs: dict[str, Argument],
        name: str | None = None,
        type_expr: Any = None,
    ) -> Node:
        """Add a node to the graph, and return it. Override this to see or change every node."""
        node = self.graph.create_node(kind, target, args, kwargs, name, type_expr)
        if stack := getattr(self, "module_stack", None):
            node.meta["nn_module_stack"] = dict(stack)
        if self.record_stack_traces:
            ours = __file__.removesuffix("proxy.py")
            frames = [frame for frame in traceback.extract_stack() if not frame.filename.startswith(ours)]
            node.stack_trace = "".join(traceback.format_list(frames))
        return node

    def proxy(self, node: Node) -> Proxy:
        """Return the proxy that stands for a node's value."""
        return Proxy(node, self)

    def create_proxy(
        self,
        kind: str,
        target: Target,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        name: str | None = None,
        type_expr: Any = None,
        proxy_factory_fn: Callable[[Node], Proxy] | None = None,
    ) -> Proxy:
        """Add a node for a call on proxies and constants, and return the proxy of its result."""
        node = self.create_node(kind, target, self.create_arg(args), self.create_arg(kwargs), name, type_expr)
        return (proxy_factory_fn or self.proxy)(node)

    def create_arg(self, a: Any) -> Argument:
        """Return `a` as a node holds it."""
        if isinstance(a, Proxy):
            return a.node
        if isinstance(a, tuple) and hasattr(a, "_fields"):
            return self.create_node("call_function", type(a), tuple(map(self.create_arg, a)), {})
        if isinstance(a, tuple | list):
            return (tuple if isinstance(a, tuple) else list)(map(self.create_arg, a))
        if dataclasses.is_dataclass(a) and not isinstance(a, type):
            fields = {field.name: self.create_arg(getattr(a, field.name)) for field in dataclasses.fields(a)}
            return self.create_node("call_function", type(a), (), fields)
        if isinstance(a, dict):
            if proxies_in(tuple(a)):
                raise RuntimeError("fx: a traced value cannot be a key of a dict. Use a constant key.")
            return {key: self.create_arg(item) for key, item in a.items()}
        if isinstance(a, slice):
            return slice(*map(self.create_arg, (a.start, a.stop, a.step)))
        if proxies_in(getattr(a, "__dict__", None)) or (isinstance(a, set | frozenset) and proxies_in(tuple(a))):
            raise NotImplementedError(
                f"fx: a {type(a).__name__} that holds traced values cannot be an argument. Use a tuple or a dataclass."
            )
        return a

    def to_bool(self, obj: Proxy) -> bool:
        """Answer `if proxy`. This raises `TraceError` unless a subclass overrides it."""
        raise TraceError(f"symbolically traced variables cannot be used as inputs to control flow. {_WAYS_OUT}")

    def iter(self, obj: Proxy) -> Iterator[Any]:
        """Answer a loop over a proxy. This raises `TraceError` unless a subclass overrides it."""
        raise TraceError(f"Proxy object cannot be iterated, since its length is not known. {_WAYS_OUT}")

    def keys(self, obj: Proxy) -> Any:
        """Answer `proxy.keys()`, by recording that call."""
        return Attribute(obj, "keys")()


class GraphAppendingTracer(TracerBase):
    """Lets proxies add nodes to a graph that exists."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph


def proxies_in(value: Any) -> list[Proxy]:
    found: list[Proxy] = []
    map_aggregate(value, lambda item: found.append(item) if isinstance(item, Proxy) else None)
    return found


class Proxy:
    """The result of `node`. Operators, methods and public functions applied to it are recorded by `tracer`."""

    def __init__(self, node: Node, tracer: TracerBase | None = None) -> None:
        self.node, self.tracer = node, tracer or GraphAppendingTracer(node.graph)

    def __repr__(self) -> str:
        return f"Proxy({self.node.name})"

    def __getattr__(self, k: str) -> Attribute:
        # NumPy, `copy` and `pickle` probe for special names.
        if k.startswith("__") and k.endswith("__"):
            raise AttributeError(k)
        return Attribute(self, k)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__

    def __call__(self, *args: Any, **kwargs: Any) -> Proxy:
        return self.tracer.create_proxy("call_method", "__call__", (self, *args), kwargs)

    def __iter__(self) -> Iterator[Any]:
        # In `a, b = proxy`, the caller's instruction says how many items there are.
        frame = sys._getframe(1)
        instruction = [each for each in dis.get_instructions(frame.f_code) if each.offset <= frame.f_lasti][-1]
        if instruction.opname == "UNPACK_SEQUENCE":
            return (self[place] for place in range(instruction.argval))
        return self.tracer.iter(self)

    def __getitem__(self, index: Any) -> Proxy:
        return self.tracer.create_proxy("call_function", operator.getitem, (self, index), {})

    def __bool__(self) -> bool:
        return self.tracer.to_bool(self)

    def __len__(self) -> int:
        raise RuntimeError("fx: 'len' of a traced value is not known. Call fx.wrap('len') at the top of the module.")

    def keys(self) -> Any:
        """Leave the answer to the tracer's `keys`."""
        return self.tracer.keys(self)

    @classmethod
    def __torch_function__(cls, orig_method: Any, types: Any, args: Any = (), kwargs: Any = None) -> Proxy:
        tracer, name = proxies_in((args, kwargs))[0].tracer, getattr(orig_method, "__name__", "")
        if name == "einsum" and len(args) == 2 and isinstance(args[1], tuple | list):
            args = (args[0], *args[1])  # Passes over the graph expect one argument for each operand.
        if getattr(Tensor, name, None) is orig_method:
            return tracer.create_proxy("call_method", name, tuple(args), kwargs or {})
        return tracer.create_proxy("call_function", orig_method, tuple(args), kwargs or {})


class Attribute(Proxy):
    """`root.attr`. It gets a node only once it is used as a value, since most are methods about to be called."""

    def __init__(self, root: Proxy, attr: str) -> None:
        self.root, self.attr, self.tracer = root, attr, root.tracer

    @functools.cached_property
    def node(self) -> Node:  # type: ignore[override]
        """The `getattr` node, which is added only once the attribute is used as a value."""
        return self.tracer.create_proxy("call_function", getattr, (self.root, self.attr), {}).node

    def __call__(self, *args: Any, **kwargs: Any) -> Proxy:
        return self.tracer.create_proxy("call_method", self.attr, (self.root, *args), kwargs)


def _recorder(name: str, step: int = 1) -> Callable[..., Proxy]:
    function = getattr(operator, name)
    return lambda *operands: operands[0].tracer.create_proxy("call_function", function, operands[::step], {})


for _name in (*BINARY, *COMPARISONS, *UNARY, "abs", "setitem"):
    setattr(Proxy, f"__{_name.rstrip('_')}__", _recorder(_name))
for _name in BINARY:
    setattr(Proxy, f"__r{_name.rstrip('_')}__", _recorder(_name, step=-1))
