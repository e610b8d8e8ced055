"""Timing statements, with a warm-up and a set number of threads, and comparing the results."""

from __future__ import annotations

import math
import statistics
import textwrap
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import rushlight as rl

__all__ = ["Compare", "Measurement", "TaskSpec", "Timer", "select_unit", "set_torch_threads", "timer"]

Callback = Callable[[int, float], Any] | None


def timer() -> float:
    """Return the time in seconds, once the GPU has finished its work."""
    if rl.cuda.is_initialized():
        rl.cuda.synchronize()
    return time.perf_counter()


def select_unit(t: float) -> tuple[str, float]:
    """Return the name and the size of the unit in which to show `t` seconds."""
    return next((each for each in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)) if t >= each[1]), ("ns", 1e-9))


@contextmanager
def set_torch_threads(n: int) -> Iterator[None]:
    """Use `n` threads inside the block."""
    before = rl.get_num_threads()
    rl.set_num_threads(n)
    try:
        yield
    finally:
        rl.set_num_threads(before)


@dataclass(frozen=True)
class TaskSpec:
    """What was timed, and its names in a table."""

    stmt: str
    setup: str
    global_setup: str = ""
    label: str | None = None
    sub_label: str | None = None
    description: str | None = None
    env: str | None = None
    num_threads: int = 1

    @property
    def title(self) -> str:
        """The label or else the statement, followed by any sub-label."""
        return ": ".join(filter(None, (self.label or self.stmt, self.sub_label)))


@dataclass(repr=False)
class Measurement:
    """The seconds that each block of `number_per_run` runs took. The statistics are for one run."""

    number_per_run: int
    raw_times: list[float]
    task_spec: TaskSpec
    metadata: dict[Any, Any] | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("task_spec"), name)

    @property
    def times(self) -> list[float]:
        """The seconds of one call, in each run."""
        return [each / self.number_per_run for each in self.raw_times]

    @property
    def median(self) -> float:
        """The median of `times`."""
        return statistics.median(self.times)

    @property
    def mean(self) -> float:
        """The mean of `times`."""
        return statistics.fmean(self.times)

    @property
    def iqr(self) -> float:
        """The distance between the first and third quartiles of `times`."""
        if len(self.raw_times) < 2:
            return 0.0
        low, _, high = statistics.quantiles(self.times, method="inclusive")
        return high - low

    @property
    def significant_figures(self) -> int:
        """How many digits of the median its standard error leaves, up to 5."""
        error = self.iqr / math.sqrt(len(self.raw_times))
        return min(max(int(math.log10(self.median / error)), 1), 5) if error else 5

    def meets_confidence(self, threshold: float = 0.1) -> bool:
        """Return whether `iqr` is less than the share `threshold` of the median."""
        return self.iqr < threshold * self.median

    @property
    def has_warnings(self) -> bool:
        """Whether the times scatter too much for `meets_confidence`."""
        return not self.meets_confidence()

    @staticmethod
    def merge(measurements: Iterable[Measurement]) -> list[Measurement]:
        """Return one measurement for each task, with all its times."""
        times: dict[TaskSpec, list[float]] = {}
        for each in measurements:
            times.setdefault(each.task_spec, []).extend(each.times)
        return [Measurement(1, found, task) for task, found in times.items()]

    def __repr__(self) -> str:
        unit, size = select_unit(self.median)
        return (
            f"{self.title}{f' ({self.description})' if self.description else ''}\n"
            f"  Median: {self.median / size:.2f} {unit}\n  IQR:    {self.iqr / size:.2f} {unit}\n"
            f"  {len(self.raw_times)} x {self.number_per_run} runs, threads: {self.num_threads}"
        )


