"""`Node`: one call in a graph, which knows the nodes that it reads and those that read it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rushlight.fx.immutable_collections import immutable_dict, immutable_list

if TYPE_CHECKING:
    from rushlight.fx.graph import Graph

__all__ = ["Argument", "Node", "Target", "has_side_effect", "map_aggregate", "map_arg"]

Argument = Any
Target = Callable[..., Any] | str

_KINDS = ("placeholder", "get_attr", "call_function", "call_method", "call_module", "output")
_UPDATES = "setitem delitem iadd isub imul itruediv ifloordiv imod ipow imatmul iand ior ixor ilshift irshift"
_side_effectful_functions: set[Any] = {setattr, print, *(getattr(operator, name) for name in _UPDATES.split())}
_CHECKS = ("_assert", "_check", "sym_constrain", "backward", "retain_grad", "register_hook")
_RANDOM = ("rand", "normal", "bernoulli", "multinomial", "poisson")


def has_side_effect(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Keep calls of `fn` in a graph even where nothing reads their results."""
    _side_effectful_functions.add(fn)
    return fn


def map_aggregate(a: Argument, fn: Callable[[Any], Any]) -> Argument:
    """Apply `fn` to everything inside the tuples, lists, dicts and slices of `a`."""
    if isinstance(a, tuple):
        items = [map_aggregate(item, fn) for item in a]
        return type(a)(*items) if hasattr(a, "_fields") else tuple(items)
    if isinstance(a, list):
        return immutable_list([map_aggregate(item, fn) for item in a])
    if isinstance(a, dict):
        return immutable_dict({key: map_aggregate(item, fn) for key, item in a.items()})
    if isinstance(a, slice):
        return slice(*map_aggregate((a.start, a.stop, a.step), fn))
    return fn(a)


def map_arg(a: Argument, fn: Callable[[Node], Any]) -> Argument:
    """Apply `fn` to each node inside `a`."""
    return map_aggregate(a, lambda item: fn(item) if isinstance(item, Node) else item)


def _get_qualified_name(func: Any) -> str:
    """The path by which a program that imports `torch` would name `func`."""
    if type(func).__name__ in ("OpOverload", "OpOverloadPacket"):
        return f"torch.ops.{func}"
    module = getattr(func, "__module__", None) or "builtins"
    name = getattr(func, "__name__", type(func).__name__)
    if getattr(func, "__qualname__", "").startswith("Tensor."):
        name = func.__qualname__
    root, dot, rest = module.partition(".")
    root = {"rushlight": "torch", "_operator": "operator"}.get(root, root)
    return name if root == "builtins" else f"{root}{dot}{rest}.{name}"


def _shown(value: Any) -> str:
    if isinstance(value, Node):
        return f"%{value.name}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_shown(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))}{',' * (len(value) == 1)})"
    return str(value)


