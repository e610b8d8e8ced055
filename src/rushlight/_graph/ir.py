"""A graph: nodes in the order in which they take effect, over values that are ways of looking at buffers.

A view is only another value in the same buffer, so whatever reads or writes a buffer is known to depend on the others
that do. Most buffers are written once, by the node that creates them. A node that does not create its outputs writes
into a buffer that was there before.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from rushlight._core.kinds import Kind
from rushlight._memory.layout import Shape


class Buffer:
    """A block of memory. One that is an input or an output has a `slot`, by which the caller knows it."""

    __slots__ = ("is_input", "is_output", "nbytes", "slot")

    def __init__(self, nbytes: int, slot: int = -1, *, is_input: bool = False, is_output: bool = False) -> None:
        self.nbytes, self.slot, self.is_input, self.is_output = nbytes, slot, is_input, is_output

    @property
    def is_temporary(self) -> bool:
        return not (self.is_input or self.is_output)


class Value(NamedTuple):
    """Elements of a buffer. The offset and the strides count bytes."""

    buffer: Buffer
    offset: int
    kind: Kind
    shape: Shape
    strides: Shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def item_size(self) -> int:
        return self.kind.dtype.itemsize

    @property
    def is_contiguous(self) -> bool:
        expected = self.kind.dtype.itemsize
        for length, stride in zip(self.shape[::-1], self.strides[::-1]):
            if length != 1 and stride != expected:
                return False
            expected *= length
        return True

    @property
    def fills_buffer(self) -> bool:
        """For a value that is written, and so has no two elements in one place."""
        return self.size * self.item_size == self.buffer.nbytes

    def viewed(self, shape: Shape, strides: Shape, shift: int = 0) -> Value:
        return Value(self.buffer, self.offset + shift, self.kind, shape, strides)

    def transposed(self) -> Value:
        *lengths, rows, columns = self.shape
        *steps, down, along = self.strides
        return self.viewed((*lengths, columns, rows), (*steps, along, down))

    def narrowed(self, dim: int, start: int, length: int) -> Value:
        shape = list(self.shape)
        shape[dim] = length
        return self.viewed(tuple(shape), self.strides, start * self.strides[dim])

    def expanded(self, shape: Shape) -> Value:
        """As broadcast to `shape`, with no stride along any dimension of length 1."""
        own = [0 if length == 1 else stride for length, stride in zip(self.shape, self.strides)]
        return self.viewed(shape, (0,) * (len(shape) - len(own)) + tuple(own))

    def __str__(self) -> str:
        return f"{self.kind.dtype.name}{list(self.shape)}"


def row_major(shape: Shape, item_size: int) -> Shape:
    strides = []
    for length in shape[::-1]:
        strides.append(item_size)
        item_size *= length
    return tuple(strides[::-1])


def new_value(kind: Kind, shape: Shape, strides: Shape | None = None) -> Value:
    """A dense value in a temporary buffer of its own."""
    item_size = kind.dtype.itemsize
    return Value(Buffer(math.prod(shape) * item_size), 0, kind, shape, strides or row_major(shape, item_size))


class Scalar(NamedTuple):
    """A Python number that is an input, with the value that it had when the graph was recorded."""

    number: int
    value: float


class Node:
    """One call. `op` is the name of a primitive, of an op of the vector table, or of something that passes have fused.

    `kernel` can run the call as it stands: a primitive, and the number of its plan if it is pointwise.
    """

    __slots__ = ("args", "creates", "kernel", "op", "operands", "outputs")

    def __init__(
        self,
        op: str,
        args: Sequence[Any],
        outputs: Sequence[Value],
        *,
        creates: bool = True,
        kernel: tuple[Any, int | None] | None = None,
    ) -> None:
        self.op, self.args, self.outputs, self.creates, self.kernel = op, args, outputs, creates, kernel
        self.operands: list[Value] = [arg for arg in args if type(arg) is Value]

    def moved(self, homes: dict[Buffer, Buffer]) -> Node:
        """The same call, with each of `homes` in place of its key."""
        if not any(value.buffer in homes for value in (*self.operands, *self.outputs)):
            return self
        args, outputs = (
            [Value(homes[each[0]], *each[1:]) if type(each) is Value and each[0] in homes else each for each in values]
            for values in (self.args, self.outputs)
        )
        return Node(self.op, args, outputs, creates=self.creates, kernel=self.kernel)


class Graph:
    def __init__(self, nodes: list[Node], slot_count: int, scalar_count: int, *, may_assume: bool = True) -> None:
        self.nodes, self.slot_count, self.scalar_count, self.may_assume = nodes, slot_count, scalar_count, may_assume
        self.constants: list[float] = []
        # The scalars that must keep their values for this graph to be right.
        self.assumed: set[Scalar] = set()

    def constant(self, value: float) -> Scalar:
        self.constants.append(value)
        return Scalar(self.scalar_count + len(self.constants) - 1, value)

    def assume(self, scalars: Iterable[Scalar]) -> bool:
        """Take these to stay as they are, if that is allowed."""
        varying = [scalar for scalar in scalars if scalar.number < self.scalar_count]
        if self.may_assume:
            self.assumed.update(varying)
        return self.may_assume or not varying


class Uses:
    """The positions of the nodes that read and that write each buffer."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.readers: dict[Buffer, list[int]] = {}
        self.writers: dict[Buffer, list[int]] = {}
        for position, node in enumerate(nodes):
            for value in node.operands:
                self.readers.setdefault(value.buffer, []).append(position)
            for value in node.outputs:
                self.writers.setdefault(value.buffer, []).append(position)

    def sole_source(self, value: Any) -> int | None:
        """Where `value` is made, if it is all of a result that is read once and never written again."""
        if type(value) is not Value or not value.buffer.is_temporary or len(self.readers[value.buffer]) != 1:
            return None
        position, *later = self.writers[value.buffer]
        made, *others = self.nodes[position].outputs
        is_same = made == value or (made[1:3] == value[1:3] and made.size == value.size and _both_flat(made, value))
        return position if is_same and not later and not others else None

    def stay_between(self, values: Iterable[Any], first: int, last: int) -> bool:
        """Whether what is read at `first` can as well be read at `last`."""
        written = (self.writers.get(value.buffer, ()) for value in values if type(value) is Value)
        return not any(first < position <= last for positions in written for position in positions)


def _both_flat(first: Value, second: Value) -> bool:
    return first.is_contiguous and second.is_contiguous
