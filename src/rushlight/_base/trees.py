"""Nests of tuples, lists, dicts and registered classes, taken apart into their leaves and put together again."""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from typing import Any

# For each class of node: from a node to `(children, context)`, and from those two back to a node.
NODES: dict[type, tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    tuple: (lambda node: (node, None), lambda children, _: tuple(children)),
    list: (lambda node: (node, None), lambda children, _: list(children)),
    deque: (lambda node: (node, node.maxlen), deque),
    dict: (lambda node: (node.values(), list(node)), lambda children, keys: dict(zip(keys, children))),
    OrderedDict: (lambda node: (node.values(), list(node)), lambda children, keys: OrderedDict(zip(keys, children))),
    defaultdict: (
        lambda node: (node.values(), (node.default_factory, list(node))),
        lambda children, context: defaultdict(context[0], zip(context[1], children)),
    ),
}


def split_node(node: Any) -> tuple[list[Any], Any] | None:
    """The children and the context of a node, or None for a leaf."""
    if type(node) in NODES:
        children, context = NODES[type(node)][0](node)
        return list(children), context
    return (list(node), None) if isinstance(node, tuple) and hasattr(node, "_fields") else None


def join_node(cls: Any, children: list[Any], context: Any) -> Any:
    if cls in NODES:
        return NODES[cls][1](children, context)
    return cls._make(children) if hasattr(cls, "_make") else cls(children)


def leaves(tree: Any) -> list[Any]:
    parts = split_node(tree)
    return [tree] if parts is None else [leaf for child in parts[0] for leaf in leaves(child)]


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    parts = split_node(tree)
    if parts is None:
        return function(tree)
    return join_node(type(tree), [map_leaves(function, child) for child in parts[0]], parts[1])


def map_only(cls: type, function: Callable[[Any], Any], tree: Any) -> Any:
    """`map_leaves`, for the leaves of one class."""
    return map_leaves(lambda leaf: function(leaf) if isinstance(leaf, cls) else leaf, tree)


def rebuild(like: Any, new_leaves: Iterable[Any]) -> Any:
    supply = iter(new_leaves)
    return map_leaves(lambda _: next(supply), like)


def spread_over(prefix: Any, tree: Any) -> list[Any] | None:
    """An entry for each leaf of `tree`, where a leaf of `prefix` may stand for a whole branch. None if they differ."""
    prefix_parts, parts = split_node(prefix), split_node(tree)
    if prefix_parts is None:
        return [prefix] * len(leaves(tree))
    if parts is None or len(prefix_parts[0]) != len(parts[0]) or isinstance(prefix, dict) != isinstance(tree, dict):
        return None
    if isinstance(prefix, dict) and prefix.keys() != tree.keys():
        return None
    spread: list[Any] = []
    for entry, child in zip([prefix[key] for key in tree] if isinstance(prefix, dict) else prefix_parts[0], parts[0]):
        part = spread_over(entry, child)
        if part is None:
            return None
        spread += part
    return spread
