"""How much work a file may ask of `load(weights_only=True)`. docs/checkpoints.md states these numbers."""

from __future__ import annotations

import math

from rushlight.serialization._advice import how_to_lift

MOST_RECORDS = 1_000_000
DEEPEST_NESTING = 1_000
# A file may expand to this many bytes, and so many more for each of its own.
EXPANSION_ALLOWANCE, EXPANSION_RATIO = 64 << 20, 100
# What a Python object is taken to cost, when a file has one copied, hashed or inflated.
OBJECT_SIZE = 64


class Limits:
    """The limits for one file, and what is left of its room to expand."""

    def __init__(self, name: str, size: int, enforced: bool) -> None:
        self._name = name
        self.records = MOST_RECORDS if enforced else math.inf
        self.nesting = DEEPEST_NESTING if enforced else math.inf
        self._room = self._left = EXPANSION_ALLOWANCE + EXPANSION_RATIO * size if enforced else math.inf

    def spend(self, nbytes: int) -> None:
        self._left -= min(nbytes, 1 << 64)  # Infinity, less an integer beyond the floats, would overflow.
        if self._left < 0:
            raise self.exceeded(f"expands to more than {self._room:,} bytes")

    def exceeded(self, what: str) -> LimitError:
        return LimitError(f"load: {self._name} {what}, which is the limit for weights_only=True. It may be corrupt")


class LimitError(RuntimeError):
    """A file is beyond one of the limits."""

    def __str__(self) -> str:
        return f"{self.args[0]}. {how_to_lift()}."
