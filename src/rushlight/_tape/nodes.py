"""The nodes of the backward graph.

A node stands for one tensor as it was at one time, and receives that tensor's gradient. Its `edges` are the nodes of
the operands, None where no gradient is needed. Edges only point back in time and nothing points forward, so reference
counts free the graph and time orders it.

An op with several results has one node without a shape, and an `Output` for each result:

    Output 0 --+
               +--> split's node --> the operand's node
    Output 1 --+
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.writes import tick
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor
from rushlight._memory.layout import Shape
from rushlight._tape.handles import RemovableHandle, add_hook

Edges = Sequence["Node | None"]


class Hooks:
    """What few nodes have, kept apart so that the others are quick to make."""

    def __init__(self) -> None:
        self.tensor: dict[int, Any] = {}
        self.before: dict[int, Any] = {}
        self.after: dict[int, Any] = {}
        self.accumulated: dict[int, Any] = {}
        self.retained: weakref.ref[Tensor] | None = None
        self.metadata: dict[str, Any] = {}


class Node:
    """A step of the backward pass, as `Tensor.grad_fn` shows it."""

    __slots__ = ("__weakref__", "edges", "hooks", "kind", "shape", "time")

    edges: Edges
    hooks: Hooks | None
    # The engine sums and casts each arriving gradient to these.
    kind: Kind | None
    shape: Shape | None
    time: int

    # The kind and shape of each result, on a node that has several.
    results: Sequence[tuple[Kind, Shape] | None] = ()

    def __init__(self, edges: Edges, result: Tensor | None) -> None:
        self.edges, self.hooks, self.time = edges, None, tick()
        self.kind, self.shape = (None, None) if result is None else (result._kind, result._array.shape)

    def propagate(self, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        """Return a gradient for each of `edges` that is not None, and free what was saved unless `keep`.

        With several results, `grad` is a tuple with None for those that got no gradient.
        """
        raise NotImplementedError

    def own_hooks(self) -> Hooks:
        if self.hooks is None:
            self.hooks = Hooks()
        return self.hooks

    def name(self) -> str:
        """Return the name of this step, such as `MulBackward0`."""
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        """For each operand, the step that made it and which of that step's results it is."""
        return tuple(producer_of(edge) for edge in self.edges)

    @property
    def metadata(self) -> dict[str, Any]:
        """A dict for the user's own notes."""
        return self.own_hooks().metadata

    def register_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_inputs, grad_outputs)` after this step; it may return new `grad_inputs`."""
        return add_hook(self.own_hooks().after, hook)

    def register_prehook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_outputs)` before this step; it may return new `grad_outputs`."""
        return add_hook(self.own_hooks().before, hook)

    def _sequence_nr(self) -> int:
        return self.time

    def __call__(self, *grads: Tensor | None) -> Any:
        results = tuple(self.propagate(grads if self.shape is None else grads[0], self.edges, True))
        return results[0] if len(results) == 1 else results

    def __repr__(self) -> str:
        return f"<{self.name()} object at {id(self):#x}>"


class AccumulateGrad(Node):
    """The node of a leaf. The engine adds what arrives here to the leaf's `grad`."""

    __slots__ = ("leaf",)

    def __init__(self, leaf: Tensor) -> None:
        super().__init__((), leaf)
        self.leaf = weakref.ref(leaf)

    def name(self) -> str:
        return "torch::autograd::AccumulateGrad"

    @property
    def variable(self) -> Tensor | None:
        """The leaf, if it is still alive."""
        return self.leaf()

    def __repr__(self) -> str:
        return f"<AccumulateGrad object at {id(self):#x}>"


class Output(Node):
    """The node of one result among several."""

    __slots__ = ("index",)

    def __init__(self, producer: Node, index: int, result: Tensor) -> None:
        super().__init__((producer,), result)
        self.index = index

    def propagate(self, grad: Tensor, edges: Edges, keep: bool) -> Sequence[Any]:
        # The engine adds up what reaches a node, which joins these lists.
        return ([(self.index, grad)],)


def producer_of(node: Node | None) -> tuple[Node | None, int]:
    return (node.edges[0], node.index) if type(node) is Output else (node, 0)


def attach_outputs(node: Any, results: Sequence[Tensor | None]) -> None:
    """Make `node` the producer of `results`; None stands for a result that has no gradient."""
    node.results = [None if result is None else (result._kind, result._array.shape) for result in results]
    for index, result in enumerate(results):
        if result is not None:
            result._node = Output(node, index, result)
