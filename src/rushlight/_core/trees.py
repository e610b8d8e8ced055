"""Nests of tuples, lists and dicts, taken apart into their leaves and put together again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any


def _children(node: Any) -> list[Any] | None:
    if isinstance(node, dict):
        return list(node.values())
    return list(node) if type(node) in (tuple, list) or (isinstance(node, tuple) and hasattr(node, "_fields")) else None


def leaves(tree: Any) -> list[Any]:
    children = _children(tree)
    return [tree] if children is None else [leaf for child in children for leaf in leaves(child)]


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    children = _children(tree)
    if children is None:
        return function(tree)
    mapped = [map_leaves(function, child) for child in children]
    if isinstance(tree, defaultdict):
        return defaultdict(tree.default_factory, zip(tree, mapped))
    if isinstance(tree, dict):
        return type(tree)(dict(zip(tree, mapped)))
    return tree._make(mapped) if hasattr(tree, "_make") else type(tree)(mapped)


def rebuild(like: Any, new_leaves: Iterable[Any]) -> Any:
    supply = iter(new_leaves)
    return map_leaves(lambda _: next(supply), like)


def spread_over(prefix: Any, tree: Any) -> list[Any] | None:
    """An entry for each leaf of `tree`, where a leaf of `prefix` may stand for a whole branch. None if they differ."""
    entries, children = _children(prefix), _children(tree)
    if entries is None:
        return [prefix] * len(leaves(tree))
    if children is None or len(entries) != len(children) or isinstance(prefix, dict) != isinstance(tree, dict):
        return None
    if isinstance(prefix, dict):
        if prefix.keys() != tree.keys():
            return None
        entries = [prefix[key] for key in tree]
    spread: list[Any] = []
    for entry, child in zip(entries, children):
        part = spread_over(entry, child)
        if part is None:
            return None
        spread += part
    return spread
