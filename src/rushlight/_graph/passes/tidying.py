"""Passes that know nothing of what ops mean."""

from __future__ import annotations

from collections import Counter
from typing import Any

from rushlight._graph.ir import Buffer, Graph, Node, Scalar, Value


def rename_overwritten(graph: Graph) -> list[Node]:
    """Give a new buffer to each elementwise op that overwrites a whole result, so that other passes see no write."""
    homes: dict[Buffer, Buffer] = {}
    nodes = []
    for given in graph.nodes:
        node = given.moved(homes) if homes else given
        target = node.outputs[0]
        old = target.buffer
        if not node.creates and node.kernel and node.kernel[1] is not None and not old.is_input and target.fills_buffer:
            new = homes[given.outputs[0].buffer] = Buffer(old.nbytes, old.slot, is_output=old.is_output)
            old.is_output = False
            node = Node(node.op, node.args, [target._replace(buffer=new)], kernel=node.kernel)
        nodes.append(node)
    return nodes


def drop_repeated_work(graph: Graph) -> list[Node]:
    overwritten = {node.outputs[0].buffer for node in graph.nodes if not node.creates}
    writes: Counter[Buffer] = Counter()
    homes: dict[Buffer, Buffer] = {}
    earlier: dict[Any, Node] = {}
    nodes = []
    for node in graph.nodes:
        node = node.moved(homes) if homes else node
        if not node.creates:
            writes[node.outputs[0].buffer] += 1
        elif overwritten.isdisjoint([value.buffer for value in node.outputs]):
            # Texts tell apart what `==` does not, such as the two zeros.
            args = [arg if type(arg) is Value else repr(arg.value if type(arg) is Scalar else arg) for arg in node.args]
            versions = [writes.get(value.buffer) for value in node.operands]
            twin = earlier.setdefault((node.kernel, *args, *versions, node.outputs[0][1:]), node)
            if (
                twin is not node
                and all(value.buffer.is_temporary for value in node.outputs)
                and graph.assume(arg for arg in (*node.args, *twin.args) if type(arg) is Scalar)
            ):
                homes.update({own.buffer: other.buffer for own, other in zip(node.outputs, twin.outputs)})
                continue
        nodes.append(node)
    return nodes


def drop_dead_work(graph: Graph) -> list[Node]:
    needed: set[Buffer] = set()
    nodes = []
    for node in graph.nodes[::-1]:
        if any(value.buffer in needed or not value.buffer.is_temporary for value in node.outputs):
            needed.update([value.buffer for value in (*node.operands, *node.outputs)])
            nodes.append(node)
    return nodes[::-1]
