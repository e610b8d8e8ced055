"""The nodes of the backward graph, as Python sees them. native/core/node.h explains the graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight import _native
from rushlight._core.tensor import Tensor
from rushlight._tape.handles import RemovableHandle, add_hook
from rushlight._tape.hooks import Hooks

Edges = Sequence["Node | None"]


class Node(_native.NodeBase):
    """A step of the backward pass, as `Tensor.grad_fn` shows it."""

    # A subclass defines `propagate`, and is made from its edges and its result, or the number of its results.
    __slots__ = ()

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

    __slots__ = ()

    def name(self) -> str:
        return "torch::autograd::AccumulateGrad"

    @property
    def variable(self) -> Tensor | None:
        """The leaf, if it is still alive."""
        return self.leaf

    def __repr__(self) -> str:
        return f"<AccumulateGrad object at {id(self):#x}>"


class Output(Node):
    """The node of one result among several."""

    __slots__ = ()


_native.bind_node_classes(AccumulateGrad, Output)


def producer_of(node: Node | None) -> tuple[Node | None, int]:
    return (node.edges[0], node.index) if type(node) is Output else (node, 0)
