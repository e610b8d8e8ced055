"""The older form of the profiler."""

from __future__ import annotations

from typing import Any

from rushlight import profiler
from rushlight._base.absent import absent
from rushlight.profiler import EventList, kineto_available, record_function
from rushlight.profiler._session import _profiler_enabled  # noqa: F401  `autograd` offers it from here.

__all__ = ["EventList", "kineto_available", "profile", "record_function"]

emit_itt, emit_nvtx = absent("autograd.profiler", "emit_itt emit_nvtx", "use torch.profiler.profile")


class profile(profiler.profile):
    """`profiler.profile`, which records nothing unless `enabled`. There is one recorder, whatever `use_kineto` is."""

    def __init__(self, enabled: bool = True, *, use_kineto: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.enabled = enabled

    def start(self) -> None:
        if self.enabled:
            super().start()

    def stop(self) -> None:
        if self.enabled:
            super().stop()

    @property
    def function_events(self) -> EventList:
        """The events, in the order in which they began."""
        return self.events()

    @property
    def self_cpu_time_total(self) -> float:
        """The microseconds that all events took."""
        return self.events().self_cpu_time_total

    def table(
        self, sort_by: str | None = None, row_limit: int = 100, max_name_column_width: int = 55, **options: Any
    ) -> str:
        """Return `function_events.table(...)`."""
        return self.events().table(sort_by, row_limit, max_name_column_width, **options)

    def __str__(self) -> str:
        return self.table()
