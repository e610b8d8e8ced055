"""Exchanging all that two tensor objects hold."""

from __future__ import annotations

import weakref
from typing import Any, NoReturn

from rushlight._core.tensor import Tensor, mark_written
from rushlight._tape.leaves import leaf_node
from rushlight._tape.nodes import AccumulateGrad

_FIELDS = (
    "__dict__", "_elements", "_counter", "_node", "_node_version", "_base", "_restriction", "_inference", "_grad",
)  # fmt: skip


def swap_tensors(t1: Tensor, t2: Tensor) -> None:
    """Exchange the values, histories, classes and attributes of two tensors. Each object keeps its identity.

    A graph that was made before the swap raises if its backward pass needs either tensor.
    """
    for name, tensor in (("t1", t1), ("t2", t2)):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"swap_tensors: {name} must be a Tensor, not {type(tensor).__name__}.")
        if weakref.getweakrefs(tensor):
            raise RuntimeError(f"swap_tensors: {name} has a weak reference, which would find other contents. Drop it.")
        if tensor._wrap is not None:
            raise RuntimeError(f"swap_tensors: {name} belongs to vmap, grad or jvp. Swap outside the transform.")
    slots = _slots_of(type(t1))
    if slots != _slots_of(type(t2)):
        raise RuntimeError(f"swap_tensors: {type(t1).__name__} and {type(t2).__name__} have different __slots__.")
    t1.__class__, t2.__class__ = type(t2), type(t1)
    for name in (*_FIELDS, *slots):
        first, second = getattr(t1, name, _UNSET), getattr(t2, name, _UNSET)
        for tensor, old, new in ((t1, first, second), (t2, second, first)):
            if new is not _UNSET:
                object.__setattr__(tensor, name, new)
            elif old is not _UNSET:
                delattr(tensor, name)
    for tensor in (t1, t2):
        _part_from_graphs(tensor)


_UNSET = object()


def _slots_of(cls: type) -> set[str]:
    own = [vars(each).get("__slots__", ()) for each in cls.__mro__ if each not in Tensor.__mro__]
    return {name for names in own for name in ([names] if isinstance(names, str) else names) if name[:2] != "__"}


def _part_from_graphs(tensor: Tensor) -> None:
    # Nodes that saved the object find a later write. The values are as they were, so the count of writes stays.
    count = tensor._version
    mark_written(tensor)
    tensor._counter.count = count
    old = tensor._node
    if type(old) is AccumulateGrad:
        tensor._node = leaf_node(tensor)
        tensor._node.hooks, old.hooks = old.hooks, None
        old.register_prehook(_refuse_swapped)


def _refuse_swapped(grads: Any) -> NoReturn:
    raise RuntimeError("backward: a leaf of this graph has been through swap_tensors. Run the forward pass again.")
