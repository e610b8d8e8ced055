"""Convolutions, with the zeros around their input, and what can be done to the output while it is in cache.

The kernel takes an `_Epilogue` after the primitive's own arguments.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from rushlight._core.kinds import CPU_FLOAT32
from rushlight._graph.ir import Graph, Node, Scalar, Uses, Value
from rushlight._graph.passes.chains import VECTOR_OPS

_OWN_ARGUMENTS = 6
# The kernel may decline more.
_WIDEST_PADDING = 32


class _Epilogue(NamedTuple):
    """The stages, in the order in which they run."""

    scale: Value | None = None
    shift: Value | None = None
    addend: Value | None = None
    low: float = -math.inf
    high: float = math.inf
    activation: int = -1

    def then(self, **stages: Any) -> _Epilogue | None:
        """None if one of these stages, or a later one, is taken."""
        first = min(map(self._fields.index, stages))
        return self._replace(**stages) if self[first:] == _Epilogue()[first:] else None


def _per_channel(arg: Any, out: Value) -> Value | None:
    if type(arg) is not Value:
        return None
    before, step, *after = arg.expanded(out.shape).strides
    return arg.viewed(out.shape[1:2], (step,)) if step and not before and not any(after) else None


def _stages(graph: Graph, node: Node, made: Value) -> dict[str, Any]:
    """What `node` does to `made`, as fields of an epilogue. A value of None, or no field, means that it is none."""
    others = [arg for arg in node.args if arg != made]
    if node.op == "mul":
        return {"scale": _per_channel(others[0], made)}
    if node.op == "add":
        is_whole = type(others[0]) is Value and others[0].shape == made.shape and others[0].is_contiguous
        return {"addend": others[0]} if is_whole else {"shift": _per_channel(others[0], made)}
    if node.op == "addcmul" and node.args[1] == made and type(factor := others[2]) is Scalar:
        is_plain = factor.value == 1 and graph.assume([factor])
        return {"scale": _per_channel(others[1], made), "shift": _per_channel(others[0], made)} if is_plain else {}
    if node.op == "relu":
        return {"low": 0.0}
    if node.op == "hardtanh" and all(type(each) is Scalar for each in others) and graph.assume(others):
        return {"low": float(others[0].value), "high": float(others[1].value)}
    return {"activation": VECTOR_OPS.get(node.op)} if not others else {}


def _absorbed(graph: Graph, convolution: Node, node: Node, made: Value) -> list[Any] | None:
    """The arguments of a convolution that also does `node`, which reads its output as `made`."""
    out = node.outputs[0]
    if made != convolution.outputs[0] or out.shape != made.shape or node.op not in VECTOR_OPS:
        return None
    if not all(each.kind is CPU_FLOAT32 and each.size for each in (*convolution.operands, *node.operands, out)):
        return None
    if not (made.is_contiguous and out.is_contiguous):
        return None
    stages = _stages(graph, node, made)
    if not stages or None in stages.values():
        return None
    epilogue = _Epilogue(*convolution.args[_OWN_ARGUMENTS:]).then(**stages)
    return [*convolution.args[:_OWN_ARGUMENTS], *epilogue] if epilogue else None


def _with_padding(convolution: Node, pad: Node) -> Node | None:
    """The same convolution of what `pad` was given. The size of the output implies the padding after the input."""
    padded, weight, bias, size, (stride, padding, dilation), groups = convolution.args
    input, margins, mode, value = pad.args
    margins = ((0, 0),) * (len(input.shape) - len(margins)) + tuple(margins)
    if padded != pad.outputs[0] or mode != "constant" or value != 0 or margins[:2] != ((0, 0), (0, 0)):
        return None
    if not all(0 <= each <= _WIDEST_PADDING - own for pair, own in zip(margins[2:], padding) for each in pair):
        return None
    sliding = stride, tuple([own + before for (before, _), own in zip(margins[2:], padding)]), dilation
    return Node(
        convolution.op, [input, weight, bias, size, sliding, groups], convolution.outputs, kernel=convolution.kernel
    )


def fuse_convolutions(graph: Graph) -> list[Node]:
    nodes = list(graph.nodes)
    if not any(node.op == "convolution" for node in nodes):
        return nodes
    uses = Uses(nodes)
    absorbed = set()
    for position, node in enumerate(nodes):
        for value in node.operands[::-1] if node.creates else ():
            source = uses.sole_source(value)
            if source is None:
                continue
            before, fused = nodes[source], None
            if before.op == "pad" and node.op == "convolution":
                fused = _with_padding(node, before)
            elif before.op == "convolution" and (args := _absorbed(graph, before, node, value)):
                fused = Node(before.op, args, node.outputs, kernel=before.kernel)
            if fused and uses.stay_between(before.operands, source, position):
                nodes[position] = fused
                absorbed.add(source)
                break
    return [node for position, node in enumerate(nodes) if position not in absorbed]


def describe(node: Node) -> str:
    scale, shift, addend, low, high, activation = _Epilogue(*node.args[_OWN_ARGUMENTS:])
    limits = "relu" if (low, high) == (0, math.inf) else "hardtanh" if (low, high) != (-math.inf, math.inf) else None
    last = [name for name, number in VECTOR_OPS.items() if number == activation]
    return " + ".join(filter(None, [node.op, scale and "scale", shift and "shift", addend and "add", limits, *last]))
