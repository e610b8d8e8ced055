"""A finished record: whether it fits a call, and replaying it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rushlight import _native
from rushlight._base.errors import out_of_memory
from rushlight._base.trees import leaves, map_leaves
from rushlight._core.generators import Generator
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor, alias_of, new_tensor
from rushlight._native import first_change
from rushlight._tape.nodes import AccumulateGrad, Edges, Node
from rushlight.compiler._capture.assembly import Assembly
from rushlight.compiler._capture.guards import Guard
from rushlight.compiler._capture.lowering import Instruction, lower
from rushlight.compiler._capture.passes import optimize
from rushlight.compiler._capture.places import Place, Storage
from rushlight.compiler._capture.recording import Handover, Recording, Step
from rushlight.compiler._capture.survey import Survey


class Replayed(Node):
    """The `grad_fn` of a result that requires grad, such as a loss."""

    __slots__ = ()

    def propagate(self, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        raise RuntimeError("backward: a captured step keeps no graph after its backward pass. Call it in the step.")


def _layout(tensor: Any) -> tuple[Any, ...]:
    return tensor._kind, tensor._shape, tensor._array.strides, tensor._node


class _Output(NamedTuple):
    kind: Kind
    inference: bool
    # Whose memory it is in, unless the step's own: a tensor, or the position of an input.
    owner: Tensor | int | None
    is_owner: bool
    tracked: bool


class _Stretch(NamedTuple):
    """The instructions up to a handover, and what Python does then."""

    bounds: tuple[int, int, int, int]
    # The first exports are the gradients of these leaves. Other leaves get None or a tensor from outside.
    leaves: list[Tensor]
    kinds: list[Kind]
    others: list[tuple[Tensor, Tensor | None]]
    call: Any
    # What the call must leave as it is, since later instructions use it.
    guards: tuple[Guard, ...]


class Record:
    def __init__(self, recording: Recording, guards: tuple[Guard, ...], result: Any, survey: Survey) -> None:
        self.guards, self.steps, self.inputs = guards, recording.steps, recording.inputs
        self.replays, self.is_confirmed = 0, False
        self.outline = hash(tuple([step.primitive for step in self.steps if isinstance(step, Step)]))
        self._sources = recording.sources
        self._note_gradients(recording, survey.important)

        positions = {place.origin: at for at, place in enumerate(self.inputs)}
        written = {place.origin for step in self.steps if isinstance(step, Step) for place in step.written}
        self._written_inputs = [at for storage, at in positions.items() if storage in written]
        self._written = [x for storage in written if storage.fixed is not None for x in self._sources[storage]]
        self.exposed = written | {x.origin for step in self.steps if isinstance(step, Handover) for x in step.shown()}
        # Whether it uses more than a number from where no survey reaches, which another call may not find there.
        self.is_doubtful = any(
            not survey.has_seen(x) and (isinstance(x, Generator) or x.ndim or self._is_exposed(x))
            for x in recording.used.values()
        )
        inputs = [self._sources.pop(place.origin)[0] for place in self.inputs]
        self._offsets = [x.storage_offset() for x in inputs] if recording.uses_offsets else []

        self._outputs = []
        for place, tensor in zip(self.steps[-1].results, [x for x in leaves(result) if isinstance(x, Tensor)]):
            at, is_outside = positions.get(place.origin), id(tensor) in recording.used
            owner = at if place.origin.fixed is None else tensor if is_outside else self._sources[place.origin][0]
            is_owner = is_outside or (at is not None and inputs[at] is tensor)
            self._outputs.append(_Output(place.kind, tensor._inference, owner, is_owner, tensor._node is not None))
        self.skeleton = map_leaves(lambda each: Tensor if isinstance(each, Tensor) else each, result)

    def _is_exposed(self, tensor: Tensor) -> bool:
        return any(storage.fixed is tensor._array for storage in self.exposed)

    def _note_gradients(self, recording: Recording, important: set[int]) -> None:
        handovers = [step for step in self.steps if isinstance(step, Handover)]
        relevant = important.union(recording.used, [id(leaf) for each in handovers for leaf, _ in each.grads])
        came_with = {
            leaf: grad
            for leaf, grad in zip(recording.leaves, recording.first_grads)
            if grad is not None or type(leaf._node) is AccumulateGrad or id(leaf) in relevant
        }
        self._leaves, self._have_grads = list(came_with), bytes([grad is not None for grad in came_with.values()])
        self._accumulating = [(leaf, _layout(came_with[leaf])) for leaf in recording.accumulating]
        # Dropping the gradients that are about to be replaced lets their memory serve the new ones.
        self._replaced = [leaf for leaf, _ in handovers[0].grads]

    @cached_property
    def program(self) -> list[Instruction]:
        return optimize([instruction for step in self.steps for instruction in lower(step)])

    @cached_property
    def assembly(self) -> Assembly:
        return Assembly(self.inputs, self.program)

    @cached_property
    def _stretches(self) -> list[_Stretch]:
        stretches, later = [], set[Storage]()
        bounds = reversed(self.assembly.bounds)
        for each in reversed(self.program):
            if each.kind == "handover":
                grads, call = each.function.grads, each.function.call
                computed = [(leaf, grad.kind) for leaf, grad in grads if type(grad) is Place]
                others = [(leaf, grad) for leaf, grad in grads if type(grad) is not Place]
                guards = [Guard(x, "_array", s.fixed, "") for s in later for x in self._sources.get(s, ())]
                leaves, kinds = [leaf for leaf, _ in computed], [kind for _, kind in computed]
                stretches.append(_Stretch(next(bounds), leaves, kinds, others, call, tuple(guards)))
            later.update(place.origin for place in (*each.reads(), *each.outs))
        return stretches[::-1]

    def misfit(self, inputs: tuple[Tensor, ...]) -> str | None:
        """What has changed since the record was made, if anything."""
        changed = first_change(self.guards)
        if changed >= 0:
            return f"{self.guards[changed].name} changed"
        if _native.have_grads(self._leaves) != self._have_grads:
            return "other gradients were present"
        for leaf, layout in self._accumulating:
            if _layout(leaf._grad) != layout:
                return "the layout of a gradient changed"
        if self._offsets and any(x.storage_offset() != offset for x, offset in zip(inputs, self._offsets)):
            return "an argument lay elsewhere in its storage"
        return None

    def replay(self, inputs: tuple[Any, ...]) -> Any:
        program = self.assembly.replay
        if self._accumulating:
            inputs = (*inputs, *[leaf._grad for leaf, _ in self._accumulating])
        arrays = [input._array for input in inputs]
        self.replays += 1
        _native.drop_grads(self._replaced)
        try:
            for bounds, given, kinds, others, call, guards in self._stretches:
                exported, arrays = program.run(arrays, *bounds), []
                if given:
                    _native.set_grads(given, kinds, exported)
                    del exported[: len(given)]
                for leaf, grad in others:
                    leaf._grad = grad
                if call is not None:
                    call()
                    if guards and first_change(guards) >= 0:
                        raise RuntimeError(
                            "capture: an optimizer or scheduler gave other memory to a tensor that the rest of the "
                            "step uses. Update it in place, as with `param.copy_(new)` for `param.data = new`."
                        )
        except MemoryError as error:
            raise out_of_memory("capture", error) from None
        finally:
            program.finish()
            if self._written or self._written_inputs:
                _native.mark_all_written(self._written + [inputs[at] for at in self._written_inputs])
        if self.skeleton is Tensor:
            return _result(exported[0], self._outputs[0], inputs)
        results = iter([_result(array, output, inputs) for array, output in zip(exported, self._outputs)])
        return map_leaves(lambda each: next(results) if each is Tensor else each, self.skeleton)

    def describe(self) -> list[str]:
        assembly, primitives = self.assembly, sum(isinstance(step, Step) for step in self.steps)
        return [
            f"{primitives} ops, views aside, became {len(self.program)} instructions; replayed {self.replays} times",
            f"{assembly.temporary_bytes:,} bytes of temporaries; the small ones share {assembly.buffer_count} buffers "
            f"of {assembly.planned_bytes:,} bytes in all",
            *(f"  {_describe(each)}" for each in self.program),
        ]


def _result(array: Any, output: _Output, inputs: tuple[Tensor, ...]) -> Tensor:
    kind, inference, owner, is_owner, tracked = output
    if owner is None:
        result = new_tensor(array, kind)
        result._inference = inference
    else:
        source = inputs[owner] if isinstance(owner, int) else owner
        if is_owner:
            return source
        result = alias_of(source)
        result._elements = source._elements.viewed(array)
    if tracked:
        result._node = Replayed((), result)
    return result


def _describe(each: Instruction) -> str:
    name = each.name
    if each.kind == "product":
        extras = {"bias": each.operands[2], "running sum": each.accumulate, each.activation: each.activation}
        name = " + ".join([name, *(str(label) for label, present in extras.items() if present)])
    elif isinstance(each.function, Handover) and each.function.call is not None:
        name = f"{type(each.function.owner).__name__}.step"
    return f"{each.kind:12}{name}{' -> ' if each.outs else ''}{', '.join(map(repr, each.outs))}"
