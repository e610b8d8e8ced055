"""Planning the memory of a list of instructions, and building the native program."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base.quiet import quietly
from rushlight._memory.layout import span, strides_of
from rushlight.compiler._capture.lowering import Instruction
from rushlight.compiler._capture.passes import Users
from rushlight.compiler._capture.places import Place, Storage

# A larger temporary is taken from the buffer cache in each run, which calls share, at a cost that is small beside it.
_LARGEST_PLANNED = 1 << 17


def _bytes_of(storage: Storage) -> int:
    return span(storage.model.shape, strides_of(storage.model)) * storage.model.itemsize


class Assembly:
    """A temporary that Python never gets to see lives in a buffer of the program's own, which later ones reuse."""

    def __init__(self, inputs: Sequence[Place], program: Sequence[Instruction]) -> None:
        self.replay = _native.Replay()
        # For each handover, the range of the instructions before it and the range of its exports.
        self.bounds: list[tuple[int, int, int, int]] = []
        self.planned_bytes = self.temporary_bytes = self.buffer_count = 0
        self._numbers = {place.origin: self.replay.storage(place.model, False) for place in inputs}
        self._free: dict[int, list[int]] = defaultdict(list)
        self._planned: dict[Storage, int] = {}
        self._users = Users(program)
        self._shown = {place.storage for each in program if each.kind == "handover" for place in each.reads()}
        for each in program:
            self._add(each)
            for storage in dict.fromkeys(place.storage for place in (*each.reads(), *each.outs)):
                if self._users.of[storage][-1] is each:
                    self._retire(storage)

    def _provide(self, storage: Storage, by_call: bool) -> int:
        if storage.fixed is not None:
            return self.replay.storage(storage.fixed, True)
        size = 1 << max(_bytes_of(storage) - 1, 63).bit_length()
        self.temporary_bytes += _bytes_of(storage)
        if by_call or storage in self._shown or size > _LARGEST_PLANNED:
            number = self.replay.storage(storage.model, False)
            if not by_call:
                self.replay.allocate(number)
            return number
        self._planned[storage] = size
        if self._free[size]:
            return self._free[size].pop()
        self.planned_bytes, self.buffer_count = self.planned_bytes + size, self.buffer_count + 1
        return self.replay.storage(quietly(np.zeros, size, np.uint8), True)

    def _retire(self, storage: Storage) -> None:
        if storage in self._planned:
            self._free[self._planned[storage]].append(self._numbers[storage])
        elif storage.is_temporary and storage not in self._shown and storage in self._numbers:
            self.replay.release(self._numbers[storage])

    def _number(self, storage: Storage, by_call: bool = False) -> int:
        if storage not in self._numbers:
            self._numbers[storage] = self._provide(storage, by_call)
        return self._numbers[storage]

    def _native_form(self, operand: Any) -> Any:
        return (self._number(operand.storage), operand.offset, operand.model) if type(operand) is Place else operand

    def _add(self, each: Instruction) -> None:
        replay, convert = self.replay, self._native_form
        operands = [convert(operand) for operand in each.operands]
        if each.kind == "handover":
            first, first_export = self.bounds[-1][1::2] if self.bounds else (0, 0)
            for operand in operands:
                replay.export(operand)
            self.bounds.append((first, len(replay), first_export, first_export + len(operands)))
        elif each.kind == "call":
            places = [(at, operands[at]) for at, operand in enumerate(each.operands) if type(operand) is Place]
            made = [] if each.accumulate else [place.storage for place in each.outs]
            results = [self._number(x, by_call=True) if len(self._users.of[x]) > 1 else -1 for x in made]
            options = [None if type(x) is Place else x for x in each.operands]
            replay.call(each.function, options, places, results, each.finished)
        elif each.kind == "chain":
            links = [(link.name, convert(link.outs[0]), [*map(convert, link.operands)]) for link in each.links]
            replay.chain(each.function.model.size, each.function.model.itemsize, links)
        elif each.kind == "elementwise":
            replay.elementwise(each.name, convert(each.outs[0]), operands)
        elif each.kind == "product":
            replay.product(
                convert(each.outs[0]), operands[0], operands[1], operands[2], each.accumulate, each.activation
            )
        else:
            getattr(replay, each.kind)(convert(each.outs[0]), *operands)
