"""A library that rushlight does not use. Scripts set its switches on every device."""

import contextlib
from typing import Any

from .._no_device import is_available

__all__ = ["allow_tf32", "benchmark", "deterministic", "enabled", "flags", "is_available", "version"]

enabled, benchmark, deterministic, allow_tf32 = True, False, False, True


def version() -> None:
    """There is none."""


def flags(*switches: Any, **named: Any) -> contextlib.nullcontext:
    return contextlib.nullcontext()
