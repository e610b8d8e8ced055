"""Replacing each occurrence of one small graph by another."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from rushlight import Tensor
from rushlight.fx._symbolic_trace import symbolic_trace
from rushlight.fx.graph_module import GraphModule, _assign_attr
from rushlight.fx.node import Node

__all__ = ["Match", "replace_pattern"]


class Match(NamedTuple):
    """The node that gave the pattern's result, and the node found for each of the pattern's."""

    anchor: Node
    nodes_map: dict[Node, Any]


def _member(node: Node) -> Any:
    return functools.reduce(getattr, node.target.split("."), node.graph.owning_module)


def _same_target(wanted: Node, found: Node) -> bool:
    if wanted.op == "get_attr" and isinstance(ours := _member(wanted), Tensor):
        theirs = _member(found)
        return isinstance(theirs, Tensor) and ours.dtype == theirs.dtype and ours.equal(theirs)
    return wanted.target == found.target


def _matches(wanted: Any, found: Any, pairs: dict[Node, Any]) -> bool:
    if isinstance(wanted, Node):
        if wanted in pairs:
            return pairs[wanted] == found
        pairs[wanted] = found
        if wanted.op == "placeholder":
            return True
        is_alike = isinstance(found, Node) and wanted.op == found.op and _same_target(wanted, found)
        return is_alike and _matches((wanted.args, wanted.kwargs), (found.args, found.kwargs), pairs)
    if type(wanted) is not type(found):
        return False
    if isinstance(wanted, dict):
        return wanted.keys() == found.keys() and all(_matches(wanted[key], found[key], pairs) for key in wanted)
    if isinstance(wanted, slice):
        return _matches((wanted.start, wanted.stop, wanted.step), (found.start, found.stop, found.step), pairs)
    if isinstance(wanted, tuple | list):
        return len(wanted) == len(found) and all(_matches(*each, pairs) for each in zip(wanted, found))
    return wanted == found


def replace_pattern(gm: GraphModule, pattern: Callable[..., Any], replacement: Callable[..., Any]) -> list[Match]:
    """Wherever `gm` computes what `pattern` does, compute `replacement` of the same inputs. Both return one value."""
    old, new = (each if isinstance(each, GraphModule) else symbolic_trace(each) for each in (pattern, replacement))
    (result,) = old.graph.output_node().args
    old_inputs, new_inputs = (each.graph.find_nodes(op="placeholder") for each in (old, new))
    if not isinstance(result, Node) or result.op == "placeholder":
        raise NotImplementedError("replace_pattern: the pattern must compute and return one value. Split it up.")
    if len(old_inputs) != len(new_inputs) or not all(node.users for node in old_inputs):
        raise ValueError("replace_pattern: the pattern must use each input, and the replacement take as many.")
    matches: list[Match] = []
    added: set[Node] = set()
    for anchor in list(gm.graph.nodes):
        pairs: dict[Node, Any] = {}
        if not _matches(result, anchor, pairs):
            continue
        inner = {found for wanted, found in pairs.items() if wanted.op != "placeholder"}
        if inner & added or any(user not in inner for node in inner - {anchor} for user in node.users):
            continue
        copies = {ours: pairs[theirs] for ours, theirs in zip(new_inputs, old_inputs)}
        with gm.graph.inserting_before(anchor):
            anchor.replace_all_uses_with(gm.graph.graph_copy(new.graph, copies))
        for source in copies.keys() - new_inputs:
            added.add(copies[source])
            if source.op in ("get_attr", "call_module"):
                copies[source].target = _adopted(gm, source)
        for node in sorted(inner, reverse=True):
            gm.graph.erase_node(node)
        matches.append(Match(result, pairs))
    gm.recompile()
    return matches


def _adopted(gm: GraphModule, source: Node) -> str:
    """Give `gm` a member of the replacement, under a name that means nothing else there."""
    name, member = source.target.replace(".", "_"), _member(source)
    while getattr(gm, name, member) is not member:
        name += "_"
    _assign_attr(member, gm, name)
    return name
