"""A call's arguments: which are inputs of a replay, and what must be equal for one record to serve two calls."""

from __future__ import annotations

import operator
from collections import deque
from typing import Any

from rushlight import _native
from rushlight._base.trees import join_node, leaves, map_leaves, split_node
from rushlight._core.tensor import Tensor, alias_of
from rushlight._tape.nodes import AccumulateGrad

# Any other tensor, as one that requires grad, is no input: like a parameter, it is part of the record.
is_input = _native.is_plain_tensor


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
    return (*parts, nesting, _native.layouts(tuple(inputs))), tuple(inputs)


class StandIns:
    """What a recorded call gets for its inputs, so that one is not taken for the same tensor reached by another way."""

    def __init__(self, inputs: tuple[Tensor, ...]) -> None:
        self._inputs, self.tensors = inputs, [alias_of(input) for input in inputs]
        for stand_in in self.tensors:
            stand_in._elements = stand_in._elements.viewed(stand_in._array.view())
        self._arrays = [stand_in._elements for stand_in in self.tensors]
        self._of_input = dict(zip(map(id, inputs), self.tensors))
        self._originals: dict[int, Any] = dict(zip(map(id, self.tensors), inputs))
        # The containers that the step gets, each with what it held at first.
        self._containers: list[tuple[Any, Any]] = []

    def put_into(self, tree: Any) -> Any:
        parts = split_node(tree)
        if parts is None:
            return self._of_input.get(id(tree), tree)
        copy = join_node(type(tree), [self.put_into(child) for child in parts[0]], parts[1])
        if not isinstance(tree, tuple):
            self._containers.append((copy, split_node(copy)))
            self._originals[id(copy)] = tree
        return copy

    def take_from(self, tree: Any) -> Any:
        if id(tree) in self._originals:
            return self._originals[id(tree)]
        parts = split_node(tree)
        children = [self.take_from(child) for child in parts[0]] if parts else []
        return tree if not parts or _are_same(children, parts[0]) else join_node(type(tree), children, parts[1])

    def pass_changes_on(self) -> bool:
        """Give the arguments what the step did to their stand-ins, values aside, and return whether it did anything."""
        changed = False
        for input, stand_in, array in zip(self._inputs, self.tensors, self._arrays):
            if stand_in._elements is not array or not is_input(stand_in):
                changed = True
                input._elements = stand_in._elements
                input._node, input._grad = stand_in._node, stand_in._grad
                vars(input).update(vars(stand_in))
                if type(input._node) is AccumulateGrad:
                    input._node = _native.new_leaf_node(input)
                    input._node.hooks = stand_in._node.hooks
        for copy, (first_children, first_context) in self._containers:
            children, context = split_node(copy) or ([], None)
            if context != first_context or not _are_same(children, first_children):
                changed = True
                _refill(self._originals[id(copy)], join_node(type(copy), [*map(self.take_from, children)], context))
        return changed


def _are_same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def _refill(container: Any, model: Any) -> None:
    if isinstance(container, list | deque):
        container.clear()
        container.extend(model)
    else:
        entries, new = (container, model) if isinstance(container, dict) else (vars(container), vars(model))
        entries.clear()
        entries.update(new)
