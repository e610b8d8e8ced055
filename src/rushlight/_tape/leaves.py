"""Leaves: whether a tensor is one, what its `grad` may be, and its node, which must follow the leaf's shape."""

from __future__ import annotations

import weakref
from typing import Any

from rushlight import _native
from rushlight._base.callers import warn
from rushlight._base.state import current
from rushlight._core.kinds import Kind, kind_of
from rushlight._core.tensor import Tensor, is_batched
from rushlight._tape.history import node_of
from rushlight._tape.nodes import AccumulateGrad, producer_of

# By the identity of a leaf that needs no gradient for now: its node, for as long as a graph leads there.
_RESTING: weakref.WeakValueDictionary[int, AccumulateGrad] = weakref.WeakValueDictionary()


def grad_kind(tensor: Tensor) -> Kind:
    chosen = tensor._chosen_grad_dtype
    return tensor._kind if chosen is None else kind_of(chosen, tensor._kind.device)


def leaf_node(tensor: Tensor) -> AccumulateGrad:
    node = _native.new_leaf_node(tensor)
    node.kind = grad_kind(tensor)
    return node


def renew_leaf_node(tensor: Tensor) -> None:
    """Call after changing a tensor's shape or kind. Graphs that exist keep the old node, which describes them."""
    old = tensor._node
    if type(old) is AccumulateGrad and (old.kind is not grad_kind(tensor) or old.shape != tensor._shape):
        tensor._node = leaf_node(tensor)
        tensor._node.hooks = old.hooks


def is_leaf(self: Tensor) -> bool:
    """Whether this tensor is a leaf of the graph: made by the user, or in need of no gradient. Leaves get a `grad`."""
    node = node_of(self)
    return node is None or type(node) is AccumulateGrad


def retains_grad(self: Tensor) -> bool:
    """Whether `retain_grad` was called on this non-leaf."""
    node, place = producer_of(self._node)
    return node is not None and node._hooks is not None and place in node._hooks.retained


def drop_node(tensor: Tensor) -> None:
    """A leaf that needs a gradient again later is the same leaf: it has its hooks, and its place in older graphs."""
    node, tensor._node = tensor._node, None
    if type(node) is AccumulateGrad:
        _RESTING[id(tensor)] = node
        if node.hooks is not None:
            tensor.__dict__["_idle_node"] = node


def set_requires_grad(self: Tensor, wanted: bool) -> None:
    if type(wanted) is not bool:
        raise RuntimeError(f"requires_grad must be a bool, but got {wanted!r}.")
    if not is_leaf(self):
        raise RuntimeError(
            "requires_grad can be changed only on a leaf, and this tensor is the result of an op. Use `.detach()`."
        )
    if not wanted:
        drop_node(self)
    elif self._node is None:
        if not self._kind.differentiable:
            raise RuntimeError(
                f"Only tensors of floating point and complex dtype can require gradients, but this is {self.dtype}. "
                "Convert it with `.float()`."
            )
        if self._inference and not current.state.inference:
            raise RuntimeError("requires_grad cannot be set on an inference tensor outside inference mode. Clone it.")
        if is_batched(self) and not self._wrap.level.records:
            raise RuntimeError(
                "requires_grad cannot be switched on inside vmap. Use torch.func.grad there, "
                "or set it outside the transform."
            )
        resting = _RESTING.pop(id(self), None)
        if resting is not None and resting.leaf is self:
            self._node = resting
            renew_leaf_node(self)
        else:
            self._node = leaf_node(self)
        idle = self.__dict__.pop("_idle_node", None)
        if idle is not None:
            self._node.hooks = idle.hooks


def _note_missing_grad(self: Tensor) -> None:
    if not retains_grad(self):
        warn("This tensor is not a leaf, so backward() does not fill its .grad. Call .retain_grad() on it first.")


def _check_grad(self: Tensor, grad: Any) -> None:
    if not isinstance(grad, Tensor):
        raise TypeError(f"grad must be a Tensor or None, but got {type(grad).__name__}.")
    if grad is self:
        raise RuntimeError("A tensor cannot be its own grad. Assign a clone.")
    wanted = grad_kind(self)
    # The layouts may differ, as when a dense table has a sparse gradient.
    if grad.dtype is not wanted.dtype or grad.device is not wanted.device or grad._shape != self._shape:
        raise RuntimeError(
            f"grad must have the tensor's size, dtype and device: expected {grad_kind(self)} of shape "
            f"{tuple(self.shape)}, but got {grad._kind} of shape {tuple(grad.shape)}."
        )


_native.hooks.set_requires_grad = set_requires_grad
_native.hooks.note_missing_grad, _native.hooks.check_grad = _note_missing_grad, _check_grad
