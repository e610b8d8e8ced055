"""Running a graph one node at a time, to watch it or to make another from it."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from rushlight import nn
from rushlight.fx._symbolic_trace import Tracer
from rushlight.fx.graph import Graph
from rushlight.fx.graph_module import GraphModule
from rushlight.fx.node import Argument, Node, map_arg
from rushlight.fx.proxy import Proxy

__all__ = ["Interpreter", "Transformer"]

Args = tuple[Any, ...]
Kwargs = dict[str, Any]


class Interpreter:
    """Runs each node through the method named after its `op`. Subclasses override those, or `run_node`.

    Args:
        garbage_collect_values: Drop each value from `env` after its last use.
        graph: A graph to run with the members of `module`, instead of its own.
    """

    def __init__(self, module: nn.Module, garbage_collect_values: bool = True, graph: Graph | None = None) -> None:
        self.module, self.garbage_collect_values = module, garbage_collect_values
        self.graph: Graph = module.graph if graph is None else graph
        self.submodules = dict(module.named_modules())
        self.env: dict[Node, Any] = {}
        self.args_iter: Iterator[Any] = iter(())
        self.extra_traceback = True

    def run(self, *args: Any, initial_env: dict[Node, Any] | None = None, enable_io_processing: bool = True) -> Any:
        """Return the graph's result. Nodes in `initial_env` have those values, and do not run."""
        self.env, self.args_iter = {} if initial_env is None else initial_env, iter(args)
        last_reader = {read: node for node in self.graph.nodes for read in node.all_input_nodes}
        for node in self.graph.nodes:
            if node not in self.env:
                try:
                    self.env[node] = self.run_node(node)
                except Exception as error:
                    if self.extra_traceback:
                        error.add_note(f"While executing {node.format_node()}")
                    raise
            if node.op == "output":
                return self.env[node]
            for read in node.all_input_nodes if self.garbage_collect_values else ():
                if last_reader.get(read) is node:
                    self.env.pop(read, None)
        return None

    def boxed_run(self, args_list: list[Any]) -> Any:
        """Run on the items of a list, and empty it, so that each input can be freed after its last use."""
        inputs = dict(zip(self.graph.find_nodes(op="placeholder"), args_list, strict=True))
        args_list.clear()
        return self.run(initial_env=inputs)

    def run_node(self, n: Node) -> Any:
        """Return the value of one node, from the method that has its op's name."""
        return getattr(self, n.op)(n.target, *self.fetch_args_kwargs_from_env(n))

    def placeholder(self, target: Any, args: Args, kwargs: Kwargs) -> Any:
        """Return the next input of the run or, if there is none left, the parameter's default."""
        if target.startswith("*"):
            return {} if target.startswith("**") else list(self.args_iter)
        for value in self.args_iter:
            return value
        if not args:
            raise RuntimeError(f"Interpreter: no argument was given for '{target}'. Pass it to run.")
        return args[0]

    def get_attr(self, target: Any, args: Args, kwargs: Kwargs) -> Any:
        """Return the module's attribute that `target` names."""
        return self.fetch_attr(target)

    def call_function(self, target: Any, args: Args, kwargs: Kwargs) -> Any:
        """Return the result of the function `target`."""
        return target(*args, **kwargs)

    def call_method(self, target: Any, args: Args, kwargs: Kwargs) -> Any:
        """Return the result of the first argument's method `target`."""
        return getattr(args[0], target)(*args[1:], **kwargs)

    def call_module(self, target: Any, args: Args, kwargs: Kwargs) -> Any:
        """Return the result of the submodule that `target` names."""
        return self.fetch_attr(target)(*args, **kwargs)

    def output(self, target: Any, args: Args, kwargs: Kwargs) -> Any:
        """Return the graph's result."""
        return args[0]

    def fetch_attr(self, target: str) -> Any:
        """Return the attribute of the module with this dotted name."""
        try:
            return functools.reduce(getattr, target.split("."), self.module)
        except AttributeError:
            raise RuntimeError(f"Interpreter: the graph names '{target}', which the module lacks.") from None

    def fetch_args_kwargs_from_env(self, n: Node) -> tuple[Args, Kwargs]:
        """Return the node's `args` and `kwargs`, with values in place of nodes."""
        return self.map_nodes_to_values(n.args, n), self.map_nodes_to_values(n.kwargs, n)

    def map_nodes_to_values(self, args: Argument, n: Node) -> Argument:
        """Return `args` with each node replaced by its value. `n` is the reader that an error names."""

        def value_of(read: Node) -> Any:
            if read not in self.env:
                raise RuntimeError(f"Interpreter: '{n}' reads '{read}', which has not run. Check with graph.lint().")
            return self.env[read]

        return map_arg(args, value_of)


class Transformer(Interpreter):
    """An interpreter whose values are proxies: what its methods do with them becomes a new module."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__(module)
        self.new_graph = Graph()
        self.tracer = Tracer()
        self.tracer.graph, self.tracer.root = self.new_graph, module

    def placeholder(self, target: Any, args: Args, kwargs: Kwargs) -> Proxy:
        return self.tracer.create_proxy("placeholder", target, args, kwargs)

    def get_attr(self, target: Any, args: Args, kwargs: Kwargs) -> Proxy:
        return self.tracer.create_proxy("get_attr", target, args, kwargs)

    def call_module(self, target: Any, args: Args, kwargs: Kwargs) -> Any:
        return self.tracer.create_proxy("call_module", target, args, kwargs)

    def call_function(self, target: Any, args: Args, kwargs: Kwargs) -> Any:
        return self.tracer.create_proxy("call_function", target, args, kwargs)

    def transform(self) -> GraphModule:
        """Return the new module."""
        self.new_graph.output(self.tracer.create_arg(self.run()))
        return GraphModule(self.module, self.new_graph)
