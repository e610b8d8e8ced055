"""Reverse rules: finding from their parameter names what to save. native/core/rules.cpp runs them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from rushlight._tape.nodes import Node

if TYPE_CHECKING:
    from rushlight._dispatch.primitive import Primitive

Rule = Callable[..., Any]
_VARIADIC_FLAG = 0x04


def parameter_names(function: Callable[..., Any]) -> tuple[tuple[str, ...], bool]:
    """The names of the positional parameters, and whether the last of them is starred."""
    if hasattr(function, "parameters"):
        return function.parameters, getattr(function, "variadic", False)
    code = function.__code__
    variadic = bool(code.co_flags & _VARIADIC_FLAG)
    return code.co_varnames[: code.co_argcount + variadic], variadic


class PrimitiveNode(Node):
    """The node of a primitive's call. Each name has a subclass, since libraries tell nodes apart by their classes."""

    __slots__ = ()


@cache
def _node_class(shown_as: str) -> type[PrimitiveNode]:
    return type(f"{shown_as.title().replace('_', '')}Backward0", (PrimitiveNode,), {"__slots__": ()})


class Recipe:
    """What to save and which rules to run, for one primitive and one choice of operands that need a gradient.

    The saved values are the kept arguments, then the shapes asked for, then the result or its `extras`.
    """

    def __init__(self, primitive: Primitive, needs: Sequence[bool]) -> None:
        self.primitive, self.node_class = primitive, _node_class(primitive.shown_as)
        names = primitive.parameters
        # Where the starred operands begin. They are saved as one tuple.
        self.starred = len(names) - 1 if primitive.variadic else -1
        rules: list[Any]
        if primitive.backward is not None:
            rules, skipped = [primitive.backward], 2
        else:
            rules, skipped = [primitive.rule_for(name) if need else None for name, need in zip(names, needs)], 1
        asked = [parameter_names(rule)[0][skipped:] if rule else () for rule in rules]
        wanted = {name for each in asked for name in each}
        kept = [name for name in names if name in wanted]
        measured = [name for name in names if f"{name}_shape" in wanted and f"{name}_shape" not in names]
        self.kept, self.measured = [names.index(name) for name in kept], [names.index(name) for name in measured]
        self.keeps_result, self.keeps_extras = "result" in wanted, "extras" in wanted
        self.saved_names = [*kept, *(f"{name}_shape" for name in measured), "extras" if self.keeps_extras else "result"]
        # For each rule: its operand, and where among the saved values its arguments are.
        self.steps = [
            (operand, rule, [self.saved_names.index(name) for name in names])
            for operand, (rule, names) in enumerate(zip(rules, asked))
            if rule is not None
        ]
