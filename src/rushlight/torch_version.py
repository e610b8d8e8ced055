"""The version that programs see: that of the PyTorch whose behaviour rushlight has."""

from __future__ import annotations

import re
from typing import Any


def _release(version: Any) -> tuple[int, ...] | None:
    """The numbers of a version, then whether it is final, so that 2.13.0rc1 comes before 2.13."""
    text = ".".join(map(str, version)) if isinstance(version, tuple | list) else str(version)
    found = re.fullmatch(r"v?(\d+(?:\.\d+)*)(\.?(?:a|b|rc|dev)\d*)?(?:[.+].*)?", text)
    if found is None:
        return None
    numbers = [int(part) for part in found[1].split(".")]
    return (*numbers, *[0] * (4 - len(numbers)), not found[2])


def _comparison(name: str) -> Any:
    def compare(self: str, other: Any) -> Any:
        mine, theirs = _release(self), _release(other)
        return getattr(str, name)(self, other) if mine is None or theirs is None else getattr(mine, name)(theirs)

    return compare


class TorchVersion(str):
    """A string that compares as a version with strings and tuples, so that "2.13" comes after "2.8"."""

    __slots__ = ()
    __hash__ = str.__hash__
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = (
        _comparison(f"__{name}__") for name in ("eq", "ne", "lt", "le", "gt", "ge")
    )


__version__ = TorchVersion("2.13.0")
