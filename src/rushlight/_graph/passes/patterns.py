"""Things that are often written by hand, and what does them in fewer passes over memory.

A rewrite takes the graph, the nodes that matched (the root first) and the pattern's names. It returns nodes that give
the root's output, or None. Hand-written norms need no row here: they become one chain.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._core.kinds import CPU_FLOAT32
from rushlight._dispatch.registry import primitive_named
from rushlight._graph.ir import Graph, Node, Scalar, Uses, Value, new_value
from rushlight._graph.passes.chains import is_wide_float
from rushlight._graph.passes.matching import Pattern, matches

Rewrite = Callable[..., list[Node] | None]


def _keep_shape(nodes: Sequence[Node], *values: Any) -> bool:
    """Whether all are of one shape, so that no view between the nodes has changed what lines up with what."""
    shape = nodes[0].outputs[0].shape
    return all(type(each) is Value and each.shape == shape for each in (*values, *[node.outputs[0] for node in nodes]))


def _activation(op: str) -> Rewrite:
    def rewrite(graph: Graph, nodes: Sequence[Node], x: Any) -> list[Node] | None:
        return [Node(op, [x], nodes[0].outputs)] if _keep_shape(nodes, x) else None

    return rewrite


def _batch_norm(
    graph: Graph, nodes: Sequence[Node], x: Value, weight: Any, bias: Any, mean: Value, variance: Value, eps: float
) -> list[Node] | None:
    """A scale and a shift for each channel, which then share one pass with the activation and the residual."""
    if any(each.kind is not x.kind for each in nodes[0].operands):
        return None
    made = []

    def per_channel(op: str, *args: Any) -> Value:
        made.append(Node(op, args, [new_value(x.kind, mean.shape)]))
        return made[-1].outputs[0]

    deviation = per_channel("sqrt", per_channel("add", variance, graph.constant(eps)))
    scale = per_channel("div", weight or graph.constant(1), deviation)
    shift = per_channel("sub", bias or graph.constant(0), per_channel("mul", mean, scale))
    spatial = len(x.shape) - 2
    scale, shift = (each.viewed(each.shape + (1,) * spatial, each.strides + (0,) * spatial) for each in (scale, shift))
    return [*made, Node("addcmul", [shift, x, scale, graph.constant(1)], nodes[0].outputs)]


def _rotation(
    graph: Graph, nodes: Sequence[Node], x: Any, cos: Any, sin: Any, dim: int, first: Value, second: Value
) -> list[Node] | None:
    """Each half of the result is written straight from the two halves."""
    out = nodes[0].outputs[0]
    half = out.shape[dim] // 2
    wholes = [node for node in nodes if node.op != "neg"]
    if not _keep_shape(wholes, x) or not all(type(each) is Value for each in (cos, sin)):
        return None
    if any(each.kind is not out.kind or each.shape != out.narrowed(dim, 0, half).shape for each in (first, second)):
        return None
    made = [Node("empty", [], [out])]
    for start, other, op in ((0, second, "sub"), (half, first, "add")):
        own, along, across = (each.expanded(out.shape).narrowed(dim, start, half) for each in (x, cos, sin))
        kept, turned = new_value(out.kind, own.shape), new_value(out.kind, own.shape)
        made += [Node("mul", [own, along], [kept]), Node("mul", [other, across], [turned])]
        made.append(Node(op, [kept, turned], [out.narrowed(dim, start, half)], creates=False))
    return made


def _attention(
    graph: Graph, nodes: Sequence[Node], query: Value, key: Value, value: Value, dim: int, **optional: Any
) -> list[Node] | None:
    out, scores = nodes[0].outputs[0], nodes[1].outputs[0]
    mask, factor, divisor = optional.get("mask"), optional.get("factor"), optional.get("divisor")
    numbers = [each for each in (factor, divisor) if each is not None]
    fill = [optional["fill"]] if "fill" in optional else []
    if any(type(each) is not Scalar for each in fill):
        return None
    if out.kind is not CPU_FLOAT32 or dim != len(scores.shape) - 1 or type(mask) is Scalar or len(out.shape) > 4:
        return None
    if not _keep_shape(nodes[1:]) or nodes[0].args[0] != scores:
        return None
    if any(each.shape[:-2] != out.shape[:-2] for each in (query, key, value, scores)):
        return None
    if not all(type(each) is Scalar and 0 < each.value < math.inf for each in numbers) or not graph.assume(numbers):
        return None
    scale = factor.value if factor else 1 / divisor.value if divisor else 1.0
    query, key, value, out = (each.expanded((1, 1, *each.shape)[-4:]) for each in (query, key.transposed(), value, out))
    if any(each.strides[3] != each.item_size for each in (query, key, value)):
        return None
    mixed, normalizers = new_value(out.kind, out.shape), new_value(out.kind, (*out.shape[:3], 2))
    kernel = primitive_named("scaled_dot_product_attention"), None
    # The kernel gives zeros for a query that sees no key, and a normalizer of zero. Written by hand, that is NaN.
    zero_or_nan = [graph.constant(0), normalizers.narrowed(3, 1, 1), graph.constant(1)]
    return [
        Node(kernel[0].name, [query, key, value, mask, scale, False, *fill], [mixed, normalizers], kernel=kernel),
        Node("addcdiv", [mixed, *zero_or_nan], [out]),
    ]


_CUBIC = ("add", "x", ("mul", 0.044715, ("cube", "x")))
_GATES = [
    ("gelu_tanh", ("add", 1.0, ("tanh", ("mul", math.sqrt(2 / math.pi), _CUBIC)))),
    ("gelu", ("add", 1.0, ("erf", ("div", "x", math.sqrt(2))))),
    ("gelu", ("add", 1.0, ("erf", ("mul", "x", math.sqrt(0.5))))),
]
_PRODUCT = ("bmm", "query", "key")
_SCALED = [_PRODUCT, ("mul", _PRODUCT, "factor"), ("div", _PRODUCT, "divisor")]
_SCORES = [
    scores
    for scaled in _SCALED
    for scores in (scaled, ("add", scaled, "mask"), ("masked_fill", "mask", scaled, "fill"))
]
_TURNED = ("cat", "dim", ("neg", "second"), "first")

PATTERNS: list[tuple[Pattern, Rewrite]] = [
    *[(("mul", ("mul", 0.5, "x"), gate), _activation(op)) for op, gate in _GATES],
    *[(("mul", "x", ("mul", 0.5, gate)), _activation(op)) for op, gate in _GATES],
    (("frozen_batch_norm", "x", "weight", "bias", "mean", "variance", "eps"), _batch_norm),
    (("add", ("mul", "x", "cos"), ("mul", _TURNED, "sin")), _rotation),
    *[(("bmm", ("fused_softmax", scores, "dim"), "value"), _attention) for scores in _SCORES],
]


def _ops_in(pattern: Any) -> set[str]:
    return {pattern[0]}.union(*map(_ops_in, pattern[1:])) if isinstance(pattern, tuple) else set()


def rewrite_patterns(graph: Graph) -> list[Node]:
    """Replace the root of each match. The rest of it is then dead."""
    present = {node.op for node in graph.nodes}
    possible = [(pattern, rewrite) for pattern, rewrite in PATTERNS if _ops_in(pattern) <= present]
    if not possible:
        return graph.nodes
    uses = Uses(graph.nodes)

    def replacement(position: int) -> list[Node] | None:
        for pattern, rewrite in possible:
            for found in matches(pattern, position, uses):
                nodes = [graph.nodes[each] for each in found.positions]
                if (
                    all(uses.stay_between(graph.nodes[each].operands, each, position) for each in found.positions)
                    and _line_up(nodes)
                    and graph.assume(found.numbers)
                    and (made := rewrite(graph, nodes, **found.named))
                ):
                    return made
        return None

    return [
        made
        for position, node in enumerate(graph.nodes)
        for made in (node.creates and is_wide_float(node.outputs[0]) and replacement(position)) or [node]
    ]


def _line_up(nodes: Sequence[Node]) -> bool:
    """Whether each result is read as it was made."""
    made = {node.outputs[0].buffer: node.outputs[0] for node in nodes}
    return all(made.get(value.buffer, value).shape == value.shape for node in nodes for value in node.operands)
