"""The hooks of a node, and the three points at which the engine runs them."""

from __future__ import annotations

import weakref
from collections import defaultdict
from typing import Any

from rushlight._core.tensor import Tensor

Grads = tuple[Any, ...]


class Hooks:
    """What few nodes have, kept apart so that the others are quick to make."""

    def __init__(self) -> None:
        # These two are by the place of a result among the node's.
        self.tensor: defaultdict[int, dict[int, Any]] = defaultdict(dict)
        self.retained: dict[int, weakref.ref[Tensor]] = {}
        self.before: dict[int, Any] = {}
        self.after: dict[int, Any] = {}
        self.accumulated: dict[int, Any] = {}
        self.metadata: dict[str, Any] = {}
        # From anomaly mode: the lines of the forward call, and the node whose backward made this one.
        self.origin: list[str] | None = None
        self.parent: Any = None

    def on_arrival(self, node: Any, grads: Grads) -> Grads:
        """The node's gradient is complete, though the node may not run."""
        updated = list(grads)
        for place, hooks in list(self.tensor.items()):
            for hook in list(hooks.values()):
                updated[place] = _checked_replacement(hook, updated[place], hook(updated[place]))
        for place, reference in list(self.retained.items()):
            tensor, grad = reference(), updated[place]
            if tensor is not None and grad is not None:
                tensor._grad = grad.clone() if tensor._grad is None else tensor._grad + grad
        return tuple(updated)

    def before_running(self, node: Any, grads: Grads) -> Grads:
        return _apply_hooks(self.before, grads)

    def after_running(self, node: Any, leaving: Grads, arriving: Grads) -> Grads:
        leaf = node._leaf
        if leaf is not None and leaf._grad is not None:
            for hook in list(self.accumulated.values()):
                if hook(leaf) is not None:
                    raise RuntimeError("A post-accumulate-grad hook must return None. Change `.grad` in place instead.")
            arriving = (leaf._grad,)
        if not self.after:
            return leaving
        places = node._operand_places()
        replaced = _apply_hooks(self.after, tuple([leaving[place] for place in places]), arriving)
        return tuple(map(dict(zip(places, replaced)).get, range(len(leaving))))


def _checked_replacement(hook: Any, old: Tensor | None, new: Any) -> Any:
    if new is None or old is None:
        return old if new is None else new
    name = getattr(hook, "__name__", "hook")
    if not isinstance(new, Tensor):
        raise TypeError(f"The hook '{name}' must return a Tensor or None, but returned {type(new).__name__}.")
    if new._kind is not old._kind or new._shape != old._shape:
        raise RuntimeError(
            f"The hook '{name}' has changed the size or type of a gradient: from {old._kind} of shape "
            f"{tuple(old.shape)} to {new._kind} of shape {tuple(new.shape)}. Return one like the one it gets."
        )
    return new


def _apply_hooks(hooks: dict[int, Any], grads: tuple[Any, ...], *more: Any) -> tuple[Any, ...]:
    for hook in list(hooks.values()):
        returned = hook(grads, *more)
        if returned is None:
            continue
        if not isinstance(returned, tuple | list) or len(returned) != len(grads):
            raise RuntimeError(f"A backward hook must return None or a tuple of {len(grads)} gradients: {returned!r}.")
        grads = tuple(
            None if new is None else _checked_replacement(hook, old, new) for old, new in zip(grads, returned)
        )
    return grads
