"""A library that rushlight does not use. Of its switches, only `allow_tf32` acts: on a GPU's convolutions."""

import contextlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from rushlight._core.settings import settings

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
def flags(*switches: Any, **named: Any) -> Iterator[None]:
    """Set `allow_tf32`, which is the fifth switch, for the length of a `with` block."""
    allow_tf32 = named.get("allow_tf32", switches[4] if len(switches) > 4 else True)
    previous, _this.allow_tf32 = _this.allow_tf32, allow_tf32
    try:
        yield
    finally:
        _this.allow_tf32 = previous