class Node:
    """An input, an attribute, a call or the output, as `op` says. A `Graph` makes its nodes."""

    def __init__(
        self,
        graph: Graph,
        name: str,
        op: str,
        target: Target,
        args: tuple[Argument, ...],
        kwargs: dict[str, Argument],
        return_type: Any = None,
    ) -> None:
        if op != "root" and op not in _KINDS:
            raise ValueError(f"Node: op must be one of {', '.join(_KINDS)}, not {op!r}.")
        if not (callable(target) if op == "call_function" else isinstance(target, str)):
            wanted = "callable" if op == "call_function" else "string"
            raise ValueError(f"Node: the target of {op} '{name}' must be a {wanted}, not {target!r}.")
        self.graph, self.name, self.op, self.type = graph, name, op, return_type
        self.target: Any = target
        self.meta: dict[str, Any] = {}
        self.users: dict[Node, None] = {}
        self._input_nodes: dict[Node, None] = {}
        # The nodes of a graph form a ring. An erased node keeps its links, so that a loop over the graph goes on.
        self._prev = self._next = self
        self._erased = False
        self._set_arguments(args, kwargs)

    def _set_arguments(self, args: tuple[Argument, ...], kwargs: dict[str, Argument]) -> None:
        read: dict[Node, None] = {}
        self._args, self._kwargs = map_arg((tuple(args), kwargs), lambda node: read.setdefault(node) or node)
        for node in self._input_nodes:
            del node.users[self]
        for node in read:
            node.users[self] = None
        self._input_nodes = read

    @property
    def args(self) -> tuple[Argument, ...]:
        """The positional arguments. Assigning to them keeps the `users` of other nodes right."""
        return self._args

    @args.setter
    def args(self, args: tuple[Argument, ...]) -> None:
        self._set_arguments(args, self._kwargs)

    @property
    def kwargs(self) -> dict[str, Argument]:
        """The keyword arguments. Assigning to them keeps the `users` of other nodes right."""
        return self._kwargs

    @kwargs.setter
    def kwargs(self, kwargs: dict[str, Argument]) -> None:
        self._set_arguments(self._args, kwargs)

    @property
    def all_input_nodes(self) -> list[Node]:
        """The nodes among the arguments, each once."""
        return list(self._input_nodes)

    @property
    def next(self) -> Node:
        """The node after this one."""
        return self._next

    @property
    def prev(self) -> Node:
        """The node before this one."""
        return self._prev

    @property
    def stack_trace(self) -> str | None:
        """Where the call was made, if the tracer was asked to record that."""
        return self.meta.get("stack_trace")

    @stack_trace.setter
    def stack_trace(self, trace: str | None) -> None:
        self.meta["stack_trace"] = trace

    def _unlink(self) -> None:
        self._prev._next, self._next._prev = self._next, self._prev

    def prepend(self, x: Node) -> None:
        """Move `x` to just before this node."""
        if x.graph is not self.graph:
            raise AssertionError(f"prepend: '{x}' is in another graph than '{self}'. Copy it with graph.node_copy.")
        if x is not self:
            x._unlink()
            x._prev, x._next = self._prev, self
            self._prev._next = self._prev = x

    def append(self, x: Node) -> None:
        """Move `x` to just after this node."""
        self._next.prepend(x)

    def update_arg(self, idx: int, arg: Argument) -> None:
        """Replace the positional argument at `idx`."""
        args = list(self.args)
        args[idx] = arg
        self.args = tuple(args)

    def insert_arg(self, idx: int, arg: Argument) -> None:
        """Add a positional argument before the one at `idx`."""
        self.args = (*self.args[:idx], arg, *self.args[idx:])

    def update_kwarg(self, key: str, arg: Argument) -> None:
        """Add or replace one keyword argument."""
        self.kwargs = {**self.kwargs, key: arg}

    def replace_input_with(self, old_input: Node, new_input: Node) -> None:
        """Read `new_input` wherever this node reads `old_input`."""
        self._set_arguments(*map_arg((self.args, self.kwargs), lambda node: new_input if node is old_input else node))

    def replace_all_uses_with(
        self, replace_with: Node, delete_user_cb: Callable[[Node], bool] | None = None, *, propagate_meta: bool = False
    ) -> list[Node]:
        """Make the users of this node that `delete_user_cb` accepts read `replace_with`, and return them."""
        if propagate_meta:
            replace_with.meta.update(self.meta)
        changed = [user for user in self.users if delete_user_cb is None or delete_user_cb(user)]
        for user in changed:
            user.replace_input_with(self, replace_with)
        return changed

    def is_impure(self, impure_random: bool = True) -> bool:
        """Whether the node must stay although nothing reads it: it is an input, the output, a write or a check."""
        if self.op in ("placeholder", "output", "get_attr"):
            return self.op != "get_attr"
        if self.op == "call_module":
            owner = self.graph.owning_module
            module = owner and owner.get_submodule(self.target)
            return getattr(module, "_is_impure", False)
        name = self.target if self.op == "call_method" else getattr(self.target, "__name__", "").partition(".")[0]
        writes = name.endswith("_") and not name.endswith("__") and getattr(operator, name, None) is not self.target
        return bool(
            writes
            or self.target in _side_effectful_functions
            or self.kwargs.get("out") is not None
            or self.kwargs.get("inplace")
            or name.startswith(_CHECKS + _RANDOM * impure_random)
        )

    def format_node(self, placeholder_names: list[str] | None = None, maybe_return_typename: Any = None) -> str | None:
        """The node's line in `print(graph)`. Given `placeholder_names`, an input goes into that list instead."""
        if self.op == "output":
            return f"return {self.args[0]}"
        if self.op == "placeholder" and placeholder_names is not None:
            placeholder_names.append(self.target)
            return None
        target = self.target if isinstance(self.target, str) else _get_qualified_name(self.target)
        line = f"%{self.name} : [num_users={len(self.users)}] = {self.op}[target={target}]"
        if self.op.startswith("call"):
            return f"{line}(args = {_shown(self.args)}, kwargs = {_shown(self.kwargs)})"
        return f"{line}(default={self.args[0]})" if self.args else line

    def __lt__(self, other: Node) -> bool:
        return self is not other and next(node for node in self.graph.nodes if node in (self, other)) is self

    def __repr__(self) -> str:
        return self.name
