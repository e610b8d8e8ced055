"""Filling the public modules with the functions that the op families registered."""

from __future__ import annotations

from typing import Any

from rushlight._core.public import EXPORTS


def fill(module_globals: dict[str, Any], namespace: str) -> None:
    module_globals.update(EXPORTS[namespace])
    module_globals["__all__"] = sorted(EXPORTS[namespace])
