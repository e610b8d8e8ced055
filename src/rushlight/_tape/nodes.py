"""The nodes of the backward graph, as Python sees them. native/core/node.h explains the graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight import _native
from rushlight._core.tensor import Tensor
from rushlight._tape.handles import RemovableHandle, add_hook
from rushlight._tape.hooks import Hooks

Edges = Sequence["Node | None"]
_FIELDS = vars(_native.NodeBase)


class Node(_native.NodeBase):
    """A step of the backward pass, as `Tensor.grad_fn` shows it."""

    # A subclass defines `propagate`, and is made from its edges and its result, or the number of its results.
    __slots__ = ()

    # The node of a custom Function is its `ctx`, where the plain names are the user's. These reach any node's fields.
    _edges: Any = _FIELDS["edges"]
    _hooks: Any = _FIELDS["hooks"]
    _leaf: Any = _FIELDS["leaf"]
    _made_at: Any = _FIELDS["time"]
    _result_count: Any = _FIELDS["result_count"]
    _result_shape: Any = _FIELDS["shape"]

    def own_hooks(self) -> Hooks:
        """Return the record of this node's hooks and notes, which is made on first use."""
        if self._hooks is None:
            self._hooks = Hooks()
        return self._hooks

    def _operand_places(self) -> Sequence[int]:
        """The edges that users see: those of arguments that can have a gradient."""
        return range(len(self._edges))

    def name(self) -> str:
        """Return the name of this step, such as `MulBackward0`."""
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        """For each operand, the step that made it and which of that step's results it is."""
        edges = self._edges
        return tuple(producer_of(edges[place]) for place in self._operand_places())

    @property
    def metadata(self) -> dict[str, Any]:
        """A dict for the user's own notes."""
        return self.own_hooks().metadata

    @metadata.setter
    def metadata(self, notes: Any) -> None:
        self.own_hooks().metadata = notes

    def register_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_inputs, grad_outputs)` after this step; it may return new `grad_inputs`."""
        return add_hook(self.own_hooks().after, hook)

    def register_prehook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_outputs)` before this step; it may return new `grad_outputs`."""
        return add_hook(self.own_hooks().before, hook)

    def _sequence_nr(self) -> int:
        return self._made_at

    def __call__(self, *grads: Tensor | None) -> Any:
        if len(grads) != self._result_count:
            raise TypeError(f"{self!r} expected {self._result_count} arguments, got {len(grads)} instead.")
        found = type(self).propagate(self, grads if self._result_shape is None else grads[0], self._edges, True)
        results = tuple(found[place] for place in self._operand_places())
        return results[0] if len(results) == 1 else results

    def __repr__(self) -> str:
        return f"<{type(self).__name__} object at {id(self):#x}>"


class AccumulateGrad(Node):
    """The node of a leaf. The engine adds what arrives here to the leaf's `grad`."""

    __slots__ = ()

    def name(self) -> str:
        return "torch::autograd::AccumulateGrad"

    @property
    def variable(self) -> Tensor | None:
        """The leaf."""
        return self.leaf


class Output(Node):
    """The node of one result among several."""

    __slots__ = ()


_native.bind_node_classes(AccumulateGrad, Output)


def producer_of(node: Node | None) -> tuple[Any, int]:
    """The step that made the tensor of `node`, and which of its results that is. Hooks are kept there."""
    return (node.edges[0], node.index) if type(node) is Output else (node, 0)
