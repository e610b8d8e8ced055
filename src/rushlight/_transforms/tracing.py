"""Tracing: noting the primitives that a function calls, backward pass and updates included, to run them again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rushlight._base.state import switched
from rushlight._base.trees import map_leaves
from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import Level, as_results
from rushlight._dispatch.mutation import Mutation
from rushlight._dispatch.primitive import Primitive


class Slot:
    """An input, or the result of a step. Any other tensor is held as it is, and read afresh by each replay."""

    __slots__ = ()


class Step(NamedTuple):
    primitive: Primitive
    arguments: list[Any]
    results: list[Slot]


class Program(NamedTuple):
    inputs: list[Slot]
    steps: list[Step]
    outputs: Any

    def replay(self, *inputs: Tensor) -> Any:
        """Run the steps on inputs with the shapes and dtypes of the traced ones."""
        values = dict(zip(self.inputs, inputs, strict=True))

        def look_up(argument: Any) -> Any:
            return values[argument] if type(argument) is Slot else argument

        with switched(grad_enabled=False):
            for primitive, arguments, results in self.steps:
                values.update(zip(results, as_results(primitive(*map(look_up, arguments)))))
        return map_leaves(look_up, self.outputs)


class Trace(Level):
    is_transform = False

    def __init__(self) -> None:
        self.steps: list[Step] = []
        # Holding each array keeps its id from being used again.
        self._slots: dict[int, tuple[Any, Slot]] = {}
        self._written: set[Any] = set()

    def new_slot(self, tensor: Tensor) -> Slot:
        slot = Slot()
        self._slots[id(tensor._array)] = tensor._array, slot
        return slot

    def refer_to(self, value: Any) -> Any:
        found = self._slots.get(id(value._array)) if isinstance(value, Tensor) else None
        return value if found is None else found[1]

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        arguments, results = [self.refer_to(arg) for arg in args], primitive(*args)
        if isinstance(primitive, Mutation):
            self._written.update(target._counter for target in primitive.writes(*args))
        slots = [] if results is None else [self.new_slot(each) for each in as_results(results)]
        self.steps.append(Step(primitive, arguments, slots))
        return results

    def note_read(self, op: str, tensor: Tensor) -> None:
        if id(tensor._array) in self._slots or tensor._counter in self._written:
            raise RuntimeError(f"{op}: a traced value cannot be read, as a replay would not read it again. Return it.")
        super().note_read(op, tensor)


def trace(function: Callable[..., Any], *inputs: Tensor) -> tuple[Any, Program]:
    """Run `function` once, and return its result and the program that it ran."""
    with Trace() as level:
        slots = [level.new_slot(input) for input in inputs]
        result = function(*inputs)
    return result, Program(slots, level.steps, map_leaves(level.refer_to, result))