class Timer:
    """Like `timeit.Timer`, with `torch` among the globals. The labels place its results in a `Compare`."""

    def __init__(
        self,
        stmt: str = "pass",
        setup: str = "pass",
        global_setup: str = "",
        timer: Callable[[], float] = timer,
        globals: dict[str, Any] | None = None,
        label: str | None = None,
        sub_label: str | None = None,
        description: str | None = None,
        env: str | None = None,
        num_threads: int = 1,
        language: str = "python",
    ) -> None:
        if language not in ("py", "python") or global_setup:
            raise NotImplementedError("Timer: only Python is timed, and global_setup is for C++. Use setup.")
        if not isinstance(stmt, str):
            raise ValueError(f"Timer: stmt must be a string, not {stmt!r}. Pass a function in globals, and call it.")
        stmt, setup = (textwrap.dedent(each).strip() for each in (stmt, setup))
        self._timer = timeit.Timer(stmt, setup, timer, {"torch": rl, **(globals or {})})
        self._task_spec = TaskSpec(stmt, setup, "", label, sub_label, description, env, num_threads)

    def timeit(self, number: int = 1000000) -> Measurement:
        """Time one block of `number` runs."""
        with set_torch_threads(self._task_spec.num_threads):
            self._timer.timeit(max(number // 100, 2))
            return Measurement(number, [self._timer.timeit(number)], self._task_spec)

    def _blocks(self, block_seconds: float, enough: Callable[[Measurement], bool], callback: Callback) -> Measurement:
        with set_torch_threads(self._task_spec.num_threads):
            self._timer.timeit(1)
            found = Measurement(1, [], self._task_spec)
            while self._timer.timeit(found.number_per_run) < block_seconds and found.number_per_run < 10**9:
                found.number_per_run *= 10
            while not (found.raw_times and enough(found)):
                found.raw_times.append(self._timer.timeit(found.number_per_run))
                if callback:
                    callback(found.number_per_run, found.raw_times[-1])
        return found

    def blocked_autorange(self, callback: Callback = None, min_run_time: float = 0.2) -> Measurement:
        """Time blocks, each long enough to hide the clock's own cost, for `min_run_time` seconds."""
        return self._blocks(min_run_time / 1000, lambda found: sum(found.raw_times) >= min_run_time, callback)

    def adaptive_autorange(
        self,
        threshold: float = 0.1,
        *,
        min_run_time: float = 0.01,
        max_run_time: float = 10.0,
        callback: Callback = None,
    ) -> Measurement:
        """Time blocks until their interquartile range is less than `threshold` of the median."""

        def enough(found: Measurement) -> bool:
            spent, is_steady = sum(found.raw_times), len(found.raw_times) > 3 and found.meets_confidence(threshold)
            return spent >= max_run_time or (spent >= min_run_time and is_steady)

        return self._blocks(1e-3, enough, callback)


class Compare:
    """Medians in a table for each label, with a row for each sub-label and a column for each description."""

    def __init__(self, results: Iterable[Measurement]) -> None:
        self._results = list(results)
        self._trims = self._warns = False
        self._rowwise: bool | None = None

    def extend_results(self, results: Iterable[Measurement]) -> None:
        """Add more measurements to the table."""
        self._results += results

    def trim_significant_figures(self) -> None:
        """Show only as many digits of each time as its scatter supports."""
        self._trims = True

    def colorize(self, rowwise: bool = False) -> None:
        """Show the fastest of each column, or of each row, in green."""
        self._rowwise = rowwise

    def highlight_warnings(self) -> None:
        """Mark the times that vary by more than a tenth."""
        self._warns = True

    def print(self) -> None:
        """Write the table to the standard output."""
        print(self)

    def __str__(self) -> str:
        tables: dict[str, list[Measurement]] = {}
        for each in Measurement.merge(self._results):
            tables.setdefault(each.label or "", []).append(each)
        return "\n\n".join(self._table(*each) for each in tables.items())

    def _table(self, label: str, results: list[Measurement]) -> str:
        unit, size = select_unit(min(each.median for each in results))
        cells = {}
        for each in sorted(results, key=lambda each: each.num_threads):
            row = f"{each.num_threads} threads: {f'({each.env}) ' if each.env else ''}{each.sub_label or each.stmt}"
            cells[row, each.description or ""] = each
        rows, columns = ([*dict.fromkeys(names)] for names in zip(*cells))
        width, left = max(12, *map(len, columns)), max(map(len, rows))

        def cell(*place: str) -> str:
            if (found := cells.get(place)) is None:  # type: ignore[arg-type]
                return " " * width
            median = float(f"{found.median:.{found.significant_figures}g}") if self._trims else found.median
            text = f"{'(!) ' * (self._warns and found.has_warnings)}{median / size:.1f}".rjust(width)
            axis = 0 if self._rowwise else 1
            best = min(each.median for at, each in cells.items() if at[axis] == place[axis])
            return f"\033[32m{text}\033[0m" if self._rowwise is not None and found.median == best else text

        lines = [" | ".join([row.ljust(left), *[cell(row, column) for column in columns]]) for row in rows]
        head = " | ".join([" " * left, *[column.rjust(width) for column in columns]])
        return "\n".join([f"[{f' {label} '.center(len(head) - 2, '-')}]", head, *lines, f"Times are in {unit}."])
