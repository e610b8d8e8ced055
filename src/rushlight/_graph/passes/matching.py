"""Finding a pattern in a graph.

A pattern is `(op, *arguments)`. An argument is a pattern, whose result nothing else may use; a name, which stands for
the same argument wherever it appears; or a number, which a scalar must be.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from rushlight._graph.ir import Node, Scalar, Uses

Pattern = tuple[Any, ...]

_COMMUTATIVE = frozenset(["add", "mul"])
# Constants are often written to as few digits as float32 holds.
_CLOSE = 1e-7


class Match(NamedTuple):
    named: dict[str, Any]
    positions: tuple[int, ...]  # The root's first.
    numbers: tuple[Scalar, ...]


def matches(pattern: Pattern, position: int, uses: Uses, found: Match | None = None) -> Iterator[Match]:
    node: Node = uses.nodes[position]
    if node.op != pattern[0] or len(node.args) != len(pattern) - 1:
        return
    named, positions, numbers = found or ({}, (), ())
    for args in (node.args, node.args[::-1])[: 1 + (node.op in _COMMUTATIVE)]:
        yield from _match_arguments(pattern[1:], args, uses, Match(named, (*positions, position), numbers))


def _match_arguments(patterns: Pattern, args: Any, uses: Uses, found: Match) -> Iterator[Match]:
    if not patterns:
        yield found
        return
    wanted, arg = patterns[0], args[0]
    options: Any = ()
    if isinstance(wanted, str):
        if found.named.get(wanted, arg) == arg:
            options = [found._replace(named={**found.named, wanted: arg})]
    elif isinstance(wanted, tuple):
        if (source := uses.sole_source(arg)) is not None:
            options = matches(wanted, source, uses, found)
    elif type(arg) is Scalar:
        tolerance = _CLOSE if uses.nodes[found.positions[0]].outputs[0].item_size < 8 else 0
        if abs(arg.value - wanted) <= tolerance * wanted:
            options = [found._replace(numbers=(*found.numbers, arg))]
    for option in options:
        yield from _match_arguments(patterns[1:], args[1:], uses, option)
