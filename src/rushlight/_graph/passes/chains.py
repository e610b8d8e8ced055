"""Gathering elementwise ops, and sums along rows, into chains that pass over memory once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from rushlight import _native
from rushlight._base import dtypes
from rushlight._graph.ir import Buffer, Node, Scalar, Value, new_value, row_major
from rushlight._memory.layout import Shape

VECTOR_OPS: dict[str, int] = _native.vector_ops()
ROW_OPS = {"sum": -1, "mean": -2}
_LONGEST = 64

# How a chain steps through a value: in order, not at all, or by these strides along the chain's shape.
Access = Literal["flat", "one"] | Shape


def is_wide_float(value: Value) -> bool:
    return value.kind.dtype is dtypes.float32 or value.kind.dtype is dtypes.float64


def _reduces_rows(node: Node) -> bool:
    if node.op not in ROW_OPS:
        return False
    input, dims, _ = node.args
    fits = bool(input.shape) and 1 < input.shape[-1] <= _native.CHAIN_REGISTER_BYTES // input.item_size
    return fits and tuple(dims) == (len(input.shape) - 1,) and input.strides[-1] == input.item_size


class Chain:
    """Nodes that step through one shape together. A *row* is a line along its last dimension."""

    def __init__(self, model: Value, in_order: bool) -> None:
        self.kind, self.shape, self.size, self.item_size = model.kind, model.shape, model.size, model.item_size
        # Until a value is broadcast, any shape of the same size will do.
        self.is_flat = self.in_order = in_order
        self.has_rows = False
        # The dimensions that are stepped along, from the innermost.
        self.order = [dim for dim in range(len(model.shape))[::-1] if model.shape[dim] > 1]
        if not in_order:
            self.order.sort(key=model.strides.__getitem__)
        self.nodes: list[Node] = []
        # For each node: whether it gives one value per row, and the access to its output and to each operand.
        self.links: list[tuple[bool, list[Access]]] = []
        self.accesses: dict[Buffer, set[tuple[int, Access]]] = {}
        self.written: set[Buffer] = set()

    def take(self, node: Node) -> bool:
        """Append `node` if each tile would then give what the whole ops do."""
        out, reduces = node.outputs[0], node.op in ROW_OPS
        shape = node.args[0].shape if reduces else out.shape
        is_per_row = reduces or (self.has_rows and shape == (*self.shape[:-1], 1))
        if is_per_row and not reduces:
            shape = self.shape
        if reduces:
            out = out.viewed((*shape[:-1], 1), (*out.strides[: len(shape) - 1], 0))
        size = node.args[0].size if reduces else self.size if is_per_row else out.size
        if out.kind is not self.kind or size != self.size or len(self.nodes) == _LONGEST:
            return False
        values = [out, *node.operands]
        accesses = [self._access(value, shape) for value in values]
        is_flat = not reduces and all(type(access) is str for access in accesses)
        if not is_flat and shape != self.shape and not self.is_flat:
            return False
        order = self.order if shape == self.shape or is_flat else [d for d in range(len(shape))[::-1] if shape[d] > 1]
        if (reduces and not self.in_order) or not self._suits_tiles(accesses, order, is_per_row):
            return False
        if not self._keeps_apart(values, accesses):
            return False

        if not is_flat:
            self.shape, self.order, self.is_flat = shape, order, False
        self.has_rows |= reduces
        self.nodes.append(node)
        self.links.append((is_per_row, accesses))
        self.written.add(out.buffer)
        for value, access in zip(values, accesses):
            self.accesses.setdefault(value.buffer, set()).add((value.offset, access))
        return True

    def strides(self, access: Access) -> Shape:
        if isinstance(access, tuple):
            return access
        return row_major(self.shape, self.item_size) if access == "flat" else (0,) * len(self.shape)

    def _access(self, value: Value, shape: Shape) -> Access:
        if (size := value.size) == 1:
            return "one"
        if size == self.size and value.is_contiguous:
            return "flat"
        strides = value.expanded(shape).strides
        return strides if any(strides) else "one"

    def _suits_tiles(self, accesses: Sequence[Access], order: Sequence[int], is_per_row: bool) -> bool:
        """Whether, along the innermost dimension, the output is contiguous and each operand is too or repeats."""
        if not order or (self.in_order and all(type(access) is str for access in accesses)):
            return True
        steps = [self._step(access, order[0]) for access in accesses]
        return (is_per_row or steps[0] == self.item_size) and all(step in (0, self.item_size) for step in steps)

    def _step(self, access: Access, dim: int) -> int:
        return (
            self.item_size
            if access == "flat" and self.in_order
            else 0
            if access == "one"
            else self.strides(access)[dim]
        )

    def _keeps_apart(self, values: Sequence[Value], accesses: Sequence[Access]) -> bool:
        """Whether every buffer that is written is only ever stepped through in one way."""
        for value, access in zip(values, accesses):
            own = (value.offset, access)
            if value.buffer is values[0].buffer and own != (values[0].offset, accesses[0]):
                return False
            is_written = value.buffer is values[0].buffer or value.buffer in self.written
            others = self.accesses.get(value.buffer, set()) - {own} if is_written else ()
            if not all(self._are_halves(own, other) for other in others):
                return False
        return True

    def _are_halves(self, first: tuple[int, Access], second: tuple[int, Access]) -> bool:
        """Whether the two are the halves of the same rows, and so share no element."""
        strides = first[1]
        if not isinstance(strides, tuple) or strides != second[1] or strides[-1] != self.item_size:
            return False
        width = self.shape[-1] * self.item_size
        return abs(first[0] - second[0]) == width and not any(stride % (2 * width) for stride in strides[:-1])


def _as_link(node: Node) -> Node | None:
    """`node` as a chain would hold it, or None if none can."""
    out = node.outputs[0]
    if node.op in ("full", "fill_") and type(node.args[-1]) is Scalar:
        node = Node("convert", node.args[-1:], node.outputs, creates=node.creates, kernel=None)
    is_pointwise = node.op in VECTOR_OPS and (node.kernel is None or node.kernel[1] is not None)
    if not is_wide_float(out) or any(value.kind is not out.kind for value in node.operands):
        return None
    has_numbers = all(type(arg) in (Value, Scalar) for arg in node.args)
    return node if (is_pointwise and has_numbers) or _reduces_rows(node) else None


def _started(link: Node) -> Chain | None:
    model = link.args[0] if link.op in ROW_OPS else link.outputs[0]
    chain = Chain(model, link.op in ROW_OPS or model.is_contiguous)
    return chain if chain.take(link) else None


def _gathered(link: Node) -> list[Node | Chain]:
    """For a node that a pattern made, which has no kernel to fall back on: the same by way of contiguous copies."""
    out = link.outputs[0]
    copies = {value: new_value(out.kind, out.shape) for value in link.operands}
    result = new_value(out.kind, out.shape)
    chain = _started(Node(link.op, [copies.get(arg, arg) for arg in link.args], [result]))
    assert chain is not None
    before = [Node("copy", [value], [copy]) for value, copy in copies.items()]
    return [*before, chain, Node("copy", [result], [out], creates=link.creates)]


def form_chains(nodes: Sequence[Node]) -> list[Node | Chain]:
    """Move each node that can be a link up to the chain on which it depends, or else to the newest."""
    steps: list[Node | Chain] = []
    written_at: dict[Buffer, int] = {}
    used_at: dict[Buffer, int] = {}
    for node in nodes:
        position = None
        if link := _as_link(node):
            earliest = max(
                [used_at.get(node.outputs[0].buffer, -1), *[written_at.get(x.buffer, -1) for x in node.operands]]
            )
            for candidate in dict.fromkeys([earliest, len(steps) - 1]):
                if candidate >= 0 and isinstance(step := steps[candidate], Chain) and step.take(link):
                    position = candidate
                    break
        if position is None:
            chain = _started(link) if link else None
            steps += [chain] if chain else _gathered(link) if link and node.kernel is None else [node]
            position = len(steps) - 1
        for value in node.outputs:
            written_at[value.buffer] = used_at[value.buffer] = position
        for value in node.operands:
            used_at[value.buffer] = max(used_at.get(value.buffer, -1), position)
    return steps
