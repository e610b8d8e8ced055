"""Reverse rules: finding from their parameter names what to save. native/core/rules.cpp runs them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from rushlight._core.tensor import Tensor, alias_of
from rushlight._dispatch.schemas import schema_of
from rushlight._native import new_output_node
from rushlight._tape.nodes import Node
from rushlight._tape.saving import SavedTensor

if TYPE_CHECKING:
    from rushlight._dispatch.primitive import Primitive

Rule = Callable[..., Any]
_VARIADIC_FLAG = 0x04
_OPERAND_PLACES = {"self": 0, "input": 0, "other": 1, "mat2": 1, "exponent": 1}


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

    def _operand_places(self) -> Sequence[int]:
        recipe = self.recipe
        return [
            place
            for place, edge in enumerate(self.edges)
            if edge is not None or place in recipe.differentiable or place > recipe.starred in recipe.differentiable
        ]

    def __getattr__(self, name: str) -> Any:
        """`_saved_<argument>` and `_raw_saved_<argument>`. An operand that no rule needs is None."""
        form, found, shown = name.partition("_saved_")
        if found and form in ("", "_raw") and self.recipe is not None:
            own, saved = self.recipe.own_name(shown), self.recipe.saved_names
            if own in saved:
                return SavedTensor(self, saved.index(own)) if form else self._shown(own, self._unpack(saved.index(own)))
            if own in [self.recipe.primitive.parameters[place] for place in self.recipe.differentiable]:
                return None
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def __dir__(self) -> list[str]:
        first = self.recipe.primitive.parameters[0]
        shown = {first: "self", f"{first}_shape": "self_sym_sizes"}
        return [*super().__dir__(), *(f"_saved_{shown.get(name, name)}" for name in self.recipe.saved_names)]

    def _shown(self, name: str, value: Any) -> Any:
        if name == "result" and isinstance(value, Tensor):
            value = alias_of(value)
            value._node = self if self.kind is not None else new_output_node(self, 0, value)
        return value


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
        last = ["extras"] if self.keeps_extras else ["result"] if self.keeps_result else []
        self.saved_names = [*kept, *(f"{name}_shape" for name in measured), *last]
        # For each rule: its operand, and where among the saved values its arguments are.
        self.steps = [
            (operand, rule, [self.saved_names.index(name) for name in names])
            for operand, (rule, names) in enumerate(zip(rules, asked))
            if rule is not None
        ]

    @cached_property
    def differentiable(self) -> list[int]:
        """The places of the parameters that can have a gradient."""
        primitive = self.primitive
        names = primitive.parameters
        if primitive.backward is None:
            return [place for place, name in enumerate(names) if f"d_{name}" in primitive.rules]
        schema = schema_of(primitive)
        return [place for place in range(len(names)) if schema[place].role in ("tensor", "optional")]

    def own_name(self, shown: str) -> str:
        """Our name for what PyTorch's nodes save as `shown`."""
        names = self.primitive.parameters
        if shown.endswith("_sym_sizes"):
            return f"{self.own_name(shown.removesuffix('_sym_sizes'))}_shape"
        if self.primitive.shown_as == "addmm" and "weight" in names:
            # PyTorch's `linear` is a product with the transposed weight, added to the bias.
            return {"self": "bias", "mat1": names[0]}.get(shown, shown)
        place = None if shown in names else _OPERAND_PLACES.get(shown)
        return shown if place is None or place >= len(names) else names[place]
