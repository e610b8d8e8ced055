"""A call's arguments: which are inputs of a replay, and what must be equal for one record to serve two calls."""

from __future__ import annotations

from typing import Any

from rushlight._core.fields import TENSORS
from rushlight._core.tensor import Tensor, alias_of
from rushlight._core.trees import leaves, map_leaves, rebuild
from rushlight._tape.nodes import AccumulateGrad

# Any other tensor, as one that requires grad, is no input: like a parameter, it is part of the record.
is_input = TENSORS.is_plain


class _ByIdentity:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return type(other) is _ByIdentity and other.value is self.value


def signature_of(args: Any, kwargs: Any) -> tuple[Any, tuple[Tensor, ...]]:
    """The part of a record's key that comes from the arguments, and the distinct inputs among them."""
    parts: list[Any] = []
    inputs: list[Tensor] = []
    positions: dict[int, int] = {}
    for value in leaves((args, kwargs)):
        if is_input(value):
            if id(value) not in positions:
                positions[id(value)] = len(inputs)
                inputs.append(value)
            parts.append(positions[id(value)])
        elif isinstance(value, Tensor):
            parts.append(_ByIdentity(value))
        else:
            # 0.0 equals -0.0, and NaN nothing.
            parts.append((type(value), repr(value) if isinstance(value, float | complex) else value))
    nesting = repr(map_leaves(lambda _: 0, (args, kwargs)))
    return (*parts, nesting, TENSORS.layouts(tuple(inputs))), tuple(inputs)


class StandIns:
    """What a recorded call gets for its inputs, so that one is not taken for the same tensor reached by another way."""

    def __init__(self, inputs: tuple[Tensor, ...]) -> None:
        self._inputs, self.tensors = inputs, [alias_of(input) for input in inputs]
        for stand_in in self.tensors:
            stand_in._array = stand_in._array.view()
        self._arrays = [stand_in._array for stand_in in self.tensors]

    def put_into(self, tree: Any) -> Any:
        return _exchanged(tree, dict(zip(map(id, self._inputs), self.tensors)))

    def take_from(self, tree: Any) -> Any:
        return _exchanged(tree, dict(zip(map(id, self.tensors), self._inputs)))

    def pass_changes_on(self) -> bool:
        """Give the inputs what the step did to their stand-ins, values aside, and return whether it did anything."""
        changed = False
        for input, stand_in, array in zip(self._inputs, self.tensors, self._arrays):
            if stand_in._array is not array or not is_input(stand_in):
                changed = True
                input._array, input._kind = stand_in._array, stand_in._kind
                input._node, input._grad = stand_in._node, stand_in._grad
                vars(input).update(vars(stand_in))
                if type(input._node) is AccumulateGrad:
                    input._node.__init__(input)  # type: ignore[misc]
        return changed


def _exchanged(tree: Any, replacements: dict[int, Tensor]) -> Any:
    found = leaves(tree)
    if not any(id(each) in replacements for each in found):
        return tree
    return rebuild(tree, [replacements.get(id(each), each) for each in found])
