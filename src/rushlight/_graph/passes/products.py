"""Matrix products, with what can be done to each part of the result while it is still in cache.

A `product` node takes `(a, b, bias, addend, activation)`. Its result is contiguous, and of any shape.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._graph.ir import Graph, Node, Uses, Value
from rushlight._graph.passes.chains import VECTOR_OPS, is_wide_float


def as_rows(value: Value) -> Value | None:
    width = value.shape[-1]
    if len(value.shape) <= 2:
        return value.expanded((1, *value.shape)[-2:]) if len(value.shape) == 1 else value
    strides = (width * value.item_size, value.item_size)
    return value.viewed((value.size // width, width), strides) if value.is_contiguous else None


def _outer_sum(left: Value, right: Value) -> tuple[Any, Any, None]:
    rows = as_rows(left)
    return rows and rows.transposed(), as_rows(right), None


# From an op's arguments to two matrices, each None if it would take a copy, and a bias.
_AS_MATRICES: dict[str, Callable[..., tuple[Any, Any, Any]]] = {
    "linear": lambda input, weight, bias: (as_rows(input), weight.transposed(), bias),
    "mm": lambda input, other: (as_rows(input), other, None),
    "mv": lambda input, other: (as_rows(input), other.viewed((*other.shape, 1), (*other.strides, 0)), None),
    "outer_sum": _outer_sum,
}


def _as_product(node: Node) -> Node:
    if node.op not in _AS_MATRICES or not all(map(is_wide_float, node.operands)):
        return node
    a, b, bias = _AS_MATRICES[node.op](*node.args)
    is_plain = a and b and len(b.shape) == 2 and (bias is None or bias.is_contiguous)
    return Node("product", [a, b, bias, None, None], node.outputs) if is_plain else node


def _absorbed(product: Node, node: Node, made: Value) -> list[Any] | None:
    """The arguments of a product that also does `node`, which reads its result as `made`."""
    a, b, bias, addend, activation = product.args
    out = node.outputs[0]
    alike = [out.kind is each.kind and out.size == each.size and each.is_contiguous for each in (*node.operands, out)]
    if activation or not all(alike) or len(node.operands) != len(node.args):
        return None
    if len(node.args) == 1 and node.op in VECTOR_OPS and node.creates:
        return [a, b, bias, addend, node.op]
    if node.op == "add" and bias is None and addend is None:
        other = node.operands[node.operands[0] == made]
        if not {out.buffer, other.buffer} & {a.buffer, b.buffer} and (node.creates or other == out):
            return [a, b, None, other, None]
    return None


def fuse_products(graph: Graph) -> list[Node]:
    nodes = [_as_product(node) for node in graph.nodes]
    uses = Uses(nodes)
    absorbed = set()
    for position, node in enumerate(nodes):
        for value in node.operands[::-1] if len(node.args) <= 2 else ():
            source = uses.sole_source(value)
            if source is None or nodes[source].op != "product":
                continue
            args = _absorbed(nodes[source], node, value)
            if args and uses.stay_between(nodes[source].operands, source, position):
                nodes[position] = Node("product", args, node.outputs, creates=node.creates)
                absorbed.add(source)
                break
    return [node for position, node in enumerate(nodes) if position not in absorbed]
