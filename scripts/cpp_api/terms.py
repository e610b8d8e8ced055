"""What an expression is while it is being translated."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


class Untranslatable(Exception):
    """C++ cannot say this."""


@dataclass(eq=False)
class Known:
    """A value that is the same in every call."""

    value: Any


@dataclass(eq=False)
class Code:
    """C++ that gives a `Value` or, if `is_bare`, a bool that converts to one."""

    text: str
    is_bare: bool = False
    # Set for `type(x)`, so that a comparison with a class can test `x`.
    type_of: Code | None = None


@dataclass(eq=False)
class Group:
    """A tuple or a list of known length, which is built only where it is needed as a whole."""

    items: list[Term]


@dataclass(eq=False)
class Keywords:
    items: dict[str, Term]


@dataclass(eq=False)
class Spread:
    """Starred arguments whose number is not known."""

    sequence: Code


Term = Known | Code | Group | Keywords


def parts_of(term: Term) -> list[Term] | None:
    if isinstance(term, Known) and isinstance(term.value, tuple | list | range):
        return [Known(each) for each in term.value]
    return term.items if isinstance(term, Group) else None


def grouped(items: list[Term]) -> Term:
    known = [each.value for each in items if isinstance(each, Known)]
    return Known(tuple(known)) if len(known) == len(items) else Group(items)


def truth_of(term: Term) -> bool | None:
    """None if only the run can tell."""
    if isinstance(term, Code):
        return None
    return bool(term.value if isinstance(term, Known) else term.items)
