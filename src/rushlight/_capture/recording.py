"""The level that notes what one eager call does to tensors, and whether doing that again would be enough."""

from __future__ import annotations

import random
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rushlight._arrays import meta
from rushlight._arrays.layout import address_of, root_of
from rushlight._capture.places import Place, Storage, whole
from rushlight._core.callers import users_frame
from rushlight._core.devices import CPU
from rushlight._core.generators import Generator, default_generator
from rushlight._core.tensor import Tensor
from rushlight._ops.nonzero import refuse_batch
from rushlight._primitives.mutation import Mutation
from rushlight._primitives.primitive import Primitive
from rushlight._tape.nodes import AccumulateGrad
from rushlight._transforms.levels import Level, as_results


class Step(NamedTuple):
    primitive: Primitive
    arguments: list[Any]
    results: list[Place]
    written: list[Place]


class Handover(NamedTuple):
    """Python takes over: each leaf gets a gradient (a place, a tensor from outside or None), and then `call` runs."""

    grads: list[tuple[Tensor, Any]]
    call: Callable[[], Any] | None
    results: Sequence[Place] = ()


class Obstacle(NamedTuple):
    """Why the step cannot be replayed, and the user's line."""

    reason: str
    filename: str
    line: int


def obstacle_here(reason: str) -> Obstacle:
    frame = users_frame()[0]
    return Obstacle(reason, frame.f_code.co_filename, frame.f_lineno)


def _foreign_random_state() -> Any:
    numpy_random = sys.modules.get("numpy.random")
    state = numpy_random and numpy_random.get_state(legacy=False)["state"]
    return random.getstate(), state and (state.get("pos"), state["key"].tobytes() if "key" in state else state)


class Recording(Level):
    """The call always runs to its end. An obstacle only stops the notes.

    Args:
        leaves: The tensors whose `grad` the step may use or set.
        settings: Returns the optimizers' options, which only a live call may change.
    """

    is_transform = False

    def __init__(self, leaves: Sequence[Tensor], settings: Callable[[], Any]) -> None:
        self.steps: list[Step | Handover] = []
        self.obstacle: Obstacle | None = None
        self.inputs: list[Place] = []
        # The tensor behind each storage that is not the step's own.
        self.sources: dict[Storage, Tensor] = {}
        # The leaves whose incoming gradients are used. Those follow the arguments among the inputs.
        self.accumulating: list[Tensor] = []
        self.leaves, self.settings = leaves, settings
        self._places: dict[int, tuple[Any, Place]] = {}
        self._grads = [leaf._grad for leaf in leaves]
        self._incoming = {id(leaf._grad._array): (leaf, leaf._grad) for leaf in leaves if leaf._grad is not None}
        self._last_settings, self._foreign_random = settings(), _foreign_random_state()
        self._streams = {default_generator: default_generator._state.tobytes()}

    def refuse(self, reason: str) -> None:
        if self.obstacle is None:
            self.obstacle = obstacle_here(reason)

    def _file(self, tensor: Tensor, place: Place) -> Place:
        key, places = id(tensor._array), self._places
        places[key] = weakref.ref(tensor._array, lambda _: places.pop(key, None)), place
        return place

    def add_input(self, tensor: Tensor) -> Place:
        place = self._file(tensor, whole(tensor._array, tensor._kind, is_input=True))
        self.inputs.append(place)
        self.sources[place.origin] = tensor
        return place

    def is_own(self, tensor: Tensor) -> bool:
        return all(tensor is not source for source in self.sources.values())

    def is_known(self, tensor: Tensor) -> bool:
        found = self._places.get(id(tensor._array))
        return found is not None and found[1].origin.fixed is not tensor._array

    def place_of(self, tensor: Tensor) -> Place:
        key = id(tensor._array)
        if tensor._kind.device is not CPU:
            self.refuse(f"it uses a tensor on {tensor.device}, and replay is for the CPU")
        if key in self._places:
            return self._places[key][1]
        if key in self._incoming:
            self.accumulating.append(self._incoming[key][0])
            return self.add_input(tensor)
        if tensor._node is not None and type(tensor._node) is not AccumulateGrad:
            self.refuse("it uses a tensor whose graph was made outside it")
        place = self._file(tensor, whole(tensor._array, tensor._kind, fixed=True))
        self.sources[place.origin] = tensor
        return place

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if self.obstacle is not None:
            return primitive(*args)
        arguments = [self.place_of(arg) if isinstance(arg, Tensor) else arg for arg in args]
        generators = [arg for arg in args if isinstance(arg, Generator)] if primitive.random else []
        self._check_streams(generators)
        results = primitive(*args)
        self._streams.update({each: each._state.tobytes() for each in generators})
        if isinstance(primitive, Mutation):
            self.steps.append(Step(primitive, arguments, [], [self.place_of(each) for each in primitive.writes(*args)]))
        elif primitive.makes_views:
            parent, start = arguments[0], address_of(args[0]._array)
            for view in as_results(results):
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

    def call_live(self, call: Callable[[], Any], repeatable: bool) -> Any:
        if not repeatable:
            self.refuse("an optimizer or scheduler is stepped with arguments")
        self._hand_over(call)
        with self.lowered():
            result = call()
        if any(leaf._grad is not None and leaf._grad is not grad for leaf, grad in zip(self.leaves, self._grads)):
            self.refuse("an optimizer replaces a gradient")
        self._grads, self._last_settings = [leaf._grad for leaf in self.leaves], self.settings()
        self._streams = {each: each._state.tobytes() for each in self._streams}
        return result

    def _hand_over(self, call: Callable[[], Any] | None, results: Sequence[Place] = ()) -> None:
        self._check_streams(list(self._streams))
        if self.settings() != self._last_settings:
            self.refuse("it sets an optimizer's options by hand")
        changed = [leaf for leaf, grad in zip(self.leaves, self._grads) if leaf._grad is not grad]
        grads = []
        for leaf in changed:
            grad = leaf._grad
            if grad is not None and grad._node is not None:
                self.refuse("it leaves a gradient that has a graph")
            grads.append((leaf, self.place_of(grad) if grad is not None and self.is_known(grad) else grad))
        self._grads = [leaf._grad for leaf in self.leaves]
        self.steps.append(Handover(grads, call, results))

    def finish(self, results: Sequence[Tensor]) -> None:
        self._hand_over(None, [self.place_of(each) for each in results])
        if _foreign_random_state() != self._foreign_random:
            self.refuse("it draws from Python's or NumPy's random generator")
        self._places.clear()
        self._incoming.clear()
        self._grads.clear()
