"""A finished record: whether it fits a call, and replaying it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from rushlight import _native
from rushlight._capture.assembly import Assembly
from rushlight._capture.guards import Guard
from rushlight._capture.lowering import Instruction, lower
from rushlight._capture.passes import optimize
from rushlight._capture.places import Place
from rushlight._capture.recording import Handover, Recording, Step
from rushlight._core.state import current
from rushlight._core.tensor import Tensor, mark_all_written, new_tensor, own_counter
from rushlight._core.trees import leaves, map_leaves, rebuild
from rushlight._tape.nodes import Edges, Node


class Replayed(Node):
    """The `grad_fn` of a result that requires grad, such as a loss."""

    __slots__ = ()

    def propagate(self, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        raise RuntimeError("backward: a captured step keeps no graph after its backward pass. Call it in the step.")


def _layout(tensor: Tensor) -> tuple[Any, ...]:
    return tensor._kind, tensor._array.shape, tensor._array.strides, tensor._node


class Record:
    def __init__(
        self, recording: Recording, guards: tuple[Guard, ...], grads: Sequence[Tensor | None], result: Any
    ) -> None:
        self.guards, self.steps, self.inputs = guards, recording.steps, recording.inputs
        self.leaves, self.lacking = recording.leaves, [grad is None for grad in grads]
        incoming = dict(zip(map(id, self.leaves), grads))
        self.accumulating = [(leaf, _layout(incoming[id(leaf)])) for leaf in recording.accumulating]  # type: ignore[arg-type]
        # Dropping the gradients that are about to be replaced lets their memory serve the new ones.
        first = next(step for step in self.steps if isinstance(step, Handover))
        self.replaced = [leaf for leaf, _ in first.grads]
        self.replays = 0

        # Whose memory each storage from outside is: a tensor, or the position of an input.
        owners: dict[Any, Any] = {**recording.sources, **{place.origin: at for at, place in enumerate(self.inputs)}}
        written = {place.origin for step in self.steps if isinstance(step, Step) for place in step.written}
        self.written = [owners[storage] for storage in written if storage in owners]
        tensors = [each for each in leaves(result) if isinstance(each, Tensor)]
        self.outputs = [
            (
                place.kind,
                owners.get(place.origin),
                recording.sources.get(place.origin) is tensor,
                tensor._node is not None,
            )
            for place, tensor in zip(self.steps[-1].results, tensors)
        ]
        self.skeleton = map_leaves(lambda each: Tensor if isinstance(each, Tensor) else each, result)

    @cached_property
    def program(self) -> list[Instruction]:
        return optimize([instruction for step in self.steps for instruction in lower(step)])

    @cached_property
    def assembly(self) -> Assembly:
        return Assembly(self.inputs, self.program)

    def misfit(self) -> str | None:
        """What has changed since the record was made, if anything."""
        changed = _native.first_change(self.guards)
        if changed >= 0:
            return f"{self.guards[changed].name} changed"
        if [leaf._grad is None for leaf in self.leaves] != self.lacking:
            return "other gradients were present"
        for leaf, layout in self.accumulating:
            if _layout(leaf._grad) != layout:  # type: ignore[arg-type]
                return "the layout of a gradient changed"
        return None

    def replay(self, inputs: list[Any]) -> Any:
        state, program = current.state, self.assembly.replay
        counter, grad_enabled = state.counter, state.grad_enabled
        if self.accumulating:
            inputs = inputs + [leaf._grad for leaf, _ in self.accumulating]
        arrays = [input._array for input in inputs]
        self.replays += 1
        for leaf in self.replaced:
            leaf._grad = None
        try:
            for bounds, (grads, call, _) in self.assembly.stretches:
                exported = iter(program.run(arrays, *bounds))
                arrays = []
                for leaf, grad in grads:
                    leaf._grad = new_tensor(next(exported), grad.kind) if type(grad) is Place else grad
                if call is not None:
                    call()
        finally:
            program.finish()
            if self.written:
                mark_all_written([inputs[owner] if type(owner) is int else owner for owner in self.written])
        results = []
        for array, (kind, owner, is_owner, tracked) in zip(exported, self.outputs):
            if owner is None:
                result = new_tensor(array, kind, counter)
            else:
                source = inputs[owner] if type(owner) is int else owner
                result = source if is_owner else new_tensor(array, kind, own_counter(source))
            if tracked and not is_owner and grad_enabled:
                result._node = Replayed((), result)
            results.append(result)
        if self.skeleton is Tensor:
            return results[0]
        supply = iter(results)
        return rebuild(self.skeleton, [next(supply) if each is Tensor else each for each in leaves(self.skeleton)])

    def describe(self) -> list[str]:
        assembly, primitives = self.assembly, sum(isinstance(step, Step) for step in self.steps)
        return [
            f"{primitives} ops, views aside, became {len(self.program)} instructions; replayed {self.replays} times",
            f"{assembly.temporary_bytes:,} bytes of temporaries; the small ones share {assembly.buffer_count} buffers "
            f"of {assembly.planned_bytes:,} bytes in all",
            *(f"  {_describe(each)}" for each in self.program),
        ]


def _describe(each: Instruction) -> str:
    name = each.name
    if each.kind == "product":
        extras = {"bias": each.operands[2], "running sum": each.accumulate, each.activation: each.activation}
        name = " + ".join([name, *(str(label) for label, present in extras.items() if present)])
    elif isinstance(each.function, Handover) and each.function.call is not None:
        call: Callable[..., Any] = getattr(each.function.call, "func", each.function.call)
        name = call.__qualname__
    return f"{each.kind:12}{name}{' -> ' if each.outs else ''}{', '.join(map(repr, each.outs))}"
