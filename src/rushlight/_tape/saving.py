"""Tensors that a node keeps for the backward pass: checking that they are intact, and saved-tensor hooks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from rushlight import _native
from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor, alias_of
from rushlight._tape.history import node_of
from rushlight._tape.nodes import Node


class Packed:
    """What a saved-tensor hook made of a tensor."""

    __slots__ = ("node", "unpack", "value")

    def __init__(self, value: Any, unpack: Callable[[Any], Tensor], node: Node | None) -> None:
        self.value, self.unpack, self.node = value, unpack, node


def packed(node: Node, saved: Sequence[Any]) -> list[Any]:
    """What a new node keeps of the values that it saves. Anomaly mode hears of it too."""
    if (detector := _native.anomaly_detector()) is not None:
        detector.note_origin(node)
    return [_pack(node, value) for value in saved]


def _watch_recording(node: Node) -> None:
    saved = node._saved or ()
    for place, (before, after) in enumerate(zip(saved, packed(node, saved))):
        if after is not before:
            node._pack(place, after)


def _pack(node: Node, value: Any) -> Any:
    if type(value) is tuple:
        items = tuple([_pack(node, each) for each in value])
        return items if any(type(each) is Packed for each in items) else value
    if not isinstance(value, Tensor):
        return value
    if value._inference:
        raise RuntimeError(
            f"{node.name()}: inference tensors cannot be saved for backward. "
            "Clone the tensor outside inference mode, or make it under `torch.no_grad()` instead."
        )
    hooks = current.state.saved_tensor_hooks
    if hooks is None or value._wrap is not None:
        return value
    pack, unpack = hooks
    with switched(grad_enabled=False, saved_tensor_hooks=None):
        return Packed(pack(value), unpack, node_of(value))


def restore(node: Node, value: Any) -> Any:
    """A saved value as the backward pass should see it."""
    if type(value) is tuple:
        return tuple([restore(node, each) for each in value])
    if isinstance(value, Tensor):
        if value._counter.written_at > node.time:
            raise RuntimeError(
                f"{node.name()}: a {value.dtype} tensor of shape {tuple(value.shape)} that is needed for the gradient "
                f"has been modified by an inplace operation, and is now at version {value._version}. "
                "Use the op without the underscore, or write into a clone."
            )
    elif type(value) is Packed:
        unpacked = value.unpack(value.value)
        if not isinstance(unpacked, Tensor):
            raise TypeError(f"{node.name()}: an unpack hook must return a Tensor, not {type(unpacked).__name__}.")
        unpacked = alias_of(unpacked)
        unpacked._node = value.node
        return unpacked
    return value


def refuse_freed(node: Node) -> NoReturn:
    raise RuntimeError(
        f"{node.name()}: trying to backward through the graph a second time, but its saved tensors have been freed. "
        "Pass retain_graph=True to the first backward() or autograd.grad(), or detach what is carried over."
    )


_native.hooks.watch_recording, _native.hooks.restore, _native.hooks.refuse_freed = (
    _watch_recording,
    restore,
    refuse_freed,
)
