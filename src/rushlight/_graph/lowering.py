"""The instructions of native/graph/instructions.h for a graph's steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight import _native
from rushlight._graph.ir import Graph, Node, Scalar, Value
from rushlight._graph.passes import convolutions
from rushlight._graph.passes.chains import ROW_OPS, VECTOR_OPS, Access, Chain, is_wide_float
from rushlight._graph.planning import Plan

# The sorts of an argument in native/graph/operation.h.
OPERAND, SCALAR, ATTRIBUTE = range(3)


def _simplified(node: Node) -> Node:
    """A node that needs no kernel of its primitive, where one of the instructions does the same."""
    out = node.outputs[0]
    source = node.operands[-1] if node.operands else None
    if (
        node.op in ("clone", "to_copy", "copy_")
        and source
        and source.kind is out.kind
        and source.buffer is not out.buffer
    ):
        return Node("copy", [source], node.outputs, creates=node.creates)
    if node.op == "sum" and source and is_wide_float(source) and source.shape:
        return Node("total", node.args, node.outputs)
    return node


class _Writer:
    """Each of its methods appends the instructions for one sort of step, and returns what `explain` says of them."""

    def __init__(self, graph: Graph, plan: Plan) -> None:
        self.graph, self.place, self.registers, self.program = graph, plan.place, plan.registers, _native.Program()

    def strided(self, value: Value) -> tuple[int, int, Sequence[int]]:
        return *self.place(value), value.strides

    def empty(self, node: Node) -> str:
        return ""

    def copy(self, node: Node) -> str:
        out = node.outputs[0]
        self.program.copy(out.item_size, out.shape, self.strided(out), self.strided(node.args[0].expanded(out.shape)))
        return "copy"

    def total(self, node: Node) -> str:
        input, dims, _ = node.args
        strides, step = [], input.item_size
        for dim, length in list(enumerate(input.shape))[::-1]:
            is_summed = dim in dims or dim - len(input.shape) in dims
            strides.append(0 if is_summed else step)
            step *= 1 if is_summed else length
        self.program.sum(
            input.item_size, input.shape, (*self.place(node.outputs[0]), strides[::-1]), self.strided(input)
        )
        return "sum"

    def product(self, node: Node) -> str:
        a, b, bias, addend, activation = node.args
        out = node.outputs[0]
        if addend and self.place(addend) != self.place(out):
            self.copy(Node("copy", [addend.viewed(out.shape, out.strides)], [out]))
        (m, k), n = a.shape, b.shape[1]
        places = self.strided(a), self.strided(b), self.place(out), bias and self.place(bias)
        self.program.multiply(out.item_size, m, n, k, *places, addend is not None, VECTOR_OPS.get(activation, -1))
        return " + ".join(filter(None, ["product", bias and "bias", addend and "add", activation]))

    def call(self, node: Node) -> str:
        def argument(arg: Any) -> tuple[int, Any, int, int]:
            if type(arg) is Value:
                return OPERAND, arg[2:], *self.place(arg)
            return (SCALAR, None, arg.number, 0) if type(arg) is Scalar else (ATTRIBUTE, arg, 0, 0)

        assert node.kernel is not None
        has_target = node.kernel[1] is not None or not node.creates
        target = argument(node.outputs[0]) if has_target else None
        results = [] if has_target else [(self.place(value)[0], value[2:]) for value in node.outputs]
        self.program.call(*node.kernel, list(map(argument, node.args)), target, results)
        return convolutions.describe(node) if node.op == "convolution" else node.op

    def chain(self, chain: Chain) -> str:
        streams: dict[tuple[int, int, Access], int] = {}

        def source(arg: Any, access: Access) -> int:
            if type(arg) is Scalar:
                place = self.graph.slot_count + (chain.item_size == 8), arg.number * chain.item_size
            elif arg.buffer in self.registers:
                return ~self.registers[arg.buffer]
            else:
                place = self.place(arg)
            return streams.setdefault((*place, access), len(streams))

        links = []
        for node, (is_per_row, listed) in zip(chain.nodes, chain.links):
            accesses = iter(listed)
            args = (node.outputs[0], *(node.operands if node.op in ROW_OPS else node.args))
            sources = [source(arg, "one" if type(arg) is Scalar else next(accesses)) for arg in args]
            links.append((ROW_OPS.get(node.op) or VECTOR_OPS[node.op], is_per_row, sources))
        sizes, strides = _joined_dims(chain, [access for _, _, access in streams])
        self.program.chain(chain.item_size, sizes, [(*key[:2], own) for key, own in zip(streams, strides)], links)
        return ", ".join([node.op for node in chain.nodes])


def _joined_dims(chain: Chain, accesses: Sequence[Access]) -> tuple[list[int], list[list[int]]]:
    """The fewest dimensions, but two at least, that step through every stream as the chain's shape does."""
    if chain.is_flat:
        return [chain.size, 1], [[chain.item_size * (access == "flat"), 0] for access in accesses]
    given = [chain.strides(access) for access in accesses]
    sizes: list[int] = []
    strides: list[list[int]] = [[] for _ in given]
    for dim in chain.order:
        may_join = len(sizes) > chain.has_rows
        if may_join and all(own[dim] == joined[-1] * sizes[-1] for own, joined in zip(given, strides)):
            sizes[-1] *= chain.shape[dim]
            continue
        sizes.append(chain.shape[dim])
        for own, joined in zip(given, strides):
            joined.append(own[dim])
    missing = max(2 - len(sizes), 0)
    return sizes + [1] * missing, [joined + [0] * missing for joined in strides]


def lower(graph: Graph, given: Sequence[Node | Chain]) -> tuple[_native.Program, str]:
    steps = [step if isinstance(step, Chain) else _simplified(step) for step in given]
    plan = Plan(graph, steps)
    writer = _Writer(graph, plan)
    program, lines = writer.program, []
    if plan.shared_bytes:
        program.allocate(plan.shared, plan.shared_bytes)
    for step, allocated, released in zip(steps, plan.allocated, plan.released):
        for number, nbytes in allocated:
            program.allocate(number, nbytes)
        write: Callable[[Any], str] = (
            writer.chain if isinstance(step, Chain) else writer.call if step.kernel else getattr(writer, step.op)
        )
        if said := write(step):
            lines.append(f"{said} -> {(step.nodes[-1] if isinstance(step, Chain) else step).outputs[0]}")
        for number in released:
            program.release(number)
    program.buffer_count, program.constants = plan.count, graph.constants
    program.assumptions = [(number, float(value)) for number, value in graph.assumed]
    return program, "\n".join(lines)
