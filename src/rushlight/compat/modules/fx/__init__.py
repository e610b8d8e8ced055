"""FX graphs are absent. These names let libraries that offer them as an option be imported."""

from typing import Any

from rushlight._base.absent import absent

from .graph_module import REASON, GraphModule
from .node import Node, map_arg
from .proxy import Proxy

__all__ = ["Graph", "GraphModule", "Interpreter", "Node", "Proxy", "Tracer", "map_arg", "symbolic_trace", "wrap"]

Graph, Interpreter, Tracer, symbolic_trace = absent("fx", "Graph Interpreter Tracer symbolic_trace", REASON)


def wrap(fn_or_name: Any) -> Any:
    """Mark a function as one node of a graph, which changes nothing when it runs."""
    return fn_or_name
