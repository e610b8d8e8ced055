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
            f"{type(node).__name__}: inference tensors cannot be saved for backward. "
            "Clone the tensor outside inference mode, or make it under `torch.no_grad()` instead."
        )
    hooks = current.state.saved_tensor_hooks
    if hooks is None or value._wrap is not None:
        return value
    return _packed_by(value, *hooks)


def _packed_by(tensor: Tensor, pack: Callable[[Tensor], Any], unpack: Callable[[Any], Tensor]) -> Packed:
    node, version = node_of(tensor), tensor._version
    with switched(grad_enabled=False, saved_tensor_hooks=None):
        value = pack(tensor)
    if tensor._version != version:
        raise RuntimeError("A pack hook has changed its tensor in place, which others may need. Change a clone.")
    return Packed(value, unpack, node)


class SavedTensor:
    """One tensor that a node has saved, as its `_raw_saved_*` attributes give it."""

    def __init__(self, node: Any = None, place: int = 0) -> None:
        if node is None:
            raise RuntimeError("A SavedTensor cannot be made by hand. Take one from `grad_fn._raw_saved_*`.")
        self._node, self._place = node, place

    def _held(self) -> Any:
        if self._node._saved is None:
            refuse_freed(self._node)
        return self._node._saved[self._place]

    @property
    def data(self) -> Any:
        """The tensor without history, or what a pack hook made of it."""
        held = self._held()
        return held.value if type(held) is Packed else None if held is None else alias_of(held)

    @property
    def unpack_hook(self) -> Callable[[Any], Tensor] | None:
        """The hook that will restore the tensor, if any."""
        return held.unpack if type(held := self._held()) is Packed else None

    def register_hooks(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        """Keep `pack_hook(tensor)` in place of the tensor, and restore it with `unpack_hook` when it is needed."""
        if not callable(pack_hook) or not callable(unpack_hook):
            raise TypeError(f"register_hooks: both hooks must be callable, but got {pack_hook!r} and {unpack_hook!r}.")
        held = self._held()
        if not isinstance(held, Tensor):
            problem = "has hooks already" if type(held) is Packed else f"is {held!r}, and no tensor"
            raise RuntimeError(f"register_hooks: this saved value {problem}.")
        self._node._pack(self._place, _packed_by(self._node._unpack(self._place), pack_hook, unpack_hook))


def restore(node: Node, value: Any) -> Any:
    """A saved value as the backward pass should see it."""
    if type(value) is tuple:
        return tuple([restore(node, each) for each in value])
    if isinstance(value, Tensor):
        if value._counter.written_at > node._made_at:
            raise RuntimeError(
                f"{type(node).__name__}: a {value.dtype} tensor of shape {tuple(value.shape)} that is needed for "
                f"the gradient has been modified by an inplace operation, and is now at version {value._version}. "
                "Use the op without the underscore, or write into a clone."
            )
    elif type(value) is Packed:
        unpacked = value.unpack(value.value)
        if not isinstance(unpacked, Tensor):
            raise TypeError(
                f"{type(node).__name__}: an unpack hook must return a Tensor, not {type(unpacked).__name__}."
            )
        if value.node is not None or unpacked.requires_grad:
            unpacked = alias_of(unpacked)
            unpacked._node = value.node
        return unpacked
    return value


def refuse_freed(node: Node) -> NoReturn:
    raise RuntimeError(
        f"{type(node).__name__}: trying to backward through the graph a second time, but its saved tensors have "
        "been freed. Pass retain_graph=True to the first backward() or autograd.grad(), or detach what is carried over."
    )


_native.hooks.watch_recording, _native.hooks.restore, _native.hooks.refuse_freed = (
    _watch_recording,
    restore,
    refuse_freed,
)
