"""`capture`, and the choice that each call of a captured step makes."""

from __future__ import annotations

import functools
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.state import current
from rushlight._base.trees import leaves
from rushlight._core.tensor import Tensor
from rushlight._native import first_change
from rushlight._tape.nodes import AccumulateGrad
from rushlight.compiler._capture.arguments import StandIns, is_input, signature_of
from rushlight.compiler._capture.comparison import first_difference
from rushlight.compiler._capture.guards import PLAIN, Guard, tensor_guards, what_changed
from rushlight.compiler._capture.plain_values import PlainValues
from rushlight.compiler._capture.record import Record
from rushlight.compiler._capture.recording import Handover, Obstacle, Recording, obstacle_here
from rushlight.compiler._capture.survey import Survey
from rushlight.nn.modules.module import register_module_forward_pre_hook

_MOST_RECORDS = 16
# Recording is several times slower than running, so a step that is never the same twice stops being recorded.
_MOST_UNSTEADY_CALLS, _MOST_UNUSED_RECORDS = 3, 32


class CapturedStep:
    """What `capture` returns. Call it like the step."""

    def __init__(self, step: Callable[..., Any], warn: bool = True) -> None:
        functools.update_wrapper(self, step, updated=())
        self._step, self._warn = step, warn
        self._records: dict[Any, list[Record]] = {}
        self._eager: dict[Any, Obstacle] = {}
        self._given_up: Obstacle | None = None
        # Modules, optimizers and leaves that earlier calls used, though no survey reached them.
        self._strays: dict[int, Any] = {}
        self._history: deque[str] = deque(maxlen=20)
        self._unsteady = self._unused = 0
        # The outlines of the records on which two recordings have agreed.
        self._confirmed: deque[int] = deque(maxlen=_MOST_RECORDS)
        self._busy = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy makes records of its own."""
        return CapturedStep, (self._step, self._warn)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        """As a method's decorator, it shares its records between instances, each being an argument."""
        return self if instance is None else functools.update_wrapper(functools.partial(self, instance), self._step)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        state = current.state
        watched = state.level or state.function_modes or state.saved_tensor_hooks or _native.anomaly_detector()
        if watched or self._given_up or not self._busy.acquire(False):
            return self._step(*args, **kwargs)
        try:
            signature, inputs = None if kwargs else _native.layouts(args), args
            if signature is None:
                signature, inputs = signature_of(args, kwargs)
            autocast = state.autocast and repr(state.autocast)
            key = signature, state.grad_enabled, state.inference, state.default_device, dtypes.default.dtype, autocast
            try:
                records = self._records.get(key, ())
            except TypeError:
                self._give_up(obstacle_here("an argument, such as a NumPy array, is no tensor and can change"))
                return self._step(*args, **kwargs)
            reason: str | None = "the arguments or the grad mode were new" if self._history else "the first call"
            for record in records:
                reason = record.misfit(inputs)
                if reason is None:
                    if record.replays or (self._trusts(record) and self._assembles(key, record)):
                        self._unused = 0
                        return record.replay(inputs)
                    break
            if key in self._eager:
                return self._step(*args, **kwargs)
            self._history.append(f"recorded: {reason or 'to see that it does the same again'}")
            return self._record(key, args, kwargs, inputs, fitting=None if reason else record)
        finally:
            self._busy.release()

    def _trusts(self, record: Record) -> bool:
        """The same ops on other shapes or tensors need no second look."""
        return record.is_confirmed or (record.outline in self._confirmed and not record.is_doubtful)

    def _assembles(self, key: Any, record: Record) -> bool:
        """A record is compiled only once it is needed again."""
        try:
            return bool(record.assembly)
        except RuntimeError as error:
            del self._records[key]
            self._run_eagerly(key, self._obstacle(str(error).removeprefix("replay: ")))
            return False

    def _record(self, key: Any, args: Any, kwargs: Any, inputs: tuple[Tensor, ...], fitting: Record | None) -> Any:
        """`fitting` is a record that would serve this call, if it were trusted."""
        # Whether gradients were present seldom changes what a step does, so a usual second call confirms the first.
        similar = (x for x in self._records.get(key, ()) if not self._trusts(x) and first_change(x.guards) < 0)
        earlier = fitting or next(similar, None)
        survey = Survey(self._step, [x for x in leaves((args, kwargs)) if not is_input(x)], self._strays.values())
        plain_values, recording, stand_ins = PlainValues(survey), Recording(survey), StandIns(inputs)
        for stand_in in stand_ins.tensors:
            recording.add_input(stand_in)
        args, kwargs = stand_ins.put_into((args, kwargs))
        # A module that the step makes and drops, as in `nn.MSELoss()(a, b)`, has nothing to guard.
        called: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

        def note_module(module: Any, _: Any) -> None:
            if current.state.level is recording:
                called[id(module)] = module

        with register_module_forward_pre_hook(note_module), recording:
            result = self._step(*args, **kwargs)
        recording.finish([each for each in leaves(result) if isinstance(each, Tensor)])

        obstacle = recording.obstacle or self._unfit_result(recording, result)
        if stand_ins.pass_changes_on():
            obstacle = self._obstacle("it changes an argument in other ways than by writing to its elements")
        if obstacle is not None:
            self._run_eagerly(key, obstacle)
        elif (guards := self._steady_guards(key, survey, plain_values, recording, [*called.values()])) is not None:
            self._keep(key, Record(recording, guards, result, survey), earlier, fitting is not None)
        return stand_ins.take_from(result)

    def _unfit_result(self, recording: Recording, result: Any) -> Obstacle | None:
        for each in leaves(result):
            if not isinstance(each, (Tensor, dtypes.DType, *PLAIN)):
                return self._obstacle(f"it returns a {type(each).__name__}, not tensors in tuples, lists and dicts")
            if not isinstance(each, Tensor):
                continue
            if not each.is_leaf and not recording.saw_backward:
                return self._obstacle("it returns a tensor whose graph is still needed; use backward or no_grad inside")
            if recording.is_own(each) and type(each) is not Tensor:
                return self._obstacle(f"it returns a {type(each).__name__}, which is a subclass of Tensor")
            if recording.is_own(each) and (each._grad is not None or vars(each) or type(each._node) is AccumulateGrad):
                return self._obstacle("it returns a new tensor that has attributes, or a `grad` of its own")
        return None

    def _steady_guards(
        self, key: Any, survey: Survey, plain_values: PlainValues, recording: Recording, called: list[Any]
    ) -> tuple[Guard, ...] | None:
        """The guards of a call that has just ended, unless it has itself broken one, or used what has none."""
        found = [*survey.guards(recording.used.values(), recording.consulted.values()), *plain_values.guards()]
        unseen = [x for x in recording.used.values() if isinstance(x, Tensor) and not survey.has_seen(x)]
        found += [guard for tensor in unseen for guard in tensor_guards(tensor, "a tensor")]
        guards = tuple({(id(guard.holder), guard.key): guard for guard in reversed(found)}.values())[::-1]
        stepped = [step.owner for step in recording.steps if isinstance(step, Handover) and step.owner is not None]
        needed = [*called, *stepped, *recording.consulted.values(), *(x for x in unseen if x._node is not None)]
        strays = {id(each): each for each in needed if not survey.has_seen(each)}
        changed = first_change(guards)
        if not strays and changed < 0:
            return guards
        self._strays |= strays
        if strays:
            self._note_unsteady(key, "every call uses new modules, optimizers or leaves")
        else:
            self._note_unsteady(key, f"every call changes {what_changed(guards[changed])}, which it depends on")
        return None

    def _note_unsteady(self, key: Any, reason: str) -> None:
        self._unsteady += 1
        if self._unsteady >= _MOST_UNSTEADY_CALLS:
            self._run_eagerly(key, self._obstacle(reason))

    def _keep(self, key: Any, record: Record, earlier: Record | None, replaces: bool) -> None:
        difference = earlier and first_difference(earlier, record)
        if earlier is not None and difference is None:
            record.is_confirmed = earlier.is_confirmed = True
            self._confirmed.append(record.outline)
        records = [each for each in self._records.pop(key, []) if not (replaces and each is earlier)]
        self._records[key], self._unused = [record, *records], self._unused + 1
        if replaces and difference:
            record.is_doubtful = True
            self._note_unsteady(key, f"Python gives it other ops or values in every call, first in {difference}")
        else:
            self._unsteady = 0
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
