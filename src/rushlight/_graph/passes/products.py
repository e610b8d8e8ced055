"""Matrix products, with what can be done to each part of the result while it is still in cache.

A `product` node takes `(a, b, bias, addend, activation)`. Its result is contiguous, and of any shape.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._graph.ir import Graph, Node, Uses, Value, new_value
from rushlight._graph.passes.chains import VECTOR_OPS, is_wide_float


def _as_rows(value: Value) -> Value | None:
    width = value.shape[-1]
    if len(value.shape) <= 2:
        return value.expanded((1, *value.shape)[-2:]) if len(value.shape) == 1 else value
    strides = (width * value.item_size, value.item_size)
    return value.viewed((value.size // width, width), strides) if value.is_contiguous else None


def _outer_sum(left: Value, right: Value) -> tuple[Any, Any, None]:
    rows = _as_rows(left)
    return rows and rows.transposed(), _as_rows(right), None


# From an op's arguments to two matrices, each None if it would take a copy, and a bias.
_AS_MATRICES: dict[str, Callable[..., tuple[Any, Any, Any]]] = {
    "linear": lambda input, weight, bias: (_as_rows(input), weight.transposed(), bias),
    "mm": lambda input, other: (_as_rows(input), other, None),
    "mv": lambda input, other: (_as_rows(input), other.viewed((*other.shape, 1), (*other.strides, 0)), None),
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


def _is_shallow(node: Node) -> bool:
    """Whether it is a plain product whose result takes far longer to write than its operands take to copy."""
    if node.op != "product" or node.args[2] or node.args[4]:
        return False
    (rows, depth), columns = node.args[0].shape, node.args[1].shape[1]
    return rows * columns >= 2 * depth * (rows + columns)


def batch_products(graph: Graph) -> list[Node]:
    """Make one product of a sum of shallow ones, such as the gradient of a weight that a loop uses row by row."""
    uses = Uses(graph.nodes)
    sums: dict[int, list[int]] = {}
    for position, node in enumerate(graph.nodes):
        if _is_shallow(node):
            source = uses.sole_source(node.args[3])
            goes_on = source in sums and graph.nodes[source].args[0].shape[0] == node.args[0].shape[0]
            if goes_on or node.args[3] is None:
                sums[position] = [*(sums.pop(source) if goes_on and source is not None else ()), position]

    replaced: dict[int, list[Node]] = {}
    for positions in [positions for positions in sums.values() if len(positions) > 2]:
        terms = [graph.nodes[position] for position in positions]
        pairs = [(term.args[0].transposed(), term.args[1]) for term in terms]
        depth = sum(b.shape[0] for _, b in pairs)
        stacks = [new_value(each.kind, (depth, each.shape[1])) for each in pairs[0]]
        start = 0
        for position, pair in zip(positions, pairs):
            places = [stack.narrowed(0, start, part.shape[0]) for stack, part in zip(stacks, pair)]
            replaced[position] = [Node("copy", [part], [place], creates=False) for part, place in zip(pair, places)]
            start += pair[0].shape[0]
        replaced[positions[0]][:0] = [Node("empty", [], [stack]) for stack in stacks]
        whole = [stacks[0].transposed(), stacks[1], None, None, None]
        replaced[positions[-1]].append(Node("product", whole, terms[-1].outputs, creates=terms[-1].creates))
    return [made for position, node in enumerate(graph.nodes) for made in replaced.get(position, [node])]
