# Written by scripts/write_stubs.py.
# mypy: disable-error-code="override, misc"

from typing import Any

__all__ = [
    "max",
    "min",
]

max: Any
min: Any
