"""The hooks of a node, and the three points at which the engine runs them."""

from __future__ import annotations

import weakref
from typing import Any

from rushlight._core.tensor import Tensor

Grads = tuple[Any, ...]


class Hooks:
    """What few nodes have, kept apart so that the others are quick to make."""

    def __init__(self) -> None:
        self.tensor: dict[int, Any] = {}
        self.before: dict[int, Any] = {}
        self.after: dict[int, Any] = {}
        self.accumulated: dict[int, Any] = {}
        self.retained: weakref.ref[Tensor] | None = None
        self.metadata: dict[str, Any] = {}

    def on_arrival(self, node: Any, grads: Grads) -> Grads:
        """The node's gradient is complete, though the node may not run."""
        if node.kind is None:
            return grads
        (grad,) = grads
        for hook in list(self.tensor.values()):
            grad = _checked_replacement(hook, grad, hook(grad))
        retained = None if self.retained is None else self.retained()
        if retained is not None and grad is not None:
            retained._grad = grad.clone() if retained._grad is None else retained._grad + grad
        return (grad,)

    def before_running(self, node: Any, grads: Grads) -> Grads:
        return _apply_hooks(self.before, grads)

    def after_running(self, node: Any, leaving: Grads, arriving: Grads) -> Grads:
        leaf = node.leaf
        if leaf is not None and leaf._grad is not None:
            for hook in list(self.accumulated.values()):
                if hook(leaf) is not None:
                    raise RuntimeError("A post-accumulate-grad hook must return None. Change `.grad` in place instead.")
            arriving = (leaf._grad,)
        return _apply_hooks(self.after, leaving, arriving)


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
