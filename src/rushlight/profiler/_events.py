"""What a profile holds, and its table and trace file. Times are in microseconds, and memory in bytes."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from typing import Any


@dataclass
class FunctionEvent:
    """One op, or one `record_function` block. The "self" figures leave out the events inside it."""

    name: str
    start: float
    input_shapes: list[list[int]] = field(default_factory=list)
    cpu_time_total: float = 0.0
    self_cpu_time_total: float = 0.0
    cpu_memory_usage: int = 0
    self_cpu_memory_usage: int = 0
    count: int = 1
    flops: int = 0
    stack: list[str] = field(default_factory=list)  # Innermost first.
    module_hierarchy: str = ""
    cpu_parent: FunctionEvent | None = field(default=None, repr=False, compare=False)

    # No time or memory is measured on an accelerator.
    device_time = device_time_total = self_device_time_total = 0.0
    device_memory_usage = self_device_memory_usage = 0

    @property
    def key(self) -> str:
        """The name, by which `key_averages` groups events."""
        return self.name

    @property
    def cpu_time(self) -> float:
        """The mean time of one call, in microseconds."""
        return self.cpu_time_total / self.count


class FunctionEventAvg(FunctionEvent):
    """The sums over the events of one name."""


_SUMMED = ("cpu_time_total", "self_cpu_time_total", "cpu_memory_usage", "self_cpu_memory_usage", "count", "flops")


def _duration(microseconds: float) -> str:
    unit, size = ("s", 1e6) if microseconds >= 1e6 else ("ms", 1e3) if microseconds >= 1e3 else ("us", 1)
    return f"{microseconds / size:.3f}{unit}"


def _memory(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 3)
    return f"{count / 1024**power:.2f} {'KMG'[power - 1]}B" if power else f"{count} B"


class EventList(list[FunctionEvent]):
    """The events of a profile, as a list that can be averaged, shown as a table and exported."""

    @property
    def self_cpu_time_total(self) -> float:
        """The time of all events in microseconds, with nested ones counted once."""
        return sum(event.self_cpu_time_total for event in self)

    def key_averages(
        self, group_by_input_shape: bool = False, group_by_stack_n: int = 0, *, group_by_input_shapes: bool = False
    ) -> EventList:
        """Return one entry for each name, told apart if asked by shapes and by that many of the innermost callers."""
        groups: dict[Any, FunctionEvent] = {}
        for event in self:
            shapes = event.input_shapes if group_by_input_shape or group_by_input_shapes else []
            stack = event.stack[:group_by_stack_n]
            empty = FunctionEventAvg(event.name, event.start, shapes, count=0, stack=stack)
            total = groups.setdefault((event.name, str(shapes), *stack), empty)
            for name in _SUMMED:
                setattr(total, name, getattr(total, name) + getattr(event, name))
        return EventList(groups.values())

    def total_average(self) -> FunctionEventAvg:
        """Return the sums over all entries."""
        sums: dict[str, Any] = {name: sum(getattr(each, name) for each in self) for name in _SUMMED}
        return FunctionEventAvg("Total", 0, **sums)

    def __str__(self) -> str:
        return self.table()

    def table(
        self,
        sort_by: str | None = None,
        row_limit: int = 100,
        max_name_column_width: int = 55,
        *,
        max_src_column_width: int = 75,
        max_shapes_column_width: int = 80,
        header: str | None = None,
        top_level_events_only: bool = False,
    ) -> str:
        """Return the entries as text, the largest by the attribute `sort_by` first. A `row_limit` of -1 shows all."""
        sort_by = sort_by and sort_by.replace("cuda", "device")
        if sort_by is not None and not hasattr(FunctionEvent, sort_by):
            raise AttributeError(f"table: cannot sort by {sort_by!r}. Choose 'cpu_time' or one of {_SUMMED}.")
        events: list[FunctionEvent]
        events = self if sort_by is None else sorted(self, key=lambda event: getattr(event, sort_by), reverse=True)
        events = [each for each in events if not (top_level_events_only and each.cpu_parent)]
        whole = self.self_cpu_time_total
        columns: dict[str, Any] = {
            "Name": lambda each: json.dumps(each.name, ensure_ascii=False)[1:-1][:max_name_column_width],
            "Self CPU %": lambda each: f"{each.self_cpu_time_total / (whole or 1):.2%}",
            "Self CPU": lambda each: _duration(each.self_cpu_time_total),
            "CPU total": lambda each: _duration(each.cpu_time_total),
            "CPU time avg": lambda each: _duration(each.cpu_time),
            "# of Calls": lambda each: str(each.count),
        }
        if any(each.cpu_memory_usage for each in self):
            columns["CPU Mem"] = lambda each: _memory(each.cpu_memory_usage)
        if any(each.input_shapes for each in self):
            columns["Input Shapes"] = lambda each: str(each.input_shapes)[:max_shapes_column_width]
        if any(each.flops for each in self):
            columns["Total FLOPs"] = lambda each: f"{each.flops:,}" if each.flops else "--"
        if any(each.stack for each in self):
            columns["Source Location"] = lambda each: "".join(each.stack[:1])[-max_src_column_width:]
        shown = events if row_limit < 0 else events[:row_limit]
        rows = [list(columns), *([cell(each) for cell in columns.values()] for each in shown)]
        widths = [max(map(len, column)) for column in zip(*rows)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
        return "\n".join([*filter(None, [header]), *lines, f"Self CPU time total: {_duration(whole)}"])

    def export_stacks(self, path: str | os.PathLike[str], metric: str = "self_cpu_time_total") -> None:
        """Write a line of callers and microseconds for each event, from which flame graphs are drawn."""
        if metric != "self_cpu_time_total":
            raise ValueError(f"export_stacks: only self_cpu_time_total is measured, not {metric!r}.")
        with open(path, "w", encoding="utf-8") as file:
            for each in self:
                frames = ["_".join(frame.replace(";", " ").split()) for frame in (*reversed(each.stack), each.name)]
                print(";".join(frames), round(each.self_cpu_time_total), file=file)

    def export_chrome_trace(self, path: str | os.PathLike[str], metadata: dict[str, Any] | None = None) -> None:
        """Write the events in the Trace Event format, which Perfetto opens. A name ending in .gz is compressed."""
        import gzip

        events = [
            {"ph": "X", "name": each.name, "pid": os.getpid(), "tid": 0, "ts": each.start, "dur": each.cpu_time_total}
            | {"args": {"Input Dims": each.input_shapes, "Bytes": each.cpu_memory_usage, "Call stack": each.stack}}
            for each in self
        ]
        opener: Any = gzip.open if os.fspath(path).endswith(".gz") else open
        with opener(path, "wt", encoding="utf-8") as file:
            json.dump({**(metadata or {}), "traceEvents": events}, file)
