"""`capture`, and the choice that each call of a captured step makes."""

from __future__ import annotations

import functools
import threading
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._capture.guards import Survey, tensor_guards
from rushlight._capture.record import Record
from rushlight._capture.recording import Obstacle, Recording, obstacle_here
from rushlight._core import dtypes
from rushlight._core.state import current, watch
from rushlight._core.tensor import Tensor, alias_of
from rushlight._core.trees import leaves, map_leaves, rebuild
from rushlight._native import first_change
from rushlight._tape.nodes import AccumulateGrad
from rushlight.nn.modules.module import register_module_forward_pre_hook

_MOST_RECORDS = 16
# Recording is several times slower than running, so a step that is never the same twice stops being recorded.
_MOST_UNSTEADY_CALLS, _MOST_UNUSED_RECORDS = 3, 32
_CONSTANTS = (int, float, bool, str, bytes, complex, type(None), dtypes.DType)


class _ByIdentity:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return type(other) is _ByIdentity and other.value is self.value


def _is_input(value: Any) -> bool:
    """A tensor that requires grad is no input: like a parameter, it is part of the record."""
    return type(value) is Tensor and value._node is None and (value._view is None or not value.requires_grad)


def _signature(values: Sequence[Any]) -> tuple[list[Any], list[Tensor]]:
    """What must be equal for one record to serve two calls, and the distinct input tensors."""
    parts: list[Any] = []
    inputs: list[Tensor] = []
    positions: dict[int, int] = {}
    for value in values:
        if id(value) in positions:
            parts.append(positions[id(value)])
        elif _is_input(value):
            array = value._array
            positions[id(value)] = len(inputs)
            inputs.append(value)
            parts.append((value._kind, array.shape, array.strides, value._counter.inference))
        else:
            parts.append(_ByIdentity(value) if isinstance(value, Tensor) else (type(value), value))
    return parts, inputs


