"""Reverse rules: finding from their parameter names what to save, and the node that runs them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from rushlight._base.state import current
from rushlight._core.tensor import Tensor, alias_of
from rushlight._tape.nodes import Edges, Node, Output
from rushlight._tape.saving import Packed, freed_error, restore

if TYPE_CHECKING:
    from rushlight._dispatch.primitive import Primitive

Rule = Callable[..., Any]
_VARIADIC_FLAG = 0x04


def parameter_names(function: Callable[..., Any]) -> tuple[tuple[str, ...], bool]:
    """The names of the positional parameters, and whether the last of them is starred."""
    if hasattr(function, "parameters"):
        return function.parameters, False
    code = function.__code__
    variadic = bool(code.co_flags & _VARIADIC_FLAG)
    return code.co_varnames[: code.co_argcount + variadic], variadic


def _picker(places: Sequence[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _places(places: Sequence[int]) -> tuple[int, Callable[[Sequence[Any]], Sequence[Any]]]:
    return places[0] if places else 0, _picker(places)


def _shape_of(value: Any) -> Any:
    return value._array.shape if isinstance(value, Tensor) else None if value is None else ()


class Recipe:
    """What to save and which rules to run, for one primitive and one choice of operands that need a gradient.

    The saved list holds the kept arguments, then the shapes asked for, then the result or its `extras`.
    """

    __slots__ = (
        "joint",
        "keeps_extras",
        "keeps_result",
        "kept",
        "measured",
        "pick",
        "primitive",
        "saves_more",
        "starred",
        "steps",
    )

    def __init__(self, primitive: Primitive, needs: Sequence[bool]) -> None:
        self.primitive = primitive
        names = primitive.parameters
        # Where the starred operands begin. They are saved as one tuple.
        self.starred = len(names) - 1 if primitive.variadic else None
        self.joint = primitive.backward is not None
        rules: list[Any]
        if primitive.backward is not None:
            rules, skipped = [primitive.backward], 2
        else:
            rules, skipped = [primitive.rule_for(name) if need else None for name, need in zip(names, needs)], 1
        asked = [parameter_names(rule)[0][skipped:] if rule else () for rule in rules]
        wanted = {name for each in asked for name in each}
        kept = [name for name in names if name in wanted]
        measured = [name for name in names if f"{name}_shape" in wanted and f"{name}_shape" not in names]
        order = [*kept, *(f"{name}_shape" for name in measured), "extras" if "extras" in wanted else "result"]
        self.kept = [names.index(name) for name in kept]
        self.measured = [names.index(name) for name in measured]
        self.keeps_result, self.keeps_extras = "result" in wanted, "extras" in wanted
        self.pick = _picker(self.kept)
        self.saves_more = bool(measured or primitive.variadic or self.keeps_result or self.keeps_extras)
        # For each rule: its operand, and where in the saved values its arguments are.
        self.steps = [
            (operand, rule, len(names), *_places([order.index(name) for name in names]))
            for operand, (rule, names) in enumerate(zip(rules, asked))
            if rule is not None
        ]

    def save(self, args: Sequence[Any], result: Any) -> list[Any]:
        if self.starred is not None:
            args = (*args[: self.starred], tuple(args[self.starred :]))
        saved = [*self.pick(args)]
        for place in self.measured:
            value = args[place]
            saved.append([_shape_of(each) for each in value] if place == self.starred else _shape_of(value))
        if self.keeps_result:
            # The result points to the node, so the node keeps an alias without history.
            saved.append(tuple(map(alias_of, result)) if type(result) is tuple else alias_of(result))
        elif self.keeps_extras:
            saved.append(result[1:])
        return saved


class PrimitiveNode(Node):
    __slots__ = ("recipe", "saved")

    recipe: Recipe
    saved: Sequence[Any] | None

    def name(self) -> str:
        return f"{self.recipe.primitive.shown_as.title().replace('_', '')}Backward0"

    def propagate(self, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        saved, recipe, time = self.saved, self.recipe, self.time
        if saved is None:
            raise freed_error(self)
        holds_tensors = False
        for value in saved:
            if isinstance(value, Tensor):
                holds_tensors = True
                if value._counter.written_at > time:
                    restore(self, value)
            elif type(value) is Packed or (type(value) is tuple and _has_tensors(value)):
                holds_tensors = True
                saved = [self._restore(each) for each in saved]
                break
        if recipe.keeps_result and current.state.grad_enabled:
            saved = [*saved[:-1], self._with_history(saved[-1])]
        primitive = recipe.primitive
        if primitive.holomorphic and grad._kind.dtype.is_complex:
            grads = primitive.run_rules(recipe, grad.conj(), edges, saved)
            grads = [each if each is None else each.conj() for each in grads]
        else:
            grads = primitive.run_rules(recipe, grad, edges, saved)
        if holds_tensors and not keep:
            self.saved = None
        return grads

    def _restore(self, value: Any) -> Any:
        return tuple([restore(self, each) for each in value]) if type(value) is tuple else restore(self, value)

    def _with_history(self, result: Any) -> Any:
        """The saved result as a tensor that leads back to this node, for derivatives of higher order."""
        if type(result) is not tuple:
            result = alias_of(result)
            result._node = self
            return result
        if self.shape is not None:
            return (self._with_history(result[0]), *result[1:])
        results = tuple(map(alias_of, result))
        for index, each in enumerate(results):
            if self.results[index] is not None:
                each._node = Output(self, index, each)
        return results


def _has_tensors(values: tuple[Any, ...]) -> bool:
    for value in values:  # noqa: SIM110 - a generator would double the cost for a tuple of sizes
        if type(value) is not int and isinstance(value, Tensor | Packed):
            return True
    return False


class MultiResultNode(PrimitiveNode):
    __slots__ = ("results",)
