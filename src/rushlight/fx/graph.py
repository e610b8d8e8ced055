"""`Graph`: nodes in the order in which they run."""

from __future__ import annotations

import copy
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from rushlight.fx._codegen import Namespace, PythonCode, Writer
from rushlight.fx.node import Argument, Node, Target, map_aggregate, map_arg

__all__ = ["Graph", "PythonCode"]

Args = tuple[Argument, ...] | None
Kwargs = dict[str, Argument] | None


class _Nodes:
    """A view of a graph's nodes. They may be added and erased during a loop over it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def _along(self, link: str) -> Iterator[Node]:
        node = self._graph._root
        while (node := getattr(node, link)) is not self._graph._root:
            if not node._erased:
                yield node

    def __iter__(self) -> Iterator[Node]:
        return self._along("_next")

    def __reversed__(self) -> Iterator[Node]:
        return self._along("_prev")

    def __len__(self) -> int:
        return self._graph._len


class _InsertPoint:
    """Moves the place for new nodes at once, and back at the end of a `with` block."""

    def __init__(self, graph: Graph, insert: Callable[[Node], None]) -> None:
        self._graph, self._before, graph._insert = graph, graph._insert, insert

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        self._graph._insert = self._before


class _Place:
    """Stands for a node in a pickle, which would otherwise recurse along the whole graph."""

    def __init__(self, index: int) -> None:
        self.index = index


def _default_name(target: Any) -> str:
    name = target if isinstance(target, str) else getattr(target, "__name__", type(target).__name__)
    if name.startswith("__") and name.endswith("__"):
        name = name[2:-2]
    return re.sub(r"(?<=[a-z])([A-Z])", r"_\1", name).lower()


class Graph:
    """A function as a list of nodes: inputs, then attributes and calls, then one output."""

    def __init__(self, owning_module: Any = None, tracer_cls: Any = None, tracer_extras: Any = None) -> None:
        self.owning_module, self._tracer_cls, self._tracer_extras = owning_module, tracer_cls, tracer_extras
        self._root = Node(self, "", "root", "", (), {})
        self._insert: Callable[[Node], None] = self._root.prepend
        self._len = 0
        self._graph_namespace = Namespace()

    @property
    def nodes(self) -> _Nodes:
        """The nodes, in the order in which they run."""
        return _Nodes(self)

    def find_nodes(self, *, op: str, target: Target | None = None, sort: bool = True) -> list[Node]:
        """The nodes of one kind, and with one target if that is given. They are always in order."""
        return [node for node in self.nodes if node.op == op and (target is None or node.target == target)]

    def output_node(self) -> Node:
        """Return the node that holds the graph's result."""
        return self.find_nodes(op="output")[-1]

    def create_node(
        self,
        op: str,
        target: Target,
        args: Args = None,
        kwargs: Kwargs = None,
        name: str | None = None,
        type_expr: Any = None,
    ) -> Node:
        """Add a node at the end, or where `inserting_before` or `inserting_after` says."""
        if not isinstance(args, tuple | None) or not isinstance(kwargs, dict | None):
            raise AssertionError(f"create_node: args must be a tuple and kwargs a dict, not {args!r} and {kwargs!r}.")
        name = self._graph_namespace.create_name(_default_name(target) if name is None else name)
        node = Node(self, name, op, target, args or (), kwargs or {}, type_expr)
        self._insert(node)
        self._len += 1
        return node

    def placeholder(self, name: str, type_expr: Any = None, default_value: Any = _Place) -> Node:
        """Add an input."""
        return self.create_node(
            "placeholder", name, (default_value,) * (default_value is not _Place), type_expr=type_expr
        )

    def get_attr(self, qualified_name: str, type_expr: Any = None) -> Node:
        """Add a node that reads a member of the module, by its dotted path."""
        return self.create_node("get_attr", qualified_name, type_expr=type_expr)

    def call_module(self, module_name: str, args: Args = None, kwargs: Kwargs = None, type_expr: Any = None) -> Node:
        """Insert and return a node that calls the submodule of that dotted name."""
        return self.create_node("call_module", module_name, args, kwargs, type_expr=type_expr)

    def call_method(self, method_name: str, args: Args = None, kwargs: Kwargs = None, type_expr: Any = None) -> Node:
        """Add a call of a method of `args[0]`."""
        return self.create_node("call_method", method_name, args, kwargs, type_expr=type_expr)

    def call_function(
        self,
        the_function: Callable[..., Any],
        args: Args = None,
        kwargs: Kwargs = None,
        type_expr: Any = None,
        name: str | None = None,
    ) -> Node:
        """Insert and return a node that calls `the_function`."""
        return self.create_node("call_function", the_function, args, kwargs, name, type_expr)

    def output(self, result: Argument, type_expr: Any = None) -> Node:
        """Insert and return the node that makes `result` the graph's result."""
        return self.create_node("output", "output", (result,), type_expr=type_expr)

    def inserting_before(self, n: Node | None = None) -> _InsertPoint:
        """Put new nodes before `n`, or at the very start."""
        return _InsertPoint(self, self._root.append if n is None else self._own(n).prepend)

    def inserting_after(self, n: Node | None = None) -> _InsertPoint:
        """Put each new node right after `n`, or at the very end."""
        return _InsertPoint(self, self._root.prepend if n is None else self._own(n).append)

    def _own(self, node: Node) -> Node:
        if node.graph is not self:
            raise RuntimeError(f"fx: node '{node}' belongs to another graph. Copy it with node_copy.")
        return node

    def erase_node(self, to_erase: Node) -> None:
        """Remove a node that nothing reads."""
        if self._own(to_erase).users:
            raise RuntimeError(
                f"erase_node: '{to_erase}' is still read by {list(to_erase.users)}. Call replace_all_uses_with first."
            )
        if not to_erase._erased:
            to_erase._unlink()
            to_erase._erased = True
            to_erase._set_arguments(*map_arg((to_erase.args, to_erase.kwargs), lambda node: None))
            self._len -= 1

    def node_copy(self, node: Node, arg_transform: Callable[[Node], Argument] = lambda node: node) -> Node:
        """Add a copy of another graph's node. `arg_transform` gives the counterpart here of each node that it reads."""
        args, kwargs = map_arg((node.args, node.kwargs), arg_transform)
        made = self.create_node(node.op, node.target, args, kwargs, node.name, node.type)
        made.meta = copy.copy(node.meta)
        return made

    def graph_copy(self, g: Graph, val_map: dict[Node, Any], return_output_node: bool = False) -> Argument:
        """Copy those nodes of `g` that `val_map` lacks, note them there, and return what `g` would return."""
        for node in g.nodes:
            if node.op == "output":
                result = map_arg(node.args[0], val_map.__getitem__)
                return (result, node) if return_output_node else result
            if node not in val_map:
                val_map[node] = self.node_copy(node, val_map.__getitem__)
        return None

    def __deepcopy__(self, memo: dict[int, Any]) -> Graph:
        made = Graph(memo.get(id(self.owning_module)), self._tracer_cls, self._tracer_extras)
        for node in self.nodes:
            memo[id(node)] = made.node_copy(node, lambda read: memo[id(read)])
        return made

    def __getstate__(self) -> dict[str, Any]:
        places = {node: _Place(index) for index, node in enumerate(self.nodes)}
        return {
            "version": 1,
            "nodes": [
                (node.op, node.target, *map_arg((node.args, node.kwargs), places.__getitem__), node.name)
                for node in self.nodes
            ],
            "keyword_only": [node.name for node in self.nodes if node.meta.get("keyword_only")],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("version") != 1:
            raise RuntimeError("fx: this graph was pickled by PyTorch or by a later rushlight. Trace the model again.")
        Graph.__init__(self)
        made: list[Node] = []
        for record in state["nodes"]:
            made.append(self.create_node(*map_aggregate(record, lambda a: made[a.index] if type(a) is _Place else a)))
            if made[-1].name in state["keyword_only"]:
                made[-1].meta["keyword_only"] = True

    def eliminate_dead_code(self, is_impure_node: Callable[[Node], bool] | None = None) -> bool:
        """Erase the nodes that nothing reads and that have no effect. Return whether there were any."""
        self.lint()
        count = self._len
        for node in reversed(self.nodes):
            if not node.users and not (is_impure_node or Node.is_impure)(node):
                self.erase_node(node)
        return self._len != count

    def lint(self) -> None:
        """Raise unless each node follows those that it reads, has a name of its own and a target that exists."""
        seen: set[Node] = set()
        names: set[str] = set()
        for node in self.nodes:
            for read in node._input_nodes:
                if self._own(read) not in seen:
                    raise RuntimeError(f"lint: '{node}' reads '{read}' before it has been defined. Reorder the nodes.")
            if node.name in names:
                raise RuntimeError(f"lint: two nodes are named '{node}'. Rename one.")
            seen.add(node)
            names.add(node.name)
            if self.owning_module is not None and node.op in ("get_attr", "call_module"):
                try:
                    functools.reduce(getattr, node.target.split("."), self.owning_module)
                except AttributeError:
                    raise RuntimeError(f"lint: '{node}' names '{node.target}', which the module lacks.") from None

    def python_code(self, root_module: str = "self", *, verbose: bool = False) -> PythonCode:
        """The graph as the source of a method `forward`."""
        return Writer(list(self.nodes), root_module).write()

    def print_tabular(self) -> None:
        """Print a row for each node."""
        rows = [("opcode", "name", "target", "args", "kwargs")]
        rows += [(node.op, node.name, str(node.target), str(node.args), str(node.kwargs)) for node in self.nodes]
        widths = [max(map(len, column)) for column in zip(*rows)]
        for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
            print("  ".join(map(str.ljust, row, widths)).rstrip())

    def __str__(self) -> str:
        return "\n    ".join(["graph():", *(str(node.format_node()) for node in self.nodes)])
