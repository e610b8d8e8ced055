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

    @property
    def key(self) -> str:
        return self.name

    @property
    def cpu_time(self) -> float:
        return self.cpu_time_total / self.count


class FunctionEventAvg(FunctionEvent):
    """The sums over the events of one name."""


_SUMMED = ("cpu_time_total", "self_cpu_time_total", "cpu_memory_usage", "self_cpu_memory_usage", "count")


def _duration(microseconds: float) -> str:
    unit, size = ("s", 1e6) if microseconds >= 1e6 else ("ms", 1e3) if microseconds >= 1e3 else ("us", 1)
    return f"{microseconds / size:.3f}{unit}"


def _memory(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 3)
    return f"{count / 1024**power:.2f} {'KMG'[power - 1]}B" if power else f"{count} B"


class EventList(list[FunctionEvent]):
    @property
    def self_cpu_time_total(self) -> float:
        return sum(event.self_cpu_time_total for event in self)

    def key_averages(self, group_by_input_shape: bool = False) -> EventList:
        """Return one entry for each name, or for each name and shapes."""
        groups: dict[Any, FunctionEvent] = {}
        for event in self:
            shapes = event.input_shapes if group_by_input_shape else []
            total = groups.setdefault(
                (event.name, str(shapes)), FunctionEventAvg(event.name, event.start, shapes, count=0)
            )
            for name in _SUMMED:
                setattr(total, name, getattr(total, name) + getattr(event, name))
        return EventList(groups.values())

    def table(self, sort_by: str | None = None, row_limit: int = 100, max_name_column_width: int = 55) -> str:
        """Return the entries as text, the largest by the attribute `sort_by` first. A `row_limit` of -1 shows all."""
        if sort_by not in (None, "cpu_time", *_SUMMED):
            raise AttributeError(f"table: cannot sort by {sort_by!r}. Choose 'cpu_time' or one of {_SUMMED}.")
        events = self if sort_by is None else sorted(self, key=lambda event: getattr(event, sort_by), reverse=True)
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
            columns["Input Shapes"] = lambda each: str(each.input_shapes)
        shown = events if row_limit < 0 else events[:row_limit]
        rows = [list(columns), *([cell(each) for cell in columns.values()] for each in shown)]
        widths = [max(map(len, column)) for column in zip(*rows)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
        return "\n".join([*lines, f"Self CPU time total: {_duration(whole)}"])

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the events in the Trace Event format, which Perfetto opens. A name ending in .gz is compressed."""
        import gzip

        events = [
            {"ph": "X", "name": each.name, "pid": os.getpid(), "tid": 0, "ts": each.start, "dur": each.cpu_time_total}
            | {"args": {"Input Dims": each.input_shapes, "Bytes": each.cpu_memory_usage}}
            for each in self
        ]
        opener: Any = gzip.open if os.fspath(path).endswith(".gz") else open
        with opener(path, "wt", encoding="utf-8") as file:
            json.dump({"traceEvents": events}, file)
