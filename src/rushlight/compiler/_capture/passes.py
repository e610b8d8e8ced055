"""Rewrites of a list of instructions that keep its results."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from rushlight import _native
from rushlight.compiler._capture.lowering import Instruction
from rushlight.compiler._capture.places import Place, Storage


def optimize(program: Sequence[Instruction]) -> list[Instruction]:
    program = _without_dead_code(program)
    return _with_chains(_with_folded_products(_without_last_copies(program)))


def _without_dead_code(program: Sequence[Instruction]) -> list[Instruction]:
    needed: set[Storage] = set()
    kept = []
    for each in reversed(program):
        if each.has_effects or any(out.storage in needed or not out.storage.is_temporary for out in each.outs):
            needed.update(place.storage for place in each.reads())
            kept.append(each)
    return kept[::-1]


class Users:
    """The instructions that touch each storage, in order."""

    def __init__(self, program: Sequence[Instruction]) -> None:
        self.of: dict[Storage, list[Instruction]] = defaultdict(list)
        for each in program:
            for storage in {place.storage for place in (*each.reads(), *each.outs)}:
                self.of[storage].append(each)

    def ends_at(self, place: Place, instruction: Instruction) -> bool:
        """Whether nothing can see the memory of `place` after `instruction`."""
        users = self.of[place.storage]
        shown = any(each.kind == "handover" for each in users)
        return place.storage.is_temporary and users[-1] is instruction and not shown and place.fills_storage()

    def merge(self, new: Place, old: Place) -> None:
        """`new` goes on in the memory of `old`."""
        self.of[old.storage] += self.of.pop(new.storage)
        new.storage.merged_into = old.storage


def _same_layout(first: Place, second: Place) -> bool:
    a, b = first.model, second.model
    return (
        first.kind is second.kind
        and a.shape == b.shape
        and (a.strides == b.strides or (a.flags.c_contiguous and b.flags.c_contiguous))
    )


def _without_last_copies(program: Sequence[Instruction]) -> list[Instruction]:
    """A clone of something that is never used again takes over its memory."""
    users, kept = Users(program), []
    for each in program:
        if (
            each.name == "clone"
            and _same_layout(each.outs[0], each.operands[0])
            and users.ends_at(each.operands[0], each)
        ):
            users.merge(each.outs[0], each.operands[0])
        else:
            kept.append(each)
    return kept


def _with_folded_products(program: Sequence[Instruction]) -> list[Instruction]:
    """A product applies its own activation; a product that is only added goes into the sum."""
    users, order = Users(program), {each: place for place, each in enumerate(program)}
    folded = set()
    for each in program:
        if each.kind != "product" or len(users.of[each.outs[0].storage]) != 2:
            continue
        storage = each.outs[0].storage
        user = users.of[storage][1]
        own = [x for x in user.reads() if x.storage is storage]
        if user.kind != "elementwise" or user in folded or len(own) != 1:
            continue
        if not (users.ends_at(own[0], user) and own[0].model.flags.c_contiguous and _same_layout(own[0], user.outs[0])):
            continue
        if len(user.operands) == 1:
            each.activation = user.name
            users.merge(user.outs[0], own[0])
            folded.add(user)
        elif user.name == "add" and each.operands[2] is None:
            total = user.operands[user.operands[0] is own[0]]
            if type(total) is not Place or not _same_layout(total, own[0]) or not users.ends_at(total, user):
                continue
            # The sum changes when the product runs, so everything else must be finished with it by then.
            if all(other is user or order[other] < order[each] for other in users.of[total.storage]):
                each.accumulate = True
                users.merge(own[0], total)
                users.merge(user.outs[0], total)
                folded.add(user)
    return [each for each in program if each not in folded]


def _is_flat(instruction: Instruction) -> bool:
    """Whether an elementwise op can take its operands as plain runs of numbers."""
    if instruction.kind != "elementwise" or instruction.name == "where":
        return False
    size = instruction.outs[0].model.size
    return all(
        x.model.flags.c_contiguous and x.model.size in (size, 1) for x in (*instruction.outs, *instruction.reads())
    )


def _continues(chain: Instruction, link: Instruction) -> bool:
    first, out = chain.links[0].outs[0], link.outs[0]
    if out.kind is not first.kind or out.model.size != first.model.size:
        return False
    # A block of an earlier result is ready only for the same block of a later one.
    made = {place.storage for place in chain.outs}
    return all(x.storage not in made or (x.model.size == out.model.size and not x.offset) for x in link.reads())


def _with_chains(program: Sequence[Instruction]) -> list[Instruction]:
    chained: list[Instruction] = []
    for each in program:
        if not _is_flat(each):
            chained.append(each)
            continue
        if not chained or chained[-1].kind != "chain" or not _continues(chained[-1], each):
            chained.append(Instruction("chain", "", [], []))
        chain = chained[-1]
        chain.links.append(each)
        chain.outs += each.outs
        chain.operands += each.reads()
    users = Users(chained)
    for chain in chained:
        if chain.kind == "chain":
            _use_registers(chain, users)
    return chained


def _use_registers(chain: Instruction, users: Users) -> None:
    """What only passes between links never needs more memory than one block. In the links it becomes an int."""
    last_use = {place.storage: link for link in chain.links for place in link.reads()}
    free, held = list(range(_native.CHAIN_REGISTERS)), dict[Storage, int]()
    for link in chain.links:
        storage, finished = link.outs[0].storage, {x.storage for x in link.reads() if last_use[x.storage] is link}
        link.operands = [held.get(x.storage, x) if type(x) is Place else x for x in link.operands]
        if free and users.of[storage] == [chain]:
            link.outs = [held.setdefault(storage, free.pop())]  # type: ignore[list-item]
        free += [held[each] for each in finished if each in held]
    chain.name = " > ".join(link.name for link in chain.links)
    chain.function = chain.outs[0]
    chain.outs = [place for place in chain.outs if place.storage not in held]
    chain.operands = [place for place in chain.operands if place.storage not in held]
