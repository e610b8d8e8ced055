"""Where each buffer lies, and when memory is taken and given back.

A buffer that never leaves its chain lies in a register. A result takes over the memory of an operand that ends there.
Small temporaries share one block, in which the place that was freed last is used first, being still in cache.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rushlight import _native
from rushlight._graph.ir import Buffer, Graph, Node, Value
from rushlight._graph.passes.chains import Chain

_SMALL_BYTES = 1 << 16
_ALIGNMENT = 64


def _nodes_of(step: Node | Chain) -> Sequence[Node]:
    return step.nodes if isinstance(step, Chain) else [step]


def kernel_allocates(step: Node | Chain) -> bool:
    return isinstance(step, Node) and step.creates and step.kernel is not None and step.kernel[1] is None


class Plan:
    """Frames number their buffers: the slots, the two tables of scalars, the shared block, and then the others."""

    def __init__(self, graph: Graph, steps: Sequence[Node | Chain]) -> None:
        self.shared = graph.slot_count + 2
        self.shared_bytes, self.count = 0, self.shared + 1
        self.registers: dict[Buffer, int] = {}
        # Before and after each step.
        self.allocated: list[list[tuple[int, int]]] = [[] for _ in steps]
        self.released: list[list[int]] = [[] for _ in steps]
        self._homes: dict[Buffer, Buffer] = {}
        self._places: dict[Buffer, tuple[int, int]] = {}
        # The step, and the link within it, at which each buffer is last used.
        self._ends = {
            value.buffer: (position, link)
            for position, step in enumerate(steps)
            for link, node in enumerate(_nodes_of(step))
            for value in (*node.operands, *node.outputs)
        }
        births = [list(self._created(position, step)) for position, step in enumerate(steps)]
        self._place(steps, births)

    def place(self, value: Value) -> tuple[int, int]:
        """A buffer of the frame, and an offset from its address."""
        buffer = value.buffer
        number, offset = (buffer.slot, 0) if buffer.is_input else self._places[self._homes.get(buffer, buffer)]
        return number, offset + value.offset

    def _created(self, position: int, step: Node | Chain) -> Iterator[Buffer]:
        """The buffers for which `step` needs new memory."""
        free = list(range(_native.CHAIN_REGISTERS))
        for link, node in enumerate(_nodes_of(step)):
            for new in [value.buffer for value in node.outputs] if node.creates else ():
                if isinstance(step, Chain) and free and new.is_temporary and self._ends[new][0] == position:
                    self.registers[new] = free.pop()
                elif old := self._find_ended(position, step, link, new):
                    self._homes[new] = self._homes.get(old, old)
                    self._ends[old] = (-1, -1)
                else:
                    yield new
            ended = {value.buffer for value in node.operands if self._ends[value.buffer] == (position, link)}
            free += sorted([self.registers[buffer] for buffer in ended if buffer in self.registers])

    def _find_ended(self, position: int, step: Node | Chain, link: int, new: Buffer) -> Buffer | None:
        """A temporary whose elements are last read just before those of `new` are written in their place."""
        if isinstance(step, Chain):
            alike = [old for old, ways in step.accesses.items() if ways == step.accesses[new]]
        else:
            addend = step.args[3] if step.op == "product" else None
            alike = [addend.buffer] if addend and addend.offset == 0 else []
        for old in alike:
            is_free = old.is_temporary and old is not new and old not in self.registers
            if is_free and old.nbytes == new.nbytes and (position, 0) <= self._ends[old] <= (position, link):
                return old
        return None

    def _place(self, steps: Sequence[Node | Chain], births: Sequence[Sequence[Buffer]]) -> None:
        ends: dict[Buffer, int] = {}
        slots = {}
        for buffer, (position, _) in self._ends.items():
            home = self._homes.get(buffer, buffer)
            ends[home] = max(ends.get(home, -1), position)
            if buffer.is_output:
                slots[home] = buffer.slot
        deaths: list[list[Buffer]] = [[] for _ in steps]
        for home, position in ends.items():
            if home not in slots and home not in self.registers:
                deaths[position].append(home)

        vacant: dict[int, list[int]] = {}
        for position, step in enumerate(steps):
            by_kernel = kernel_allocates(step)
            for home in births[position]:
                if home.nbytes <= _SMALL_BYTES and home not in slots and not by_kernel:
                    self._places[home] = self.shared, self._take_shared(vacant, _rounded(home.nbytes))
                    continue
                self._places[home] = slots.get(home, self.count), 0
                self.count += home not in slots
                if not by_kernel:
                    self.allocated[position].append((self._places[home][0], home.nbytes))
            for home in deaths[position]:
                number, offset = (home.slot, 0) if home.is_input else self._places[home]
                if number == self.shared:
                    vacant.setdefault(_rounded(home.nbytes), []).append(offset)
                elif not home.is_input or home.nbytes > _SMALL_BYTES:
                    self.released[position].append(number)

    def _take_shared(self, vacant: dict[int, list[int]], nbytes: int) -> int:
        if offsets := vacant.get(nbytes):
            return offsets.pop()
        self.shared_bytes += nbytes
        return self.shared_bytes - nbytes


def _rounded(nbytes: int) -> int:
    return -(-nbytes // _ALIGNMENT) * _ALIGNMENT
