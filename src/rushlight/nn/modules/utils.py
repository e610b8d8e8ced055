"""Expansion of one number to a size for each dimension, under the path from which other libraries import it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


def expand(size: Any, count: int) -> tuple[Any, ...]:
    """Return `size` as a tuple, repeating a single number `count` times."""
    return tuple(size) if isinstance(size, Iterable) else (size,) * count


def _ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    def parse(size: Any) -> tuple[Any, ...]:
        return expand(size, n)

    parse.__name__ = name
    return parse


_single, _pair, _triple, _quadruple = map(_ntuple, (1, 2, 3, 4), ("_single", "_pair", "_triple", "_quadruple"))


def _reverse_repeat_tuple(t: Iterable[int], n: int) -> tuple[int, ...]:
    """Turn a padding for each dimension into the argument of `pad`, which starts from the last."""
    return tuple(size for size in list(t)[::-1] for _ in range(n))


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    """Strip `prefix`, such as the `"module."` of a parallel wrapper, from the keys that have it, in place."""
    for table in (state_dict, getattr(state_dict, "_metadata", {})):
        for key in list(table):
            if key.startswith(prefix) or (table is not state_dict and f"{key}." == prefix):
                table[key[len(prefix) :]] = table.pop(key)
