"""The level that notes what one eager call does to tensors, and whether doing that again would be enough."""

from __future__ import annotations

import contextlib
import functools
import weakref
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any, NamedTuple

from rushlight._backends.meta import arrays as meta
from rushlight._base.callers import users_frame
from rushlight._base.devices import CPU
from rushlight._base.state import current, switched
from rushlight._core.generators import Generator
from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import Level, as_results
from rushlight._dispatch.mutation import Mutation
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.registry import primitive_named
from rushlight._memory.layout import address_of, root_of
from rushlight._ops.base.nonzero import refuse_batch
from rushlight._tape.nodes import AccumulateGrad
from rushlight.compiler._capture.places import Place, Storage, whole
from rushlight.compiler._capture.survey import Survey, is_users
from rushlight.optim.optimizer import Optimizer


class Step(NamedTuple):
    primitive: Primitive
    arguments: list[Any]
    results: list[Place]
    written: list[Place]


class Handover(NamedTuple):
    """Python takes over: each leaf gets a gradient (a place, a tensor from outside or None), and then `call` runs."""

    grads: list[tuple[Tensor, Any]]
    call: Callable[[], Any] | None
    # The optimizer or scheduler that `call` steps.
    owner: Any
    results: Sequence[Place]

    def shown(self) -> list[Place]:
        return [*(grad for _, grad in self.grads if type(grad) is Place), *self.results]


class Obstacle(NamedTuple):
    """Why the step cannot be replayed, and the user's line."""

    reason: str
    filename: str
    line: int


def obstacle_here(reason: str) -> Obstacle:
    """At the user's innermost line. If that has called a library, the reason names the library's line too."""
    frame = innermost = users_frame()[0]
    while frame.f_back is not None and not is_users(frame.f_globals):
        frame = frame.f_back
    if frame is not innermost:
        reason += f", in {innermost.f_globals.get('__name__')} at line {innermost.f_lineno}"
    return Obstacle(reason, frame.f_code.co_filename, frame.f_lineno)


def _modes() -> dict[str, Any]:
    return {name: getattr(current.state, name) for name in ("grad_enabled", "inference", "autocast", "default_device")}


def _call_in(modes: dict[str, Any], call: Callable[[], Any]) -> None:
    with switched(**modes):
        call()


class _LiveCall(Level):
    """Watches a user's live call for the step's own tensors, which in a replay Python would still hold from now."""

    is_transform = False

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.grads = {id(leaf._grad) for leaf in recording.leaves}

    def note_read(self, op: str, tensor: Tensor) -> None:
        if id(tensor) not in self.grads and self.recording.is_known(tensor):
            self.recording.refuse("an optimizer or scheduler uses a tensor that the step left for it")

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        for arg in args:
            if isinstance(arg, Tensor):
                self.note_read(primitive.name, arg)
        return primitive(*args)


