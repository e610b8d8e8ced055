"""From a trace of native/graph to an optimized program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight import _native
from rushlight._graph.ir import Buffer, Graph, Node, Scalar, Value
from rushlight._graph.lowering import ATTRIBUTE, SCALAR, lower
from rushlight._graph.passes import PASSES
from rushlight._graph.passes.chains import form_chains


def graph_of(steps: Sequence[Any], numbers: Sequence[float], wanted: bytes, may_assume: bool) -> Graph:
    buffers: dict[int, Buffer] = {}
    scalars = (Scalar(*entry) for entry in enumerate(numbers))

    def value(model: _native.Array, slot: int, offset: int) -> Value:
        if (buffer := buffers.get(slot)) is None:
            # All that is known of an input's size is that it holds what is read.
            buffer = buffers[slot] = Buffer(model.reach, slot, is_input=True)
        return Value(buffer, offset, model.kind, model.shape, model.strides)

    nodes = []
    for primitive, plan, given, sorts, listed, target, results, slot_count in steps:
        places = iter(listed)
        args = [
            arg if sort == ATTRIBUTE else next(scalars) if sort == SCALAR else value(arg, *next(places))
            for arg, sort in zip(given, sorts)
        ]
        outputs = [] if target is None else [value(target, *next(places))]
        for slot, model in enumerate(results, slot_count - len(results)):
            buffers[slot] = Buffer(model.reach, slot, is_output=bool(wanted[slot]))
            outputs.append(value(model, slot, 0))
        nodes.append(Node(primitive.name, args, outputs, creates=target is None, kernel=(primitive, plan)))
    return Graph(nodes, len(wanted), len(numbers), may_assume=may_assume)


def optimize(steps: Sequence[Any], numbers: Sequence[float], wanted: bytes, may_assume: bool) -> tuple[Any, str]:
    """A program that does what `steps` do, and its description."""
    graph = graph_of(steps, numbers, wanted, may_assume)
    for rewrite in PASSES:
        graph.nodes = rewrite(graph)
    return lower(graph, form_chains(graph.nodes))
