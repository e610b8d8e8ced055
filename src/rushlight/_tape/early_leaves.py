"""Filling each leaf's `grad` as soon as it is complete.

Leaves are the oldest nodes, so the engine reaches them last. That costs nothing, unless something wants to work on
gradients while the pass goes on, as `DistributedDataParallel` does. A leaf's gradient is complete once the oldest node
that points to it has run, so a stand-in for the leaf joins the heap just behind that node.
"""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappush
from typing import Any

from rushlight._tape.engine import BackwardPass
from rushlight._tape.nodes import AccumulateGrad, Edges, Node


class _StandIn(Node):
    __slots__ = ("leaves",)

    def __init__(self) -> None:
        self.edges, self.hooks, self.kind, self.shape = (), None, None, ()
        self.leaves: list[AccumulateGrad] = []

    def propagate(self, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        for leaf in self.leaves:
            grad._finish_leaf(leaf)  # What is pending for a stand-in is the pass itself.
        return ()

    def __lt__(self, other: object) -> bool:
        """Stand-ins from two calls may tie in the heap, and then either may go first."""
        return False


def finish_leaves_early(backward: BackwardPass) -> None:
    """Reorder the rest of a running pass towards all leaves."""
    last_use: dict[AccumulateGrad, int] = {}
    reached, stack = set(backward.roots), list(backward.roots)
    while stack:
        node = stack.pop()
        for edge in node.edges:
            if type(edge) is AccumulateGrad:
                last_use[edge] = min(node.time, last_use.get(edge, node.time))
            elif edge is not None and edge not in reached:
                reached.add(edge)
                stack.append(edge)
    stand_ins = {time: _StandIn() for time in last_use.values()}
    for leaf, time in last_use.items():
        stand_ins[time].leaves.append(leaf)
    heap: list[Any] = backward.heap
    for time, stand_in in stand_ins.items():
        backward.pending[stand_in] = backward
        heappush(heap, (0.5 - time, stand_in))