class Recording(Level):
    """The call always runs to its end. An obstacle only stops the notes."""

    is_transform = False

    def __init__(self, survey: Survey) -> None:
        self.steps: list[Step | Handover] = []
        self.obstacle: Obstacle | None = None
        self.inputs: list[Place] = []
        # The tensors behind each storage that is not the step's own.
        self.sources: dict[Storage, list[Tensor]] = {}
        # By identity: the tensors and generators from outside, and the optimizers and schedulers that it looked into.
        self.used: dict[int, Any] = {}
        self.consulted: dict[int, Any] = {}
        # The tensors whose `grad` the step may use or set, and the gradients that they came with.
        self.leaves = [x for x in survey.tensors.values() if x._kind.differentiable]
        self.first_grads = self._grads = [leaf._grad for leaf in self.leaves]
        # The leaves whose incoming gradients are used. Those follow the arguments among the inputs.
        self.accumulating: list[Tensor] = []
        # `as_strided` may count from the start of an argument's storage.
        self.uses_offsets = False
        self._survey, self._modes = survey, _modes()
        self._places: dict[int, tuple[Any, Place]] = {}
        self._incoming = {id(leaf._grad._array): leaf for leaf in self.leaves if leaf._grad is not None}
        self._last_settings, self._foreign_random = survey.settings(), survey.foreign_randomness()
        self._streams = {each: each._state.tobytes() for each in survey.generators}

    def refuse(self, reason: str) -> None:
        if self.obstacle is None:
            self.obstacle = obstacle_here(reason)

    def _file(self, tensor: Tensor, place: Place) -> Place:
        key, places = id(tensor._array), self._places
        places[key] = weakref.ref(tensor._array, lambda _: places.pop(key, None)), place
        return place

    def _check_device(self, tensor: Tensor) -> None:
        if tensor._kind.device is not CPU:
            self.refuse(f"it uses a tensor on {tensor.device}, and replay is for the CPU")
        if tensor._is_lazy:
            self.refuse("it uses a tensor that is lazily conjugated or negated")

    def add_input(self, tensor: Tensor) -> Place:
        self._check_device(tensor)
        place = self._file(tensor, whole(tensor._array, tensor._kind, is_input=True))
        self.inputs.append(place)
        self.sources[place.origin] = [tensor]
        return place

    def is_own(self, tensor: Tensor) -> bool:
        return id(tensor) not in self.used and all(tensor is not self.sources[x.origin][0] for x in self.inputs)

    def is_known(self, tensor: Tensor) -> bool:
        found = self._places.get(id(tensor._array))
        return found is not None and found[1].origin.fixed is not tensor._array

    def place_of(self, tensor: Tensor) -> Place:
        key = id(tensor._array)
        self._check_device(tensor)
        if key in self._places:
            place = self._places[key][1]
        elif key in self._incoming:
            self.accumulating.append(self._incoming[key])
            place = self.add_input(tensor)
        else:
            place = self._file(tensor, whole(tensor._array, tensor._kind, fixed=True))
        # Several tensors may share one array, as `weight` and `weight.data` do.
        if place.origin.fixed is tensor._array and id(tensor) not in self.used:
            if tensor._node is not None and type(tensor._node) is not AccumulateGrad:
                self.refuse("it uses a tensor whose graph was made outside it")
            self.used[id(tensor)] = tensor
            self.sources.setdefault(place.origin, []).append(tensor)
        return place

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if self.obstacle is not None:
            return primitive(*args)
        arguments = [self.place_of(arg) if isinstance(arg, Tensor) else arg for arg in args]
        generators = [arg for arg in args if isinstance(arg, Generator)] if primitive.random else []
        self._check_streams(generators)
        try:
            results = primitive(*args)
        except Exception:
            if not primitive.makes_views:
                self.refuse(f"it goes on after an error in {primitive.name}, which other data may not cause")
            raise
        for generator in generators:
            self._streams[generator], self.used[id(generator)] = generator._state.tobytes(), generator
        if isinstance(primitive, Mutation):
            self.steps.append(Step(primitive, arguments, [], [self.place_of(each) for each in primitive.writes(*args)]))
        elif primitive.makes_views:
            parent, start = arguments[0], address_of(args[0]._array)
            self.uses_offsets |= primitive is primitive_named("as_strided") and parent.origin.is_input
            for view in as_results(results):
                self._check_device(view)
                offset = parent.offset + address_of(view._array) - start
                self._file(view, Place(parent.origin, offset, meta.like(view._array), view._kind))
        else:
            self._note_results(primitive, args, as_results(results))
            places = [self._file(each, whole(each._array, each._kind)) for each in as_results(results)]
            self.steps.append(Step(primitive, arguments, places, []))
        return results

    def _note_results(self, primitive: Primitive, args: Sequence[Any], results: Sequence[Tensor]) -> None:
        roots = {id(root_of(arg._array)) for arg in args if isinstance(arg, Tensor)}
        if primitive.batch is refuse_batch:
            self.refuse(f"the shape of {primitive.name}'s result depends on the data")
        elif any(each._kind.device is not CPU or id(root_of(each._array)) in roots for each in results):
            self.refuse(f"{primitive.name} gives no result of its own on the CPU")

    def _check_streams(self, generators: Sequence[Generator]) -> None:
        for generator in generators:
            if self._streams.get(generator) not in (None, generator._state.tobytes()):
                self.refuse("it seeds or restores a random generator")

    def note_read(self, op: str, tensor: Tensor) -> None:
        self.refuse(f"{op}() reads a tensor's data in Python")

    def note_dependence(self, owner: Any, reader: CodeType) -> None:
        if reader is not Optimizer.zero_grad.__code__:
            self.consulted[id(owner)] = owner

    def call_live(self, owner: Any, call: Callable[[], Any], repeatable: bool) -> Any:
        if not repeatable:
            self.refuse("an optimizer or scheduler is stepped with arguments")
        modes, is_watched = _modes(), not isinstance(owner, Optimizer) or owner._runs_users_code()
        with self.lowered():
            self._hand_over(call if modes == self._modes else functools.partial(_call_in, modes, call), owner)
            with _LiveCall(self) if is_watched and self.obstacle is None else contextlib.nullcontext():
                result = call()
            self._last_settings = self._survey.settings()
        if result is not None:
            self.refuse("an optimizer or scheduler returns a value")
        if any(leaf._grad is not None and leaf._grad is not grad for leaf, grad in zip(self.leaves, self._grads)):
            self.refuse("an optimizer replaces a gradient")
        self._grads = [leaf._grad for leaf in self.leaves]
        self._streams = {each: each._state.tobytes() for each in self._streams}
        return result

    def _hand_over(self, call: Callable[[], Any] | None, owner: Any, results: Sequence[Place] = ()) -> None:
        self._check_streams(list(self._streams))
        if self._survey.settings() != self._last_settings:
            self.refuse("it sets an optimizer's options by hand")
        grads = [(x, self._given(x._grad)) for x, grad in zip(self.leaves, self._grads) if x._grad is not grad]
        self._grads = [leaf._grad for leaf in self.leaves]
        self.steps.append(Handover(grads, call, owner, results))

    def _given(self, grad: Tensor | None) -> Place | Tensor | None:
        if grad is None:
            return None
        if grad._node is not None:
            self.refuse("it leaves a gradient that has a graph")
        place = self.place_of(grad)
        return grad if id(grad) in self.used else place

    def finish(self, results: Sequence[Tensor]) -> None:
        """Call once the level has been left."""
        self._hand_over(None, None, [self.place_of(each) for each in results])
        if self._survey.foreign_randomness() != self._foreign_random:
            self.refuse("it draws from Python's or NumPy's random generator")
        if _modes() != self._modes:
            self.refuse("it leaves grad mode, autocast or the default device changed")
        self._places.clear()
        self._incoming.clear()
