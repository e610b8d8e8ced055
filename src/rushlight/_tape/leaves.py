"""The node of a leaf, which must follow the leaf's shape and the dtype chosen for its gradient."""

from __future__ import annotations

from rushlight._core.kinds import Kind, kind_of
from rushlight._core.tensor import Tensor
from rushlight._tape.nodes import AccumulateGrad


def grad_kind(tensor: Tensor) -> Kind:
    chosen = tensor._chosen_grad_dtype
    return tensor._kind if chosen is None else kind_of(chosen, tensor._kind.device)


def leaf_node(tensor: Tensor) -> AccumulateGrad:
    node = AccumulateGrad(tensor)
    node.kind = grad_kind(tensor)
    return node


def renew_leaf_node(tensor: Tensor) -> None:
    """Call after changing a tensor's shape or kind. Graphs that exist keep the old node, which describes them."""
    old = tensor._node
    if type(old) is AccumulateGrad and (old.kind is not grad_kind(tensor) or old.shape != tensor._array.shape):
        tensor._node = leaf_node(tensor)
        tensor._node.hooks = old.hooks
