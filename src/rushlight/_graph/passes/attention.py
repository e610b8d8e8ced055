"""Attention reads keys and values of any layout, and shares them among heads, so it needs no copies of them."""

from __future__ import annotations

from rushlight._graph.ir import Graph, Node, Uses, Value

_ATTENTION = "scaled_dot_product_attention"


def _original(copy: Value, position: int, uses: Uses) -> Value:
    """What `copy` is a copy of, without any repeats of its heads; or else `copy`."""
    source = uses.sole_source(copy)
    if source is None or (node := uses.nodes[source]).op != "clone":
        return copy
    original, made = node.operands[0], node.outputs[0]
    if original.strides[-1:] != (original.item_size,) or not uses.stay_between([original], source, position):
        return copy
    if made == copy:
        return original
    if len(made.shape) != 5 or original.strides[2]:
        return copy
    batch, heads, repeats, *rest = made.shape
    is_repeated = copy.shape == (batch, heads * repeats, *rest)
    return original.viewed((batch, heads, *rest), original.strides[:2] + original.strides[3:]) if is_repeated else copy


def attend_in_place(graph: Graph) -> list[Node]:
    """The copies are then dead."""
    if not any(node.op == _ATTENTION for node in graph.nodes):
        return graph.nodes
    uses = Uses(graph.nodes)

    def rewritten(position: int, node: Node) -> Node:
        query, key, value, *options = node.args
        key, value = _original(key, position, uses), _original(value, position, uses)
        if key.shape[1] != value.shape[1]:
            return node
        return Node(node.op, [query, key, value, *options], node.outputs, kernel=node.kernel)

    return [rewritten(*entry) if entry[1].op == _ATTENTION else entry[1] for entry in enumerate(graph.nodes)]