class CapturedStep:
    """What `capture` returns. Call it like the step."""

    def __init__(self, step: Callable[..., Any], warn: bool = True) -> None:
        functools.update_wrapper(self, step, updated=())
        self._step, self._warn = step, warn
        self._records: dict[Any, list[Record]] = {}
        self._eager: dict[Any, Obstacle] = {}
        self._given_up: Obstacle | None = None
        # Modules and leaves that earlier calls used, though no survey reached them.
        self._strays: dict[int, Any] = {}
        self._history: deque[str] = deque(maxlen=20)
        self._unsteady = self._unused = 0
        self._busy = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy makes records of its own."""
        return CapturedStep, (self._step, self._warn)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        """As a method's decorator, it shares its records between instances, each being an argument."""
        return self if instance is None else functools.update_wrapper(functools.partial(self, instance), self._step)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        state = current.state
        watched = state.level or state.function_modes or state.saved_tensor_hooks or watch.anomalies
        if watched or self._given_up or not self._busy.acquire(blocking=False):
            return self._step(*args, **kwargs)
        try:
            flat = not kwargs and all([type(arg) is Tensor for arg in args])
            parts, inputs = _signature(args if flat else leaves((args, kwargs)))
            nesting = None if flat else repr(map_leaves(lambda _: 0, (args, kwargs)))
            modes = state.grad_enabled, state.counter, state.default_device, dtypes.default.dtype
            key = (*parts, nesting, modes, state.autocast and repr(state.autocast))
            try:
                records = self._records.get(key, ())
            except TypeError:
                self._give_up(obstacle_here("an argument, such as a NumPy array, is no tensor and can change"))
                return self._step(*args, **kwargs)
            reason: str | None = "the arguments or the grad mode were new" if self._history else "the first call"
            for record in records:
                reason = record.misfit()
                if reason is None and (record.replays or self._assembles(key, record)):
                    self._unused = 0
                    return record.replay(inputs)
            if key in self._eager:
                return self._step(*args, **kwargs)
            return self._record(key, str(reason), args, kwargs, inputs)
        finally:
            self._busy.release()

    def _assembles(self, key: Any, record: Record) -> bool:
        """A record is compiled only once it is needed again."""
        try:
            return bool(record.assembly)
        except RuntimeError as error:
            del self._records[key]
            self._run_eagerly(key, self._obstacle(str(error).removeprefix("replay: ")))
            return False

    def _record(self, key: Any, reason: str, args: Any, kwargs: Any, inputs: list[Tensor]) -> Any:
        self._history.append(f"recorded: {reason}")
        others = [each for each in leaves((args, kwargs)) if not _is_input(each)]
        survey = Survey([self._step, *others, *self._strays.values()])
        tracked = [x for x in survey.tensors.values() if type(x._node) is AccumulateGrad or x._grad is not None]
        grads = [leaf._grad for leaf in tracked]
        recording, called = Recording(tracked, survey.settings), {}
        # Stand-ins, so that an argument is not taken for the same tensor reached by another way, as a buffer.
        stand_ins = {id(input): alias_of(input) for input in inputs}
        for stand_in in stand_ins.values():
            stand_in._array = stand_in._array.view()
            recording.add_input(stand_in)
        passed = [(stand_in, stand_in._array) for stand_in in stand_ins.values()]
        args, kwargs = map_leaves(lambda each: stand_ins.get(id(each), each), (args, kwargs))

        def note_module(module: Any, _: Any) -> None:
            if current.state.level is recording:
                called[id(module)] = module

        with register_module_forward_pre_hook(note_module), recording:
            result = self._step(*args, **kwargs)
            recording.finish([each for each in leaves(result) if isinstance(each, Tensor)])

        for input, (stand_in, array) in zip(inputs, passed):
            if stand_in._array is not array or stand_in._node is not None:
                recording.obstacle = self._obstacle("it reshapes an argument in place, or makes one require grad")
                input._array, input._node, input._grad = stand_in._array, stand_in._node, stand_in._grad
                if type(input._node) is AccumulateGrad:
                    input._node.__init__(input)  # type: ignore[misc]
        obstacle = recording.obstacle or self._unfit_result(recording, result)
        if obstacle is not None:
            self._run_eagerly(key, obstacle)
        else:
            self._keep(key, survey, recording, called, grads, result)
        originals = {id(stand_in): input for input, (stand_in, _) in zip(inputs, passed)}
        if any(id(each) in originals for each in leaves(result)):
            return rebuild(result, [originals.get(id(each), each) for each in leaves(result)])
        return result

    def _unfit_result(self, recording: Recording, result: Any) -> Obstacle | None:
        for each in leaves(result):
            if not isinstance(each, (Tensor, *_CONSTANTS)):
                return self._obstacle(f"it returns a {type(each).__name__}, not tensors in tuples, lists and dicts")
            if isinstance(each, Tensor) and not each.is_leaf and not recording.saw_backward:
                return self._obstacle("it returns a tensor whose graph is still needed; use backward or no_grad inside")
            if isinstance(each, Tensor) and type(each) is not Tensor and recording.is_own(each):
                return self._obstacle(f"it returns a {type(each).__name__}, which is a subclass of Tensor")
        return None

    def _keep(
        self, key: Any, survey: Survey, recording: Recording, called: dict[int, Any], grads: Any, result: Any
    ) -> None:
        used = [tensor for storage, tensor in recording.sources.items() if storage.fixed is not None]
        unseen = [tensor for tensor in used if id(tensor) not in survey.tensors]
        guards = (*survey.guards(used), *(guard for tensor in unseen for guard in tensor_guards(tensor, "a tensor")))
        strays = {id(tensor): tensor for tensor in unseen if tensor._node is not None}
        strays |= {identity: module for identity, module in called.items() if identity not in survey.modules}
        changed = first_change(guards)
        if strays or changed >= 0:
            self._strays |= strays
            self._unsteady += 1
            if self._unsteady >= _MOST_UNSTEADY_CALLS:
                what = "uses new modules or leaves" if strays else f"assigns to {guards[changed].name}"
                self._run_eagerly(key, self._obstacle(f"every call {what}; update a tensor in place instead"))
            return
        self._unsteady, self._unused = 0, self._unused + 1
        records = self._records.pop(key, [])
        self._records[key] = [Record(recording, guards, grads, result), *records][:_MOST_RECORDS]
        while sum(map(len, self._records.values())) > _MOST_RECORDS:
            oldest = next(iter(self._records))
            self._records[oldest].pop()
            if not self._records[oldest]:
                del self._records[oldest]
        if self._unused >= _MOST_UNUSED_RECORDS:
            self._give_up(self._obstacle(f"no record fits a second call ({self._history[-1]})"))

    def _obstacle(self, reason: str) -> Obstacle:
        code = getattr(self._step, "__code__", None)
        return obstacle_here(reason) if code is None else Obstacle(reason, code.co_filename, code.co_firstlineno)

    def _run_eagerly(self, key: Any, obstacle: Obstacle) -> None:
        if self._warn and obstacle not in self._eager.values():
            message = f"capture: the step runs eagerly, since {obstacle.reason}."
            warnings.warn_explicit(message, UserWarning, obstacle.filename, obstacle.line)
        self._history.append(f"eager: {obstacle.reason} ({obstacle.filename}, line {obstacle.line})")
        self._eager[key], self._unsteady = obstacle, 0
        if len(self._eager) > _MOST_RECORDS:
            self._given_up = obstacle

    def _give_up(self, obstacle: Obstacle) -> None:
        self._run_eagerly(None, obstacle)
        self._given_up, self._records = obstacle, {}

    def explain(self) -> str:
        """Return a report: why calls were recorded or ran eagerly, and the most replayed program with its memory."""
        records = [record for each in self._records.values() for record in each]
        chosen = max(reversed(records), key=lambda record: record.replays, default=None)
        return "\n".join([*self._history, *(chosen.describe() if chosen else ["There is no record."])])


def capture(step: Callable[..., Any]) -> CapturedStep:
    """Return a function that gives what `step` gives, by replaying its ops natively once it has seen them.

    The step's Python runs only while it is recorded: printing, counting and appending happen then and not later, and
    plain Python values read from outside are fixed then. Tensors, modules, optimizers, schedulers and the random
    stream are followed. A step that cannot be replayed, as one that calls `.item()`, runs eagerly with a warning.

    >>> step = rl.capture(lambda x: (x * 2).sum())
    >>> [step(rl.full((3,), value)).item() for value in (1.0, 2.0)]
    [6.0, 12.0]
    """
    if not callable(step):
        raise TypeError(f"capture: step must be a function, but got {type(step).__name__}.")
    return CapturedStep(step)
