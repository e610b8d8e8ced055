"""Sums of many small terms, such as the gradient of a weight or a bias that a loop uses again and again.

The terms' operands are copied into stacks of rows, and then one product or one sum does the work of all.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rushlight._graph.ir import Graph, Node, Uses, Value, new_value
from rushlight._graph.passes.chains import is_wide_float
from rushlight._graph.passes.products import as_rows

# Below this many multiply-adds or elements, a kernel's time goes on starting.
_TINY = 1 << 13
_MOST_STACKED_BYTES = 1 << 20


class _Term(NamedTuple):
    position: int
    parts: tuple[Value, ...]  # With equally many rows: the two sides of a product, or what a sum adds up.

    @property
    def widths(self) -> list[int]:
        return [part.shape[1] for part in self.parts]


def _term(position: int, node: Node) -> _Term | None:
    if node.op == "product" and not node.args[2] and not node.args[4]:
        (rows, depth), columns = node.args[0].shape, node.args[1].shape[1]
        if rows * columns * depth <= _TINY or rows * columns >= 2 * depth * (rows + columns):
            return _Term(position, (node.args[0].transposed(), node.args[1]))
    if node.op == "sum" and is_wide_float(input := node.args[0]) and input.size <= _TINY and len(input.shape) > 1:
        if tuple(node.args[1]) == tuple(range(len(input.shape) - 1)) and (stacked := as_rows(input)):
            return _Term(position, (stacked,))
    return None


def _find_sums(nodes: Sequence[Node]) -> dict[int, tuple[list[_Term], list[int]]]:
    """By the position at which each is complete: its terms, and the positions of the nodes that add them."""
    uses = Uses(nodes)
    sums: dict[int, tuple[list[_Term], list[int]]] = {}
    for position, node in enumerate(nodes):
        term = _term(position, node)
        addends = node.args if node.op == "add" and node.creates else node.args[3:4] if term else ()
        sources = [uses.sole_source(each) for each in addends if each is not None]
        if not (term or sources) or not all(source in sums for source in sources):
            continue
        pieces = sorted([sums[source] for source in sources if source is not None], key=lambda piece: -len(piece[0]))
        pieces += [([term], [])] if term else []
        width = pieces[0][0][0].widths
        out = node.outputs[0]
        is_plain = out.is_contiguous and all(each.shape == out.shape and each.is_contiguous for each in addends if each)
        if is_plain and all(terms[0].widths == width for terms, _ in pieces):
            terms, adders = sums[position] = pieces[0]
            for others, their_adders in pieces[1:]:
                terms += others
                adders += their_adders
            adders.append(position)
            for source in sources:
                del sums[source or 0]
    return sums


def batch_terms(graph: Graph) -> list[Node]:
    replaced: dict[int, list[Node]] = {}
    for end, (terms, adders) in _find_sums(graph.nodes).items():
        kind, depth = terms[0].parts[0].kind, sum(term.parts[0].shape[0] for term in terms)
        if len(terms) < 4 or depth * sum(terms[0].widths) * kind.dtype.itemsize > _MOST_STACKED_BYTES:
            continue
        stacks = [new_value(kind, (depth, width)) for width in terms[0].widths]
        replaced.update({position: [] for position in adders})
        replaced[min(terms).position] = [Node("empty", [], [stack]) for stack in stacks]
        start = 0
        for position, parts in terms:
            places = [stack.narrowed(0, start, parts[0].shape[0]) for stack in stacks]
            replaced[position] += [Node("copy", [part], [place], creates=False) for part, place in zip(parts, places)]
            start += parts[0].shape[0]
        outputs = graph.nodes[end].outputs
        whole = [stacks[0].transposed(), *stacks[1:], None, None, None]
        replaced[end].append(
            Node("product", whole, outputs) if len(stacks) == 2 else Node("total", [stacks[0], (0,), False], outputs)
        )
    return [made for position, node in enumerate(graph.nodes) for made in replaced.get(position, [node])]
