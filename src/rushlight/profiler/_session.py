"""The level that times each primitive, and `profile` and `record_function` around it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from time import perf_counter_ns
from typing import Any, Self

from rushlight._base.state import current
from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import Level, as_results
from rushlight._dispatch.primitive import Primitive
from rushlight._tape.modes import Mode
from rushlight.profiler._details import aten_names, callers, flops_of, running_modules
from rushlight.profiler._events import EventList, FunctionEvent
from rushlight.profiler._schedule import ProfilerAction

_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)


class ProfilerActivity(Enum):
    """What to time. Only the CPU's side of an op is ever measured."""

    CPU, CUDA = range(2)


class _Timer(Level):
    is_transform = False

    def __init__(self, shapes: bool, memory: bool, stack: bool, flops: bool, modules: bool) -> None:
        self.shapes, self.memory, self.stack, self.flops, self.modules = shapes, memory, stack, flops, modules
        self.active = False
        self.events, self.open = EventList(), list[FunctionEvent]()

    def begin(self, name: str, shapes: list[list[int]]) -> FunctionEvent:
        event = FunctionEvent(name, 0, shapes, cpu_parent=self.open[-1] if self.open else None)
        event.stack = callers() if self.stack else []
        event.module_hierarchy = running_modules() if self.modules else ""
        event.start = perf_counter_ns() / 1e3
        self.open.append(event)
        if self.active:
            self.events.append(event)
        return event

    def end(self, event: FunctionEvent) -> None:
        event.cpu_time_total = perf_counter_ns() / 1e3 - event.start
        event.self_cpu_time_total += event.cpu_time_total
        event.cpu_memory_usage += event.self_cpu_memory_usage
        self.open = [each for each in self.open if each is not event]
        if self.open:
            self.open[-1].self_cpu_time_total -= event.cpu_time_total
            self.open[-1].cpu_memory_usage += event.cpu_memory_usage

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if not self.active:
            return primitive(*args)
        shapes = [list(arg.shape) for arg in args if isinstance(arg, Tensor)] if self.shapes else []
        events = [self.begin(f"aten::{name}", shapes) for name in aten_names(primitive.name, args)]
        try:
            results = primitive(*args)
            if self.memory and results is not None and not primitive.makes_views:
                events[-1].self_cpu_memory_usage = sum(each.nbytes for each in as_results(results) if each is not None)
            if self.flops:
                events[0 if primitive.name == "convolution" else -1].flops = flops_of(primitive.name, results, args)
            return results
        finally:
            for event in reversed(events):
                self.end(event)


def _default_schedule_fn(step: int) -> ProfilerAction:
    return ProfilerAction.RECORD


def _running_timer() -> _Timer | None:
    level = current.state.level
    while level is not None and not isinstance(level, _Timer):
        level = level.below
    return level


def _profiler_enabled() -> bool:
    return _running_timer() is not None


class profile:
    """Times the ops that this thread runs inside a `with` block, those of the backward pass included.

    Args:
        schedule: From the number of calls to `step` so far to a `ProfilerAction`.
        on_trace_ready: Called with the profile at the end of each recorded stretch.
        record_shapes: Note the shapes of each op's tensors.
        profile_memory: Note the bytes of each op's results.
        with_stack: Note the lines of Python, outside rushlight, that called each op.
        with_flops: Count the operations of products, convolutions, `add` and `mul`.
        with_modules: Note the modules in which each op ran.
        acc_events: Keep the events of earlier stretches.

    >>> with rl.profiler.profile() as found:
    ...     _ = rl.ones(2).exp().exp()
    >>> {each.key: each.count for each in found.key_averages()}
    {'aten::full': 1, 'aten::exp': 2}
    """

    def __init__(
        self,
        *,
        activities: Iterable[ProfilerActivity] | None = None,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[[Any], Any] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        with_modules: bool = False,
        experimental_config: None = None,
        acc_events: bool = False,
    ) -> None:
        self.acc_events, self._metadata = acc_events, dict[str, Any]()
        self.schedule, self.on_trace_ready = schedule or _default_schedule_fn, on_trace_ready
        self.step_num, self._timer = 0, _Timer(record_shapes, profile_memory, with_stack, with_flops, with_modules)

    def start(self) -> None:
        """Begin profiling, as entering a `with` block does."""
        self._timer.__enter__()
        self._follow_schedule()

    def stop(self) -> None:
        """End profiling, as leaving a `with` block does."""
        self._timer.__exit__()
        self._finish_stretch()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def step(self) -> None:
        """Say that the next step begins."""
        if self.schedule(self.step_num) is ProfilerAction.RECORD_AND_SAVE:
            self._finish_stretch()
        self.step_num += 1
        self._follow_schedule()

    def _follow_schedule(self) -> None:
        if self.schedule(self.step_num) not in _RECORDING:
            self._finish_stretch()
        elif not self._timer.active:
            self._timer.events, self._timer.active = EventList(self.events() if self.acc_events else ()), True

    def _finish_stretch(self) -> None:
        was_active, self._timer.active = self._timer.active, False
        if was_active and self.on_trace_ready is not None:
            self.on_trace_ready(self)

    def events(self) -> EventList:
        """Return the events of the latest stretch, in the order in which they began."""
        return self._timer.events

    def key_averages(self, group_by_input_shape: bool = False, group_by_stack_n: int = 0) -> EventList:
        """Return one event for each name, which adds up its calls. The options also tell shapes or callers apart."""
        return self.events().key_averages(group_by_input_shape, group_by_stack_n)

    def export_stacks(self, path: str | os.PathLike[str], metric: str = "self_cpu_time_total") -> None:
        """Write each stack of callers with its time, as input for a flame graph. It needs `with_stack`."""
        self.events().export_stacks(path, metric)

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the events as JSON in the Trace Event format, which Perfetto opens."""
        self.events().export_chrome_trace(path, self._metadata)

    def add_metadata(self, key: str, value: str) -> None:
        """Add an entry to the top level of the trace file."""
        self._metadata[key] = value


class record_function(Mode):
    """Gives a block, or each call of a function, an event of its own in a running profile."""

    def __init__(self, name: str, args: str | None = None) -> None:
        self.name = name
        self._entered: list[Any] = []

    def __enter__(self) -> Self:
        level = _running_timer()
        self._entered.append(level and (level, level.begin(self.name, [])))
        return self

    def __exit__(self, *exception: Any) -> None:
        if entered := self._entered.pop():
            entered[0].end(entered[1])

    def clone(self) -> Mode:
        """Return a new span with the same name."""
        return record_function(self.name)
