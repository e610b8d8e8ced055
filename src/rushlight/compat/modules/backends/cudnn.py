"""A library that rushlight does not use. Of its switches, only `allow_tf32` acts: on a GPU's convolutions."""

import contextlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from rushlight._base.settings import settings

from .._no_device import is_available

__all__ = ["allow_tf32", "benchmark", "deterministic", "enabled", "flags", "is_available", "version"]

enabled, benchmark, deterministic, allow_tf32 = True, False, False, settings.tf32_convolutions


class _Switches(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        if name == "allow_tf32":
            settings.tf32_convolutions = bool(value)
        super().__setattr__(name, value)


_this: Any = sys.modules[__name__]
_this.__class__ = _Switches


def version() -> None:
    """There is none."""


@contextlib.contextmanager
def flags(
    enabled: bool = False,
    benchmark: bool = False,
    benchmark_limit: int = 10,
    deterministic: bool = False,
    allow_tf32: bool = True,
    *others: Any,
    **named_others: Any,
) -> Iterator[None]:
    """Set the switches for the length of a `with` block."""
    chosen = {"enabled": enabled, "benchmark": benchmark, "deterministic": deterministic, "allow_tf32": allow_tf32}
    with contextlib.ExitStack() as undo:
        for name, value in chosen.items():
            undo.callback(setattr, _this, name, getattr(_this, name))
            setattr(_this, name, value)
        yield
